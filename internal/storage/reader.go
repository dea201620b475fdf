package storage

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"time"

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
	index   index
	damaged *damagedSet
	filter  Filter // may be nil
}

// OpenReader opens the store in dir for reading. The caller must call [Reader.Close].
func OpenReader(dir string) (*Reader, error) {
	r, err := newReader(dir, &sharedIndex{dir: dir})
	var version []byte
	if err == nil {
		version, err = r.get(metaBucket, string(versionKey))
	}
	if err == nil {
		// The answer may be that of a newer holdfast, which is writing.
		if err = checkVersion(string(version)); err != nil {
			r.Close()
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = ErrNoStore
		if _, statErr := os.Stat(filepath.Join(dir, warcFolder)); statErr == nil {
			err = fmt.Errorf("%w: %s is missing", ErrBadIndex, indexName)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("open store %s: %w", dir, err)
	}
	return r, nil
}

func newReader(dir string, index index) (*Reader, error) {
	damaged, err := loadDamaged(filepath.Join(dir, damagedName))
	return &Reader{dir: dir, index: index, damaged: damaged}, err
}

// Close lets go of the index. It does nothing to the Reader of a [Store].
func (r *Reader) Close() error {
	if shared, ok := r.index.(*sharedIndex); ok {
		shared.close()
	}
	return nil
}

// Dir returns the store's folder.
func (r *Reader) Dir() string { return r.dir }

func (r *Reader) get(bucket, key string) ([]byte, error) {
	pairs, err := r.index.scan(scanQuery{Bucket: bucket, Prefix: key, Limit: 1})
	if len(pairs) == 0 || len(pairs[0].Key) != len(key) {
		return nil, err
	}
	return pairs[0].Value, nil
}

// each yields a scan's values. It reads in growing pages, so that no
// transaction is open while the caller works and a short read stays cheap.
func each[T any](r *Reader, q scanQuery, read func(pair) (T, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		q := q
		for q.Limit = 2; ; q.Limit = min(8*q.Limit, 1024) {
			pairs, err := r.index.scan(q)
			if err != nil {
				yield(*new(T), err)
				return
			}
			more := len(pairs) == q.Limit
			if more {
				// The last pair starts the next page.
				q.From, pairs = string(pairs[len(pairs)-1].Key), pairs[:len(pairs)-1]
			}
			for _, p := range pairs {
				if value, err := read(p); !yield(value, err) || err != nil {
					return
				}
			}
			if !more {
				return
			}
		}
	}
}

func decodeValue[T any](p pair) (T, error) { return decode[T](p.Value) }

// Link returns what is known of u. For a new link, only its URL is set.
func (r *Reader) Link(u link.URL) (Link, error) {
	data, err := r.get(linksBucket, string(u))
	if err != nil {
		return Link{URL: u}, err
	}
	return r.shownLink(pair{Key: []byte(u), Value: data})
}

// readLink shows a finding once that several merged stores each made first.
func readLink(p pair) (Link, error) {
	l, err := decodeLink(link.URL(p.Key), p.Value)
	l.History = slices.CompactFunc(l.History, func(a, b Change) bool { return !Differs(a.Finding, b.Finding) })
	return l, err
}

// Links yields the links that have been checked, in the order of their URLs.
func (r *Reader) Links() iter.Seq2[Link, error] {
	return func(yield func(Link, error) bool) {
		for l, err := range each(r, scanQuery{Bucket: linksBucket}, r.shownLink) {
			hidden := err == nil && r.filter != nil && len(l.History) == 0
			if !hidden && !yield(l, err) {
				return
			}
		}
	}
}

// Runs yields the finished runs, newest first.
func (r *Reader) Runs() iter.Seq2[Run, error] {
	return each(r, scanQuery{Bucket: runsBucket, Reverse: true}, decodeValue[Run])
}

// RunAt returns the finished run that was under way at a time, if any was.
func (r *Reader) RunAt(t time.Time) (Run, bool, error) {
	q := scanQuery{Bucket: runsBucket, Reverse: true, From: timeKey(t.Add(time.Nanosecond))}
	for run, err := range each(r, q, decodeValue[Run]) {
		return run, err == nil && !run.Ended.Before(t), err
	}
	return Run{}, false, nil
}

// Captures yields the captures of every URL that starts with prefix, by URL, standing and time.
func (r *Reader) Captures(prefix string) iter.Seq2[Capture, error] {
	return r.captures(scanQuery{Bucket: capturesBucket, Prefix: prefix})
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
	slices.SortStableFunc(captures, func(a, b Capture) int { return a.At.Compare(b.At) })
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
	q := scanQuery{Bucket: capturesBucket, Prefix: capturePrefix(u, standing), Reverse: reverse}
	if !at.IsZero() {
		q.From = q.Prefix + timeKey(at)
	}
	fallback := false
	for capture, err := range r.captures(q) {
		if err != nil {
			return Copy{}, false, err
		}
		record, err := r.Record(capture.RecordID)
		if err == nil {
			_, err = r.Original(record)
		}
		if !errors.Is(err, ErrDamaged) {
			return Copy{capture, record, fallback}, err == nil, err
		}
		fallback = true
	}
	return Copy{}, false, nil
}

// Record returns the record with an ID, or [ErrDamaged].
func (r *Reader) Record(id string) (Record, error) {
	data, err := r.get(recordsBucket, id)
	if err != nil {
		return Record{}, err
	}
	if data == nil || r.damaged.has(id) {
		return Record{}, fmt.Errorf("record %s: %w", id, ErrDamaged)
	}
	return decodeRecord(pair{Key: []byte(id), Value: data})
}

// Records yields every response, revisit and resource.
func (r *Reader) Records() iter.Seq2[Record, error] {
	return each(r, scanQuery{Bucket: recordsBucket}, decodeRecord)
}

func decodeRecord(p pair) (Record, error) {
	record, err := decode[Record](p.Value)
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
	id, err := r.get(payloadsBucket, record.payloadKey())
	if id == nil {
		return Record{}, false, err
	}
	original, err := r.Record(string(id))
	if errors.Is(err, ErrDamaged) {
		return Record{}, false, nil
	}
	return original, err == nil, err
}
