package catalogue

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/storage"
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

func (h history) add(changes []storage.Change) {
	for i, change := range changes {
		day := change.At.UTC().Truncate(24 * time.Hour)
		if h[day] == nil {
			h[day] = new(Tally)
		}
		h[day].add(change.Verdict, 1)
		if i > 0 {
			h[day].add(changes[i-1].Verdict, -1)
		}
	}
}

func (h history) days() []Day {
	var days []Day
	var totals Tally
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
	Drifted int
}

func rankPosts(entries []Entry) []Post {
	byFile := map[string]*Post{}
	for _, e := range entries {
		for i, c := range e.Cited {
			if i > 0 && e.Cited[i-1].File == c.File {
				continue
			}
			if byFile[c.File] == nil {
				byFile[c.File] = &Post{File: c.File}
			}
			byFile[c.File].add(e.Verdict, 1)
			if e.Drifted {
				byFile[c.File].Drifted++
			}
		}
	}
	var posts []Post
	for _, p := range byFile {
		if p.Dead+p.Drifted+p.Moved+p.Unknown > 0 {
			posts = append(posts, *p)
		}
	}
	slices.SortFunc(posts, func(a, b Post) int {
		return cmp.Or(b.Dead-a.Dead, b.Drifted-a.Drifted, b.Moved-a.Moved, b.Unknown-a.Unknown, cmp.Compare(a.File, b.File))
	})
	return posts
}

func rankEntries(entries []Entry) []int {
	order, ranks, verdicts := make([]int, len(entries)), make([]int, len(entries)), link.Verdicts()
	for i, e := range entries {
		order[i], ranks[i] = i, 2*slices.Index(verdicts, e.Verdict)
		if e.Drifted {
			ranks[i] = 1 // after the dead
		}
	}
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(ranks[a]-ranks[b], entries[b].Since.Compare(entries[a].Since), a-b)
	})
	return order
}

// News says what has happened to an entry from a time on.
type News uint8

const (
	NoNews     News = iota
	NewVerdict      // it had another before
	NewVersion      // its page was saved with other content
	NewLink         // it was first checked
)

// NewsSince returns the most telling thing that has happened to the link.
func (e *Entry) NewsSince(t time.Time) News {
	switch fresh := !e.Since.Before(t); {
	case fresh && e.Was != "":
		return NewVerdict
	case fresh:
		return NewLink
	case e.Copy.Change == link.Changed && !e.Copy.At.Before(t):
		return NewVersion
	}
	return NoNews
}
