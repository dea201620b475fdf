package article

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

func isMain(n *html.Node) bool {
	role := attr(n, "role")
	return role == "main" || n.DataAtom == atom.Main && role != "presentation"
}

// scopeOf returns the part of the page that the markup says may hold the article, without its landmarks.
// Readability would otherwise prefer a wordy footer to a short page.
func scopeOf(body *html.Node) *html.Node {
	scope := body
	if main := find(body, isMain); main != nil && strings.TrimSpace(rawText(main)) != "" && !isMereList(main, body) {
		scope = main
	}
	stripLandmarks(scope)
	return scope
}

// isMereList reports a <main> that has no prose, on a page whose heading and introduction are outside it.
func isMereList(main, body *html.Node) bool {
	if find(main, is(atom.H1, atom.P)) != nil {
		return false
	}
	isOwn := func(name atom.Atom) func(*html.Node) bool {
		return func(n *html.Node) bool {
			return n.DataAtom == name && !within(n, is(atom.Header, atom.Footer, atom.Nav, atom.Aside))
		}
	}
	return find(body, isOwn(atom.H1)) != nil && find(body, isOwn(atom.P)) != nil
}

func stripLandmarks(parent *html.Node) {
	for _, n := range children(parent) {
		// A tag left open can put the whole page inside a menu.
		if isLandmark(n) && find(n, func(n *html.Node) bool { return isMain(n) || n.DataAtom == atom.H1 }) == nil {
			detach(n)
		} else if n.DataAtom != atom.Pre {
			stripLandmarks(n)
		}
	}
}

func isLandmark(n *html.Node) bool {
	if !isBlock(n) {
		return false
	}
	if n.DataAtom == atom.Nav || set(" navigation banner contentinfo complementary search dialog alertdialog ").has(attr(n, "role")) {
		return !isContents(n)
	}
	if n.Parent.DataAtom == atom.Body && (n.DataAtom == atom.Footer || hasToken(n, "class", "footer")) {
		return true
	}
	return set(" menu comments comments-area comment-list navheader navfooter ").hasAny(strings.Fields(attr(n, "class"))) ||
		set(" footer comments disqus_thread ").has(attr(n, "id")) && !isChapter(n)
}

// isContents reports whether n is a table of the page's own contents.
func isContents(n *html.Node) bool {
	links := 0
	for a := range elements(n) {
		if href := attr(a, "href"); a.DataAtom == atom.A && (len(href) < 2 || href[0] != '#') {
			return false
		} else if a.DataAtom == atom.A {
			links++
		}
	}
	return links > 2
}

// isChapter reports whether n is one of a row of sections. Its id then comes from its heading, and says nothing of its role.
func isChapter(n *html.Node) bool {
	for _, other := range []*html.Node{neighbour(n, before), neighbour(n, after)} {
		if other != nil && other.DataAtom == n.DataAtom && attr(other, "class") == attr(n, "class") && opensWithHeading(other) {
			return opensWithHeading(n)
		}
	}
	return false
}

func opensWithHeading(n *html.Node) bool {
	for d := range n.Descendants() {
		if isHeading(d) {
			return true
		}
		if d.Type == html.TextNode && !isBlank(d) {
			break
		}
	}
	return false
}
