package article

import (
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// reveal makes the tree hold what a reader can come to see, once each, and nothing else.
func reveal(body *html.Node) {
	r := revealer{opened: map[string]bool{}, scripted: textOutsideFallbacks(body)}
	for n := range elements(body) {
		r.noteControl(n)
	}
	r.children(body)
}

type revealer struct {
	// opened has the words by which buttons and links may name what they open.
	opened map[string]bool
	// scripted is the size of the text that a browser with scripts has.
	scripted int
}

func textOutsideFallbacks(n *html.Node) (size int) {
	if n.Type == html.TextNode {
		return len(strings.TrimSpace(n.Data))
	}
	if !is(atom.Noscript, atom.Script, atom.Style, atom.Template)(n) {
		for child := range n.ChildNodes() {
			size += textOutsideFallbacks(child)
		}
	}
	return size
}

func (r revealer) noteControl(n *html.Node) {
	if n.DataAtom != atom.Button && n.DataAtom != atom.A {
		return
	}
	for _, name := range [...]string{"aria-controls", "data-target", "data-bs-target", "onclick"} {
		for id := range strings.FieldsFuncSeq(attr(n, name), func(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune(`#'"(),;`, c) }) {
			r.opened[id] = true
		}
	}
}

func (r revealer) children(parent *html.Node) {
	for _, n := range children(parent) {
		switch {
		case n.Type == html.CommentNode:
			detach(n)
		case n.Type == html.ElementNode && n.Parent != nil:
			r.element(n)
		}
	}
}

func (r revealer) element(n *html.Node) {
	if isFormulaWrapper(n) && unwrapFormula(n) {
		return
	}
	switch n.DataAtom {
	case atom.Script:
		if strings.HasPrefix(attr(n, "type"), "math/tex") {
			showTeX(n)
		} else {
			detach(n)
		}
		return
	case atom.Style, atom.Template, atom.Link, atom.Meta, atom.Title, atom.Select, atom.Textarea, atom.Noframes, atom.Noembed, atom.Datalist:
		detach(n)
		return
	case atom.Noscript:
		r.fallback(n)
		return
	case atom.Button:
		// One that unfolds a row of a list is that row's text too.
		if row := find(n, is(atom.Div)); row != nil && hasAttr(n, "aria-expanded") && len(strings.Fields(rawText(row))) > 2 {
			rename(n, atom.Div)
		}
	case atom.Xmp, atom.Listing, atom.Plaintext:
		rename(n, atom.Pre)
	}
	switch {
	case !isHidden(n):
	case attr(n, "role") == "tabpanel" || attr(n, "hidden") == "until-found" || r.opened[attr(n, "id")] && isBlock(n):
		fold(n)
	default:
		detach(n)
		return
	}
	if n.Namespace == "" {
		r.children(n)
	}
}

// fallback shows the picture in a <noscript>, in place of the one that a script would have loaded.
// Text in one is most often a plea to turn scripts on, and is shown only if the page has little else.
func (r revealer) fallback(noscript *html.Node) {
	const longestPlea = 400 // bytes
	r.children(noscript)
	picture := find(noscript, is(atom.Img))
	switch {
	case len(oneLine(rawText(noscript))) > max(r.scripted, longestPlea):
		rename(noscript, atom.Div)
	case picture == nil:
		detach(noscript)
	default:
		for _, twin := range []*html.Node{neighbour(noscript, before), neighbour(noscript, after)} {
			if twin != nil && isLazyPicture(twin) {
				detach(twin)
				break
			}
		}
		replace(noscript, picture)
	}
}

func before(n *html.Node) *html.Node { return n.PrevSibling }
func after(n *html.Node) *html.Node  { return n.NextSibling }

// neighbour returns the nearest sibling on one side that is not blank, or nil if none is near.
func neighbour(n *html.Node, side func(*html.Node) *html.Node) *html.Node {
	const maxBlanks = 16
	for range maxBlanks {
		n = side(n)
		if n == nil || !isBlank(n) {
			return n
		}
	}
	return nil
}

func isHidden(n *html.Node) bool {
	if hasAttr(n, "hidden") || n.DataAtom == atom.Dialog && !hasAttr(n, "open") || hasToken(n, "class", "MathJax_Preview") {
		return true
	}
	style := strings.ToLower(strings.ReplaceAll(attr(n, "style"), " ", ""))
	return strings.Contains(style, "display:none") || strings.Contains(style, "visibility:hidden")
}

// fold keeps a block that a button would have shown, as one that the reader can open.
func fold(n *html.Node) {
	setAttr(n, "hidden", "")
	setAttr(n, "style", "")
	if n.DataAtom == atom.Div || n.DataAtom == atom.Section {
		rename(n, atom.Details)
	}
}
