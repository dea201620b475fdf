// Package saved reads captures back the way people ask for them: by a URL as
// it was cited, as text, as a history, and as the difference between two.
package saved

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/page/article"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/storage/recorded"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// maxDocument bounds a source's document as it is read for its text.
const maxDocument = 256 << 20

// Pages is a store's captures.
type Pages struct {
	Store *storage.Reader
	// Sources know the other spellings of a URL.
	Sources sources.Registry
	// Latest takes the newest capture for a link's copy, even if that has drifted.
	Latest bool
}

// WithLatest returns the same pages with Latest set.
func (p Pages) WithLatest() Pages {
	p.Latest = true
	return p
}

// Key returns the URL under which a cited one's captures are.
func (p Pages) Key(cited string) (link.URL, error) {
	ref, err := link.Parse(cited)
	if err != nil {
		return "", fmt.Errorf("%s: %w", link.Redact(cited), err)
	}
	if source, target := p.Sources.Match(ref); source != nil && target.Key != "" {
		keys := []link.URL{target.Key}
		if target.Crawlable {
			// Its page is what was kept, and the pages of one key differ, as a topic's do by the post.
			keys = []link.URL{ref.URL, target.Key}
		}
		for _, key := range keys {
			if _, found, err := p.newest(key, time.Time{}); found || err != nil {
				return key, err
			}
		}
	}
	if ref.Route() == "" {
		return ref.URL, nil
	}
	for _, page := range []link.URL{ref.Page(), ref.WithoutSection().Page()} {
		if known, err := p.Store.Link(page); len(known.History) > 0 || err != nil {
			return page, err
		}
	}
	return ref.URL, nil
}

// Find returns a link's copy or, unless at is zero, its newest good capture up to then.
// For a link that a source answered it is the API's document, which is
// a [storage.Bad] capture if the only one there is may lack parts.
func (p Pages) Find(cited string, at time.Time) (storage.Copy, error) {
	u, err := p.Key(cited)
	if err != nil {
		return storage.Copy{}, err
	}
	newest, found, err := p.newest(u, at)
	switch {
	case err != nil:
		return newest, err
	case !found:
		return newest, p.absence(u, at)
	case at.IsZero():
		return p.Cited(newest)
	}
	return newest, nil
}

// Cited returns the copy of a link whose newest capture is given: the newest that has not drifted.
func (p Pages) Cited(newest storage.Copy) (storage.Copy, error) {
	if p.Latest {
		return newest, nil
	}
	return recorded.Cited(p.Store, newest)
}

// newest makes do with a source's document that may lack parts, if there is no good capture.
func (p Pages) newest(u link.URL, at time.Time) (storage.Copy, bool, error) {
	newest, found, err := p.Store.Newest(u, storage.Good, at)
	if found || err != nil {
		return newest, found, err
	}
	newest, found, err = p.Store.Newest(u, storage.Bad, at)
	if !found || !newest.Verdict.Works() || newest.Record.Type != warc.Resource {
		return storage.Copy{}, false, err
	}
	return newest, true, nil
}

// FindPage is Find, but prefers the page that was kept beside an API's document.
func (p Pages) FindPage(cited string, at time.Time) (storage.Copy, error) {
	newest, err := p.Find(cited, at)
	if err != nil || newest.Record.Type != warc.Resource {
		return newest, err
	}
	ref, _ := link.Parse(cited)
	for _, u := range []link.URL{ref.URL, newest.FinalURL, newest.URL} {
		if page, found, err := p.Store.Newest(u, storage.Beside, at); found || err != nil {
			return page, err
		}
	}
	return newest, nil
}

// absence says why there is no capture.
func (p Pages) absence(u link.URL, at time.Time) error {
	why := "it has not been archived"
	captures, _ := p.Store.CapturesOf(u)
	known, _ := p.Store.Link(u)
	if i := slices.IndexFunc(captures, func(c storage.Capture) bool { return c.Standing == storage.Good }); i >= 0 {
		why = "its captures are damaged"
		if !at.IsZero() && captures[i].At.After(at) {
			why = "the first is of " + captures[i].At.Format(time.RFC3339)
		}
	} else if last := known.Last; last.Verdict != "" && !last.Verdict.Works() {
		why = fmt.Sprintf("it was %s (%s) when last asked", last.Verdict, last.Reason)
	} else if len(captures) > 0 {
		why = "it never came whole"
	}
	return fmt.Errorf("%s: %w: %s", u, storage.ErrNoCapture, why)
}

// Before returns the newest good capture before c whose text differs from c's.
func (p Pages) Before(c storage.Copy) (storage.Copy, bool, error) {
	text, err := p.Wording(c.Record)
	for digest := c.Record.Digest; err == nil; {
		var found bool
		c, found, err = p.Store.Newest(c.URL, c.Standing, c.At.Add(-time.Nanosecond))
		if !found {
			break
		}
		if c.Record.Digest != digest {
			older, err := p.Wording(c.Record)
			if !errors.Is(err, article.ErrNoText) && (err != nil || older != text) {
				return c, err == nil, err
			}
			digest = c.Record.Digest
		}
	}
	return storage.Copy{}, false, err
}

// Diff returns what changed in the text between two captures, as a unified diff.
func (p Pages) Diff(older, newer storage.Copy) (string, error) {
	before, err := p.Wording(older.Record)
	if err != nil {
		return "", err
	}
	after, err := p.Wording(newer.Record)
	label := func(c storage.Copy) string { return string(c.URL) + "\t" + c.At.Format(time.RFC3339) }
	return udiff.Unified(label(older), label(newer), before, after), err
}
