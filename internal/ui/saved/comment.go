package saved

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources/hackernews"
)

const (
	// Items are numbered as they are posted. A thread closes after two weeks, which is about 200,000 items.
	threadSpan = 1_000_000
	// maxThreadsRead bounds the search for a comment in a store that has every thread.
	maxThreadsRead = 20_000
)

// A Comment is a Hacker News comment that has no copy of its own, in the copy of a thread that holds it.
type Comment struct {
	// Thread has the comment at its head.
	Thread *hackernews.Thread
	In     storage.Copy
}

// FindComment looks for the comment at u in the saved threads, up to the time at unless
// that is zero. It returns the newest copy that has it, or [storage.ErrNoCapture].
func (p Pages) FindComment(u link.URL, at time.Time) (Comment, error) {
	id := hackernews.ItemAt(u)
	if id == 0 {
		return Comment{}, storage.ErrNoCapture
	}
	captures, err := p.threadsBefore(id, at)
	if err != nil {
		return Comment{}, err
	}
	for _, c := range captures[:min(len(captures), maxThreadsRead)] {
		found, err := p.commentIn(c, id)
		if found.Thread != nil || err != nil && !errors.Is(err, storage.ErrDamaged) {
			return found, err
		}
	}
	return Comment{}, storage.ErrNoCapture
}

// threadsBefore returns each version of the threads that may hold an item, the likeliest first.
func (p Pages) threadsBefore(id hackernews.ID, at time.Time) ([]storage.Capture, error) {
	first := max(id-threadSpan, 1)
	prefix := id.String()
	// Captures are in the order of their URLs as text, so the digits that the range shares narrow the scan.
	for low := fmt.Sprintf("%0*d", len(prefix), first); prefix != low[:len(prefix)]; {
		prefix = prefix[:len(prefix)-1]
	}
	type version struct {
		storage.Capture
		head hackernews.ID
	}
	versions := map[string]version{}
	for c, err := range p.Store.Captures(hackernews.ThreadPrefix + prefix) {
		if err != nil {
			return nil, err
		}
		head := hackernews.ItemAt(c.URL)
		if first <= head && head < id && c.Via == hackernews.Name && c.Verdict.Works() && (at.IsZero() || !c.At.After(at)) {
			versions[c.RecordID] = version{c, head}
		}
	}
	var captures []storage.Capture
	for _, v := range slices.SortedFunc(maps.Values(versions), func(a, b version) int {
		return cmp.Or(cmp.Compare(b.head, a.head), b.At.Compare(a.At))
	}) {
		captures = append(captures, v.Capture)
	}
	return captures, nil
}

func (p Pages) commentIn(c storage.Capture, id hackernews.ID) (Comment, error) {
	record, err := p.Store.Record(c.RecordID)
	if err != nil {
		return Comment{}, err
	}
	document, err := p.Store.Content(record, maxDocument)
	// Most threads are ruled out without being parsed.
	if err != nil || !bytes.Contains(document, []byte(id.String())) {
		return Comment{}, err
	}
	thread, err := hackernews.ParseThread(document)
	if err != nil {
		return Comment{}, nil
	}
	return Comment{thread.Part(id), storage.Copy{Capture: c, Record: record}}, nil
}
