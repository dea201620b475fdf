package document

import (
	"bytes"

	"golang.org/x/net/html/atom"
)

type tokenKind uint8

const (
	textToken tokenKind = iota
	cdataToken
	startTag
	endTag
)

// maxAttributes is how many attributes of one tag are kept.
const maxAttributes = 128

type span struct{ from, to int }

type attribute struct {
	name  []byte // in lower case
	value span
}

// A tokenizer splits markup by the HTML standard's rules (section 13.2.5),
// passing over comments and declarations. Unlike html.Tokenizer, to which a
// fuzz test holds it, it works in place and knows where each value lies.
type tokenizer struct {
	text  []byte
	pos   int
	cdata bool // whether CDATA sections are text, as in XML, or comments

	kind        tokenKind
	span        span   // of a text token
	name        []byte // of a tag, in lower case
	atom        atom.Atom
	attributes  []attribute
	selfClosing bool
}

func (z *tokenizer) bytes(s span) []byte { return z.text[s.from:s.to] }

// next moves to the next token, and reports whether there is one.
func (z *tokenizer) next() bool {
	for z.pos < len(z.text) {
		rest := z.text[z.pos:]
		switch {
		case rest[0] != '<' || len(rest) == 1:
		case isLetter(rest[1]):
			return z.readTag(startTag, z.pos+1)
		case rest[1] == '/' && len(rest) > 2 && isLetter(rest[2]):
			return z.readTag(endTag, z.pos+2)
		case bytes.HasPrefix(rest, []byte("<!--")):
			z.skipComment()
			continue
		case z.cdata && bytes.HasPrefix(rest, []byte("<![CDATA[")):
			from := z.pos + len("<![CDATA[")
			z.kind, z.span = cdataToken, span{from, z.find(from, "]]>")}
			z.pos = z.span.to + len("]]>")
			return true
		case rest[1] == '!' || rest[1] == '?' || rest[1] == '/':
			z.pos = z.findByte(z.pos, '>') + 1
			continue
		}
		z.kind, z.span = textToken, span{z.pos, z.findByte(z.pos+1, '<')}
		z.pos = z.span.to
		return true
	}
	return false
}

// find returns where s next occurs, or the end of the text.
func (z *tokenizer) find(from int, s string) int {
	if i := bytes.Index(z.text[from:], []byte(s)); i >= 0 {
		return from + i
	}
	return len(z.text)
}

func (z *tokenizer) findByte(from int, b byte) int {
	if i := bytes.IndexByte(z.text[from:], b); i >= 0 {
		return from + i
	}
	return len(z.text)
}

func (z *tokenizer) skipComment() {
	open := z.pos + len("<!--")
	for z.pos = open; z.pos < len(z.text); {
		end := z.findByte(z.pos, '>')
		z.pos = end + 1
		if bytes.HasSuffix(z.text[open-2:end], []byte("--")) || bytes.HasSuffix(z.text[open:end], []byte("--!")) {
			return
		}
	}
}

// readTag reads the tag whose name starts at i. A tag that the text cuts short is dropped.
func (z *tokenizer) readTag(kind tokenKind, i int) bool {
	text := z.text
	z.kind, z.attributes, z.selfClosing = kind, z.attributes[:0], false
	z.name, i = readName(text, i, endsTagName)
	z.atom = atom.Lookup(z.name)
	for i < len(text) {
		if c := text[i]; c == '>' {
			z.pos = i + 1
			return true
		} else if classes[c]&(space|slash) != 0 {
			z.selfClosing = c == '/'
			i++
			continue
		}
		var a attribute
		a.name, i = readName(text, i, endsTagName|equals)
		if i = skip(text, i, space); i < len(text) && text[i] == '=' {
			i = skip(text, i+1, space)
			if i < len(text) && (text[i] == '"' || text[i] == '\'') {
				a.value = span{i + 1, z.findByte(i+1, text[i])}
				i = a.value.to + 1
			} else {
				a.value = span{i, skipTo(text, i, space|closer)}
				i = a.value.to
			}
		}
		if z.selfClosing = false; len(z.attributes) < maxAttributes {
			z.attributes = append(z.attributes, a)
		}
	}
	z.pos = len(text)
	return false
}

// attribute returns the value of the tag's first attribute of that name.
func (z *tokenizer) attribute(name string) (span, bool) {
	for i := range z.attributes {
		if a := &z.attributes[i]; string(a.name) == name {
			return a.value, true
		}
	}
	return span{}, false
}

// value returns an attribute's raw value, which is empty if it is absent.
func (z *tokenizer) value(name string) []byte {
	s, _ := z.attribute(name)
	return z.bytes(s)
}

func (z *tokenizer) has(name string) bool {
	_, ok := z.attribute(name)
	return ok
}

// is reports whether an attribute has the given value, in any letter case.
func (z *tokenizer) is(name, value string) bool {
	return bytes.EqualFold(bytes.TrimSpace(z.value(name)), []byte(value))
}

// isRawText reports whether the content of an HTML element is not markup.
// That of <noscript> is markup here, as in a browser without scripts.
func isRawText(element atom.Atom) bool {
	switch element {
	case atom.Script, atom.Style, atom.Title, atom.Textarea, atom.Xmp, atom.Iframe, atom.Noembed, atom.Plaintext:
		return true
	}
	return false
}

// rawText reads the content of the element just opened, up to its end tag.
func (z *tokenizer) rawText() span {
	from := z.pos
	// In a script, "<!--" and then "<script>" make the next end tag part of the text.
	escaped, nested := false, false
	for ; z.pos < len(z.text); z.pos++ {
		if escaped {
			z.pos = skipTo(z.text, z.pos, opener|closer)
		} else {
			z.pos = z.findByte(z.pos, '<')
		}
		switch rest := z.text[z.pos:]; {
		case len(rest) == 0 || z.atom == atom.Plaintext:
		case rest[0] == '>':
			if bytes.HasSuffix(z.text[:z.pos], []byte("--")) {
				escaped, nested = false, false
			}
		case opensWith(rest, "</", z.name):
			if !nested {
				return span{from, z.pos}
			}
			nested = false
		case escaped:
			nested = nested || opensWith(rest, "<", z.name)
		case z.atom == atom.Script:
			escaped = bytes.HasPrefix(rest, []byte("<!--"))
		}
	}
	z.pos = len(z.text)
	return span{from, z.pos}
}

func opensWith(text []byte, bracket string, name []byte) bool {
	end := len(bracket) + len(name)
	return end < len(text) && string(text[:len(bracket)]) == bracket &&
		classes[text[end]]&endsTagName != 0 && bytes.EqualFold(text[len(bracket):end], name)
}

// readName returns the name at i in lower case, and its end.
func readName(text []byte, i int, ends class) ([]byte, int) {
	seen := classes[text[i]]
	end := i + 1
	for ; end < len(text) && classes[text[end]]&ends == 0; end++ {
		seen |= classes[text[end]]
	}
	if seen&upper != 0 {
		return bytes.ToLower(text[i:end]), end
	}
	return text[i:end], end
}

func localName(name []byte) []byte { return name[bytes.IndexByte(name, ':')+1:] }

// A class is a set of sorts of byte.
type class uint16

const (
	space class = 1 << iota
	slash
	opener
	closer
	equals
	comma
	upper
	lower
	digit

	endsTagName = space | slash | closer
)

var classes = func() (table [256]class) {
	for class, members := range map[class]string{
		space: " \t\n\f\r", slash: "/", opener: "<", closer: ">", equals: "=", comma: ",",
		upper: "ABCDEFGHIJKLMNOPQRSTUVWXYZ", lower: "abcdefghijklmnopqrstuvwxyz", digit: "0123456789",
	} {
		for _, b := range []byte(members) {
			table[b] = class
		}
	}
	return table
}()

func isLetter(b byte) bool { return classes[b]&(upper|lower) != 0 }

// skip returns the first position from i on whose byte is not in the class.
func skip(text []byte, i int, c class) int {
	for i < len(text) && classes[text[i]]&c != 0 {
		i++
	}
	return i
}

// skipTo returns the first position from i on whose byte is in the class.
func skipTo(text []byte, i int, c class) int {
	for i < len(text) && classes[text[i]]&c == 0 {
		i++
	}
	return i
}
