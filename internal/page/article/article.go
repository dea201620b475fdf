// Package article finds the main text of a page, and tells when it has been replaced.
package article

import (
	"bytes"
	"errors"
	"net/url"
	"strings"
	"time"

	readability "codeberg.org/readeck/go-readability/v2"
	"codeberg.org/readeck/go-readability/v2/render"
	"github.com/PuerkitoBio/goquery"
	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/link"
)

// ErrNoText is returned by [Extract] for a body that is neither HTML nor plain text.
var ErrNoText = errors.New("neither HTML nor plain text")

// An Article is a page without its furniture.
type Article struct {
	Title, Author, Language string
	Date                    time.Time // of publication; zero if the page gives none
	Text                    string
	// HTML is not sanitised. It is empty for plain text, and for a page with no
	// main text or too large for a tree, whose Text is then all its visible text.
	HTML string

	page string // all the visible text
}

// Extract returns the article in a body of any charset, its content encoding
// already undone. Links in its HTML are resolved against at.
func Extract(contentType string, body []byte, at link.URL) (Article, error) {
	kind := document.KindOf(contentType, body)
	if kind != document.HTML && kind != document.Text {
		return Article{}, ErrNoText
	}
	text := document.ToUTF8(contentType, body)
	if kind == document.Text {
		return Article{Text: string(text)}, nil
	}
	summary := document.Scan(kind, text, document.Summary)
	a := Article{Title: summary.Title, page: document.VisibleText(text)}
	a.Text = a.page
	if base, err := at.Resolve(summary.Base); err == nil {
		at = base.URL
	}
	if root := parse(text, len(at)); root != nil {
		a.narrow(root, at, summary)
	}
	return a, nil
}

var (
	furniture = cascadia.MustCompile(`nav, [role=navigation], [role=banner], [role=contentinfo], [role=complementary], ` +
		`.menu, body > footer, body > .footer, #footer, #comments, #disqus_thread, .comments, .comments-area, .comment-list`)
	mainPart = cascadia.MustCompile(`main, [role=main]`)
	content  = cascadia.MustCompile(`main, [role=main], h1`)
	bodyPart = cascadia.MustCompile(`body`)
)

// maxScrap is the size in bytes below which a main text must be most of the page's prose.
const maxScrap = 200

// narrow cuts the article down to the page's main text, if one stands out.
func (a *Article) narrow(root *html.Node, at link.URL, summary *document.Page) {
	stripFurniture(root)
	address, _ := url.Parse(string(at)) // A link.URL always parses.
	parser := readability.NewParser()
	found, err := parser.ParseAndMutate(root, address)
	if err != nil || found.Node == nil {
		return
	}
	var markup bytes.Buffer
	text := strings.TrimSpace(render.InnerText(found.Node))
	// On a page of lists and tables, Readability may settle for the site's motto.
	scrap := len(text) < maxScrap && len(summary.Prose) > 2*len(text)
	if text == "" || scrap || found.RenderHTML(&markup) != nil {
		return
	}
	a.Title, a.Author, a.Language = found.Title(), found.Byline(), found.Language()
	a.Date, _ = found.PublishedTime()
	a.Text, a.HTML = text, markup.String()
}

// stripFurniture removes what the markup itself says is not the article.
// Readability would otherwise prefer a wordy footer to a short page.
func stripFurniture(root *html.Node) {
	doc := goquery.NewDocumentFromNode(root)
	if main := cascadia.Query(root, mainPart); main != nil && strings.TrimSpace(render.InnerText(main)) != "" {
		if body := doc.FindNodes(main).ParentsMatcher(bodyPart); body.Length() > 0 {
			body.Empty()
			body.AppendNodes(main)
		}
	}
	for _, n := range cascadia.QueryAll(root, furniture) {
		// A tag left open can put the whole page inside a menu.
		if cascadia.Query(n, content) == nil {
			n.Parent.RemoveChild(n)
		}
	}
}
