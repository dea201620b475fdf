// Package catalogue has what lists and totals need of every link, so that a page
// costs no scan of the store. A large one waits on disk.
package catalogue

import (
	"context"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/storage/cited"
	"github.com/holdfast/holdfast/internal/storage/scratch"
	"github.com/holdfast/holdfast/link"
)

// A Catalogue is a store at one moment. It never changes, and is safe for concurrent use.
type Catalogue struct {
	cited.Summary
	// Totals counts the links that are cited now or, in a store that has no files, all.
	Totals Tally
	// Dropped and Uncited count the others: those that were cited once, and the rest.
	Dropped, Uncited int
	// Days has the totals at the end of each day on which they changed, oldest first.
	Days []Day
	// Posts are the files that cite a link in trouble, the worst first.
	Posts []Post
	// LastRun is zero if no run has finished.
	LastRun storage.Run
	// HasCopies says that the copies are known, and Saved counts the links in Totals that have one.
	HasCopies bool
	Saved     int

	space *scratch.Space
	// entries is in the order of the URLs, and positions finds those of one.
	entries   *scratch.List[storedEntry]
	positions *scratch.Map[link.URL, []scratch.Position]
	copies    *scratch.Map[link.URL, Copy]
	// rows has a row for each entry, with the newest trouble first.
	rows *scratch.Log
	// files are those that cite an entry, by their numbers.
	files       []string
	fileNumbers map[string]int
}

// Load reads the links and their citations, but not their copies. The catalogue lasts as long as space.
func Load(ctx context.Context, store *storage.Reader, space *scratch.Space) (*Catalogue, error) {
	c := &Catalogue{space: space, entries: scratch.NewList[storedEntry](space),
		positions: scratch.NewMap[link.URL, []scratch.Position](space), fileNumbers: map[string]int{}}
	var err error
	c.LastRun, err = cited.LastRun(store)
	if err != nil {
		return nil, err
	}
	rows := scratch.NewSorter[string](space)
	ofFiles, ofOthers := history{}, history{}
	var last link.URL
	var positions []scratch.Position
	c.Summary, err = cited.Each(ctx, store, func(l cited.Link) {
		e := c.add(&l)
		rows.Add(pressingKey(e), c.rowOf(e, Copy{}))
		if l.URL != last {
			c.place(last, positions)
			last, positions = l.URL, positions[:0]
		}
		positions = append(positions, e.position)
		if len(l.Places) > 0 || !l.Dropped.IsZero() {
			ofFiles.add(&l)
		} else {
			ofOthers.add(&l)
		}
	}, space)
	if err != nil {
		return nil, err
	}
	c.place(last, positions)
	c.Days = ofOthers.days(0)
	if c.HasFiles {
		c.Days = ofFiles.days(c.Working)
	}
	return c, c.setRows(ctx, rows)
}

func (c *Catalogue) add(l *cited.Link) *Entry {
	for _, place := range l.Places {
		if _, known := c.fileNumbers[place.File]; !known {
			c.fileNumbers[place.File] = len(c.files)
			c.files = append(c.files, place.File)
		}
	}
	e := newEntry(l, c.entries.End())
	c.entries.Add(c.pack(e))
	return e
}

func (c *Catalogue) place(u link.URL, positions []scratch.Position) {
	if u != "" {
		c.positions.Put(u, positions)
	}
}

// setRows puts the rows in order, and counts them.
func (c *Catalogue) setRows(ctx context.Context, rows *scratch.Sorter[string]) error {
	c.rows = scratch.NewLog(c.space)
	for r, err := range rows.All(ctx) {
		if err != nil {
			return err
		}
		c.rows.Add([]byte(r.Value))
	}
	posts, saved := c.NewPostCounter(), 0
	counts, err := c.Find(ctx, Query{}, func(m Match) {
		if m.InTrouble() {
			posts.Add(m)
		}
		if m.has(isSaved) {
			saved++
		}
	})
	c.Totals, c.Dropped, c.Uncited = counts.Tally, counts.Dropped, counts.Uncited
	c.Totals.Alive += c.Working
	c.Posts, c.Saved = posts.Posts(), saved
	return err
}

// Len returns the number of entries.
func (c *Catalogue) Len() int { return c.entries.Len() }

// HasFile reports whether the file with a name cites any link.
func (c *Catalogue) HasFile(name string) bool {
	_, known := c.fileNumbers[name]
	return known || c.WorkingIn[name] > 0
}

// Entry returns the whole of what a query has found.
func (c *Catalogue) Entry(m Match) *Entry { return c.unpack(c.entries.At(m.position)) }

// EntriesOf returns the links that lead to u.
func (c *Catalogue) EntriesOf(u link.URL) (entries []*Entry) {
	positions, _ := c.positions.Get(u)
	for _, at := range positions {
		entries = append(entries, c.unpack(c.entries.At(at)))
	}
	return entries
}
