package wacz

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/storage/recorded"
	"github.com/holdfast/holdfast/link"
)

// maxText bounds the text that is listed for a page, since a replay tool holds all of it in memory to search it.
const maxText = 256 << 10

// A page is a version that is listed, under the URL from which a replay tool reaches it.
type page struct {
	URL  link.URL
	Date time.Time
	// Shown is the ID of the record that has its words: the drawn page, if there is one.
	Shown string
}

// A pageLine is a line of pages.jsonl.
type pageLine struct {
	URL   link.URL  `json:"url"`
	Time  time.Time `json:"ts"`
	Title string    `json:"title,omitempty"`
	Text  string    `json:"text,omitempty"`
}

func (c *choice) describe(p page) (pageLine, error) {
	shown, err := c.store.Record(p.Shown)
	if err != nil {
		return pageLine{}, err
	}
	title, text, err := c.saved.Words(shown)
	text = strings.ToValidUTF8(text[:min(len(text), maxText)], "")
	// A broken content encoding leaves some of the words, and the record itself has been checked.
	if !errors.Is(err, storage.ErrDamaged) {
		err = nil
	}
	return pageLine{p.URL, p.Date, title, text}, err
}

// takeCapture takes a capture's record with its redirects and assets. It returns
// the URL from which a replay tool reaches the record, or none if that was left out.
func (c *choice) takeCapture(capture storage.Capture) (_ storage.Record, from link.URL, _ error) {
	record, taken, err := c.take(capture.RecordID)
	if !taken || capture.Standing == storage.Bad {
		return record, "", err
	}
	c.noteSighting(record, capture.At)
	served, route := capture.URL.CutRoute()
	capture.URL = served
	led, err := c.takeRedirects(capture, record)
	from = record.URL
	if led {
		from = served
	}
	from = link.Ref{URL: from, Fragment: route}.Page()
	if err == nil && capture.Drawing.Loaded != "" && !c.read.Has(capture.Drawing.Loaded) {
		c.read.Add(capture.Drawing.Loaded)
		err = c.takeLoaded(capture, record)
	}
	if err == nil && !c.unfiltered() && !c.read.Has(capture.ContentID()) {
		c.read.Add(capture.ContentID())
		err = c.takeAssets(capture, c.shown(capture, record))
	}
	return record, from, err
}

// takeRedirects follows the stored redirects from a capture's URL, and reports whether they led to its record.
func (c *choice) takeRedirects(capture storage.Capture, end storage.Record) (led bool, _ error) {
	next := func(u link.URL, _ []storage.Record) (storage.Record, bool, error) {
		led = u == end.URL
		records, _ := c.redirects.Get(u)
		if led || len(records) == 0 {
			return storage.Record{}, false, nil
		}
		i, err := c.hopOf(capture, records, end.Type == warc.Resource)
		if err != nil {
			return storage.Record{}, false, err
		}
		record, err := c.store.Record(records[i].ID)
		return record, err == nil, err
	}
	var chain recorded.Chain
	start, found, err := next(capture.URL, nil)
	if found {
		chain, err = recorded.Follow(c.store, start, next)
	}
	if err != nil && !errors.Is(err, storage.ErrDamaged) {
		return false, err
	}
	for _, hop := range chain.Hops {
		_, taken, err := c.take(hop.ID)
		if !taken {
			return false, err
		}
		c.noteSighting(hop, capture.At)
	}
	return led, nil
}

// hopOf returns which of a URL's records answered on the way to a capture.
func (c *choice) hopOf(capture storage.Capture, records []dated, isDocument bool) (int, error) {
	// A page's capture is dated before its requests, and a document's when its API was asked.
	i, _ := slices.BinarySearchFunc(records, dated{Date: capture.At}, byDate)
	if i == 0 {
		return 0, nil
	}
	if i == len(records) || isDocument && isNearer(records[i-1].Date, records[i].Date, capture.At) {
		return i - 1, nil
	}
	// An answer that was unchanged left no record, and the next one is then a later visit's.
	for _, standing := range []storage.Standing{capture.Standing, storage.Bad} {
		next, found, err := c.store.Oldest(capture.URL, standing, capture.At.Add(time.Nanosecond))
		if err != nil || found && !records[i].Date.Before(next.At) {
			return i - 1, err
		}
	}
	return i, nil
}

func isNearer(a, b, to time.Time) bool { return a.Sub(to).Abs() < b.Sub(to).Abs() }

func (c *choice) takeAssets(capture storage.Capture, record storage.Record) error {
	standing, urls := storage.Beside, []link.URL{cmp.Or(capture.FinalURL, capture.URL)}
	if record.Type != warc.Resource {
		page, err := recorded.Parse(c.store, record, document.Assets)
		if err != nil {
			return err
		}
		standing, urls = storage.Good, recorded.Assets(page, record.URL)
	}
	for _, u := range urls {
		// The copy nearest in time is the one that a replay of the whole store would use.
		asset, found, err := c.store.Newest(u, standing, capture.At)
		later, foundLater, laterErr := c.store.Oldest(u, standing, capture.At)
		if foundLater && (!found || isNearer(later.At, asset.At, capture.At)) {
			asset, found = later, true
		}
		err = cmp.Or(err, laterErr)
		if err == nil && found {
			_, _, err = c.takeCapture(asset.Capture)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
