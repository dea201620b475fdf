package wacz

import (
	"errors"
	"net/http"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/storage"
)

// takeLoaded takes what a drawn page's scripts loaded, so that a replay tool can run them again.
func (c *choice) takeLoaded(capture storage.Capture, page storage.Record) error {
	ids, err := c.store.Loaded(capture)
	if errors.Is(err, storage.ErrDamaged) {
		c.damaged.Add(capture.Drawing.Loaded)
	} else if err != nil {
		return err
	}
	for _, id := range ids {
		if c.taken.Has(id) {
			continue
		}
		record, err := c.store.Record(id)
		if errors.Is(err, storage.ErrDamaged) {
			continue // or a merge left it out
		} else if err != nil {
			return err
		}
		request, err := c.store.Request(record)
		if err != nil {
			return err
		}
		if request.Method == http.MethodPost {
			c.posts.Put(id, warc.PostQuery(request.ContentType, request.Body))
		} else if replayKey(record.URL) == replayKey(page.URL) {
			continue // it would be shown in place of the page
		}
		if _, _, err := c.take(id); err != nil {
			return err
		}
	}
	return nil
}

// shown returns the record that has a capture's words, given what was served.
func (c *choice) shown(capture storage.Capture, served storage.Record) storage.Record {
	if drawn, err := c.store.Record(capture.ContentID()); err == nil {
		return drawn
	}
	return served
}
