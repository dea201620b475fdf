package web

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/internal/page/judge"
	"github.com/holdfast/holdfast/internal/storage"
)

// maxCutBody is how much is recorded of a body that is not whole. That can never
// be a good capture, and its start is evidence enough.
const maxCutBody = 64 << 10

// record puts an exchange into the WARC files, without its secrets.
func (c *Client) record(ctx context.Context, e *errand, r *Response) error {
	wire := r.Wire
	x := storage.Exchange{URL: e.URL, Began: wire.Began, Addr: wire.Addr, Method: cmp.Or(e.Method, http.MethodGet), Sent: wire.Sent,
		Status: wire.Status, Header: wire.Header, Body: wire.Body, Sum: wire.Body.Sum(), Truncated: wire.Cut.InWARC(),
		Private: e.Private, Unmodified: r.Record}
	if wire.Cut != "" && wire.Body.Size() > maxCutBody {
		x.Body = io.NewSectionReader(wire.Body, 0, maxCutBody)
		hash := sha256.New()
		if _, err := io.Copy(hash, io.NewSectionReader(wire.Body, 0, maxCutBody)); err != nil {
			return err
		}
		x.Sum = [sha256.Size]byte(hash.Sum(nil))
	}
	if len(e.Secrets) > 0 || len(e.Body) > 0 {
		x.Sent = wire.Sent.Clone()
		x.Sent.Del("Content-Length")
		for name := range e.Secrets {
			x.Sent.Del(name)
		}
	}
	// A replay tool tells a script's POSTs apart by their bodies. Nobody needs those of an API's calls.
	if e.Initiator != nil && e.Method == http.MethodPost {
		x.Posted = append([]byte{}, e.Body...)
		x.Sent = cloneHeader(x.Sent)
		x.Sent.Set("Content-Length", strconv.Itoa(len(e.Body)))
	}
	if x.Header["Set-Cookie"] != nil {
		// These cookies are ones that we send, or a session's.
		if _, redirects := r.Redirect(); redirects || e.Private || e.Secrets["Cookie"] != nil {
			x.Header = x.Header.Clone()
			x.Header.Del("Set-Cookie")
		}
	}
	record, err := c.store.KeepExchange(ctx, x)
	if !r.Unmodified {
		r.Record = &record
	}
	return err
}

// revalidate asks with the validators of the newest capture. It returns nothing
// if there are none, or if the 304 that they bring confirms a damaged record.
func (c *Client) revalidate(ctx context.Context, e *errand) (*Response, error) {
	previous, err := c.validated(e)
	if previous == nil {
		return nil, err
	}
	conditional := *e
	conditional.Header = cloneHeader(e.Header)
	if previous.ETag != "" {
		conditional.Header.Set("If-None-Match", previous.ETag)
	}
	if previous.LastModified != "" {
		conditional.Header.Set("If-Modified-Since", previous.LastModified)
	}
	response, err := c.exchange(ctx, &conditional)
	if err != nil || response.Status != http.StatusNotModified {
		return response, err
	}
	response.Answer, err = c.storedAnswer(ctx, e, previous)
	if err != nil {
		response.Close()
		if errors.Is(err, storage.ErrDamaged) {
			return nil, nil
		}
		return nil, err
	}
	response.Record, response.Unmodified = previous, true
	return response, nil
}

// validated returns the record whose validators an errand is sent with, if any.
func (c *Client) validated(e *errand) (*storage.Record, error) {
	if e.Revalidate == "" {
		return nil, nil
	}
	newest, found, err := c.store.Newest(e.URL, e.Revalidate, time.Time{})
	record := newest.Record
	if found && err == nil {
		record, err = c.store.Served(newest)
		found = err == nil
	}
	if errors.Is(err, storage.ErrDamaged) {
		return nil, nil
	}
	switch {
	case !found || newest.Fallback || record.URL != e.URL || record.ETag+record.LastModified == "":
		return nil, err
	case record.Private && !e.Private:
		return nil, nil // what anyone gets is worth a record of its own
	}
	return &record, nil
}

// storedAnswer returns the answer that a 304 stands for.
func (c *Client) storedAnswer(ctx context.Context, e *errand, record *storage.Record) (*judge.Answer, error) {
	var start []byte
	var err error
	readWhole := false
	if document.MayRead(record.ContentType) {
		start, err = c.store.Content(*record, judge.SniffLimit)
		readWhole = len(start) < judge.SniffLimit
	}
	// A new capture is about to rest on the record, so all of it must be sound.
	if err == nil && e.Record && !readWhole {
		err = c.store.Check(ctx, *record)
	}
	return judge.NewAnswer(e.URL, record.Status, http.Header{"Content-Type": {record.ContentType}}, start), err
}
