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
	var err error
	switch {
	case e.thread == nil:
		err = KeepDocument(ctx, c.store, e.ID.APIURL(), sources.Document(e.Hit), at, storage.Good)
	case e.err == nil:
		err = KeepDocument(ctx, c.store, e.ID.URL(), e.thread.Document(), at, storage.Good)
	default:
		err = KeepDocument(ctx, c.store, e.ID.URL(), e.thread.Document(), at, storage.Bad)
	}
	if err != nil {
		return err
	}

	prior, err := c.store.Link(e.ID.URL())
	check := storage.Check{At: at, Finding: finding(link.OK), Settled: e.thread != nil && e.err == nil}
	switch {
	case err != nil:
		return err
	case e.Deleted:
		check.Finding = finding(link.Deleted)
	case e.Dead:
		check.Finding = finding(link.Flagged)
	case e.thread == nil && prior.Last.Verdict != link.Dead:
		return nil
	}
	c.store.SaveCheck(prior, check)
	return nil
}

// KeepDocument stores, as the capture of u, a document that was made of the APIs' answers.
func KeepDocument(ctx context.Context, store *storage.Store, u link.URL, document []byte, at time.Time, standing storage.Standing) error {
	// A document is small, and one that has come is worth keeping after a signal too.
	record, err := store.KeepDocument(context.WithoutCancel(ctx), u, document, false)
	if err != nil {
		return err
	}
	store.SaveCapture(storage.Capture{URL: u, At: at, RecordID: record.ID, Standing: standing, Finding: finding(link.OK)})
	return nil
}

func finding(reason link.Reason) link.Finding {
	f := link.Because(reason, "")
	f.Via, f.Status = hackernews.Name, http.StatusOK
	return f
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
		hit = asHit(thread.Item)
		if thread.Context != nil {
			hit.Story = thread.Context.Story
		}
		return hit, thread, nil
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
