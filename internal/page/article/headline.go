package article

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// findHeadline returns the heading that is most like the page's title, or nil if none
// is. It looks no further than the start of the prose.
func findHeadline(scope *html.Node, title string, all sizes) *html.Node {
	const opening = 300 // characters
	var headline *html.Node
	titleWords, read, best := lowerWords(title), 0, 0.0
	for n := range scope.Descendants() {
		if n.Type == html.TextNode {
			read += all[n].kept
		}
		if read > opening {
			break
		}
		if !is(atom.H1, atom.H2, atom.H3)(n) || all[n].text > opening || leadsHome(n) {
			continue
		}
		if score := likeness(lowerWords(line(n)), titleWords); score > best {
			headline, best = n, score
		}
	}
	return headline
}

func leadsHome(heading *html.Node) bool {
	a := find(heading, is(atom.A))
	if a == nil && heading.Parent.DataAtom == atom.A {
		a = heading.Parent
	}
	if a == nil {
		return false
	}
	href := attr(a, "href")
	_, afterScheme, isAbsolute := strings.Cut(href, "//")
	return href == "/" || hasToken(a, "rel", "home") || isAbsolute && !strings.Contains(strings.TrimSuffix(afterScheme, "/"), "/")
}

func lowerWords(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// likeness returns the share of their words that a heading and a title have in common. It is
// 0 unless the heading is the start of the title, or each has at least half of the other.
func likeness(heading, title []string) float64 {
	title = title[:min(len(title), 100)]
	shared := 0
	for _, word := range heading {
		if slices.Contains(title, word) {
			shared++
		}
	}
	isStart := len(heading) <= len(title) && slices.Equal(heading, title[:len(heading)])
	if shared == 0 || !isStart && 2*shared < max(len(heading), len(title)) {
		return 0
	}
	return float64(shared) / float64(max(len(heading), len(title)))
}
