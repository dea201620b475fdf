package storage

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"time"

	"github.com/holdfast/holdfast/cache/warc"
)

// CopyRecord writes a record to w as it is stored, and after it its request if
// it has one. It returns the length of the record alone, and writes nothing if
// that is damaged.
func (r *Reader) CopyRecord(ctx context.Context, w io.Writer, record Record) (length int64, err error) {
	if err := r.check(ctx, record); err != nil {
		return 0, err
	}
	// A prune may have moved it.
	if record, err = r.Record(record.ID); err != nil {
		return 0, err
	}
	f, err := r.volume.Open(record.File)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	end := record.Offset + record.Length
	rest := warc.NewReader(f, end, f.Size())
	if next, err := rest.Next(); err == nil && next.Type == warc.Request && next.ConcurrentTo == record.ID {
		if after, err := rest.Finish(); err == nil {
			end = after
		}
	}
	_, err = io.Copy(w, io.NewSectionReader(interruptible{ctx, io.NewSectionReader(f, 0, end)}, record.Offset, end-record.Offset))
	return record.Length, err
}

// CopyAsResponse writes a revisit to w as a response with its payload, for a
// file that is not to hold the original. It returns the length written.
func (r *Reader) CopyAsResponse(ctx context.Context, w io.Writer, revisit Record) (length int64, err error) {
	own, err := r.openPayload(revisit)
	if err != nil {
		return 0, err
	}
	own.Close()
	payload, err := r.Payload(revisit)
	if err != nil {
		return 0, err
	}
	defer payload.Close()
	body, err := warc.NewSpool("", payload)
	if err != nil {
		return 0, err
	}
	defer body.Close()
	return writeRecords(w, []*pendingRecord{asResponse(own.fields, revisit.Status, own.header, interruptible{ctx, body})})
}

// CopyAsSeen writes to w a new record which says that record's URL gave the same
// at a later time, and returns its length. It is a revisit of original, unless record is a resource.
func (r *Reader) CopyAsSeen(ctx context.Context, w io.Writer, record, original Record, at time.Time) (length int64, err error) {
	own, err := r.openPayload(record)
	if err != nil {
		return 0, err
	}
	defer own.Close()
	seen := newPending(record.Type, record.URL, at, record.Private)
	seen.ContentType, seen.PayloadDigest = own.fields.ContentType, record.Digest
	if record.Type != warc.Resource {
		seen.revisit(warc.ProfileIdentical, original)
		seen.Truncated = "length"
		seen.block = []warc.Block{bytes.NewReader(warc.ResponseHead(record.Status, own.header, -1))}
		return writeRecords(w, []*pendingRecord{seen})
	}
	body, err := warc.NewSpool("", own)
	if err != nil {
		return 0, err
	}
	defer body.Close()
	seen.block = []warc.Block{interruptible{ctx, body}}
	return writeRecords(w, []*pendingRecord{seen})
}

// asResponse returns the response that a revisit stands for, under the same ID.
func asResponse(revisit warc.Header, status int, header http.Header, body warc.Block) *pendingRecord {
	d := &pendingRecord{fileRecord: fileRecord{Header: revisit, status: status, http: header}}
	d.Type, d.Profile, d.Truncated = warc.Response, "", ""
	d.RefersTo, d.RefersToURI, d.RefersToDate = "", "", time.Time{}
	d.block = []warc.Block{bytes.NewReader(warc.ResponseHead(status, header, body.Size())), body}
	return d
}

// IsPrivate reports whether a record that was copied out of a store is marked as [Record.Private].
func IsPrivate(h *warc.Header) bool { return (&fileRecord{Header: *h}).isPrivate() }
