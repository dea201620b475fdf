package format

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/holdfast/holdfast/internal/memo"
	"github.com/holdfast/holdfast/link"
)

// A syntax is the set of rules by which a link is written. Several apply where
// one format holds another.
type syntax uint16

const (
	verbatim     syntax = 0
	derived      syntax = 1 << iota // the text is not the URL, as with a DOI
	bare                            // in running text, where punctuation would end it
	destination                     // of a Markdown link
	unbracketed                     // before AsciiDoc's "["
	markup                          // HTML or XML
	texEscaped                      // the argument of \url or \href
	typeset                         // LaTeX's running text
	jsonEscaped                     // a string with backslash escapes
	singleQuoted                    // YAML
	quotable                        // the whole of an unquoted CSV cell
	code                            // a script, a style or a template's tag inside prose
)

// Rewritable reports whether [Rewrite] can replace r.
func (r Ref) Rewritable() bool { return r.End > r.Offset && r.syntax&(derived|code) == 0 }

// InCode reports whether r is in a program that is part of a page.
func (r Ref) InCode() bool { return r.syntax&code != 0 }

// An Edit puts the URL To in place of the link From, which is written at Offset.
type Edit struct {
	Offset   int
	From, To string
}

// Rewrite returns data with the edits made and every other byte as it was. It
// reads its result back, and fails unless that has just the links intended.
func Rewrite(kind Kind, data []byte, edits []Edit) ([]byte, error) {
	s, err := read(kind, "", data)
	if err != nil {
		return nil, err
	}
	pending := make(map[int]Edit, len(edits))
	for _, edit := range edits {
		pending[edit.Offset] = edit
	}
	if !hasBOM(data) && len(s.text) != len(data) && utf8.RuneCountInString(s.text) != len(data) {
		return nil, errors.New("its encoding cannot be kept; save it as UTF-8")
	}
	original := newCursor(s.text, data)
	var out []byte
	copied := 0
	for i, ref := range s.Refs {
		edit, ok := pending[ref.Offset]
		if !ok || edit.From != ref.URL || !ref.Rewritable() || ref.Offset < original.at {
			continue
		}
		delete(pending, ref.Offset)
		out = append(out, data[copied:original.seek(ref.Offset)]...)
		out = append(out, original.encode(ref.escape(edit.To, s.text[ref.Offset:ref.End]))...)
		copied = original.seek(ref.End)
		s.Refs[i].URL = edit.To
	}
	for _, edit := range edits {
		if _, left := pending[edit.Offset]; left {
			return nil, fmt.Errorf("%s is not written where it can be replaced", link.Redact(edit.From))
		}
	}
	out = append(out, data[copied:]...)
	if after, err := read(kind, "", out); err != nil || !slices.EqualFunc(s.Refs, after.Refs, sameLink) {
		return nil, errors.New("the new links would not be read back as they are meant")
	}
	return out, nil
}

// sameLink reports whether two links differ at most in their percent-encoding.
func sameLink(a, b Ref) bool {
	decoded := func(url string) string { return percentEscape().ReplaceAllStringFunc(url, link.Unescape) }
	return a.URL == b.URL || decoded(a.URL) == decoded(b.URL)
}

var percentEscape = memo.Regexp(`%[[:xdigit:]]{2}`)

// escape returns url as it must be written in place of r, whose text is old.
func (r Ref) escape(url, old string) string {
	has := func(s syntax) bool { return r.syntax&s != 0 }
	unsafe := "\"<>\\`{}"
	if has(bare) {
		unsafe += "'*^$"
	}
	if has(bare | unbracketed) {
		unsafe += "[]"
	}
	if has(bare | destination) {
		unsafe += "|"
		if !isBalanced(url) {
			unsafe += "()"
		}
	}
	if has(typeset) {
		unsafe += "~"
	}
	if r.delimiter != 0 && !has(quotable) {
		unsafe += string(r.delimiter)
	}
	url = percentEncode(url, unsafe)
	if last := len(url) - 1; last > 0 && (oneOf(url[last], ":,") || has(bare) && oneOf(url[last], ".;!?_~")) {
		url = url[:last] + percentEncode(url[last:], url[last:])
	}
	switch {
	case has(markup):
		url = strings.NewReplacer("&", "&amp;", "'", "&#39;").Replace(url)
	case has(destination) && unescapeEntities(url) != url:
		url = strings.ReplaceAll(url, "&", "&amp;")
	case has(typeset):
		url = strings.NewReplacer("%", `\%`, "#", `\#`, "&", `\&`, "_", `\_`).Replace(url)
	case has(texEscaped):
		url = strings.NewReplacer("%", `\%`, "#", `\#`).Replace(url)
	}
	switch {
	case has(jsonEscaped) && strings.Contains(old, `\/`):
		return strings.ReplaceAll(url, "/", `\/`)
	case has(singleQuoted):
		return strings.ReplaceAll(url, "'", "''")
	case has(quotable) && (oneOf(r.delimiter, url) || r.delimiter == '\n' && strings.Contains(url, ",")):
		return `"` + url + `"`
	}
	return url
}

// percentEncode encodes the unsafe bytes, spaces, and all that is not ASCII.
func percentEncode(url, unsafe string) string {
	var encoded []byte
	for _, c := range []byte(url) {
		if c <= ' ' || c >= 0x7f || oneOf(c, unsafe) {
			encoded = fmt.Appendf(encoded, "%%%02X", c)
		} else {
			encoded = append(encoded, c)
		}
	}
	return string(encoded)
}

func isBalanced(url string) bool {
	depth := 0
	for _, c := range url {
		if c == '(' {
			depth++
		} else if c == ')' {
			depth--
		}
		if depth < 0 || depth > 2 {
			return false
		}
	}
	return depth == 0
}

// A cursor finds offsets of the decoded text, in rising order, in the file's bytes.
type cursor struct {
	text      string
	data      []byte
	at, index int // the same place in text and in data
}

func newCursor(text string, data []byte) *cursor {
	c := &cursor{text: text, data: data}
	if isUTF16(data) {
		c.index = 2
	} else if hasBOM(data) {
		c.index = len(utf8BOM)
	}
	return c
}

func (c *cursor) seek(offset int) int {
	passed := c.text[c.at:offset]
	switch {
	case isUTF16(c.data):
		for _, r := range passed {
			c.index += 2 * utf16.RuneLen(r)
		}
	case hasBOM(c.data) || len(c.text) == len(c.data):
		c.index += len(passed)
	default: // a declared encoding, of one byte a character
		c.index += utf8.RuneCountInString(passed)
	}
	c.at, c.index = offset, min(c.index, len(c.data))
	return c.index
}

// encode returns ASCII text in the file's encoding.
func (c *cursor) encode(text string) []byte {
	if !isUTF16(c.data) {
		return []byte(text)
	}
	units := strings.Join(strings.Split(text, ""), "\x00")
	if bytes.HasPrefix(c.data, []byte{0xff}) {
		return []byte(units + "\x00")
	}
	return []byte("\x00" + units)
}
