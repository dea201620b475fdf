package monitor

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/holdfast/holdfast/internal/job/draft"
	"github.com/holdfast/holdfast/link"
)

// WriteMetrics replaces the file at path in one step, so that a collector never reads half of it.
func (r *Run) WriteMetrics(path string) error {
	dir := filepath.Dir(path)
	draft.Sweep(dir)
	drafts, err := draft.NewFolder(dir)
	if err != nil {
		return err
	}
	defer drafts.Remove()
	const name = "metrics"
	file, err := drafts.Create(name, 0o644) // the collector runs as another user
	if err != nil {
		return err
	}
	_, err = file.Write(r.metrics())
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(drafts.Path(name), path)
}

// metrics returns the run in Prometheus' text format. Every label's value is a word of our own.
func (r *Run) metrics() []byte {
	var out bytes.Buffer
	describe := func(name, help string) {
		fmt.Fprintf(&out, "# HELP holdfast_%s %s\n# TYPE holdfast_%[1]s gauge\n", name, help)
	}
	gauge := func(name, help string, value float64) {
		describe(name, help)
		fmt.Fprintf(&out, "holdfast_%s{command=%q} %.15g\n", name, r.Command, value)
	}
	gauge("last_run_timestamp_seconds", "When the last run ended.", float64(r.Ended.Unix()))
	gauge("last_run_duration_seconds", "How long it took.", float64(r.Ended.Sub(r.Started).Milliseconds())/1000)
	gauge("last_run_exit_status", "Its exit status.", float64(r.ExitStatus))
	if !r.HasLinks() {
		return out.Bytes()
	}
	gauge("links_died", "Links that are dead, and were not before the run.", float64(r.died.Count))
	gauge("links_drifted", "Links whose page no longer says what was cited.", float64(r.drifted.Count))
	describe("links", "Links by verdict.")
	for _, verdict := range link.Verdicts() {
		fmt.Fprintf(&out, "holdfast_links{command=%q,verdict=%q} %d\n", r.Command, verdict, r.verdicts[verdict])
	}
	if len(r.changes) > 0 {
		describe("captures", "Links by what the run did to their copy.")
		for _, change := range []link.Change{link.New, link.Changed, link.Unchanged, link.Stale, link.Uncaptured} {
			fmt.Fprintf(&out, "holdfast_captures{command=%q,change=%q} %d\n", r.Command, change, r.changes[change])
		}
	}
	return out.Bytes()
}
