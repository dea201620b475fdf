// Package monitor tells others how an unattended run went: Prometheus through a
// file, and people through a web hook.
package monitor

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/storage/recorded"
	"github.com/holdfast/holdfast/link"
)

// maxNamed is how many links of a kind a notice names.
const maxNamed = 20

// A Run is what there is to tell of one command.
type Run struct {
	Command        string
	Started, Ended time.Time
	ExitStatus     int
	// Failure says why the job could not be done, if it could not.
	Failure string

	verdicts map[link.Verdict]int
	changes  map[link.Change]int
	died     list
	drifted  list
}

// A list counts links, and names the first of them that anyone may know of.
type list struct {
	Count int      `json:"count"`
	URLs  []string `json:"urls,omitempty"`
}

func (l *list) add(r link.Result) {
	l.Count++
	ref, err := link.Parse(r.URL)
	if err == nil && !recorded.IsPrivate(ref.URL, r.Finding) && len(l.URLs) < maxNamed {
		l.URLs = append(l.URLs, string(ref.URL))
	}
}

// HasLinks reports whether the command has given any result.
func (r *Run) HasLinks() bool { return r.verdicts != nil }

// Add counts a result.
func (r *Run) Add(result link.Result) {
	if r.verdicts == nil {
		r.verdicts, r.changes = map[link.Verdict]int{}, map[link.Change]int{}
	}
	r.verdicts[result.Verdict]++
	if result.Archive != nil {
		r.changes[result.Archive.Change]++
	}
	if result.Verdict == link.Dead && result.Was != link.Dead && !result.InBaseline {
		r.died.add(result)
	}
	if slices.Contains(result.Warnings, link.WarnDrifted) {
		r.drifted.add(result)
	}
}
