package storage

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"path/filepath"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/storage/index"
	"github.com/holdfast/holdfast/internal/storage/volume"
	"github.com/holdfast/holdfast/link"
)

var (
	// ErrNoStore is returned by [OpenReader] for a folder that no run has written to.
	ErrNoStore = errors.New("no store is there")
	// ErrNoCapture is returned for a URL that has no good capture.
	ErrNoCapture = errors.New("no good capture in the store")
)

// A Reader reads a store, whether or not a run is writing to it. It shows what
// is committed, and is safe for concurrent use.
type Reader struct {
	dir     string
	volume  volume.Volume
	index   index.Reader
	damaged *damagedSet
	filter  Filter // may be nil
}

// OpenReader opens the store in dir for reading. The caller must call [Reader.Close].
func OpenReader(dir string) (*Reader, error) {
	r, err := openReader(dir)
	if err != nil {
		return nil, fmt.Errorf("open store %s: %w", dir, err)
	}
	return r, nil
}

func openReader(dir string) (*Reader, error) {
	shared, err := index.OpenShared(dir)
	switch absent := errors.Is(err, fs.ErrNotExist); {
	case absent && volume.Of(dir).Exists():
		return nil, fmt.Errorf("%w: %s is missing", ErrBadIndex, index.Name)
	case absent:
		return nil, ErrNoStore
	case err != nil:
		return nil, err
	}
	return newReader(dir, shared)
}

func newReader(dir string, from index.Reader) (*Reader, error) {
	damaged, err := loadDamaged(filepath.Join(dir, damagedName))
	return &Reader{dir: dir, volume: volume.Of(dir), index: from, damaged: damaged}, err
}

// Close lets go of the index. It does nothing to the Reader of a [Store].
func (r *Reader) Close() error {
	if shared, ok := r.index.(*index.Shared); ok {
		shared.Close()
	}
	return nil
}

// Dir returns the store's folder.
func (r *Reader) Dir() string { return r.dir }

func (r *Reader) get(bucket index.Bucket, key string) ([]byte, error) {
	return index.Get(r.index, bucket, key)
}

func decodeValue[T any](p index.Pair) (T, error) { return index.Decode[T](p.Value) }

// Link returns what is known of u. For a new link, only its URL is set.
func (r *Reader) Link(u link.URL) (Link, error) {
	data, err := r.get(index.Links, string(u))
	if err != nil {
		return Link{URL: u}, err
	}
	return r.shownLink(index.Pair{Key: []byte(u), Value: data})
}

// readLink shows a finding once that several merged stores each made first.
func readLink(p index.Pair) (Link, error) {
	l, err := decodeLink(link.URL(p.Key), p.Value)
	l.History = slices.CompactFunc(l.History, func(a, b Change) bool { return !Differs(a.Finding, b.Finding) })
	return l, err
}

// Links yields the links that have been checked, in the order of their URLs.
func (r *Reader) Links() iter.Seq2[Link, error] {
	return func(yield func(Link, error) bool) {
		for l, err := range index.Each(r.index, index.Query{Bucket: index.Links}, r.shownLink) {
			hidden := err == nil && r.filter != nil && len(l.History) == 0
			if !hidden && !yield(l, err) {
				return
			}
		}
	}
}

// Runs yields the finished runs, newest first, and after them any that a clock dated after the present.
func (r *Reader) Runs() iter.Seq2[Run, error] {
	return func(yield func(Run, error) bool) {
		var ahead []Run
		for run, err := range index.Each(r.index, index.Query{Bucket: index.Runs, Reverse: true}, decodeValue[Run]) {
			if err == nil && run.Started.After(time.Now()) {
				ahead = append(ahead, run)
			} else if !yield(run, err) || err != nil {
				return
			}
		}
		for _, run := range ahead {
			if !yield(run, nil) {
				return
			}
		}
	}
}

// RunAt returns the finished run that was under way at a time, if any was.
func (r *Reader) RunAt(t time.Time) (Run, bool, error) {
	q := index.Query{Bucket: index.Runs, Reverse: true, From: timeKey(t.Add(time.Nanosecond))}
	for run, err := range index.Each(r.index, q, decodeValue[Run]) {
		return run, err == nil && !run.Ended.Before(t), err
	}
	return Run{}, false, nil
}

// Captures yields the captures of every URL that starts with prefix, by URL, standing and time.
func (r *Reader) Captures(prefix string) iter.Seq2[Capture, error] {
	return r.captures(captureQuery{prefix: prefix})
}

// CapturesOf returns all of u's captures, oldest first.
func (r *Reader) CapturesOf(u link.URL) ([]Capture, error) {
	var captures []Capture
	for capture, err := range r.Captures(string(u) + separator) {
		if err != nil {
			return nil, err
		}
		captures = append(captures, capture)
	}
	slices.SortStableFunc(captures, byCaptureTime)
	return captures, nil
}

// Newest returns u's last sound capture of a standing, up to the time at unless that is zero.
func (r *Reader) Newest(u link.URL, standing Standing, at time.Time) (Copy, bool, error) {
	return r.firstSound(u, standing, at, true)
}

// Oldest returns u's first sound capture of a standing, from the time at unless that is zero.
func (r *Reader) Oldest(u link.URL, standing Standing, at time.Time) (Copy, bool, error) {
	return r.firstSound(u, standing, at, false)
}

func (r *Reader) firstSound(u link.URL, standing Standing, at time.Time, reverse bool) (Copy, bool, error) {
	fallback := false
	for capture, err := range r.captures(captureQuery{capturePrefix(u, standing), at, reverse}) {
		if err != nil {
			return Copy{}, false, err
		}
		record, err := r.soundRecord(capture.RecordID)
		if err == nil && capture.Drawing.Page != "" {
			record, err = r.soundRecord(capture.Drawing.Page)
		}
		if !errors.Is(err, ErrDamaged) {
			return Copy{capture, record, fallback}, err == nil, err
		}
		fallback = true
	}
	return Copy{}, false, nil
}

// soundRecord is [Reader.Record] for a record whose payload is not known to be damaged either.
func (r *Reader) soundRecord(id string) (Record, error) {
	record, err := r.Record(id)
	if err == nil {
		_, err = r.Original(record)
	}
	return record, err
}

// Record returns the record with an ID, or [ErrDamaged].
func (r *Reader) Record(id string) (Record, error) {
	record, found, err := r.indexedRecord(id)
	if err == nil && (!found || r.damaged.has(id)) {
		return Record{}, fmt.Errorf("record %s: %w", id, ErrDamaged)
	}
	return record, err
}

// indexedRecord finds a record whether or not it is sound.
func (r *Reader) indexedRecord(id string) (Record, bool, error) {
	data, err := r.get(index.Records, id)
	if data == nil {
		return Record{}, false, err
	}
	record, err := decodeRecord(index.Pair{Key: []byte(id), Value: data})
	return record, err == nil, err
}

// Records yields every response, revisit and resource.
func (r *Reader) Records() iter.Seq2[Record, error] {
	return index.Each(r.index, index.Query{Bucket: index.Records}, decodeRecord)
}

func decodeRecord(p index.Pair) (Record, error) {
	record, err := index.Decode[Record](p.Value)
	record.ID = string(p.Key)
	return record, err
}

// Original returns the record that holds record's payload. If the one that a
// revisit names is damaged, a later copy of the same bytes will do.
func (r *Reader) Original(record Record) (Record, error) {
	if record.RefersTo == "" {
		return record, nil
	}
	original, err := r.Record(record.RefersTo)
	if errors.Is(err, ErrDamaged) {
		if twin, found, _ := r.payloadRecord(record); found {
			return twin, nil
		}
	}
	return original, err
}

// payloadRecord finds the sound original that has the same payload as record.
func (r *Reader) payloadRecord(record Record) (Record, bool, error) {
	id, err := r.get(index.Payloads, record.payloadKey())
	if id == nil {
		return Record{}, false, err
	}
	original, err := r.Record(string(id))
	if errors.Is(err, ErrDamaged) {
		return Record{}, false, nil
	}
	return original, err == nil, err
}
