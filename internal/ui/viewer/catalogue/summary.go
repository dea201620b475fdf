package catalogue

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/storage/cited"
	"github.com/holdfast/holdfast/link"
)

// A Tally counts links by verdict.
type Tally struct{ Alive, Moved, Unknown, Dead, Skipped int }

func (t *Tally) counter(v link.Verdict) *int {
	switch v {
	case link.Alive:
		return &t.Alive
	case link.Moved:
		return &t.Moved
	case link.Dead:
		return &t.Dead
	case link.Skipped:
		return &t.Skipped
	}
	return &t.Unknown
}

func (t *Tally) add(v link.Verdict, n int) { *t.counter(v) += n }

// Of returns the count for one verdict.
func (t Tally) Of(v link.Verdict) int { return *t.counter(v) }

// All returns the count for all verdicts.
func (t Tally) All() int { return t.Alive + t.Moved + t.Unknown + t.Dead + t.Skipped }

// A Day is the totals as they stood at the end of the day, in UTC, that begins at Start.
type Day struct {
	Start time.Time
	Tally
}

// A history holds what each day added to the totals. The links' own histories are used, since
// the tally of a run covers only what that run was given.
type history map[time.Time]*Tally

func (h history) add(l *cited.Link) {
	var standing link.Verdict
	enter := func(at time.Time, verdict link.Verdict) {
		if !l.Dropped.IsZero() && at.After(l.Dropped) {
			return
		}
		day := at.UTC().Truncate(24 * time.Hour)
		if h[day] == nil {
			h[day] = new(Tally)
		}
		if standing != "" {
			h[day].add(standing, -1)
		}
		if verdict != "" {
			h[day].add(verdict, 1)
		}
		standing = verdict
	}
	for _, change := range l.Stored.History {
		if change.At.Before(l.Since) {
			enter(change.At, change.Verdict)
		}
	}
	enter(l.Since, l.Verdict)
	if !l.Dropped.IsZero() {
		enter(l.Dropped, "")
	}
}

// days counts in some working links that have no history.
func (h history) days(working int) []Day {
	var days []Day
	totals := Tally{Alive: working}
	for _, start := range slices.SortedFunc(maps.Keys(h), time.Time.Compare) {
		for _, v := range link.Verdicts() {
			totals.add(v, h[start].Of(v))
		}
		days = append(days, Day{start, totals})
	}
	return days
}

// A Post is a file and the distinct links that it cites.
type Post struct {
	File string
	Tally
	Drifted, FragmentMissing int
}

// InTrouble reports whether any of the links needs attention.
func (p Post) InTrouble() bool { return p.Dead+p.Drifted+p.Moved+p.Unknown+p.FragmentMissing > 0 }

func (p *Post) count(m Match) {
	p.add(m.Verdict(), 1)
	if m.has(isDrifted) {
		p.Drifted++
	}
	if m.has(lacksFragment) && m.Verdict().Works() {
		p.FragmentMissing++
	}
}

// A PostCounter counts links by the files that cite them.
type PostCounter struct {
	files  []string
	byFile map[uint32]*Post
}

// NewPostCounter returns one that has counted nothing.
func (c *Catalogue) NewPostCounter() PostCounter { return PostCounter{c.files, map[uint32]*Post{}} }

// Add counts a match of a query that is no search, while it is being visited.
func (p PostCounter) Add(m Match) {
	for file := range slices.Chunk(m.files, fileSize) {
		number := order.Uint32(file)
		if p.byFile[number] == nil {
			p.byFile[number] = &Post{File: p.files[number]}
		}
		p.byFile[number].count(m)
	}
}

// Posts returns the files, the worst first.
func (p PostCounter) Posts() (posts []Post) {
	for _, post := range p.byFile {
		posts = append(posts, *post)
	}
	slices.SortFunc(posts, func(a, b Post) int {
		return cmp.Or(b.Dead-a.Dead, b.Drifted-a.Drifted, b.FragmentMissing-a.FragmentMissing, b.Moved-a.Moved, b.Unknown-a.Unknown, cmp.Compare(a.File, b.File))
	})
	return posts
}

// News says what the last run found of an entry. The more telling kinds come first.
type News uint8

const (
	NoNews     News = iota
	NewVerdict      // it had another before
	NewDrift
	NewTarget  // it redirects elsewhere than before
	NewVersion // its page was saved with other content
	NewLink    // it was first checked
	FirstCopy
)

// News returns the most telling thing that has happened to a link since the last run began.
func (c *Catalogue) News(e *Entry) News { return c.news(e, c.CopyOf(e)) }

func (c *Catalogue) news(e *Entry, saved Copy) News {
	isRecent := func(t time.Time) bool { return !t.Before(c.LastRun.Started) }
	switch {
	case c.LastRun.Started.IsZero():
	case isRecent(e.Since) && e.Was != "":
		return NewVerdict
	case isRecent(e.DriftedAt):
		return NewDrift
	case isRecent(e.Retargeted):
		return NewTarget
	case isRecent(e.Since):
		return NewLink
	case isRecent(saved.At) && saved.Change == link.Changed:
		return NewVersion
	case isRecent(saved.At) && saved.Change == link.New:
		return FirstCopy
	}
	return NoNews
}
