package hackernews

import (
	"bytes"
	_ "embed"
	"html"
	"html/template"
	"sync"
	"time"

	"github.com/holdfast/holdfast/link"
)

//go:embed page.html
var pageSource string

// pageTemplate is parsed on first use, so that a check does not pay for it.
var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"plain":    PlainText,
		"unescape": html.UnescapeString,
		"points":   points,
		"posted":   func(seconds int64) time.Time { return time.Unix(seconds, 0).UTC() },
	}).Parse(pageSource))
})

// A pagePost is a post with the markup of its thread.
type pagePost struct {
	*Post
	Write Markup
}

// Shown returns the post's replies.
func (p pagePost) Shown() []pagePost {
	replies := make([]pagePost, len(p.Replies))
	for i, reply := range p.Replies {
		replies[i] = pagePost{reply, p.Write}
	}
	return replies
}

// Page implements [sources.Pager].
func (*Source) Page(document []byte) ([]byte, bool) {
	thread, err := ParseThread(document)
	if err != nil {
		return nil, false
	}
	return thread.HTML(), true
}

// HTML returns the thread as a page with a title, which runs no script and loads
// nothing. Each item is an article with the item's id and type, and holds its replies.
func (t *Thread) HTML() []byte {
	var out bytes.Buffer
	root := pagePost{t.Outline(), t.Markup(func(u link.URL) string { return string(u) })}
	if err := pageTemplate().Execute(&out, root); err != nil {
		panic(err) // only a mistake in the template can fail it
	}
	return out.Bytes()
}
