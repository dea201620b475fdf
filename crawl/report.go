package crawl

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/holdfast/holdfast/link"
)

// A reporter hands results to the caller one at a time, and notes a run that has learned nothing.
type reporter struct {
	mu     sync.Mutex
	report Report // nil once it has failed
	// unasked counts by reason the web links that were not asked about, and asked says that one was.
	unasked map[link.Reason]int
	asked   bool
	// noNetwork is the likely cause, if a link failed for want of one.
	noNetwork string
}

func (r *reporter) add(results []link.Result) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, result := range results {
		r.count(result.Finding)
		if r.report == nil {
			continue
		}
		if err := r.report(result); err != nil {
			r.report = nil
			return err
		}
	}
	return nil
}

func (r *reporter) count(f link.Finding) {
	if f.Reason == link.NoNetwork && r.noNetwork == "" {
		r.noNetwork = f.Detail
	}
	switch {
	case f.Reason.Unasked(), f.Reason == link.Throttled, f.Reason == link.RobotsUnavailable, f.Reason == link.Disallowed, f.Reason == link.Private:
		if r.unasked == nil {
			r.unasked = map[link.Reason]int{}
		}
		r.unasked[f.Reason]++
	case f.Verdict != link.Skipped:
		r.asked = true
	}
}

// silence returns a line on a run that had web links and could ask about none, or else "".
func (r *reporter) silence() string {
	if r.asked || len(r.unasked) == 0 {
		return ""
	}
	var counts []string
	for _, reason := range slices.Sorted(maps.Keys(r.unasked)) {
		counts = append(counts, fmt.Sprintf("%d %s", r.unasked[reason], reason))
	}
	return "no web link was checked: " + strings.Join(counts, ", ")
}
