package article

import (
	"bytes"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/link"
)

// CanonicalOf returns the address that the head of a page names as its own, or "".
// It reads no further, and so costs a small part of what [Extract] does.
func CanonicalOf(contentType string, body []byte, at link.URL) link.URL {
	if document.KindOf(contentType, body) != document.HTML {
		return ""
	}
	tokens := html.NewTokenizer(bytes.NewReader(document.ToUTF8(contentType, body)))
	for tokens.Next() != html.ErrorToken {
		token := tokens.Token()
		attrs := map[string]string{}
		for _, a := range token.Attr {
			attrs[a.Key] = a.Val
		}
		switch token.DataAtom {
		case atom.Body:
			return ""
		case atom.Base:
			if base, err := at.Resolve(attrs["href"]); err == nil {
				at = base.URL
			}
		case atom.Link:
			if slices.Contains(strings.Fields(strings.ToLower(attrs["rel"])), "canonical") {
				ref, _ := at.Resolve(attrs["href"])
				return ref.URL
			}
		}
	}
	return ""
}
