package storage

import (
	"encoding/binary"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/storage/index"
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
	return p.Type == warc.Response || p.Type == warc.Revisit || isMade(p.Type)
}

func (p *fileRecord) isPrivate() bool {
	return slices.ContainsFunc(p.Extra, func(f warc.Field) bool { return f.Name == privateField })
}

// isMade reports a type of record whose content no server sent, and so has no HTTP head.
func isMade(t warc.Type) bool { return t == warc.Resource || t == warc.Conversion }

func (p *fileRecord) record() Record {
	r := Record{
		ID: p.ID, Type: p.Type, URL: link.URL(p.TargetURI), Date: p.Date,
		File: p.file, Offset: p.offset, Length: p.end - p.offset,
		Digest: p.PayloadDigest, RefersTo: p.RefersTo,
		// A revisit is marked as cut because its body is left out.
		Truncated: p.Truncated != "" && p.Type != warc.Revisit,
		Private:   p.isPrivate(),
		Status:    p.status, ContentType: p.ContentType,
	}
	if p.Type == warc.Conversion {
		r.Status = http.StatusOK // it is read as the page that it stands for
	}
	if !isMade(p.Type) {
		r.ContentType, r.ETag, r.LastModified = p.http.Get("Content-Type"), p.http.Get("Etag"), p.http.Get("Last-Modified")
	}
	return r
}

// payloadKey returns the key under which a record can stand in for later copies
// of its payload. Public pages do so for any URL; the rest, for their own alone.
func (r *Record) payloadKey() string {
	if r.Type == warc.Conversion {
		return fmt.Sprint(r.Digest, separator, r.URL, separator, r.Type, separator, r.Private)
	}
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
		t.Put(index.Records, record.ID, index.Encode(&record))
		if record.isOriginal() {
			t.Put(index.Payloads, record.payloadKey(), []byte(record.ID))
		}
		t.applyLatest(p)
	}
	t.Put(index.Files, p.file, binary.BigEndian.AppendUint64(nil, uint64(p.end)))
	return t.applyEntries(p.entries)
}

func (t *txn) applyEntries(entries []entry) error {
	for _, e := range entries {
		if err := t.applyEntry(e); err != nil {
			return err
		}
	}
	return nil
}

func (t *txn) applyEntry(e entry) error {
	e = e.withTrueTime(t.Get)
	switch {
	case e.Capture != nil:
		t.addCapture(e.Capture)
	case e.Verdict != nil:
		return t.editLink(e.Verdict.URL, func(l *Link) { l.addChange(e.Verdict.Change) })
	case e.Accept != nil:
		return t.editLink(e.Accept.URL, func(l *Link) { l.accept(e.Accept.At) })
	case e.Redate != nil:
		return t.applyRedate(e.Redate)
	case e.Citation != nil:
		return t.applyCitation(e.Citation)
	case e.Run != nil:
		t.Put(index.Runs, e.Run.key(), index.Encode(e.Run))
	}
	return nil
}

func (t *txn) applyCitation(c *citationEntry) error {
	key := c.File + separator + string(c.URL)
	if data := t.Get(index.Cited, key); data != nil {
		if old, err := index.Decode[citedLines](data); err != nil || old.At.After(c.At) {
			return err
		}
	}
	t.Put(index.Cited, key, index.Encode(c.citedLines))
	t.Put(index.Citations, string(c.URL)+separator+c.File, []byte{})
	return nil
}

// A txn is a write transaction that decodes and encodes each link, and each row of captures, once.
type txn struct {
	*index.Tx
	links    map[link.URL]*Link
	captures map[string][]captureEdit // by prefix
}

// update runs write in one transaction.
func update(db *index.DB, write func(*txn) error) error {
	return db.Update(func(tx *index.Tx) error {
		t := &txn{Tx: tx, links: map[link.URL]*Link{}, captures: map[string][]captureEdit{}}
		if err := write(t); err != nil {
			return err
		}
		for u, l := range t.links {
			t.Put(index.Links, string(u), index.Encode(l))
		}
		for prefix, edits := range t.captures {
			if err := t.editCaptures(prefix, edits); err != nil {
				return err
			}
		}
		return nil
	})
}

func (t *txn) editLink(u link.URL, edit func(*Link)) error {
	if t.links[u] == nil {
		l, err := decodeLink(u, t.Get(index.Links, string(u)))
		if err != nil {
			return err
		}
		t.links[u] = &l
	}
	edit(t.links[u])
	return nil
}

func decodeLink(u link.URL, data []byte) (l Link, err error) {
	if data != nil {
		l, err = index.Decode[Link](data)
	}
	l.URL = u
	if l.Acceptances == nil && !l.Accepted.IsZero() {
		l.Acceptances = []time.Time{l.Accepted} // format 1 kept the last alone
	}
	return l, err
}
