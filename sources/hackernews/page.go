package hackernews

import (
	"bytes"
	"cmp"
	"fmt"
	"html"
)

// Page implements [sources.Pager].
func (*Source) Page(document []byte) ([]byte, bool) {
	thread, err := ParseThread(document)
	if err != nil {
		return nil, false
	}
	return thread.HTML(), true
}

// HTML returns the thread as a page of its own. Each item is an article with the
// item's id and type, and holds its replies. Nothing that a poster wrote becomes
// markup, but for links and listings.
func (t *Thread) HTML() []byte {
	var out bytes.Buffer
	title := cmp.Or(html.UnescapeString(t.Title), "Comment by "+cmp.Or(t.By, "unknown"))
	fmt.Fprintf(&out, "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"><title>%s</title></head><body>\n", html.EscapeString(title))
	t.writeHTML(&out)
	out.WriteString("</body></html>\n")
	return out.Bytes()
}

func (t *Thread) writeHTML(out *bytes.Buffer) {
	fmt.Fprintf(out, "<article id=\"%d\" class=\"%s\">\n", t.ID, html.EscapeString(string(t.Type)))
	if t.Title != "" {
		title := html.EscapeString(html.UnescapeString(t.Title))
		if target := linkSpan(t.URL); target.Link {
			title = fmt.Sprintf(`<a href="%s">%s</a>`, html.EscapeString(target.Text), title)
		}
		fmt.Fprintf(out, "<h1>%s</h1>\n", title)
	}
	fmt.Fprintf(out, "<p class=\"byline\">%s</p>\n<div class=\"text\">", html.EscapeString(t.Byline()))
	if t.Live() {
		for _, block := range Blocks(t.Text) {
			out.WriteString(block.html())
		}
	}
	for _, option := range t.Options {
		out.WriteString(paragraph(fmt.Sprintf("%s (%s)", PlainText(option.Text), points(option.Score))).html())
	}
	out.WriteString("</div>\n")
	for _, reply := range t.Comments {
		reply.writeHTML(out)
	}
	out.WriteString("</article>\n")
}

func (b Block) html() string {
	if b.Code {
		return "<pre>" + html.EscapeString(b.text()) + "</pre>"
	}
	return "<p>" + b.format(func(s Span) string {
		text := html.EscapeString(s.Text)
		if s.Link {
			return `<a href="` + text + `">` + text + "</a>"
		}
		return text
	}) + "</p>"
}
