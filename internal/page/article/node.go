package article

import (
	"iter"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// A set is a list of words, with a space before and after each. Unlike a map, it costs nothing at start-up.
type set string

func (s set) has(word string) bool { return strings.Contains(string(s), " "+word+" ") }

func (s set) hasAny(words []string) bool { return slices.ContainsFunc(words, s.has) }

// attr returns an attribute's value, trimmed, or "" if there is none.
func attr(n *html.Node, name string) string {
	for _, a := range n.Attr {
		if a.Key == name {
			return strings.TrimSpace(a.Val)
		}
	}
	return ""
}

func hasAttr(n *html.Node, name string) bool {
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == name })
}

// setAttr replaces an attribute, or with an empty value removes it.
func setAttr(n *html.Node, name, value string) {
	n.Attr = slices.DeleteFunc(n.Attr, func(a html.Attribute) bool { return a.Key == name })
	if value != "" {
		n.Attr = append(n.Attr, html.Attribute{Key: name, Val: value})
	}
}

// hasToken reports whether an attribute that is a list of words, such as class or rel, has one.
func hasToken(n *html.Node, name, token string) bool {
	for word := range strings.FieldsSeq(attr(n, name)) {
		if strings.EqualFold(word, token) {
			return true
		}
	}
	return false
}

// nameWords splits the value of a class or an id into lowercase words: "postMeta top-bar" has four.
func nameWords(name string) []string {
	var words []string
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return !unicode.IsLetter(r) }) {
		start, afterLower := 0, false
		for i, r := range part {
			if afterLower && unicode.IsUpper(r) {
				words = append(words, strings.ToLower(part[start:i]))
				start = i
			}
			afterLower = unicode.IsLower(r)
		}
		words = append(words, strings.ToLower(part[start:]))
	}
	return words
}

func element(name atom.Atom, children ...*html.Node) *html.Node {
	n := &html.Node{Type: html.ElementNode, DataAtom: name, Data: name.String()}
	for _, child := range children {
		detach(child)
		n.AppendChild(child)
	}
	return n
}

func textNode(text string) *html.Node { return &html.Node{Type: html.TextNode, Data: text} }

func rename(n *html.Node, name atom.Atom) { n.DataAtom, n.Data = name, name.String() }

func detach(n *html.Node) {
	if n.Parent != nil {
		n.Parent.RemoveChild(n)
	}
}

// replace puts nodes, which may be its own descendants, in the place of n.
func replace(n *html.Node, nodes ...*html.Node) {
	for _, other := range nodes {
		detach(other)
		n.Parent.InsertBefore(other, n)
	}
	detach(n)
}

// children returns a list that stays as it is while the tree changes.
func children(n *html.Node) []*html.Node { return slices.Collect(n.ChildNodes()) }

// elements yields the elements below n, in the order of the document.
func elements(n *html.Node) iter.Seq[*html.Node] {
	return func(yield func(*html.Node) bool) {
		for d := range n.Descendants() {
			if d.Type == html.ElementNode && !yield(d) {
				return
			}
		}
	}
}

// find returns the first element below n that matches, or nil.
func find(n *html.Node, matches func(*html.Node) bool) *html.Node {
	for d := range elements(n) {
		if matches(d) {
			return d
		}
	}
	return nil
}

func is(names ...atom.Atom) func(*html.Node) bool {
	return func(n *html.Node) bool { return slices.Contains(names, n.DataAtom) }
}

// within reports whether an ancestor of n matches.
func within(n *html.Node, matches func(*html.Node) bool) bool {
	for above := range n.Ancestors() {
		if matches(above) {
			return true
		}
	}
	return false
}

func contains(outer, n *html.Node) bool {
	return n == outer || within(n, func(above *html.Node) bool { return above == outer })
}

// rawText returns all the text below n, as it is written.
func rawText(n *html.Node) string {
	var text strings.Builder
	for d := range n.Descendants() {
		if d.Type == html.TextNode {
			text.WriteString(d.Data)
		}
	}
	return text.String()
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func isBlank(n *html.Node) bool {
	return n.Type == html.CommentNode || n.Type == html.TextNode && strings.TrimSpace(n.Data) == ""
}

func isHeading(n *html.Node) bool {
	switch n.DataAtom {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		return true
	}
	return false
}

// breaks returns how many line ends set an element apart: none for one that is inline.
func breaks(n *html.Node) int {
	switch n.DataAtom {
	case atom.P, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Blockquote, atom.Pre, atom.Hr,
		atom.Ul, atom.Ol, atom.Dl, atom.Table, atom.Figure, atom.Aside, atom.Details:
		return 2
	case atom.Div, atom.Li, atom.Dt, atom.Dd, atom.Tr, atom.Caption, atom.Figcaption, atom.Summary, atom.Center, atom.Address,
		atom.Section, atom.Article, atom.Main, atom.Header, atom.Footer, atom.Nav, atom.Hgroup, atom.Menu,
		atom.Form, atom.Fieldset, atom.Legend, atom.Dialog, atom.Body:
		return 1
	}
	return 0
}

func isBlock(n *html.Node) bool { return breaks(n) > 0 }
