package article

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/holdfast/holdfast/link"
)

// LabelsClass is the one class in an article's HTML. It marks text that repeats the labels of the picture before it.
const LabelsClass = "labels"

// meaningful has the attributes that say something without the site's styles and scripts.
const meaningful set = " id href src alt title width height lang dir start reversed type value colspan rowspan scope open datetime cite "

// simplify rewrites the content of parent as plain HTML, which needs no script, style or plug-in.
func simplify(parent *html.Node, base link.URL) {
	for _, n := range children(parent) {
		if n.Type != html.ElementNode || n.DataAtom == atom.Math {
			continue
		}
		switch plain := plainForm(n); {
		case plain == nil:
			detach(n)
			continue
		case plain != n:
			setAttr(plain, "id", cmp.Or(attr(plain, "id"), attr(n, "id")))
			replace(n, plain)
			n = plain
		}
		simplify(n, base)
		simplifyAttributes(n, base)
		if n.DataAtom == atom.A && !hasAttr(n, "href") {
			rename(n, atom.Span)
		}
		if n.DataAtom == atom.Span && len(n.Attr) == 0 {
			replace(n, children(n)...)
		} else if isEmpty(n) {
			detach(n)
		}
	}
}

// plainForm returns n, perhaps changed, or what is to take its place, or nil if nothing is.
func plainForm(n *html.Node) *html.Node {
	switch n.DataAtom {
	case atom.Svg:
		if isIcon(n) {
			return nil
		}
		return drawing(n)
	case atom.Video, atom.Audio, atom.Iframe, atom.Object, atom.Embed:
		return embedded(n)
	case atom.Picture:
		img := find(n, is(atom.Img))
		if img == nil {
			img = element(atom.Img)
			n.AppendChild(img)
		}
		return plainForm(img)
	case atom.Img:
		setAttr(n, "src", pictureSource(n))
		if isTiny(n, 1) || attr(n, "src") == "" {
			return nil
		}
	case atom.Input:
		return tick(n)
	case atom.Button:
		// An accordion's heading, or a picture that can be enlarged, is inside one.
		if !within(n, isHeading) && find(n, is(atom.Img)) == nil {
			return nil
		}
		rename(n, atom.Span)
	case atom.A:
		if isPermalink(n) {
			for _, mark := range children(n) {
				detach(mark)
			}
			setAttr(n, "href", "")
		}
		nameTarget(n)
	case atom.Div, atom.P:
		if within(n, is(atom.Pre)) {
			return codeLine(n)
		}
		if set(" admonition callout sidebar ").hasAny(strings.Fields(attr(n, "class"))) {
			rename(n, atom.Aside)
		}
	case atom.Tt:
		rename(n, atom.Code)
	case atom.Font, atom.Label, atom.Nobr, atom.Big:
		rename(n, atom.Span)
	case atom.Center, atom.Form, atom.Fieldset, atom.Legend, atom.Main, atom.Header, atom.Footer, atom.Nav, atom.Dialog, atom.Address, atom.Article:
		rename(n, atom.Div)
	case 0: // a custom element
		if find(n, isBlock) != nil {
			rename(n, atom.Div)
		} else {
			rename(n, atom.Span)
		}
	}
	return n
}

// tick returns the box of a task list's item as a character, and nil for any other field.
func tick(input *html.Node) *html.Node {
	if !strings.EqualFold(attr(input, "type"), "checkbox") || !within(input, is(atom.Li, atom.Td)) && !hasAttr(input, "disabled") {
		return nil
	}
	if hasAttr(input, "checked") {
		return element(atom.Span, textNode("☑ "))
	}
	return element(atom.Span, textNode("☐ "))
}

// isPermalink reports whether a link is the sign beside a heading that leads to the heading itself.
func isPermalink(a *html.Node) bool {
	return strings.HasPrefix(attr(a, "href"), "#") && set(" ¶ # § 🔗 ").has(strings.TrimSpace(rawText(a)))
}

// nameTarget turns <a name> into an id.
func nameTarget(a *html.Node) {
	name, id := attr(a, "name"), attr(a, "id")
	switch {
	case name == "" || name == id:
	case id == "":
		setAttr(a, "id", name)
	default:
		target := element(atom.Span)
		setAttr(target, "id", name)
		a.InsertBefore(target, a.FirstChild)
	}
}

// codeLine turns a block inside a <pre> into a line of it.
func codeLine(n *html.Node) *html.Node {
	last := n
	for last.LastChild != nil {
		last = last.LastChild
	}
	ends := last.DataAtom == atom.Br || last.Type == html.TextNode && strings.HasSuffix(last.Data, "\n")
	next := n.NextSibling
	followed := next != nil && next.Type == html.TextNode && strings.HasPrefix(next.Data, "\n")
	if !ends && !followed && find(n, isBlock) == nil {
		n.AppendChild(textNode("\n"))
	}
	rename(n, atom.Span)
	return n
}

func simplifyAttributes(n *html.Node, base link.URL) {
	n.Attr = slices.DeleteFunc(n.Attr, func(a html.Attribute) bool {
		if a.Key == "class" {
			// Markdown names the language of a code block after its class.
			return a.Val != LabelsClass && !(n.DataAtom == atom.Code && strings.Contains(a.Val, "language-"))
		}
		return !meaningful.has(a.Key)
	})
	for _, name := range [...]string{"href", "src"} {
		if address := attr(n, name); address != "" {
			setAttr(n, name, absolute(address, base))
		}
	}
}

// absolute resolves an address. One within the page stays as it is, and one that only runs a script is lost.
func absolute(address string, base link.URL) string {
	if strings.HasPrefix(address, "#") || strings.HasPrefix(address, "data:") || strings.HasPrefix(address, "mailto:") {
		return address
	}
	ref, err := base.Resolve(address)
	switch {
	case err != nil && strings.Contains(address, "://") && !strings.HasPrefix(strings.ToLower(address), "javascript:"):
		return address
	case err != nil:
		return ""
	case ref.Fragment != "":
		return string(ref.URL) + "#" + ref.Fragment
	}
	return string(ref.URL)
}

// isEmpty reports whether n is a block that would only take up room.
func isEmpty(n *html.Node) bool {
	if !is(atom.Div, atom.P, atom.Section, atom.Figure, atom.Aside, atom.Ul, atom.Details)(n) || hasAttr(n, "id") {
		return false
	}
	for child := range n.ChildNodes() {
		if !isBlank(child) {
			return false
		}
	}
	return true
}
