package report

import (
	"strconv"
	"strings"
	"time"

	"github.com/holdfast/holdfast/link"
)

// A Tally counts results.
type Tally struct {
	Links                                int
	Alive, Moved, Dead, Unknown, Skipped int
	Unasked                              int // among the unknown
	KnownDead, KnownUnknown              int // among those, as the baseline has them
	Unresolved                           int // among the skipped
	Warned, Cached                       int

	// These count only results of runs that keep pages.
	Archived                       int
	New, Changed, Gone, Uncaptured int
}

// Add counts r.
func (t *Tally) Add(r *link.Result) {
	count := func(n *int, counts bool) {
		if counts {
			*n++
		}
	}
	t.Links++
	count(&t.Alive, r.Verdict == link.Alive)
	count(&t.Moved, r.Verdict == link.Moved)
	count(&t.Dead, r.Verdict == link.Dead)
	count(&t.Unknown, r.Verdict == link.Unknown)
	count(&t.Skipped, r.Verdict == link.Skipped)
	count(&t.Unasked, r.Reason.Unasked())
	count(&t.KnownDead, r.InBaseline && r.Verdict == link.Dead)
	count(&t.KnownUnknown, r.InBaseline && r.Verdict == link.Unknown)
	count(&t.Unresolved, r.Reason == link.Unresolved)
	count(&t.Warned, len(r.Warnings) > 0)
	count(&t.Cached, r.Cached)
	if r.Archive != nil {
		t.Archived++
		count(&t.New, r.Archive.Change == link.New)
		count(&t.Changed, r.Archive.Change == link.Changed)
		count(&t.Gone, isGone(r))
		count(&t.Uncaptured, lacksCapture(r))
	}
}

// Fails reports whether a link is dead or, if strict, unknown, and not in the baseline.
func (t Tally) Fails(strict bool) bool {
	return t.Dead > t.KnownDead || strict && t.Unknown > t.KnownUnknown
}

func isGone(r *link.Result) bool { return r.Archive != nil && r.Verdict == link.Dead && r.Was.Works() }

// lacksCapture leaves out the links that nobody expects a capture of.
func lacksCapture(r *link.Result) bool {
	return r.Archive != nil && r.Archive.Change == link.Uncaptured && r.Via != link.ViaDisk &&
		(r.Verdict != link.Skipped || r.Reason == link.Disallowed || r.Reason == link.Private)
}

// summary is the last line of a report.
func (t Tally) summary(run Run) string { return t.summaryWith(run, Clean) }

// summaryWith writes a command, which has a folder's name in it, through quote.
func (t Tally) summaryWith(run Run, quote func(string) string) string {
	var parts []string
	always := func(n int, what string) { parts = append(parts, number(n)+" "+what) }
	ifAny := func(n int, what string) {
		if n > 0 {
			always(n, what)
		}
	}
	sentence := func(start string) string {
		text := start + strings.Join(parts, ", ") + "."
		parts = nil
		return text
	}

	always(t.Dead, "dead")
	ifAny(t.Moved, "moved")
	if t.Unasked > 0 {
		always(t.Unknown, "unknown ("+number(t.Unasked)+" never asked)")
	} else {
		ifAny(t.Unknown, "unknown")
	}
	ifAny(t.Skipped, "skipped")
	always(t.Alive, "alive")
	if t.Warned > 0 {
		parts[len(parts)-1] += "; " + number(t.Warned) + " with warnings"
	}
	start := plural(t.Links, "link") + " in " + duration(run.Elapsed)
	if t.Cached > 0 {
		start += " (" + number(t.Cached) + " cached)"
	}
	line := sentence(start + ": ")

	if known := t.KnownDead + t.KnownUnknown; known > 0 {
		always(t.Dead-t.KnownDead, "dead")
		ifAny(t.Unknown-t.KnownUnknown, "unknown")
		line += sentence(" Beyond the " + number(known) + " in the baseline: ")
	}
	if t.Archived > 0 {
		always(t.New, "new")
		always(t.Changed, "changed")
		ifAny(t.Gone, "gone")
		ifAny(t.Uncaptured, "without a good capture")
		line += sentence(" Archive: ")
	}
	for _, hint := range run.Hints {
		line += " " + hint
	}
	switch {
	case t.Unresolved == 0:
	case run.BuildCommand != "":
		line += " " + number(t.Unresolved) + " unresolved; check the built site with: " + quote(run.BuildCommand)
	default:
		line += " " + number(t.Unresolved) + " unresolved; if a build settles them, check its folder with: " + quote("holdfast check --root DIR")
	}
	return line
}

// number writes a count with commas between the thousands.
func number(n int) string {
	s := strconv.Itoa(n)
	for i := len(s) - 3; i > 0; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return number(n) + " " + noun + "s"
}

func duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return d.Round(time.Millisecond).String()
	case d < time.Minute:
		return d.Round(100 * time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}
