package cache

import (
	"context"
	"io"
	"iter"
	"time"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
)

// A Reader reads a store, whether or not a run is writing to it. It shows what
// is committed, and is safe for concurrent use.
type Reader struct{ store *storage.Reader }

// OpenReader opens the store in dir for reading. The caller must call [Reader.Close].
func OpenReader(dir string) (*Reader, error) {
	store, err := storage.OpenReader(dir)
	if err != nil {
		return nil, err
	}
	return &Reader{store}, nil
}

// Close lets go of the store.
func (r *Reader) Close() error { return r.store.Close() }

// Link returns what is known of u. For a new link, only its URL is set.
func (r *Reader) Link(u link.URL) (Link, error) { return r.store.Link(u) }

// Links yields the links that have been checked, in the order of their URLs.
func (r *Reader) Links() iter.Seq2[Link, error] { return r.store.Links() }

// Citations returns the places that cite u.
func (r *Reader) Citations(u link.URL) ([]link.Citation, error) { return r.store.Citations(u) }

// Runs yields the finished runs, newest first.
func (r *Reader) Runs() iter.Seq2[Run, error] { return r.store.Runs() }

// Captures yields the captures of every URL that starts with prefix, by URL, standing and time.
func (r *Reader) Captures(prefix string) iter.Seq2[Capture, error] { return r.store.Captures(prefix) }

// CapturesOf returns all of u's captures, oldest first.
func (r *Reader) CapturesOf(u link.URL) ([]Capture, error) { return r.store.CapturesOf(u) }

// Newest returns u's last sound capture of a standing, up to the time at unless that is zero.
func (r *Reader) Newest(u link.URL, standing Standing, at time.Time) (_ Copy, found bool, _ error) {
	return r.store.Newest(u, standing, at)
}

// Oldest returns u's first sound capture of a standing, from the time at unless that is zero.
func (r *Reader) Oldest(u link.URL, standing Standing, at time.Time) (_ Copy, found bool, _ error) {
	return r.store.Oldest(u, standing, at)
}

// Record returns the record with an ID, or [ErrDamaged].
func (r *Reader) Record(id string) (Record, error) { return r.store.Record(id) }

// Open returns a record's content, with the content encoding undone. Its digest
// is checked as it is read, so the last Read may return [ErrDamaged]. The caller must close it.
func (r *Reader) Open(record Record) (io.ReadCloser, error) {
	body, err := r.store.Open(record)
	if err != nil {
		return nil, err
	}
	return body, nil
}

// Content returns the start of a record's content, at most limit bytes.
func (r *Reader) Content(record Record, limit int64) ([]byte, error) {
	return r.store.Content(record, limit)
}

// Verify reads every record against its digest, and the index against the files.
func (r *Reader) Verify(ctx context.Context) (Verification, error) { return r.store.Verify(ctx) }
