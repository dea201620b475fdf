package catalogue

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/internal/ui/viewer/reading"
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
	return c.copies[e.number]
}

// WithCopies returns the catalogue with each link's copy, which takes a few reads a link.
// It spares them for a link that has not been checked since an earlier catalogue, which may be nil.
func (c *Catalogue) WithCopies(ctx context.Context, pages saved.Pages, earlier *Catalogue) (*Catalogue, error) {
	full := *c
	full.copies, full.HasCopies = make([]Copy, len(c.Entries)), true
	for i := range c.Entries {
		e := &c.Entries[i]
		if e.URL == "" {
			continue
		}
		var found Copy
		if earlier != nil {
			if old := earlier.EntriesOf(e.URL); len(old) > 0 && old[0].checked == e.checked {
				found = earlier.CopyOf(&old[0])
			}
		}
		var err error
		if found.At.IsZero() {
			found, err = newestCopy(pages, e.URL)
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		full.copies[i] = found
		if !found.At.IsZero() && c.Counts(e) {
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
	} else if before.Version() != newest.Version() {
		change = link.Changed
	}
	digest := newest.Record.Digest
	return Copy{newest.At, strings.Clone(digest[max(len(digest)-16, 0):]), change}, err
}
