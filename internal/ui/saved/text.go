package saved

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/page/article"
	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/internal/page/pdf"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/storage/recorded"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources/hackernews"
)

// A Form is a way to show a capture's content.
type Form string

const (
	Text     Form = "text"
	Markdown Form = "markdown"
	// HTML is a whole page, as it was drawn if it was, and PNG its screenshot. They are not for [Pages.Render].
	HTML Form = "html"
	PNG  Form = "png"
)

// Render returns the article without its furniture, or a thread as nested comments.
func (p Pages) Render(record storage.Record, form Form) (string, error) {
	if thread, err := p.Thread(record); err == nil && form == Markdown {
		return thread.Markdown(), nil
	} else if err == nil {
		return thread.PlainText(), nil
	}
	a, err := p.Article(record)
	switch {
	case err != nil:
		return "", err
	case record.Type == warc.Resource && form == Markdown:
		// The title may be most of what an API tells.
		return a.WithHeadline().Markdown()
	case record.Type == warc.Resource:
		return a.Wording(), nil
	case form == Markdown:
		return a.Markdown()
	}
	return a.Text + "\n", nil
}

// Wording returns the text that two captures are compared by: that of [Pages.Render], with the title.
func (p Pages) Wording(record storage.Record) (string, error) {
	if record.Type == warc.Resource {
		return p.Render(record, Text)
	}
	a, err := p.Article(record)
	return a.Wording(), err
}

// Article returns the main text of a page or a PDF, or what a source makes of its
// document. A document that no source describes is its JSON.
func (p Pages) Article(record storage.Record) (article.Article, error) {
	if record.Type != warc.Resource {
		a, err := recorded.Article(p.Store, record)
		if errors.Is(err, article.ErrNoText) {
			err = fmt.Errorf("%s (%s): %w", record.URL, record.ContentType, err)
		}
		if err != nil {
			return a, err
		}
		return p.withSourcesFacts(a, record)
	}
	body, err := p.Store.Content(record, maxDocument)
	if err != nil {
		return article.Article{}, err
	}
	prose, described := p.Sources.Describe(record.URL, body)
	if !described {
		return article.Article{Text: indentJSON(body)}, nil
	}
	a := article.Whole(prose.HTML, record.URL)
	a.Title, a.Author, a.Date, a.Language, a.License = prose.Title, prose.Author, prose.Date, prose.Language, prose.License
	return a, nil
}

// withSourcesFacts gives a page that was kept beside an API's document what the source knows better than the page shows.
func (p Pages) withSourcesFacts(a article.Article, page storage.Record) (article.Article, error) {
	ref, err := link.Parse(string(page.URL))
	if err != nil {
		return a, nil
	}
	source, target := p.Sources.Match(ref)
	if source == nil {
		return a, nil
	}
	kept, found, err := p.Store.Newest(cmp.Or(target.Key, ref.URL), storage.Good, time.Time{})
	// A public page must not gain what was asked for in private.
	if !found || kept.Record.Type != warc.Resource || kept.Record.Private && !page.Private {
		return a, err
	}
	body, err := p.Store.Content(kept.Record, maxDocument)
	if errors.Is(err, storage.ErrDamaged) {
		return a, nil
	}
	prose, _ := p.Sources.Describe(kept.Record.URL, body)
	a.Author, a.Date, a.License = cmp.Or(prose.Author, a.Author), cmp.Or(prose.Date, a.Date), cmp.Or(prose.License, a.License)
	// A PDF's title is often a guess. A page's own is kept, so that its changes show.
	if a.HTML == "" {
		a.Title = cmp.Or(prose.Title, a.Title)
	}
	return a, err
}

// Words returns a record's title and all its visible text, for a search. For a page
// that is much faster than [Pages.Article]. A file that has no text has neither.
func (p Pages) Words(record storage.Record) (title, text string, err error) {
	if thread, err := p.Thread(record); err == nil {
		return thread.Heading(), thread.PlainText(), nil
	}
	if record.Type != warc.Resource && recorded.MayParse(record) {
		body, err := p.Store.Content(record, document.MaxSize)
		if !pdf.Is(body) && document.KindOf(record.ContentType, body) == document.HTML {
			body = document.ToUTF8(record.ContentType, body)
			return document.Scan(document.HTML, body, document.Summary).Title, document.VisibleText(body), err
		}
	}
	a, err := p.Article(record)
	if errors.Is(err, article.ErrNoText) {
		return "", "", nil
	}
	return a.Title, a.Text, err
}

// Thread returns the Hacker News thread in a record, or [hackernews.ErrNotThread].
func (p Pages) Thread(record storage.Record) (*hackernews.Thread, error) {
	if record.Type != warc.Resource || record.URL.Host() != "news.ycombinator.com" {
		return nil, hackernews.ErrNotThread
	}
	body, err := p.Store.Content(record, maxDocument)
	if err != nil {
		return nil, err
	}
	return hackernews.ParseThread(body)
}
