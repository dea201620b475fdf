package hackernews

import (
	"html"
	"html/template"
	"strings"

	"github.com/holdfast/holdfast/link"
)

// Markup makes the texts of one thread safe for a page. Nothing that a poster
// wrote becomes markup, but for links, listings and italics.
type Markup struct {
	items map[ID]bool
	to    func(link.URL) string
}

// Markup returns what writes t's texts. A link to one of t's items leads to the
// anchor that is the item's id, and any other to the address that to gives.
func (t *Thread) Markup(to func(link.URL) string) Markup {
	m := Markup{map[ID]bool{}, to}
	t.Walk(func(item *Thread, _ int) { m.items[item.ID] = true })
	return m
}

// Address returns where a link leads, or "" for one that is not to the web.
func (m Markup) Address(raw string) string {
	ref, err := link.Parse(raw)
	if err != nil {
		return ""
	}
	page := ItemAt(ref.URL)
	if id := AnchorOf(ref.Fragment); page != 0 && m.items[id] {
		return "#" + id.String()
	}
	if m.items[page] {
		return "#" + page.String()
	}
	address := m.to(ref.URL)
	if address != "" && ref.Fragment != "" {
		address, _, _ = strings.Cut(address, "#")
		address += "#" + ref.Fragment
	}
	return address
}

// AnchorOf returns the comment that a fragment of a thread's page names, or 0.
func AnchorOf(fragment string) ID { return parseID(strings.TrimPrefix(fragment, "up_")) }

// HTML returns an item's Text as paragraphs and listings. A paragraph that starts
// with ">", which is how the site's readers quote, has the class "quote".
func (m Markup) HTML(text string) template.HTML {
	var out strings.Builder
	for _, block := range Blocks(text) {
		switch content := block.format(m.span); {
		case block.Code:
			out.WriteString("<pre>" + content + "</pre>")
		case strings.HasPrefix(block.text(), ">"):
			out.WriteString(`<p class="quote">` + content + "</p>")
		default:
			out.WriteString("<p>" + content + "</p>")
		}
	}
	return template.HTML(out.String())
}

func (m Markup) span(s Span) string {
	text := html.EscapeString(s.Text)
	if s.Link {
		if address := m.Address(s.Text); address != "" {
			text = `<a href="` + html.EscapeString(address) + `" rel="nofollow noreferrer">` + text + "</a>"
		}
	}
	if s.Italic {
		text = "<i>" + text + "</i>"
	}
	return text
}
