package article

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const retractionWords set = " retracted retraction withdrawn "

// findRetraction returns the block above the prose that says the article has been taken back, or nil.
// Journals put it outside the article, in a box that looks like furniture.
func findRetraction(body *html.Node, all sizes) *html.Node {
	const opening = 300 // characters
	read := 0
	for n := range body.Descendants() {
		if n.Type != html.TextNode || isBlank(n) {
			continue
		}
		if isRetraction(n) {
			return shortBlockOf(n)
		}
		read += all[n].kept
		if read > opening {
			break
		}
	}
	return nil
}

// isRetraction reports whether a text begins as "Retracted on" or "This article was withdrawn" does.
func isRetraction(text *html.Node) bool {
	const start = 60 // bytes
	trimmed := strings.TrimSpace(text.Data)
	words := lowerWords(trimmed[:min(len(trimmed), start)])
	if !retractionWords.hasAny(words) {
		return false
	}
	// A link or a heading that begins with such a word is a title, and perhaps another article's.
	return words[0] == "this" || retractionWords.has(words[0]) && !within(text, is(atom.A, atom.H1, atom.Li))
}

// shortBlockOf returns the block that holds a text, or the text alone if that block has much else.
func shortBlockOf(text *html.Node) *html.Node {
	const maxNotice = 1000 // bytes
	block := text.Parent
	for !isBlock(block) && block.Parent != nil {
		block = block.Parent
	}
	if find(block, isBlock) != nil || block.DataAtom == atom.Body || len(oneLine(rawText(block))) > maxNotice {
		return text
	}
	return block
}

// restore puts a notice at the top of the main part, unless it is still within it.
func restore(notice, part *html.Node) {
	if notice == nil || contains(part, notice) || contains(notice, part) {
		return
	}
	detach(notice)
	if notice.Type == html.ElementNode {
		rename(notice, atom.P)
	}
	part.InsertBefore(element(atom.Aside, notice), part.FirstChild)
}
