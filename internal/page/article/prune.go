package article

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// These are words in the classes and ids of what is no part of an article.
const (
	furnitureWords set = " ad ads advert adverts advertisement advertising adsbygoogle sponsor sponsored promo promotion " +
		"share shares sharing sharedaddy social follow newsletter subscribe subscription signup login donate cta paywall " +
		"related relatedposts recommended recommendations recirc popular trending teaser " +
		"comments disqus respond breadcrumb breadcrumbs pagination pager navigation nav navbar navbox catlinks editsection skip jump toolbar menu " +
		"cookie cookies consent gdpr popup modal rollover "
	// These count only in a post. A manual uses them for its subject.
	postWords set = " byline author bio dateline timestamp date time published posted updated meta tags categories " +
		"credit credits copyright source print tooltip control controls counter count overlay nocontent "
	// These may be a box within the text, too, but are not if they are mostly links.
	frameWords set = " sidebar footer masthead widget "
	// These mark a part that is wanted, though it is short or mostly links.
	noteWords set = " footnote footnotes endnotes references bibliography seealso admonition callout toc toctree retraction retracted correction erratum "
)

// noteHeadings stand above lists of links that the author made.
const noteHeadings set = " see-also further-reading references notes footnotes sources bibliography links external-links resources contents "

// advertLabel has what sites write above an advert.
const advertLabel set = " advert advertisement advertisements advertising ad sponsored anzeige werbung publicité publicidad publicidade pubblicità реклама iklan 広告 广告 "

// A pruner takes the furniture out of the block that holds the article.
type pruner struct {
	sizes
	// isPost is set for news and the like, where teasers and credits are mixed into the text.
	isPost bool
	// total is how many characters Readability kept, and passed how many of them came before the node at hand.
	total, passed int
	captions      map[string]*html.Node
}

func prune(part *html.Node, all sizes, isPost bool) {
	p := pruner{sizes: all, isPost: isPost, total: all[part].kept, captions: map[string]*html.Node{}}
	p.children(part)
}

func (p *pruner) children(parent *html.Node) {
	for _, n := range children(parent) {
		switch {
		case n.Type != html.ElementNode || is(atom.Pre, atom.Code, atom.Math, atom.Svg)(n):
			p.passed += p.sizes[n].kept
		case p.isFurniture(n):
			p.passed += p.sizes[n].kept
			detach(n)
		case isNote(n):
			p.passed += p.sizes[n].kept
		default:
			p.children(n)
		}
	}
}

func isNote(n *html.Node) bool {
	if noteWords.hasAny(nameWords(attr(n, "class"))) || set(" note doc-footnote doc-endnotes doc-bibliography doc-toc ").has(attr(n, "role")) {
		return true
	}
	heading := neighbour(n, before)
	if heading == nil || !isBlock(n) {
		return false
	}
	if heading.DataAtom == atom.Div && heading.FirstChild != nil {
		heading = heading.FirstChild
	}
	return isHeading(heading) && noteHeadings.has(strings.Join(slices.DeleteFunc(lowerWords(rawText(heading)), set(" edit ").has), "-"))
}

func (p *pruner) isFurniture(n *html.Node) bool {
	s := p.sizes[n]
	if 2*s.kept > p.total || isHeading(n) && !p.isPost {
		return false
	}
	names := nameWords(attr(n, "class"))
	// In a manual, an id is most often made from the subject of its section.
	if isBlock(n) && !opensWithHeading(n) && (p.isPost || s.kept == 0 && n.DataAtom == atom.Div) {
		names = append(names, nameWords(attr(n, "id"))...)
	}
	switch {
	case furnitureWords.hasAny(names) && !inSentence(n) && (s.kept == 0 || isBlock(n) || p.isPost || isHeading(n.Parent)):
		// A quoted post comes in a wrapper that is named for social media.
		return find(n, is(atom.Blockquote, atom.Pre)) == nil
	case n.DataAtom == atom.Form:
		return s.kept == 0
	case frameWords.hasAny(names) && s.kept == 0 && 2*s.linked > s.text:
		return true
	case !p.isPost || isNote(n):
		return false
	case postWords.hasAny(names) && s.text < 400 && find(n, is(atom.Pre, atom.Img)) == nil && !within(n, is(atom.Table)) && !inSentence(n):
		return true
	case !isBlock(n) || s.text == 0:
		return false
	case s.text < 20 && advertLabel.has(strings.ToLower(line(n))):
		return true
	case p.isTeaser(n) || p.isRepeatedCaption(n, names) || p.isDateline(n) || p.isAppeal(n):
		return true
	case s.kept > 0:
		return false
	case n.DataAtom == atom.Footer && n.Parent.DataAtom != atom.Blockquote:
		return find(n, isNote) == nil
	}
	atEdge := p.passed == 0 || p.passed == p.total
	return (atEdge || 2*s.inward > s.text && !is(atom.Ul, atom.Ol, atom.Li, atom.Dl)(n)) && n.DataAtom != atom.Aside && !isSubstance(n) && find(n, isSubstance) == nil
}

// inSentence reports whether n is inline, and has words beside it.
func inSentence(n *html.Node) bool {
	for _, other := range []*html.Node{neighbour(n, before), neighbour(n, after)} {
		if other != nil && other.Type == html.TextNode && !isBlock(n) {
			return true
		}
	}
	return false
}

// isSubstance reports whether n is of a kind that furniture is not made of.
func isSubstance(n *html.Node) bool {
	return is(atom.Pre, atom.Math, atom.Table, atom.Figure, atom.Figcaption, atom.Blockquote)(n) || isNote(n)
}

// isTeaser reports whether a block is little but the headlines of the site's other pages, or is a card for one of them.
func (p *pruner) isTeaser(n *html.Node) bool {
	const minHeadline, maxCard = 20, 400 // characters
	s := p.sizes[n]
	if is(atom.Tr, atom.Table, atom.Dt, atom.Dd)(n) || s.inward < minHeadline*max(s.links, 1) {
		return false
	}
	if heading := find(n, isHeading); heading != nil && s.text < maxCard {
		if title := p.sizes[heading]; title.inward == title.text || within(heading, is(atom.A)) {
			return true
		}
	}
	return n.DataAtom != atom.Li && 4*s.inward >= 3*s.text && !strings.HasSuffix(strings.TrimSpace(rawText(n)), ".")
}

// isRepeatedCaption reports whether a caption has been seen before. A slide show holds each several times.
func (p *pruner) isRepeatedCaption(n *html.Node, names []string) bool {
	if n.DataAtom != atom.Figcaption && !slices.Contains(names, "caption") || find(n, is(atom.Img)) != nil {
		return false
	}
	text := line(n)
	opening := text[:min(len(text), 100)]
	if first, seen := p.captions[opening]; seen {
		return !contains(first, n)
	}
	p.captions[opening] = n
	return false
}

// isDateline reports whether n is the line at the top that says when the post was written, and is shown with its title.
func (p *pruner) isDateline(n *html.Node) bool {
	if p.passed > maxDateLine || p.sizes[n].text > maxDateLine || isHeading(n) || isSubstance(n) || within(n, isSubstance) || find(n, is(atom.Img)) != nil {
		return false
	}
	text := line(n)
	return !strings.HasSuffix(text, ".") && !dateIn(text, true).IsZero()
}

// isAppeal reports whether n is a closing line that asks the reader to follow or subscribe.
func (p *pruner) isAppeal(n *html.Node) bool {
	const maxAppeal, ending = 250, 600 // characters
	s := p.sizes[n]
	if n.DataAtom != atom.P || s.linked == 0 || s.text > maxAppeal || p.total-p.passed > min(ending, p.total/4) {
		return false
	}
	words := lowerWords(line(n))
	return set(" subscribe newsletter newsletters inbox ").hasAny(words) ||
		slices.Contains(words, "follow") && set(" twitter facebook instagram youtube mastodon bluesky us ").hasAny(words)
}
