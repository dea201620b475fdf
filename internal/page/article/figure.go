package article

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/holdfast/holdfast/internal/page/document"
)

// maxIcon is the size in pixels up to which a drawing is an icon, and a frame shows nothing.
const maxIcon = 32

// lazySource returns the address that a script would give to an element's attribute.
func lazySource(n *html.Node, name string) string {
	if name == "src" && n.DataAtom == atom.Img {
		address, _ := document.LazySource(n.Attr)
		return address
	}
	return cmp.Or(attr(n, "data-"+name), attr(n, "data-lazy-"+name))
}

func isLazyPicture(n *html.Node) bool {
	if n.DataAtom == atom.Picture {
		n = find(n, is(atom.Img))
	}
	if n == nil || n.DataAtom != atom.Img {
		return false
	}
	src := attr(n, "src")
	return src == "" || strings.HasPrefix(src, "data:") || lazySource(n, "src") != "" || lazySource(n, "srcset") != "" ||
		strings.Contains(attr(n, "class"), "lazy")
}

// pictureSource returns one address for an <img>, of all that it and the <picture> around it offer.
func pictureSource(img *html.Node) string {
	src := attr(img, "src")
	if lazy := cmp.Or(lazySource(img, "src"), largest(lazySource(img, "srcset"))); lazy != "" {
		return lazy
	}
	if src != "" && !strings.HasPrefix(src, "data:") {
		return src
	}
	offered := largest(attr(img, "srcset"))
	if picture := img.Parent; offered == "" && picture != nil && picture.DataAtom == atom.Picture {
		if source := find(picture, is(atom.Source)); source != nil {
			offered = largest(cmp.Or(lazySource(source, "srcset"), attr(source, "srcset")))
		}
	}
	return cmp.Or(offered, src)
}

// largest returns the widest or densest candidate of a srcset. An address runs to white space, so it may hold commas.
func largest(srcset string) (address string) {
	best := 0.0
	for {
		srcset = strings.TrimLeft(srcset, ", \t\r\n")
		if srcset == "" {
			return address
		}
		candidate := srcset
		if end := strings.IndexAny(srcset, " \t\r\n"); end >= 0 {
			candidate = srcset[:end]
		}
		srcset = srcset[len(candidate):]
		size := 1.0
		if !strings.HasSuffix(candidate, ",") {
			var descriptor string
			descriptor, srcset, _ = strings.Cut(srcset, ",")
			if stated, err := strconv.ParseFloat(strings.Trim(descriptor, "wx \t\r\n"), 64); err == nil {
				size = stated
			}
		}
		if size > best && !strings.HasPrefix(candidate, "data:") {
			address, best = strings.TrimRight(candidate, ","), size
		}
	}
}

func isTiny(n *html.Node, limit int) bool {
	return intAttr(n, "width", limit+1) <= limit && intAttr(n, "height", 0) <= limit
}

// isIcon reports whether an <svg> only adorns a control or a heading.
func isIcon(svg *html.Node) bool {
	if find(svg, func(n *html.Node) bool { return n.Data == "text" }) != nil {
		return false
	}
	shape := find(svg, func(n *html.Node) bool {
		return set(" path rect circle ellipse line polyline polygon image foreignObject ").has(n.Data)
	})
	box := strings.Fields(attr(svg, "viewBox"))
	smallBox := false
	if len(box) == 4 && !hasAttr(svg, "width") {
		width, _ := strconv.ParseFloat(box[2], 64)
		smallBox = width <= maxIcon
	}
	return shape == nil || smallBox || isTiny(svg, maxIcon) || attr(svg, "width") == "1em" || attr(svg, "aria-hidden") == "true" ||
		strings.Contains(strings.ToLower(attr(svg, "class")), "icon") || within(svg, is(atom.A, atom.Button))
}

// drawing returns an inline <svg> as a picture, in which its styles work and its scripts do not.
// Its labels follow as text, to be searched and read aloud.
func drawing(svg *html.Node) *html.Node {
	var title string
	var labels []string
	for n := range elements(svg) {
		switch n.Data {
		case "title":
			title = cmp.Or(title, oneLine(rawText(n)))
		case "text":
			labels = append(labels, oneLine(rawText(n)))
		case "foreignObject":
			labels = append(labels, line(n))
		}
	}
	img := element(atom.Img)
	setAttr(img, "alt", cmp.Or(attr(svg, "aria-label"), title))
	setAttr(img, "id", attr(svg, "id"))
	if box := strings.Fields(attr(svg, "viewBox")); len(box) == 4 && intAttr(svg, "width", 0) == 0 {
		// Without a size of its own it would be stretched across the page.
		whole, _, _ := strings.Cut(box[2], ".")
		setAttr(img, "width", whole)
	}
	var file bytes.Buffer
	writeXML(&file, svg, "")
	setAttr(img, "src", "data:image/svg+xml;base64,"+base64.StdEncoding.EncodeToString(file.Bytes()))
	if len(labels) == 0 {
		return img
	}
	words := element(atom.Span, textNode(" "+strings.Join(labels, " ")+" "))
	setAttr(words, "class", LabelsClass)
	return element(atom.Span, img, words)
}

// writeXML writes a part of an HTML tree as well-formed XML, inside an element of the given namespace.
func writeXML(file *bytes.Buffer, n *html.Node, outer string) {
	if n.Type == html.TextNode {
		file.WriteString(html.EscapeString(n.Data))
	}
	if n.Type != html.ElementNode || !isXMLName(n.Data) || n.Data == "script" {
		return
	}
	file.WriteString("<" + n.Data)
	namespace := "http://www.w3.org/2000/svg"
	if n.Namespace != "svg" {
		namespace = "http://www.w3.org/1999/xhtml"
	}
	if namespace != outer {
		file.WriteString(` xmlns="` + namespace + `"`)
	}
	// xlink:href comes out as href, which means the same.
	written := map[string]bool{"xmlns": true}
	for _, a := range n.Attr {
		if isXMLName(a.Key) && a.Namespace != "xmlns" && !written[a.Key] {
			written[a.Key] = true
			file.WriteString(" " + a.Key + `="` + html.EscapeString(a.Val) + `"`)
		}
	}
	file.WriteString(">")
	for child := range n.ChildNodes() {
		writeXML(file, child, namespace)
	}
	file.WriteString("</" + n.Data + ">")
}

func isXMLName(name string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	return name != "" && strings.Contains(letters, name[:1]) && strings.Trim(name, letters+"0123456789-_") == ""
}

// embedded returns what stands for a video, a sound, a frame or an object: the picture if it is
// one, and otherwise a link to it. It returns nil for one that shows nothing.
func embedded(n *html.Node) *html.Node {
	address := cmp.Or(lazySource(n, "src"), attr(n, "src"), attr(n, "data"))
	if source := find(n, is(atom.Source)); address == "" && source != nil {
		address = cmp.Or(lazySource(source, "src"), attr(source, "src"))
	}
	if address == "" && (n.DataAtom == atom.Iframe && !hasAttr(n, "srcdoc")) || address == "about:blank" || isTiny(n, 1) {
		return nil
	}
	title := cmp.Or(attr(n, "title"), attr(n, "aria-label"))
	file, _, _ := strings.Cut(address, "?")
	extension := strings.ToLower(path.Ext(file))
	if strings.HasPrefix(attr(n, "type"), "image/") || slices.Contains([]string{".svg", ".png", ".jpg", ".jpeg", ".gif", ".webp"}, extension) {
		img := element(atom.Img)
		setAttr(img, "src", address)
		setAttr(img, "alt", cmp.Or(title, line(n)))
		return img
	}
	label := "Embedded content"
	switch n.DataAtom {
	case atom.Video:
		label = "Video"
	case atom.Audio:
		label = "Audio"
	}
	if title != "" {
		label += ": " + title
	}
	trace := element(atom.A, textNode("["+label+"]"))
	setAttr(trace, "href", address)
	if poster := attr(n, "poster"); poster != "" {
		img := element(atom.Img)
		setAttr(img, "src", poster)
		trace.InsertBefore(img, trace.FirstChild)
	}
	return element(atom.Span, textNode(" "), trace, textNode(" "))
}
