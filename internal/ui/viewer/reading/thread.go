package reading

import (
	"cmp"
	"html"
	"html/template"
	"time"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources/hackernews"
)

// A Thread is what a discussion has besides its first post.
type Thread struct {
	ID hackernews.ID
	// Story is the page under discussion, and StoryAddress where a link to it leads.
	Story        link.URL
	StoryAddress string
	// Parent and Whole are set for a comment: what it answers, and the thread that it is from.
	Parent, Whole *Reference
	Points, Count int
	Options       []Option
	Comments      []*Comment
}

// A Reference is a link to another item.
type Reference struct{ Text, Address string }

// An Option is one answer of a poll.
type Option struct {
	Text   string
	Points int
}

// A Comment is a post and the replies to it.
type Comment struct {
	*hackernews.Post
	Date time.Time
	HTML template.HTML
	// Answered holds the post's replies.
	Answered []*Comment
}

func threadView(t *hackernews.Thread, to func(link.URL) string) *View {
	markup, outline := t.Markup(to), t.Outline()
	root := comment(outline, markup)
	thread := &Thread{ID: t.ID, Points: t.Score, Count: t.Count(), Comments: root.Answered}
	if ref, err := link.Parse(t.URL); err == nil {
		thread.Story, thread.StoryAddress = ref.URL, markup.Address(t.URL)
	}
	if c := t.Context; c != nil {
		title := cmp.Or(html.UnescapeString(c.Title), "item "+c.Story.String())
		thread.Whole = &Reference{title, markup.Address(string(c.Story.URL()) + "#" + t.ID.String())}
	}
	// An older copy of a comment has no context, but still knows its parent.
	if outline.Answers != "" || t.Context == nil && t.Parent != 0 {
		thread.Parent = &Reference{cmp.Or(outline.Answers, "item "+t.Parent.String()), markup.Address(string(t.Parent.URL()))}
	}
	for _, option := range t.Options {
		thread.Options = append(thread.Options, Option{hackernews.PlainText(option.Text), option.Score})
	}
	return &View{Title: t.Heading(), Author: t.By, Date: root.Date, HTML: root.HTML, Thread: thread}
}

func comment(post *hackernews.Post, markup hackernews.Markup) *Comment {
	c := &Comment{Post: post}
	if post.Readable() {
		c.Date, c.HTML = time.Unix(post.Time, 0), markup.HTML(post.Text)
	}
	for _, reply := range post.Replies {
		c.Answered = append(c.Answered, comment(reply, markup))
	}
	return c
}
