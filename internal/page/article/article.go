// Package article finds the main text of a page, and tells when it has been replaced.
package article

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/internal/page/pdf"
	"github.com/holdfast/holdfast/link"
)

// ErrNoText is returned by [Extract] for a body that has no text to give.
var ErrNoText = errors.New("it has no text that can be read")

// An Article is a page without its furniture.
type Article struct {
	Title, Author, Language string
	Date                    time.Time // of publication; zero if the page gives none
	// Direction is "rtl" or "ltr" if the page says which way it is written.
	Direction string
	Canonical link.URL
	// License is the address of the page's licence, or its name.
	License string
	Text    string
	// HTML is not sanitised. It is empty for plain text, and for a page with no
	// main text or too large for a tree, whose Text is then all its visible text.
	HTML string

	page     string   // all the visible text
	heading  string   // the first <h1>
	pictures []string // their addresses, without the queries that often sign them
}

// Extract returns the article in a body of any charset, its content encoding
// already undone. Links in its HTML are resolved against at.
func Extract(contentType string, body []byte, at link.URL) (Article, error) {
	if pdf.Is(body) {
		return fromPDF(body)
	}
	kind := document.KindOf(contentType, body)
	if kind != document.HTML && kind != document.Text {
		return Article{}, ErrNoText
	}
	text := document.ToUTF8(contentType, body)
	if kind == document.Text {
		return Article{Text: string(text)}, nil
	}
	summary := document.Scan(kind, text, document.Summary)
	a := Article{Title: summary.Title, heading: summary.Heading, page: document.VisibleText(text)}
	a.Text = a.page
	if base, err := at.Resolve(summary.Base); err == nil {
		at = base.URL
	}
	if root := parse(text, len(at)); root != nil {
		a.read(root, at)
	}
	return a, nil
}

// Whole returns the article in a piece of HTML that is all content, such as a post from an API.
func Whole(markup string, at link.URL) Article {
	a := Article{Text: document.VisibleText([]byte(markup))}
	root := parse([]byte("<body>"+markup), len(at))
	if root == nil {
		return a
	}
	if body := find(root, is(atom.Body)); body != nil {
		reveal(body)
		simplify(body, at)
		a.render(body)
	}
	return a
}

// WithHeadline returns the article with its title at the top of its HTML.
func (a Article) WithHeadline() Article {
	if a.Title != "" {
		a.HTML = "<h1>" + html.EscapeString(a.Title) + "</h1>" + cmp.Or(a.HTML, html.EscapeString(a.Text))
	}
	return a
}

func fromPDF(body []byte) (Article, error) {
	file, err := pdf.Read(body)
	if err != nil {
		return Article{}, fmt.Errorf("%w: %w", ErrNoText, err)
	}
	return Article{Title: file.Title, Author: file.Author, Date: file.Created, Text: strings.Join(file.Pages, "\n\n")}, nil
}

// Wording returns the title and the text, and the page's headline if neither has that.
func (a Article) Wording() string {
	top := a.Title
	headline := strings.Join(lowerWords(a.heading), "")
	if !strings.Contains(strings.Join(lowerWords(a.Title+" "+a.Text[:min(len(a.Text), 2<<10)]), ""), headline) {
		top += "\n" + a.heading
	}
	return strings.TrimLeft(top+"\n\n"+a.Text+"\n", "\n")
}

// LooksLike reports whether a reader of two articles would find the same words and pictures.
func (a Article) LooksLike(other Article) bool {
	return a.Wording() == other.Wording() && slices.Equal(a.pictures, other.pictures)
}

// read fills in what the page says of itself, and cuts the article down to the main part.
func (a *Article) read(root *html.Node, base link.URL) {
	head, body := find(root, is(atom.Head)), find(root, is(atom.Body))
	if head == nil || body == nil {
		return
	}
	meta := readMetadata(root, head)
	a.Language = cmp.Or(attr(body.Parent, "lang"), attr(body.Parent, "xml:lang"), meta.tag("content-language"))
	a.Canonical, a.License = meta.canonical(base), meta.license(base)

	reveal(body)
	scope := scopeOf(body)
	chosen := choose(head, scope)
	// Readability cuts off what comes before a colon, which may be "RETRACTED".
	if before, _, isCut := strings.Cut(a.Title, ": "+chosen.title); isCut && chosen.title != "" {
		a.Title = before + ": " + chosen.title
	} else {
		a.Title = cmp.Or(chosen.title, a.Title)
	}
	a.Author = cmp.Or(strings.Join(meta.tags["citation_author"], "; "), authorOf(bylineIn(scope, chosen.byline)), meta.linkedAuthors())

	all := sizes{}
	all.measure(scope, chosen.kept, base)
	part := all.container(scope)
	headline := findHeadline(scope, a.Title, all)
	if !meta.isPost() {
		part = all.widen(part, scope, headline)
	} else if own := all.ownArticle(part, headline); own != nil {
		part = own
	}
	a.Date = meta.declaredDate()
	if a.Date.IsZero() {
		a.Date = shownDate(body, cmp.Or(headline, part), set("  en en-us ").has(strings.ToLower(a.Language)))
	}
	if a.Date.IsZero() {
		a.Date = addressDate(base)
	}
	a.Direction = direction(part)

	retraction := findRetraction(body, all)
	prune(part, all, meta.isPost())
	restore(retraction, part)
	simplify(part, base)
	if headline != nil {
		a.Title = cmp.Or(line(headline), a.Title)
		keepTargets(headline)
	}
	a.render(part)
}

func direction(n *html.Node) string {
	for ; n != nil; n = n.Parent {
		if dir := strings.ToLower(attr(n, "dir")); dir == "rtl" || dir == "ltr" {
			return dir
		}
	}
	return ""
}

// keepTargets removes an element, and leaves in its place the ids that links may lead to.
func keepTargets(n *html.Node) {
	var targets []*html.Node
	for _, d := range append([]*html.Node{n}, slices.Collect(elements(n))...) {
		if id := attr(d, "id"); id != "" {
			target := element(atom.Span)
			setAttr(target, "id", id)
			targets = append(targets, target)
		}
	}
	if n.Parent != nil {
		replace(n, targets...)
	}
}

// render sets the text and the HTML, unless the main part has nothing to show.
func (a *Article) render(part *html.Node) {
	text := plainText(part)
	if text == "" && find(part, is(atom.Img)) == nil {
		return
	}
	for n := range elements(part) {
		if n.DataAtom == atom.Img {
			address, _, _ := strings.Cut(attr(n, "src"), "?")
			a.pictures = append(a.pictures, address)
		}
	}
	whole := element(atom.Div, children(part)...)
	setAttr(whole, "id", attr(part, "id"))
	var markup strings.Builder
	if html.Render(&markup, whole) == nil {
		a.Text, a.HTML = text, markup.String()
	}
}
