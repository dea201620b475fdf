package storage

import (
	"bufio"
	"io"
	"net/http"

	"github.com/holdfast/holdfast/cache/warc"
)

// A Request is what was sent for an answer. Its Body is there only for a POST that a page's script made.
type Request struct {
	Method, ContentType string
	Body                []byte
}

// Request returns the request that is stored after a record, or a zero one if none can be read.
func (r *Reader) Request(record Record) (Request, error) {
	f, err := r.volume.Open(record.File)
	if err != nil {
		return Request{}, err
	}
	defer f.Close()
	next, err := warc.NewReader(f, record.Offset+record.Length, f.Size()).Next()
	if err != nil || next.Type != warc.Request || next.ConcurrentTo != record.ID {
		return Request{}, nil
	}
	sent, err := http.ReadRequest(bufio.NewReader(next.Block))
	if err != nil {
		return Request{}, nil
	}
	body, _ := io.ReadAll(io.LimitReader(sent.Body, maxDrawingPart))
	return Request{sent.Method, sent.Header.Get("Content-Type"), body}, nil
}
