package article

import (
	"bytes"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Readability revisits a node once for each of its ancestors, and a parser can
// make many nodes of one tag. These limits keep both in bounds.
const (
	maxNodes = 400_000
	// maxWork limits the sum of each node's size times its depth.
	maxWork  = 256 << 20
	nodeSize = 32 // what a node counts for, besides its text
)

// parse returns the tree of a page, or nil if it would be past the limits.
// Resolving a link will add up to baseSize bytes to it.
func parse(text []byte, baseSize int) *html.Node {
	if !fewNodes(text) {
		return nil
	}
	root, err := html.ParseWithOptions(bytes.NewReader(text), html.ParseOptionEnableScripting(false))
	if err != nil || work(root, 1, baseSize) > maxWork {
		return nil
	}
	if bytes.Contains(text, []byte("shadowrootmode")) {
		flattenShadows(root)
	}
	return root
}

// fewNodes reports whether the tree is sure to stay within maxNodes. A
// formatting element that is not properly closed may be copied into every later block.
func fewNodes(text []byte) bool {
	var open []atom.Atom
	nodes, unclosed := 0, 0
	z := html.NewTokenizer(bytes.NewReader(text))
	for nodes <= maxNodes {
		kind := z.Next()
		name, _ := z.TagName()
		element := atom.Lookup(name)
		switch kind {
		case html.ErrorToken:
			return true
		case html.EndTagToken:
			if n := len(open); n > 0 && open[n-1] == element {
				open, unclosed = open[:n-1], unclosed-copies(element)
				continue
			}
		case html.StartTagToken, html.SelfClosingTagToken:
			if element == atom.Noscript {
				z.NextIsNotRawText()
			}
			if element != atom.Br && element != atom.Img && element != atom.Wbr {
				open, unclosed = append(open, element), unclosed+copies(element)
			}
		}
		nodes += 1 + unclosed
	}
	return false
}

// copies is 1 for the elements that pile up when left open. One <a> closes another.
func copies(element atom.Atom) int {
	switch element {
	case atom.B, atom.Big, atom.Code, atom.Em, atom.Font, atom.I, atom.Nobr, atom.S,
		atom.Small, atom.Strike, atom.Strong, atom.Tt, atom.U:
		return 1
	}
	return 0
}

func work(n *html.Node, depth int64, baseSize int) int64 {
	size := nodeSize + len(n.Data)
	for _, a := range n.Attr {
		if size += len(a.Val); a.Key == "href" || a.Key == "src" {
			size += baseSize
		}
	}
	sum := depth * int64(size)
	for child := range n.ChildNodes() {
		sum += work(child, depth+1, baseSize)
	}
	return sum
}
