package document

import (
	"bytes"

	"golang.org/x/net/html/atom"
)

// maxDepth is how far documents may nest, by srcdoc or inside feed entries.
const maxDepth = 4

// markup reads an HTML or SVG document.
func (c *collector) markup(text []byte, kind Kind) {
	z := &tokenizer{text: text}
	var sum *summary
	if c.want&Summary != 0 && kind == HTML {
		sum = newSummary(c.page, textLimit)
		defer sum.finish()
	}
	c.walk(z, sum)
}

// walk reads tokens to the end, or until nothing more is wanted. sum may be nil.
func (c *collector) walk(z *tokenizer, sum *summary) {
	xml := bytes.HasPrefix(z.text, []byte("<?xml"))
	var svg, template, noscript scope
	for (sum != nil || c.want&^Summary != 0) && z.next() {
		inert := template.open()
		var content span
		switch z.kind {
		case startTag:
			empty := z.selfClosing && (xml || svg.open() || z.atom == atom.Svg)
			if !empty {
				svg.enter(z, z.atom == atom.Svg)
				template.enter(z, z.atom == atom.Template && !z.has("shadowrootmode"))
				noscript.enter(z, z.atom == atom.Noscript)
				if isRawText(z.atom) {
					content = z.rawText()
				}
			}
			if !inert {
				c.element(z, content, noscript.open())
			}
		case endTag:
			svg.leave(z)
			template.leave(z)
			noscript.leave(z)
		}
		z.cdata = svg.open()
		if sum != nil && !inert && !noscript.open() && !svg.open() {
			if sum.token(z, content); sum.complete() {
				c.page.Settled, sum = z.pos < len(z.text), nil // the last token may be cut
			}
		}
	}
}

// A scope follows one element to its end tag by counting tags of its name.
type scope struct {
	element atom.Atom
	depth   int
}

func (s *scope) open() bool { return s.depth > 0 }

// enter notes a start tag, which opens the scope if begins is set.
func (s *scope) enter(z *tokenizer, begins bool) {
	if s.open() {
		if z.atom == s.element {
			s.depth++
		}
	} else if begins {
		*s = scope{z.atom, 1}
	}
}

func (s *scope) leave(z *tokenizer) {
	if s.open() && z.atom == s.element {
		s.depth--
	}
}

// element reads a start tag, and the content of one that holds raw text.
func (c *collector) element(z *tokenizer, content span, inNoscript bool) {
	switch z.atom {
	case atom.Base:
		if c.page.Base == "" && c.depth == 0 {
			s, _ := z.attribute("href")
			c.page.Base = string(unescaped(z.text, trimmed(z.text, s)).text)
		}
	case atom.Meta:
		if !inNoscript && z.is("http-equiv", "refresh") {
			c.attribute(z, "content", (*collector).refresh)
		}
	case atom.Style:
		if c.want&Assets != 0 {
			e := verbatim(z.text, content)
			c.within(&e, (*collector).css)
		}
	case atom.Script:
		if z.is("type", "importmap") {
			e := verbatim(z.text, content)
			c.within(&e, (*collector).importMap)
		} else if z.is("type", "module") {
			e := verbatim(z.text, content)
			c.within(&e, (*collector).script)
		}
	}
	if len(z.attributes) == 0 {
		return
	}
	if c.want&Anchors != 0 {
		if c.anchor(z, "id"); z.atom == atom.A {
			c.anchor(z, "name")
		}
	}
	c.references(z)
}

func (c *collector) anchor(z *tokenizer, attribute string) {
	if s, _ := z.attribute(attribute); s.to > s.from {
		c.page.Anchors = append(c.page.Anchors, string(unescaped(z.text, s).text))
	}
}

// references reads the links and assets in a start tag's attributes.
func (c *collector) references(z *tokenizer) {
	if c.want&(Links|Assets) == 0 {
		return
	}
	if c.want&Assets != 0 {
		c.page.NoReferrer = c.page.NoReferrer || hidesReferrer(z)
		if z.atom == atom.Img {
			c.lazyImage(z)
		}
	}
	for _, a := range z.attributes {
		read := readerOf(z, a.name)
		if read == nil {
			continue
		}
		// Of two attributes with one name, the first counts.
		if first, _ := z.attribute(string(a.name)); first == a.value {
			e := unescaped(z.text, a.value)
			if isFrame(z.atom) {
				c.revise(func() { c.within(&e, read) }, func(ref *Ref) { ref.Frame = true })
			} else {
				c.within(&e, read)
			}
		}
	}
}

func hidesReferrer(z *tokenizer) bool {
	if z.atom == atom.Img {
		return z.is("referrerpolicy", "no-referrer")
	}
	return z.atom == atom.Meta && z.is("name", "referrer") &&
		(z.is("content", "no-referrer") || z.is("content", "never") || z.is("content", "same-origin"))
}

func isFrame(tag atom.Atom) bool {
	return tag == atom.Iframe || tag == atom.Frame || tag == atom.Embed || tag == atom.Object
}

// readerOf returns the reader for an attribute of the current tag, or nil if it holds no references.
func readerOf(z *tokenizer, attribute []byte) reader {
	switch string(attribute) {
	case "href", "xlink:href":
		switch string(z.name) {
		case "a", "area":
			return (*collector).link
		case "link":
			return readerOfRelation(z.value("rel"))
		case "image", "feimage", "use", "script":
			return (*collector).asset
		}
	case "src":
		switch z.atom {
		case atom.Img, atom.Image, atom.Input, atom.Video, atom.Audio, atom.Source, atom.Track,
			atom.Script, atom.Iframe, atom.Frame, atom.Embed:
			return (*collector).asset
		}
	case "data-src", "data-lazy-src":
		if z.atom != atom.Img { // see lazyImage
			return (*collector).lazyAsset
		}
	case "data-bg", "data-background", "data-background-image":
		return (*collector).lazyBackground
	case "background":
		switch z.atom {
		case atom.Body, atom.Table, atom.Tr, atom.Td, atom.Th:
			return (*collector).asset
		}
	case "poster", "data":
		if z.atom == atom.Video || z.atom == atom.Object {
			return (*collector).asset
		}
	case "srcset", "imagesrcset", "data-srcset", "data-lazy-srcset", "data-original-set":
		return (*collector).srcset
	case "style":
		return (*collector).css
	case "srcdoc":
		return (*collector).embedded
	case "content":
		if z.atom == atom.Meta && (namesImage(z.value("property")) || namesImage(z.value("name"))) {
			return (*collector).asset
		}
	}
	return nil
}

func readerOfRelation(rel []byte) reader {
	for word := range bytes.FieldsSeq(bytes.ToLower(rel)) {
		switch string(word) {
		case "stylesheet", "preload", "modulepreload", "manifest",
			"icon", "mask-icon", "apple-touch-icon", "apple-touch-icon-precomposed":
			return (*collector).asset
		case "next", "prev", "previous":
			return (*collector).link
		}
	}
	return nil
}

func namesImage(property []byte) bool {
	switch string(bytes.ToLower(property)) {
	case "og:image", "og:image:url", "og:image:secure_url", "twitter:image", "twitter:image:src":
		return true
	}
	return false
}

// embedded reads the references of an HTML document held inside another document.
func (c *collector) embedded(text []byte) {
	if c.depth < maxDepth {
		inner := collector{page: c.page, want: c.want & (Links | Assets), depth: c.depth + 1}
		inner.walk(&tokenizer{text: text}, nil)
	}
}

// srcset reads a list of image candidates. A URL runs to whitespace, so it may hold commas.
func (c *collector) srcset(text []byte) {
	for i := skip(text, 0, space|comma); i < len(text); i = skip(text, i, space|comma) {
		from := i
		i = skipTo(text, i, space)
		url := bytes.TrimRight(text[from:i], ",")
		c.add(Assets, url, span{from, from + len(url)})
		if from+len(url) == i {
			i = skipTo(text, i, comma)
		}
	}
}
