package storage

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/link"
)

// ErrNoScreenshot is returned for a capture of a page that was not drawn.
var ErrNoScreenshot = errors.New("only a page that was rendered has a screenshot")

// maxDrawingPart bounds a screenshot, or a list of records, as it is read.
const maxDrawingPart = 32 << 20

// A Drawing names the records that a browser made of a page. Each is a WARC
// conversion, which replay tools pass over. One that would be empty has no ID.
type Drawing struct {
	// Page is the HTML that the scripts drew, and Screenshot a PNG of its first screen.
	Page       string `json:"page"`
	Screenshot string `json:"screenshot,omitempty"`
	// Loaded lists the IDs of the answers to the page's requests, one a line.
	Loaded string `json:"loaded,omitempty"`
}

// Drawn is what a browser made of the page at a URL.
type Drawn struct {
	URL       link.URL
	HTML, PNG []byte
	// Loaded has the IDs of the answers to the page's requests.
	Loaded  []string
	Private bool
}

// DrawnType is the content type of a drawn page.
const DrawnType = "text/html; charset=utf-8"

// KeepDrawing appends those parts of a drawn page that the store lacks. It returns the record of its HTML too.
func (s *Store) KeepDrawing(ctx context.Context, d Drawn) (Drawing, Record, error) {
	var failure error
	keep := func(contentType string, content []byte) (record Record) {
		if len(content) > 0 && failure == nil {
			record, failure = s.keepMade(ctx, newPending(warc.Conversion, d.URL, time.Now(), d.Private), contentType, content)
		}
		return record
	}
	loaded := slices.Compact(slices.Sorted(slices.Values(d.Loaded)))
	page := keep(DrawnType, d.HTML)
	screenshot := keep("image/png", d.PNG)
	list := keep("text/uri-list", []byte(strings.Join(loaded, "\r\n")))
	return Drawing{page.ID, screenshot.ID, list.ID}, page, failure
}

// keepMade appends content that no server sent, unless the store has those bytes for the record's URL.
func (s *Store) keepMade(ctx context.Context, p *pendingRecord, contentType string, content []byte) (Record, error) {
	p.ContentType, p.PayloadDigest = contentType, warc.Digest(sha256.Sum256(content))
	p.block = []warc.Block{bytes.NewReader(content)}
	original, found, err := s.samePayload(ctx, p.record())
	if found || err != nil {
		return original, err
	}
	return s.keep(ctx, p)
}

// ContentID returns the ID of the record that a reader is shown: the drawn page, or else what the server sent.
func (c Capture) ContentID() string {
	if c.Drawing.Page != "" {
		return c.Drawing.Page
	}
	return c.RecordID
}

// Served returns the record of what the server sent for a copy.
func (r *Reader) Served(c Copy) (Record, error) {
	if c.Record.ID == c.RecordID {
		return c.Record, nil
	}
	return r.Record(c.RecordID)
}

// Screenshot returns a PNG of a capture's first screen, or [ErrNoScreenshot].
func (r *Reader) Screenshot(c Capture) ([]byte, error) {
	if c.Drawing.Screenshot == "" {
		return nil, ErrNoScreenshot
	}
	return r.drawingPart(c.Drawing.Screenshot)
}

// Loaded returns the IDs of the answers to a drawn page's requests. A merge may have left some of them out.
func (r *Reader) Loaded(c Capture) ([]string, error) {
	if c.Drawing.Loaded == "" {
		return nil, nil
	}
	list, err := r.drawingPart(c.Drawing.Loaded)
	return strings.Fields(string(list)), err
}

// Needs returns the IDs of all the records that a capture rests on.
func (r *Reader) Needs(c Capture) ([]string, error) {
	loaded, err := r.Loaded(c)
	return append(c.ownRecords(), loaded...), err
}

// hasContentOf reports whether the store has what was served for a capture, and what was drawn.
func (r *Reader) hasContentOf(c Capture) (bool, error) {
	found, err := r.hasPayload(c.RecordID)
	if !found || c.Drawing.Page == "" {
		return found, err
	}
	return r.hasPayload(c.Drawing.Page)
}

// ownRecords returns the IDs that a capture names itself.
func (c Capture) ownRecords() []string {
	ids := []string{c.RecordID, c.Drawing.Page, c.Drawing.Screenshot, c.Drawing.Loaded}
	return slices.DeleteFunc(ids, func(id string) bool { return id == "" })
}

func (r *Reader) drawingPart(id string) ([]byte, error) {
	record, err := r.Record(id)
	if err != nil {
		return nil, err
	}
	return r.Content(record, maxDrawingPart)
}
