package dataset

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
	"github.com/holdfast/holdfast/sources/hackernews"
)

// maxItem bounds an item's own document as it is read. The largest are tens of kilobytes.
const maxItem = 16 << 20

// keep stores a thread under its page's URL, as archive does. An item alone goes
// under its API address, where it can neither displace a thread nor pass for one.
func (c *collector) keep(ctx context.Context, e *entry, at time.Time) error {
	found := func(reason link.Reason) link.Finding {
		f := link.Because(reason, "")
		f.Via, f.Status = hackernews.Name, http.StatusOK
		return f
	}
	capture := storage.Capture{URL: e.ID.APIURL(), At: at, Standing: storage.Good, Finding: found(link.OK)}
	var document []byte
	if e.thread == nil {
		document = sources.Document(e.Hit)
	} else if capture.URL, document = e.ID.URL(), e.thread.Document(); e.err != nil {
		capture.Standing = storage.Bad
	}
	// A document is small, and one that has come is worth keeping after a signal too.
	record, err := c.store.KeepDocument(context.WithoutCancel(ctx), capture.URL, document, false)
	if err != nil {
		return err
	}
	capture.RecordID = record.ID
	c.store.SaveCapture(capture)

	prior, err := c.store.Link(e.ID.URL())
	check := storage.Check{At: at, Finding: capture.Finding, Settled: e.thread != nil && e.err == nil}
	switch {
	case err != nil:
		return err
	case e.Deleted:
		check.Finding = found(link.Deleted)
	case e.Dead:
		check.Finding = found(link.Flagged)
	case e.thread == nil && prior.Last.Verdict != link.Dead:
		return nil
	}
	c.store.SaveCheck(prior, check)
	return nil
}

// recall fills an entry from the store, if the copy there stands.
func (c *collector) recall(e *entry) error {
	page, err := c.store.Link(e.ID.URL())
	if err != nil {
		return err
	}
	var removed time.Time
	if page.Last.Verdict == link.Dead {
		// Search can lag behind a removal, so its word does not undo one.
		removed, e.known = page.Last.At, false
	}
	keys := []link.URL{e.ID.APIURL(), e.ID.URL()}
	if c.Comments {
		keys[0], keys[1] = keys[1], keys[0]
	}
	for _, key := range keys {
		kept, found, err := c.store.Newest(key, storage.Good, time.Time{})
		if err != nil {
			return err
		}
		if !found || kept.Fallback || kept.At.Before(removed) {
			continue
		}
		hit, thread, err := Read(saved.Pages{Store: c.store.Reader}, kept.Record)
		if errors.Is(err, storage.ErrDamaged) || errors.Is(err, hackernews.ErrNotThread) {
			continue
		} else if err != nil {
			return err
		}
		if hit.ID == e.ID && c.stands(kept.At, hit.Time) {
			if e.Hit, e.known, e.stored = hit, true, true; c.wantsThread(e) {
				e.thread = thread
			}
			return nil
		}
	}
	return nil
}

// Read returns the item that a record holds, with its thread unless it was kept
// alone. For any other record the error is [hackernews.ErrNotThread].
func Read(pages saved.Pages, record storage.Record) (hit hackernews.Hit, _ *hackernews.Thread, _ error) {
	thread, err := pages.Thread(record)
	if err == nil {
		return asHit(thread.Item), thread, nil
	}
	if !errors.Is(err, hackernews.ErrNotThread) {
		return hit, nil, err
	}
	body, err := pages.Store.Content(record, maxItem)
	if err == nil && (json.Unmarshal(body, &hit) != nil || hit.ID.APIURL() != record.URL) {
		err = hackernews.ErrNotThread
	}
	return hit, nil, err
}
