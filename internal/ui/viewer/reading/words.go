package reading

import (
	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/saved"
)

// A Form is the way in which a record can be shown.
type Form string

const (
	File     Form = "file"     // only as it is
	Page     Form = "page"     // replayed, or as an article
	Text     Form = "text"     // as plain text
	Document Form = "document" // as a thread, or a source's JSON
)

// FormOf goes by the record's type and, where that says nothing, by its first bytes.
func FormOf(store *storage.Reader, record storage.Record) (Form, error) {
	if record.Type == warc.Resource {
		return Document, nil
	}
	head, err := store.Content(record, 4<<10)
	switch document.KindOf(record.ContentType, head) {
	case document.HTML:
		return Page, err
	case document.Text:
		return Text, err
	}
	return File, err
}

// Words returns a record's title and visible text, much faster than [Load] would. A file has neither.
func Words(pages saved.Pages, record storage.Record) (title, text string, err error) {
	switch form, err := FormOf(pages.Store, record); {
	case err != nil || form == File:
		return "", "", err
	case form == Page:
		body, err := pages.Store.Content(record, document.MaxSize)
		body = document.ToUTF8(record.ContentType, body)
		return document.Scan(document.HTML, body, document.Summary).Title, document.VisibleText(body), err
	}
	if thread, err := pages.Thread(record); err == nil {
		return threadTitle(thread), thread.PlainText(), nil
	}
	text, err = pages.Render(record, saved.Text)
	return "", text, err
}
