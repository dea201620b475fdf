package catalogue

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/storage/scratch"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/internal/ui/viewer/reading"
	"github.com/holdfast/holdfast/internal/ui/viewer/search"
	"github.com/holdfast/holdfast/link"
)

// A Copy is a link's newest good capture. It is zero if there is none.
type Copy struct {
	At time.Time
	// Digest is the end of one, which is enough to tell versions apart.
	Digest string
	// Change compares it with the capture before.
	Change link.Change
}

// CopyOf returns an entry's copy, once the copies are known.
func (c *Catalogue) CopyOf(e *Entry) Copy {
	if !c.HasCopies {
		return Copy{}
	}
	found, _ := c.copies.Get(e.URL)
	return found
}

// WithCopies returns the catalogue with each link's copy, which takes a few reads a link.
// It spares them for a link that has not been checked since an earlier catalogue, which may be nil.
func (c *Catalogue) WithCopies(ctx context.Context, pages saved.Pages, earlier *Catalogue) (*Catalogue, error) {
	full := *c
	full.copies, full.HasCopies = scratch.NewMap[link.URL, Copy](c.space), true
	rows := scratch.NewSorter[string](c.space)
	var last link.URL
	var found Copy
	for stored, err := range c.entries.All(ctx) {
		if err != nil {
			return nil, err
		}
		e := c.unpack(stored)
		if e.URL != last {
			last = e.URL
			found, err = currentCopy(pages, e, earlier)
			if err != nil {
				return nil, err
			}
			if !found.At.IsZero() {
				full.copies.Put(e.URL, found)
			}
		}
		rows.Add(pressingKey(e), full.rowOf(e, found))
	}
	return &full, full.setRows(ctx, rows)
}

func currentCopy(pages saved.Pages, e *Entry, earlier *Catalogue) (Copy, error) {
	if earlier != nil {
		old, found := earlier.EntriesOf(e.URL), earlier.CopyOf(e)
		if len(old) > 0 && old[0].checked == e.checked && !found.At.IsZero() {
			return found, nil
		}
	}
	return newestCopy(pages, e.URL)
}

// Versions yields what the search index is to hold.
func (c *Catalogue) Versions(ctx context.Context) iter.Seq2[search.Version, error] {
	return func(yield func(search.Version, error) bool) {
		var last link.URL
		for stored, err := range c.entries.All(ctx) {
			if err != nil {
				yield(search.Version{}, err)
				return
			}
			e := c.unpack(stored)
			found := c.CopyOf(e)
			if e.URL == last || found.At.IsZero() {
				continue
			}
			last = e.URL
			// What is indexed is the link's copy, which an acceptance changes too.
			if !yield(search.Version{URL: e.URL, Digest: fmt.Sprint(found.Digest, e.Accepted.Unix())}, nil) {
				return
			}
		}
	}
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
	} else if before.Version() != newest.Version() {
		change = link.Changed
	}
	digest := newest.Record.Digest
	return Copy{newest.At, digest[max(len(digest)-16, 0):], change}, err
}
