package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/page/coding"
	"github.com/holdfast/holdfast/internal/storage/volume"
)

// ErrDamaged is returned for a record that is missing or fails its digest.
var ErrDamaged = errors.New("damaged")

// A Body is a record's content, with the content encoding undone. Its digest is
// checked as it is read, so the last Read may return [ErrDamaged].
type Body struct {
	Header http.Header // of the HTTP answer; nil for a resource

	decoded io.ReadCloser
	payload *payload
}

// Open returns a record's content. The caller must close it.
func (r *Reader) Open(record Record) (*Body, error) {
	original, err := r.Original(record)
	if err != nil {
		return nil, err
	}
	p, err := r.openPayload(original)
	if err != nil {
		return nil, err
	}
	body := &Body{Header: p.header, payload: p}
	// A 304 need not repeat the headers that say how to read the body.
	if original.ID != record.ID && record.Status != http.StatusNotModified {
		own, err := r.openPayload(record)
		if err != nil {
			p.Close()
			return nil, err
		}
		own.Close()
		body.Header = own.header
	}
	// Servers mislabel bodies, and then the bytes as sent are the best there is.
	if body.decoded, err = coding.NewReader(strings.Join(body.Header["Content-Encoding"], ","), p); err != nil {
		p.Close()
		if body.payload, err = r.openPayload(original); err != nil {
			return nil, err
		}
		body.decoded = io.NopCloser(body.payload)
	}
	return body, nil
}

func (b *Body) Read(p []byte) (int, error) {
	n, err := b.decoded.Read(p)
	if err != nil {
		// A decoder may stop short of the record's end, where the digest is checked.
		if _, rest := io.Copy(io.Discard, b.payload); rest != nil {
			err = rest
		}
	}
	return n, err
}

func (b *Body) Close() error { return errors.Join(b.decoded.Close(), b.payload.Close()) }

// Content returns the start of a record's content, at most limit bytes.
func (r *Reader) Content(record Record, limit int64) ([]byte, error) {
	body, err := r.Open(record)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return io.ReadAll(io.LimitReader(body, limit))
}

// Payload returns a record's bytes as they were sent. The caller must close it.
func (r *Reader) Payload(record Record) (io.ReadCloser, error) {
	original, err := r.Original(record)
	if err != nil {
		return nil, err
	}
	return r.openPayload(original)
}

// Check reads the payload of a record against its digest. If that is [ErrDamaged], the store remembers.
func (r *Reader) Check(ctx context.Context, record Record) error {
	original, err := r.Original(record)
	if err != nil {
		return err
	}
	return r.check(ctx, original)
}

// check reads a record against its digest.
func (r *Reader) check(ctx context.Context, record Record) error {
	p, err := r.openPayload(record)
	if err != nil {
		return err
	}
	defer p.Close()
	for err == nil {
		_, err = io.CopyN(io.Discard, p, 1<<20)
		if err == io.EOF {
			return nil
		}
		err = cmp.Or(err, ctx.Err())
	}
	return err
}

// A payload reads a record's bytes as they were sent, and marks the record if they are damaged.
type payload struct {
	reader *Reader
	record Record
	file   volume.File
	fields warc.Header
	header http.Header
	block  io.Reader
	err    error
}

func (r *Reader) openPayload(record Record) (*payload, error) {
	p := &payload{reader: r, record: record}
	var err error
	p.file, err = r.volume.Open(record.File)
	if errors.Is(err, volume.ErrAbsent) {
		return p.reopen(err)
	} else if err != nil {
		return nil, err
	}
	found, err := warc.NewReader(p.file, record.Offset, record.Offset+record.Length).Next()
	if err == nil && found.ID != record.ID {
		err = errors.New("another record is in its place")
	}
	if err == nil && !isMade(found.Type) {
		_, p.header, err = warc.ReadResponseHead(found.Block)
	}
	if err != nil {
		p.Close()
		return nil, p.damaged(err)
	}
	if found.Type == warc.Conversion {
		p.header = http.Header{"Content-Type": {found.ContentType}}
	}
	p.fields, p.block = found.Header, found.Block
	return p, nil
}

// reopen looks for a record whose file is absent. A prune may have moved or dropped it since it was looked up.
func (p *payload) reopen(cause error) (*payload, error) {
	now, found, err := p.reader.indexedRecord(p.record.ID)
	switch {
	case err != nil:
		return nil, err
	case !found:
		return nil, fmt.Errorf("record %s: %w", p.record.ID, ErrDamaged)
	case now.File == p.record.File:
		return nil, p.damaged(cause)
	}
	return p.reader.openPayload(now)
}

func (p *payload) Read(buf []byte) (n int, _ error) {
	if p.err == nil {
		n, p.err = p.block.Read(buf)
		if p.err != nil && p.err != io.EOF {
			p.err = p.damaged(p.err)
		}
	}
	return n, p.err
}

func (p *payload) Close() error { return p.file.Close() }

// damaged marks the record, unless it is the disk or the network that failed.
func (p *payload) damaged(cause error) error {
	if isReadError(cause) {
		return fmt.Errorf("read %s: %w", p.record.File, cause)
	}
	p.reader.damaged.add(p.record.ID)
	return fmt.Errorf("%s at offset %d is %w: %v", p.record.File, p.record.Offset, ErrDamaged, cause)
}
