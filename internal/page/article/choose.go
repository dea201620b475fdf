package article

import (
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	readability "codeberg.org/readeck/go-readability/v2"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/holdfast/holdfast/link"
)

// A choice is Readability's opinion of a page. Readability finds the main part well, but drops
// much that is inside it, so it is given a copy and only asked which of the text it kept.
type choice struct {
	title, byline string
	kept          map[*html.Node]bool
}

// origin is the attribute by which a text in the copy names its original.
const origin = "origin"

func choose(head, scope *html.Node) choice {
	var originals []*html.Node
	var clone func(*html.Node) *html.Node
	clone = func(n *html.Node) *html.Node {
		twin := &html.Node{Type: n.Type, DataAtom: n.DataAtom, Data: n.Data, Attr: slices.Clone(n.Attr)}
		if n.Type == html.TextNode && !isBlank(n) {
			twin.Attr = []html.Attribute{{Key: origin, Val: strconv.Itoa(len(originals))}}
			originals = append(originals, n)
		}
		if n.DataAtom != atom.Svg && n.DataAtom != atom.Iframe {
			for child := range n.ChildNodes() {
				twin.AppendChild(clone(child))
			}
		}
		return twin
	}
	body := clone(scope)
	if body.DataAtom != atom.Body {
		body = element(atom.Body, body)
	}
	page := &html.Node{Type: html.DocumentNode}
	page.AppendChild(element(atom.Html, clone(head), body))

	parser := readability.NewParser()
	found, err := parser.ParseAndMutate(page, nil)
	c := choice{title: found.Title(), byline: found.Byline(), kept: map[*html.Node]bool{}}
	if err != nil || found.Node == nil {
		return c
	}
	for n := range found.Node.Descendants() {
		if n.Type == html.TextNode && len(n.Attr) > 0 {
			c.kept[originals[intAttr(n, origin, 0)]] = true
		}
	}
	return c
}

// A size counts the characters below a node.
type size struct {
	text   int
	kept   int // by Readability
	linked int // in links to other pages
	links  int // how many lead to other pages of the site
	inward int // in links to other pages of the site
}

type sizes map[*html.Node]size

func (all sizes) measure(n *html.Node, kept map[*html.Node]bool, base link.URL) size {
	var s size
	switch {
	case n.Type == html.TextNode:
		s.text = utf8.RuneCountInString(strings.TrimSpace(n.Data))
		if kept[n] {
			s.kept = s.text
		}
	case n.DataAtom != atom.Svg && n.DataAtom != atom.Iframe:
		for child := range n.ChildNodes() {
			part := all.measure(child, kept, base)
			s = size{text: s.text + part.text, kept: s.kept + part.kept, linked: s.linked + part.linked, links: s.links + part.links, inward: s.inward + part.inward}
		}
		if href := attr(n, "href"); n.DataAtom == atom.A && href != "" && href[0] != '#' {
			s.linked = s.text
			if s.text > 0 && leadsInward(href, base) {
				s.inward, s.links = s.text, 1
			}
		}
	}
	all[n] = s
	return s
}

// leadsInward reports whether a link is to a page of the same site, and not to a file.
func leadsInward(href string, base link.URL) bool {
	ref, err := base.Resolve(href)
	return err == nil && ref.URL.Domain() == base.Domain() && !set(" .pdf .zip .gz .csv .png .jpg .svg .txt ").has(path.Ext(ref.URL.Path()))
}

// container returns the smallest block below n that holds all the text that was kept.
func (all sizes) container(n *html.Node) *html.Node {
	smallest := n
	for child := n.FirstChild; child != nil; {
		if all[child].kept < all[n].kept {
			child = child.NextSibling
			continue
		}
		if is(atom.Div, atom.Article, atom.Section, atom.Main, atom.Td)(child) {
			smallest = child
		}
		child = child.FirstChild
	}
	return smallest
}

// widen returns the whole document of which Readability chose a part. In a manual it may settle
// for the wordiest section, and in an index for the one paragraph.
func (all sizes) widen(part, scope, headline *html.Node) *html.Node {
	if isMain(scope) || all[part].kept == 0 {
		return scope
	}
	for part != scope {
		parent := part.Parent
		continues := all[parent].text == all[part].text || headline != nil && !contains(part, headline)
		for sibling := range parent.ChildNodes() {
			continues = continues || sibling != part && (isProse(sibling) || isNote(sibling)) && all[sibling].text > 0
		}
		if !continues && !isChapter(part) && !isInList(part) {
			break
		}
		part = parent
	}
	return part
}

// isProse reports whether n is of a kind that a document is written in, and a layout is not.
func isProse(n *html.Node) bool { return isHeading(n) || is(atom.P, atom.Pre, atom.Dl)(n) }

// isInList reports whether n is a part of a list or a table, which make no sense in pieces.
func isInList(n *html.Node) bool {
	return is(atom.Li, atom.Dd, atom.Tr, atom.Tbody, atom.Blockquote)(n) || is(atom.Li, atom.Dd, atom.Blockquote)(n.Parent)
}

// ownArticle returns the <article> that has the headline, if Readability took it together with the site's other posts.
func (all sizes) ownArticle(part, headline *html.Node) *html.Node {
	const minPost = 200 // characters
	own := find(part, func(n *html.Node) bool { return n.DataAtom == atom.Article && headline != nil && contains(n, headline) })
	if own == nil || all[own].kept < minPost {
		return nil
	}
	if find(part, func(n *html.Node) bool { return n.DataAtom == atom.Article && all[n].kept > 0 && !contains(own, n) }) == nil {
		return nil
	}
	return own
}
