package recorded

import (
	"github.com/holdfast/holdfast/internal/page/article"
	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/internal/page/pdf"
	"github.com/holdfast/holdfast/internal/storage"
)

// Article returns the main text of a stored page or PDF. For another kind of file, the error is [article.ErrNoText].
func Article(store *storage.Reader, record storage.Record) (article.Article, error) {
	body, err := textual(store, record)
	if err != nil {
		return article.Article{}, err
	}
	return article.Extract(record.ContentType, body, record.URL)
}

// textual returns as much of a record as its text is made from. A PDF is read from its end, so that is all of it.
func textual(store *storage.Reader, record storage.Record) ([]byte, error) {
	head, err := content(store, record, 1<<10)
	switch {
	case err != nil:
		return nil, err
	case pdf.Is(head):
		return content(store, record, pdf.MaxSize+1)
	case MayParse(record):
		return content(store, record, document.MaxSize)
	}
	return nil, article.ErrNoText
}

// LookAlike reports whether a reader would find the same title, text and pictures in two
// pages or PDFs. It is false for any other file, for scans, and if either cannot be read.
func LookAlike(store *storage.Reader, a, b storage.Record) bool {
	first, err := Article(store, a)
	if err != nil || first.Text == "" && !MayParse(a) {
		return false
	}
	second, err := Article(store, b)
	return err == nil && first.LooksLike(second)
}
