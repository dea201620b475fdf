package document

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"
)

// ToUTF8 returns the first [MaxSize] bytes of body as UTF-8, without a byte
// order mark. The result may share body's memory.
func ToUTF8(contentType string, body []byte) []byte {
	return decode(KindOf(contentType, body), contentType, body)
}

// XML and CSS name their encoding in their first bytes.
var declaredEncoding = regexp.MustCompile(`^(?:<\?xml[^>]*\sencoding\s*=\s*|@charset )["']([\w.:-]+)`)

func decode(kind Kind, contentType string, body []byte) []byte {
	body = body[:min(len(body), MaxSize)]
	if !strings.Contains(strings.ToLower(contentType), "charset") {
		if m := declaredEncoding.FindSubmatch(body[:min(len(body), sniffSize)]); m != nil {
			contentType = "text/plain; charset=" + string(m[1])
		} else if kind != HTML {
			contentType = "text/plain; charset=utf-8"
		}
	}
	enc, name, certain := charset.DetermineEncoding(body, contentType)
	if !certain && kind == HTML && len(body) > sniffSize {
		// The library reads only the first 1,024 bytes.
		if declared, label := charset.Lookup(metaCharset(body)); declared != nil {
			enc, name = declared, label
		}
	}
	if name != "utf-8" || !utf8.Valid(body) {
		body, _ = enc.NewDecoder().Bytes(body) // Decoders replace what they cannot read.
	}
	return bytes.TrimPrefix(body, byteOrderMark)
}

var charsetParameter = regexp.MustCompile(`(?i)charset\s*=\s*["']?([\w.:-]+)`)

// metaCharset returns the first encoding that a page's head declares, or "".
func metaCharset(body []byte) string {
	z := tokenizer{text: body}
	for z.next() {
		if z.kind != startTag {
			continue
		}
		switch z.atom {
		case atom.Body, atom.Frameset, atom.H1, atom.P:
			return ""
		case atom.Meta:
			if label := charsetOf(&z); label != "" {
				return label
			}
		}
		if isRawText(z.atom) {
			z.rawText()
		}
	}
	return ""
}

// charsetOf returns the encoding that a <meta> names, or "".
func charsetOf(z *tokenizer) string {
	label := z.value("charset")
	if len(label) == 0 && z.is("http-equiv", "content-type") {
		if m := charsetParameter.FindSubmatch(z.value("content")); m != nil {
			label = m[1]
		}
	}
	if hasPrefixFold(label, "utf-16") {
		return "utf-8" // A page that could be read this far is not in UTF-16.
	}
	return string(label)
}
