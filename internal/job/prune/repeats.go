package prune

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
)

// dropRepeats finds the revisits that no capture names and that say nothing new:
// format 1 has one for each night of a redirect, of robots.txt and of a 304.
func (r *retention) dropRepeats(ctx context.Context) error {
	byURL := map[link.URL][]storage.Record{}
	for record, err := range r.pages.Store.Records() {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		_, named := r.records[record.ID]
		if !named && record.Status == http.StatusNotModified {
			r.records[record.ID] = false
		} else if !named && record.Type == warc.Revisit {
			byURL[record.URL] = nil
		}
	}
	for record, err := range r.pages.Store.Records() {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if records, ok := byURL[record.URL]; ok && r.KeepsRecord(record) {
			byURL[record.URL] = append(records, record)
		}
	}
	for _, records := range byURL {
		slices.SortFunc(records, func(a, b storage.Record) int { return a.Date.Compare(b.Date) })
		before := ""
		for _, record := range records {
			answer := r.answer(record)
			if _, named := r.records[record.ID]; !named && answer == before {
				r.records[record.ID] = false
			}
			before = answer
		}
	}
	return ctx.Err()
}

// answer tells a record from any that says something else.
func (r *retention) answer(record storage.Record) string {
	body, err := r.pages.Store.Open(record)
	if err != nil {
		return record.ID
	}
	defer body.Close()
	return fmt.Sprint(record.Status, record.Private, record.Digest, body.Header["Location"], body.Header["Refresh"])
}
