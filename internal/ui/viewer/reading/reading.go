// Package reading finds a saved copy and makes it fit to be read inside one of
// our own pages: an article or a thread, with its HTML sanitised.
package reading

import (
	"html/template"
	"time"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/internal/ui/viewer/replay"
)

// A View is a copy as a reader sees it. Its content is HTML or, failing that, Text.
type View struct {
	Title, Author, Language string
	Direction               string // empty if the text is to decide
	Date                    time.Time
	HTML                    template.HTML
	Text                    string
	// File is where the PDF can be had that Text is from.
	File string
	// Thread is set for Hacker News, where HTML is the text of the first post.
	Thread *Thread
}

// Load reads a record. For one that is not text, the error is that of [saved.Pages.Article].
func Load(pages saved.Pages, record storage.Record, to replay.Addresses) (*View, error) {
	if t, err := pages.Thread(record); err == nil {
		return threadView(t, to.Link), nil
	}
	a, err := pages.Article(record)
	return articleView(a, replay.New(record.URL, to)), err
}
