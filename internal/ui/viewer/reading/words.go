package reading

import (
	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/internal/page/pdf"
	"github.com/holdfast/holdfast/internal/storage"
)

// A Form is the way in which a record can be shown.
type Form string

const (
	File     Form = "file"     // only as it is
	Page     Form = "page"     // replayed, or as an article
	Text     Form = "text"     // as plain text
	PDF      Form = "pdf"      // as plain text, and as it is
	Document Form = "document" // as a thread, or what a source makes of its JSON
)

// FormOf goes by the record's type and, where that says nothing, by its first bytes.
func FormOf(store *storage.Reader, record storage.Record) (Form, error) {
	if record.Type == warc.Resource {
		return Document, nil
	}
	head, err := store.Content(record, 4<<10)
	if pdf.Is(head) {
		return PDF, err
	}
	switch document.KindOf(record.ContentType, head) {
	case document.HTML:
		return Page, err
	case document.Text:
		return Text, err
	}
	return File, err
}
