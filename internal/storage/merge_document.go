package storage

import (
	"context"
	"time"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/link"
)

// PartialField marks, in an exported file, the page that was made from a document which may
// lack parts. The page's WARC-Concurrent-To names the document.
const PartialField = "Holdfast-Partial"

// AddDocument keeps a source's document from an exported file, under its ID and date.
func (m *Merger) AddDocument(ctx context.Context, id string, u link.URL, date time.Time, private bool, body *warc.Spool) error {
	resource := newPending(warc.Resource, u, date, private)
	resource.ID, resource.ContentType, resource.PayloadDigest = id, "application/json", warc.Digest(body.Sum)
	resource.block = []warc.Block{body}
	_, err := m.keep(ctx, resource)
	return err
}
