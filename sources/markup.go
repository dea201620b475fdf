package sources

import (
	"strings"

	"golang.org/x/net/html"
)

// PlainText returns the words of a piece of HTML on one line, for an API that has markup in its titles.
func PlainText(markup string) string {
	var text strings.Builder
	tokens := html.NewTokenizer(strings.NewReader(markup))
	for {
		switch tokens.Next() {
		case html.ErrorToken:
			return oneLine(text.String())
		case html.TextToken:
			text.Write(tokens.Text())
		default:
			if name, _ := tokens.TagName(); string(name) == "p" || string(name) == "br" {
				text.WriteByte(' ')
			}
		}
	}
}
