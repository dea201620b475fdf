// Package reading finds a saved copy and makes it fit to be read inside one of
// our own pages: an article or a thread, with its HTML sanitised.
package reading

import (
	"html/template"
	"sync"
	"time"

	"github.com/microcosm-cc/bluemonday"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/internal/ui/viewer/replay"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources/hackernews"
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

// A Thread is what a discussion has besides its first post.
type Thread struct {
	// Story is the page under discussion, and StoryAddress where a link to it leads.
	Story         link.URL
	StoryAddress  string
	Points, Count int
	Options       []Option
	Comments      []*Comment
}

// An Option is one answer of a poll.
type Option struct {
	Text   string
	Points int
}

// A Comment is a post and the replies to it.
type Comment struct {
	ID   hackernews.ID
	By   string
	Date time.Time
	HTML template.HTML
	// Absent stands in for a comment that cannot be read.
	Absent  string
	Replies []*Comment
	// Below counts the replies at all depths.
	Below int
}

// maxNesting is how deep comments nest. Deeper ones follow one another, since browsers bound a tree's depth.
const maxNesting = 100

// commentPolicy has none of the elements that hold a thread together, so that no comment can close them.
var commentPolicy = sync.OnceValue(func() *bluemonday.Policy {
	p := bluemonday.NewPolicy()
	p.AllowStandardURLs()
	p.AllowAttrs("href").OnElements("a")
	p.AllowElements("p", "br", "i", "b", "em", "strong", "pre", "code")
	p.RequireNoReferrerOnFullyQualifiedLinks(true)
	return p
})

// Load reads a record. For one that is not text, the error is that of [saved.Pages.Article].
func Load(pages saved.Pages, record storage.Record, to replay.Addresses) (*View, error) {
	rewriter := replay.New(record.URL, to)
	t, err := pages.Thread(record)
	if err != nil {
		a, err := pages.Article(record)
		return articleView(a, rewriter), err
	}
	clean := func(markup string) template.HTML {
		return template.HTML(commentPolicy().SanitizeBytes(rewriter.HTML([]byte(markup))))
	}
	root := comment(t, 0, clean)
	thread := &Thread{Points: t.Score, Count: t.Count(), Comments: root.Replies}
	if ref, err := link.Parse(t.URL); err == nil {
		thread.Story, thread.StoryAddress = ref.URL, to.Link(ref.URL)
	}
	for _, option := range t.Options {
		thread.Options = append(thread.Options, Option{hackernews.PlainText(option.Text), option.Score})
	}
	return &View{Title: saved.ThreadTitle(t), Author: t.By, Date: root.Date, HTML: root.HTML, Thread: thread}, nil
}

func comment(t *hackernews.Thread, depth int, clean func(string) template.HTML) *Comment {
	c := post(t, clean)
	for _, reply := range t.Comments {
		if depth+1 < maxNesting {
			c.Replies = append(c.Replies, comment(reply, depth+1, clean))
		} else {
			reply.Walk(func(t *hackernews.Thread, _ int) { c.Replies = append(c.Replies, post(t, clean)) })
		}
	}
	for _, reply := range c.Replies {
		c.Below += 1 + reply.Below
	}
	return c
}

func post(t *hackernews.Thread, clean func(string) template.HTML) *Comment {
	if !t.Live() || t.Missing {
		return &Comment{ID: t.ID, Absent: t.Byline()}
	}
	c := &Comment{ID: t.ID, By: t.By, Date: time.Unix(t.Time, 0)}
	if t.Text != "" {
		// The site opens every paragraph but the first.
		c.HTML = clean("<p>" + t.Text)
	}
	return c
}
