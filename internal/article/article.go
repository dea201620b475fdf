// Package article finds the main text of a page, and tells when it has been replaced.
package article

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	readability "codeberg.org/readeck/go-readability/v2"
	"codeberg.org/readeck/go-readability/v2/render"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"github.com/PuerkitoBio/goquery"
	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"github.com/holdfast/holdfast/internal/document"
	"github.com/holdfast/holdfast/link"
)

// ErrNoText is returned by [Extract] for a body that is neither HTML nor plain text.
var ErrNoText = errors.New("neither HTML nor plain text")

// An Article is a page without its furniture.
type Article struct {
	Title, Author, Language string
	Date                    time.Time // of publication; zero if the page gives none
	Text                    string
	// HTML is not sanitised. It is empty for plain text, and for a page that is
	// too large or too deep for a tree, whose Text is then all its visible text.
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
		a.narrow(root, at)
	}
	return a, nil
}

var (
	furniture = cascadia.MustCompile(`nav, [role=navigation], [role=banner], [role=contentinfo], [role=complementary], ` +
		`body > footer, #comments, #disqus_thread, .comments, .comments-area, .comment-list`)
	mainPart = cascadia.MustCompile(`main, [role=main], h1`)
)

// narrow cuts the article down to the page's main text, if one stands out.
func (a *Article) narrow(root *html.Node, at link.URL) {
	goquery.NewDocumentFromNode(root).FindMatcher(furniture).Each(func(_ int, s *goquery.Selection) {
		// A tag left open can put the whole page inside a menu.
		if cascadia.Query(s.Nodes[0], mainPart) == nil {
			s.Remove()
		}
	})
	address, _ := url.Parse(string(at)) // A link.URL always parses.
	parser := readability.NewParser()
	found, err := parser.ParseAndMutate(root, address)
	if err != nil || found.Node == nil {
		return
	}
	var markup bytes.Buffer
	text := strings.TrimSpace(render.InnerText(found.Node))
	if text == "" || found.RenderHTML(&markup) != nil {
		return
	}
	a.Title, a.Author, a.Language = found.Title(), found.Byline(), found.Language()
	a.Date, _ = found.PublishedTime()
	a.Text, a.HTML = text, markup.String()
}

// Markdown returns the article's body as Markdown, without the title. An
// article with no HTML gives its text.
func (a Article) Markdown() (string, error) {
	if a.HTML == "" {
		return a.Text, nil
	}
	markdown, err := converter.NewConverter(converter.WithPlugins(
		base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(),
		strikethrough.NewStrikethroughPlugin(), table.NewTablePlugin(table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal)),
	)).ConvertString(a.HTML)
	if err != nil {
		return "", fmt.Errorf("convert to Markdown: %w", err)
	}
	return markdown, nil
}
