package storage

import (
	"encoding/binary"
	"maps"
	"net/http"
	"slices"
	"time"

	"go.etcd.io/bbolt"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/link"
)

// A fileRecord is a WARC record at its place in a file, with what the index needs of its block.
type fileRecord struct {
	warc.Header
	file        string
	offset, end int64

	status  int
	http    http.Header
	entries []entry
}

// privateField is the WARC header that marks a record as [Record.Private].
const privateField = "Holdfast-Private"

func (p *fileRecord) hasContent() bool {
	return p.Type == warc.Response || p.Type == warc.Revisit || p.Type == warc.Resource
}

func (p *fileRecord) record() Record {
	r := Record{
		ID: p.ID, Type: p.Type, URL: link.URL(p.TargetURI), Date: p.Date,
		File: p.file, Offset: p.offset, Length: p.end - p.offset,
		Digest: p.PayloadDigest, RefersTo: p.RefersTo,
		// A revisit is marked as cut because its body is left out.
		Truncated: p.Truncated != "" && p.Type != warc.Revisit,
		Private:   slices.ContainsFunc(p.Extra, func(f warc.Field) bool { return f.Name == privateField }),
		Status:    p.status, ContentType: p.ContentType,
	}
	if p.Type != warc.Resource {
		r.ContentType, r.ETag, r.LastModified = p.http.Get("Content-Type"), p.http.Get("Etag"), p.http.Get("Last-Modified")
	}
	return r
}

// payloadKey returns the key under which a record can stand in for later copies
// of its payload. Public pages do so for any URL; the rest, for their own alone.
func (r *Record) payloadKey() string {
	if r.Status == http.StatusOK && !r.Private {
		return r.Digest
	}
	key := r.Digest + separator + string(r.URL)
	if r.Private {
		key += separator
	}
	return key
}

func (r *Record) isOriginal() bool { return r.Type != warc.Revisit && !r.Truncated && r.Digest != "" }

// apply folds one record into the index. Running, recovering, repairing and
// merging all come through here. It is idempotent, and the order of files does not matter.
func (t *txn) apply(p *fileRecord) error {
	if p.hasContent() {
		record := p.record()
		t.put(recordsBucket, record.ID, encode(&record))
		if record.isOriginal() {
			t.put(payloadsBucket, record.payloadKey(), []byte(record.ID))
		}
	}
	for _, e := range p.entries {
		if err := t.applyEntry(e); err != nil {
			return err
		}
	}
	t.put(filesBucket, p.file, binary.BigEndian.AppendUint64(nil, uint64(p.end)))
	return nil
}

func (t *txn) applyEntry(e entry) error {
	switch {
	case e.Capture != nil:
		t.put(capturesBucket, capturePrefix(e.Capture.URL, e.Capture.Standing)+timeKey(e.Capture.At), encode(e.Capture))
	case e.Verdict != nil:
		return t.editLink(e.Verdict.URL, func(l *Link) {
			change := e.Verdict.Change
			i, found := slices.BinarySearchFunc(l.History, change.At, func(c Change, at time.Time) int { return c.At.Compare(at) })
			if !found {
				l.History = slices.Insert(l.History, i, change)
			}
			if change.At.After(l.Last.At) {
				l.Last = Check{At: change.At, Finding: change.Finding}
			}
		})
	case e.Accept != nil:
		return t.editLink(e.Accept.URL, func(l *Link) {
			if e.Accept.At.After(l.Accepted) {
				l.Accepted, l.Last.Drifted, l.Last.Compared = e.Accept.At, false, ""
			}
		})
	case e.Citation != nil:
		return t.applyCitation(e.Citation)
	case e.Run != nil:
		t.put(runsBucket, e.Run.key(), encode(e.Run))
	}
	return nil
}

func (t *txn) applyCitation(c *citationEntry) error {
	key := c.File + separator + string(c.URL)
	if data := t.get(citedBucket, key); data != nil {
		if old, err := decode[citedLines](data); err != nil || old.At.After(c.At) {
			return err
		}
	}
	t.put(citedBucket, key, encode(c.citedLines))
	t.put(citationsBucket, string(c.URL)+separator+c.File, []byte{})
	return nil
}

// A txn is a write transaction. It holds writes back and makes them in key
// order, since bbolt is quadratic in keys that land unsorted on one page.
type txn struct {
	tx     *bbolt.Tx
	writes map[string]map[string][]byte
	links  map[link.URL]*Link
}

func (t *txn) get(bucket, key string) []byte {
	if value, ok := t.writes[bucket][key]; ok {
		return value
	}
	return t.tx.Bucket([]byte(bucket)).Get([]byte(key))
}

// put deletes the key if value is nil.
func (t *txn) put(bucket, key string, value []byte) {
	if t.writes == nil {
		t.writes = map[string]map[string][]byte{}
	}
	if t.writes[bucket] == nil {
		t.writes[bucket] = map[string][]byte{}
	}
	t.writes[bucket][key] = value
}

func (t *txn) editLink(u link.URL, edit func(*Link)) error {
	if t.links[u] == nil {
		l, err := decodeLink(u, t.get(linksBucket, string(u)))
		if err != nil {
			return err
		}
		if t.links == nil {
			t.links = map[link.URL]*Link{}
		}
		t.links[u] = &l
	}
	edit(t.links[u])
	return nil
}

func decodeLink(u link.URL, data []byte) (l Link, err error) {
	if data != nil {
		l, err = decode[Link](data)
	}
	l.URL = u
	return l, err
}

// fill is how full pages are left when they split. Most keys arrive in order,
// where bbolt's default of a half would double the index.
const fill = 0.85

func (t *txn) flush() error {
	for u, l := range t.links {
		t.put(linksBucket, string(u), encode(l))
	}
	for name, writes := range t.writes {
		bucket := t.tx.Bucket([]byte(name))
		bucket.FillPercent = fill
		for _, key := range slices.Sorted(maps.Keys(writes)) {
			var err error
			if value := writes[key]; value == nil {
				err = bucket.Delete([]byte(key))
			} else {
				err = bucket.Put([]byte(key), value)
			}
			if err != nil {
				return err
			}
		}
	}
	t.links, t.writes = nil, nil
	return nil
}
