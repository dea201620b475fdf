package prune

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/report"
	"github.com/holdfast/holdfast/link"
)

// shownHosts is how many of the largest hosts a plan names.
const shownHosts = 20

// WritePlan lists what would go, by URL, and the hosts that take the most room.
func WritePlan(w io.Writer, plan *storage.PrunePlan) error {
	freed := map[string]int64{}
	for u, d := range plan.Dropped {
		freed[u.Host()] += d.Bytes
	}
	if len(plan.Dropped) > 0 {
		err := report.Table(w, report.Text, slices.Sorted(maps.Keys(plan.Dropped)), []string{"CAPTURES", "RECORDS", "SIZE", "WOULD GO OF"}, func(u link.URL) []string {
			d := plan.Dropped[u]
			return []string{fmt.Sprint(d.Captures), fmt.Sprint(d.Records), size(d.Bytes), link.Redact(string(u))}
		})
		if err != nil {
			return err
		}
		fmt.Fprintln(w)
	}

	now := maps.Clone(plan.Kept)
	for host, bytes := range freed {
		now[host] += bytes
	}
	hosts := slices.SortedFunc(maps.Keys(now), func(a, b string) int { return cmp.Or(cmp.Compare(now[b], now[a]), cmp.Compare(a, b)) })
	err := report.Table(w, report.Text, hosts[:min(len(hosts), shownHosts)], []string{"NOW", "AFTER", "HOST"}, func(host string) []string {
		return []string{size(now[host]), size(plan.Kept[host]), host}
	})
	if err != nil {
		return err
	}
	if more := len(hosts) - shownHosts; more > 0 {
		fmt.Fprintf(w, "and %s\n", english.Plural(more, "smaller host", ""))
	}
	_, err = fmt.Fprintf(w, "\nwould drop %s, and rewrite %s\n", dropped(plan), files(plan.Rewritten))
	return err
}

// Summary tells in a line what a prune did.
func Summary(plan *storage.PrunePlan) string {
	if len(plan.Rewritten)+len(plan.Written)+len(plan.Dropped) == 0 {
		return "nothing to drop or to pack in " + files(plan.Untouched)
	}
	return fmt.Sprintf("dropped %s; the store had %s and has %s", dropped(plan),
		files(slices.Concat(plan.Untouched, plan.Rewritten)), files(slices.Concat(plan.Untouched, plan.Written)))
}

func dropped(plan *storage.PrunePlan) string {
	if len(plan.Dropped) == 0 {
		return "nothing"
	}
	var captures, records int
	for _, d := range plan.Dropped {
		captures += d.Captures
		records += d.Records
	}
	return fmt.Sprintf("%s and %s of %s", english.Plural(captures, "capture", ""), english.Plural(records, "record", ""), english.Plural(len(plan.Dropped), "URL", ""))
}

func files(list []storage.File) string {
	var total int64
	for _, file := range list {
		total += file.Size
	}
	return fmt.Sprintf("%s (%s)", english.Plural(len(list), "file", ""), size(total))
}

func size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }
