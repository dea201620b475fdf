package wacz

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/internal/page/judge"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
)

// headSize is how much of a page is read for its title or its refresh.
const headSize = 256 << 10

// A page is a line of pages.jsonl.
type page struct {
	URL   link.URL  `json:"url"`
	Time  time.Time `json:"ts"`
	Title string    `json:"title,omitempty"`
}

func (c *choice) list(u link.URL, record storage.Record) error {
	answer, err := c.open(record, headSize, document.Summary)
	c.pages = append(c.pages, page{u, record.Date, answer.Page.Title})
	return err
}

// open reads up to limit bytes of a record, if it is of a kind that has any of the parts.
func (c *choice) open(record storage.Record, limit int64, parts document.Part) (judge.Answer, error) {
	answer := judge.Answer{URL: record.URL, Status: record.Status, Page: new(document.Page)}
	body, err := c.store.Open(record)
	if err != nil {
		return answer, err
	}
	defer body.Close()
	if answer.Header = body.Header; document.KindOf(record.ContentType, []byte("<!doctype html>")) == document.Other {
		return answer, nil
	}
	// What a broken content encoding leaves is still the page.
	if answer.Body, err = io.ReadAll(io.LimitReader(body, limit)); errors.Is(err, storage.ErrDamaged) {
		return answer, err
	}
	answer.Page = document.Read(record.ContentType, answer.Body, parts)
	return answer, nil
}

// takeCapture takes a capture's record with its redirects and assets. It returns
// the URL from which a replay tool reaches the record, or none if that was left out.
func (c *choice) takeCapture(capture storage.Capture) (_ storage.Record, from link.URL, _ error) {
	record, taken, err := c.take(capture.RecordID)
	if !taken || capture.Standing == storage.Bad {
		return record, "", err
	}
	led, err := c.takeRedirects(capture, record)
	if from = record.URL; led {
		from = capture.URL
	}
	if err == nil && !c.unfiltered() && !c.read[record.ID] {
		c.read[record.ID] = true
		err = c.takeAssets(capture, record)
	}
	return record, from, err
}

// takeRedirects follows the stored redirects from a capture's URL, and reports whether they led to its record.
func (c *choice) takeRedirects(capture storage.Capture, end storage.Record) (led bool, _ error) {
	seen := map[link.URL]bool{}
	for u := capture.URL; u != end.URL; {
		records := c.redirects[u]
		if len(records) == 0 || seen[u] {
			return false, nil
		}
		seen[u] = true
		// A page's capture is dated before its requests, and a document's when its API was asked.
		i, _ := slices.BinarySearchFunc(records, dated{date: capture.At}, byDate)
		if i == len(records) || i > 0 && end.Type == warc.Resource && isNearer(records[i-1].date, records[i].date, capture.At) {
			i--
		}
		hop, err := c.store.Record(records[i].id)
		var answer judge.Answer
		if err == nil {
			answer, err = c.open(hop, headSize, document.Summary)
		}
		if err != nil && !errors.Is(err, storage.ErrDamaged) {
			return false, err
		}
		next, redirects := judge.Redirect(&answer)
		if err == nil && !redirects {
			return false, nil
		}
		if _, taken, err := c.take(records[i].id); !taken {
			return false, err
		}
		target, _ := u.Resolve(next.To)
		u = target.URL
	}
	return true, nil
}

func isNearer(a, b, to time.Time) bool { return a.Sub(to).Abs() < b.Sub(to).Abs() }

func (c *choice) takeAssets(capture storage.Capture, record storage.Record) error {
	standing, urls := storage.Beside, []link.URL{cmp.Or(capture.FinalURL, capture.URL)}
	if record.Type != warc.Resource {
		answer, err := c.open(record, document.MaxSize, document.Assets)
		if err != nil {
			return err
		}
		if standing, urls = storage.Good, answer.Page.Resolve(record.URL, answer.Page.Assets); answer.Page.Kind == document.HTML {
			urls = append(urls, link.URL(record.URL.Origin()+"/favicon.ico"))
		}
	}
	for _, u := range urls {
		// The copy nearest in time is the one that a replay of the whole store would use.
		asset, found, err := c.store.Newest(u, standing, capture.At)
		later, foundLater, laterErr := c.store.Oldest(u, standing, capture.At)
		if foundLater && (!found || isNearer(later.At, asset.At, capture.At)) {
			asset, found = later, true
		}
		if err = cmp.Or(err, laterErr); err == nil && found {
			_, _, err = c.takeCapture(asset.Capture)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
