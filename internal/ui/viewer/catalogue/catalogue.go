// Package catalogue keeps in memory what lists and totals need of every link, so
// that a page costs no scan of the store.
package catalogue

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/internal/ui/viewer/reading"
	"github.com/holdfast/holdfast/link"
)

// An Entry is one link.
type Entry struct {
	URL     link.URL
	Verdict link.Verdict
	Reason  link.Reason
	// Was is the verdict before this one, which has stood from Since.
	Was            link.Verdict
	Since, Checked time.Time
	Drifted        bool
	Accepted       time.Time
	Cited          []link.Citation
	Copy           Copy

	folded string // the URL unescaped and in lower case
}

// A Copy is a link's newest good capture. It is zero if there is none.
type Copy struct {
	At     time.Time
	Digest string
	// Change compares it with the capture before.
	Change link.Change
}

// A Catalogue is a store at one moment. It never changes, and is safe for concurrent use.
type Catalogue struct {
	// Entries are in the order of their URLs.
	Entries []Entry
	Totals  Tally
	// Days has the totals at the end of each day on which they changed, oldest first.
	Days []Day
	// Posts are the files that cite a link in trouble, the worst first.
	Posts []Post
	// LastRun is zero if no run has finished.
	LastRun storage.Run
	// HasCopies says that each entry's Copy is known, and Saved counts them.
	HasCopies bool
	Saved     int

	// places finds an entry by its URL, and pressing lists them with the newest trouble first.
	places   map[link.URL]int
	pressing []int
}

// Load reads the links and their citations, but not their copies.
func Load(ctx context.Context, store *storage.Reader) (*Catalogue, error) {
	c := &Catalogue{places: map[link.URL]int{}}
	for run, err := range store.Runs() {
		c.LastRun = run
		if err != nil {
			return nil, err
		}
		break
	}
	health := history{}
	for l, err := range store.Links() {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if l.Last.Verdict != "" {
			c.places[l.URL] = len(c.Entries)
			c.Entries = append(c.Entries, newEntry(l))
			c.Totals.add(l.Last.Verdict, 1)
			health.add(l.History)
		}
	}
	file := ""
	for mention, err := range store.Mentions() {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if mention.File != file {
			file = strings.Clone(mention.File) // one string for all of a file's citations
		}
		if e := c.Entry(link.URL(mention.URL)); e != nil {
			e.Cited = append(e.Cited, link.Citation{File: file, Line: mention.Line})
		}
	}
	c.Days, c.Posts, c.pressing = health.days(), rankPosts(c.Entries), rankEntries(c.Entries)
	return c, nil
}

func newEntry(l storage.Link) Entry {
	e := Entry{URL: l.URL, Verdict: l.Last.Verdict, Reason: l.Last.Reason, Since: l.Last.At, Checked: l.Last.At, Accepted: l.Accepted,
		Drifted: l.Last.Drifted && l.Last.Verdict.Works(), folded: fold(string(l.URL))}
	for _, change := range slices.Backward(l.History) {
		if change.Verdict != e.Verdict {
			e.Was = change.Verdict
			break
		}
		e.Since = change.At
	}
	return e
}

func fold(text string) string { return strings.ToLower(link.Unescape(text)) }

// Entry returns nil for a URL that is not one of the links.
func (c *Catalogue) Entry(u link.URL) *Entry {
	if i, ok := c.places[u]; ok {
		return &c.Entries[i]
	}
	return nil
}

// WithCopies returns the catalogue with each link's copy, which takes a few reads a link.
// It spares them for a link that has not been checked since an earlier catalogue, which may be nil.
func (c *Catalogue) WithCopies(ctx context.Context, pages saved.Pages, earlier *Catalogue) (*Catalogue, error) {
	full := *c
	full.Entries, full.HasCopies = slices.Clone(c.Entries), true
	for i := range full.Entries {
		e := &full.Entries[i]
		if earlier != nil {
			if old := earlier.Entry(e.URL); old != nil && old.Checked.Equal(e.Checked) {
				e.Copy = old.Copy
			}
		}
		var err error
		if e.Copy.At.IsZero() {
			e.Copy, err = newestCopy(pages, e.URL)
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if !e.Copy.At.IsZero() {
			full.Saved++
		}
	}
	return &full, nil
}

func newestCopy(pages saved.Pages, u link.URL) (Copy, error) {
	newest, found, err := pages.Store.Newest(u, storage.Good, time.Time{})
	if found && newest.Record.Type == warc.Resource {
		newest, err = reading.Nearest(pages.WithLatest(), u, time.Time{})
	}
	if errors.Is(err, storage.ErrNoCapture) {
		return Copy{}, nil
	} else if !found || err != nil {
		return Copy{}, err
	}
	before, found, err := pages.Store.Newest(newest.URL, newest.Standing, newest.At.Add(-time.Nanosecond))
	change := link.Unchanged
	if !found {
		change = link.New
	} else if before.Record.Digest != newest.Record.Digest {
		change = link.Changed
	}
	return Copy{newest.At, newest.Record.Digest, change}, err
}
