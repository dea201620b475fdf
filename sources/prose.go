package sources

import (
	"encoding/json"
	"html"
	"strings"
	"time"

	"github.com/holdfast/holdfast/link"
)

// A Describer is a Source that can put the documents that it archives into words.
type Describer interface {
	// Describe reports false for a key that is not the source's, and for a
	// document that it cannot read. It makes no request.
	Describe(key link.URL, document []byte) (Prose, bool)
}

// Prose is an archived document as a person reads it. What the API does not tell is zero.
type Prose struct {
	Title    string
	Author   string    // several are joined by ", "
	Date     time.Time // of publication; a bare year or month stands for its first day
	Language string
	License  string // a URL or a name
	// HTML is the body, without the title. It holds strangers' markup and is not
	// sanitised. Its relative links are relative to the key.
	HTML string
}

// Describe returns the prose of the document that was archived under key.
func (r Registry) Describe(key link.URL, document []byte) (Prose, bool) {
	// Match would not do: a source may have had a token then that it lacks now.
	for _, source := range r {
		describer, ok := source.(Describer)
		if !ok {
			continue
		}
		if prose, ok := describer.Describe(key, document); ok {
			prose.Title, prose.Author, prose.Date = oneLine(prose.Title), oneLine(prose.Author), prose.Date.UTC()
			return prose, true
		}
	}
	return Prose{}, false
}

// ReadDocument reads document into v, and reports whether it could. It reports
// false for a key that source does not know.
func ReadDocument(source Source, key link.URL, document []byte, v any) bool {
	_, known := source.Match(link.Ref{URL: key})
	return known && json.Unmarshal(document, v) == nil
}

// A Body builds the HTML of a [Prose]. Its methods write nothing for empty text.
type Body struct{ html strings.Builder }

func (b *Body) String() string { return b.html.String() }

// Markup adds HTML as it is.
func (b *Body) Markup(markup string) {
	if markup != "" {
		b.html.WriteString(markup + "\n")
	}
}

// Heading adds a section's heading.
func (b *Body) Heading(text string) { b.element("h2", html.EscapeString(oneLine(text))) }

// Code adds preformatted text.
func (b *Body) Code(text string) { b.element("pre", html.EscapeString(text)) }

// Text adds plain text, in which an empty line ends a paragraph and line breaks are kept.
func (b *Body) Text(text string) {
	for paragraph := range strings.SplitSeq(strings.ReplaceAll(text, "\r\n", "\n"), "\n\n") {
		b.element("p", strings.ReplaceAll(html.EscapeString(strings.TrimSpace(paragraph)), "\n", "<br>\n"))
	}
}

// Field adds a line such as "Journal: Nature".
func (b *Body) Field(name, value string) {
	if value = oneLine(value); value != "" {
		b.Text(name + ": " + value)
	}
}

// Link adds a link on a line of its own, if url is a web address.
func (b *Body) Link(text, url string) {
	if ref, err := link.Parse(url); err == nil && ref.User == nil {
		b.element("p", `<a href="`+html.EscapeString(url)+`">`+html.EscapeString(oneLine(text))+"</a>")
	}
}

func (b *Body) element(name, content string) {
	if content != "" {
		b.Markup("<" + name + ">" + content + "</" + name + ">")
	}
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Time reads an RFC 3339 time, and is zero for anything else.
func Time(text string) time.Time {
	at, _ := time.Parse(time.RFC3339, text)
	return at
}

// Byline words who wrote a reply and on which day, as in "Answer by Ann, 2021-03-04".
func Byline(what, author string, at time.Time) string {
	if author != "" {
		what += " by " + author
	}
	if !at.IsZero() {
		what += ", " + at.UTC().Format(time.DateOnly)
	}
	return what
}

// maxHeadline is in bytes.
const maxHeadline = 80

// Headline makes a title for a post that has none, from its author and its first words.
func Headline(author, text string) string {
	text = oneLine(text)
	if len(text) > maxHeadline {
		end := strings.LastIndexByte(text[:maxHeadline], ' ')
		if end < maxHeadline/2 {
			end = maxHeadline
		}
		text = strings.ToValidUTF8(text[:end], "") + "…"
	}
	if text == "" || author == "" {
		return author + text
	}
	return author + ": " + text
}
