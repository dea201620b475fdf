package hackernews

import (
	"strings"
	"unicode"

	"golang.org/x/net/html"

	"github.com/holdfast/holdfast/link"
)

// A Block is a paragraph of a comment, or a listing whose spacing matters.
type Block struct {
	Code  bool
	Spans []Span
}

// A Span is a run of text, with no markup or control character left in it.
type Span struct {
	Text   string
	Link   bool // Text is an http or https URL
	Italic bool
}

// Blocks turns the HTML of an item's Text into text.
func Blocks(markup string) []Block {
	var blocks []Block
	var block Block
	flush := func(nextIsCode bool) {
		if strings.TrimSpace(block.text()) != "" {
			blocks = append(blocks, block)
		}
		block = Block{Code: nextIsCode}
	}
	var href string // of the open link
	italic := false
	tokens := html.NewTokenizer(strings.NewReader(markup))
	for tokens.Next() != html.ErrorToken {
		token := tokens.Token()
		switch {
		case token.Type == html.TextToken:
			// The site labels a link with its own address, cut short.
			if label := strings.TrimSuffix(token.Data, "..."); href == "" || !strings.Contains(href, label) {
				block.Spans = append(block.Spans, Span{Text: printable(token.Data), Italic: italic})
				if href != "" {
					block.Spans = append(block.Spans, Span{Text: " "})
				}
			}
		case token.Data == "a":
			if href != "" {
				block.Spans = append(block.Spans, linkSpan(href))
			}
			href = ""
			for _, attr := range token.Attr {
				if attr.Key == "href" && len(attr.Val) <= link.MaxURLLength {
					href = attr.Val
				}
			}
		case token.Data == "i":
			italic = token.Type == html.StartTagToken
		case token.Data == "pre":
			flush(token.Type == html.StartTagToken)
		case token.Data == "p", token.Data == "br":
			flush(block.Code)
		}
	}
	if href != "" {
		block.Spans = append(block.Spans, linkSpan(href))
	}
	flush(false)
	return blocks
}

func linkSpan(href string) Span {
	ref, err := link.URL(site + "/").Resolve(href)
	if err != nil {
		return Span{Text: oneLine(href)}
	}
	if ref.Fragment != "" {
		return Span{Text: string(ref.URL) + "#" + ref.Fragment, Link: true}
	}
	return Span{Text: string(ref.URL), Link: true}
}

// text returns a listing's lines, or a paragraph as one line.
func (b Block) text() string { return b.format(func(s Span) string { return s.Text }) }

func (b Block) format(span func(Span) string) string {
	var text strings.Builder
	for _, s := range b.Spans {
		text.WriteString(span(s))
	}
	if b.Code {
		return strings.Trim(text.String(), "\n")
	}
	return oneLine(text.String())
}

// PlainText turns the HTML of an item's Text into paragraphs with blank lines between.
func PlainText(markup string) string {
	var paragraphs []string
	for _, block := range Blocks(markup) {
		paragraphs = append(paragraphs, block.text())
	}
	return strings.Join(paragraphs, "\n\n")
}

// printable drops the characters that would command a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

func oneLine(text string) string { return strings.Join(strings.Fields(printable(text)), " ") }
