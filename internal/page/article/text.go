package article

import (
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// plainText returns what a reader sees of n, with a line for each block.
func plainText(n *html.Node) string {
	var w textWriter
	w.node(n)
	return strings.TrimRightFunc(w.text.String(), unicode.IsSpace)
}

// line returns what a reader sees of n, on one line.
func line(n *html.Node) string { return oneLine(plainText(n)) }

// A textWriter holds white space back until it knows that words follow.
type textWriter struct {
	text     strings.Builder
	lineEnds int    // owed
	ended    int    // line ends that the text already finishes with
	gap      string // owed, unless a line end is
	verbatim int    // how many <pre> are open
	marker   string // owed at the start of a list's item
}

func (w *textWriter) write(s string) {
	switch {
	case s == "":
		return
	case w.text.Len() == 0:
	case w.lineEnds > 0:
		w.text.WriteString(strings.Repeat("\n", max(w.lineEnds-w.ended, 0)))
	default:
		w.text.WriteString(w.gap)
	}
	w.text.WriteString(w.marker)
	w.text.WriteString(s)
	w.lineEnds, w.gap, w.marker = 0, "", ""
	w.ended = len(s) - len(strings.TrimRight(s, "\n"))
}

func (w *textWriter) words(s string) {
	for s != "" {
		end := strings.IndexFunc(s, unicode.IsSpace)
		if end < 0 {
			w.write(s)
			return
		}
		w.write(s[:end])
		if w.gap == "" {
			w.gap = " "
		}
		s = strings.TrimLeftFunc(s[end:], unicode.IsSpace)
	}
}

func (w *textWriter) node(n *html.Node) {
	if n.Type == html.TextNode {
		if w.verbatim > 0 {
			w.write(n.Data)
		} else {
			w.words(n.Data)
		}
		return
	}
	apart := breaks(n)
	if w.verbatim > 0 {
		apart = min(apart, 1)
	}
	w.lineEnds = max(w.lineEnds, apart)
	switch n.DataAtom {
	case atom.Math:
		w.write(formula(n))
	case atom.Script, atom.Style, atom.Svg, atom.Iframe, atom.Rp:
	case atom.Br:
		w.lineEnds = min(w.lineEnds+1, 2)
	case atom.Pre:
		w.verbatim++
		w.children(n)
		w.verbatim--
	case atom.Td, atom.Th:
		w.gap = "\t"
		w.children(n)
	case atom.Rt:
		w.write("(" + oneLine(rawText(n)) + ")")
	case atom.Sup, atom.Sub:
		w.write(scriptMark(n))
		w.children(n)
	case atom.Ol:
		w.numbered(n)
	default:
		w.children(n)
	}
	w.lineEnds = max(w.lineEnds, apart)
}

func (w *textWriter) children(n *html.Node) {
	for child := range n.ChildNodes() {
		w.node(child)
	}
}

// numbered writes a list with its numbers, by which the text may refer to the items.
func (w *textWriter) numbered(list *html.Node) {
	number, step := 1, 1
	if hasAttr(list, "reversed") {
		number, step = 0, -1
		for item := range list.ChildNodes() {
			if item.DataAtom == atom.Li {
				number++
			}
		}
	}
	number = intAttr(list, "start", number)
	for item := range list.ChildNodes() {
		if item.DataAtom == atom.Li {
			number = intAttr(item, "value", number)
			w.marker = strconv.Itoa(number) + ". "
			number += step
		}
		w.node(item)
		w.marker = ""
	}
}

func intAttr(n *html.Node, name string, otherwise int) int {
	if value, err := strconv.Atoi(strings.TrimSuffix(attr(n, name), "px")); err == nil {
		return value
	}
	return otherwise
}

// scriptMark returns what keeps raised or lowered text from running into its base, so that
// two to the tenth is not 210. An ordinal's ending, a bracketed note and the 2 of CO2 need none.
func scriptMark(n *html.Node) string {
	text := strings.TrimSpace(rawText(n))
	if text == "" || strings.ContainsAny(text[:1], "[*") || set(" st nd rd th er re e º ª ® ™ © † ‡ TM ").has(text) {
		return ""
	}
	if n.DataAtom == atom.Sup {
		return "^"
	}
	before := n.PrevSibling
	afterLetter := before != nil && before.Type == html.TextNode && strings.TrimRightFunc(before.Data, unicode.IsLetter) != before.Data
	if afterLetter && strings.TrimFunc(text, unicode.IsDigit) == "" {
		return ""
	}
	return "_"
}
