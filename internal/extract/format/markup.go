package format

import (
	"encoding/xml"
	"io"
	"strings"

	"github.com/holdfast/holdfast/internal/document"
)

// document records the links and assets at start:end.
func (s *scan) document(kind document.Kind, start, end int, more document.Part) *document.Page {
	page := document.Scan(kind, []byte(s.text[start:end]), document.Links|document.Assets|more)
	how := markup
	if kind == document.CSS {
		how = bare
	}
	for _, refs := range [][]document.Ref{page.Links, page.Assets} {
		for _, ref := range refs {
			s.add(ref.URL, start+ref.Offset, start+ref.End, how)
			if n := len(s.Refs); ref.Sitemap && n > 0 {
				s.Refs[n-1].Sitemap = true
			}
		}
	}
	return page
}

func (s *scan) html() {
	s.Base = s.document(document.HTML, s.frontMatter(), len(s.text), 0).Base
	s.Template = s.FrontMatter || strings.Contains(s.text, "{") && containsAny(s.text, "{{", "{%")
}

func (s *scan) css() { s.document(document.CSS, 0, len(s.text), 0) }

// Anchors returns the names that a fragment may have in an HTML or Markdown
// file. For other files it returns false.
func Anchors(kind Kind, data []byte) ([]string, bool) {
	if kind == HTML && len(data) <= MaxMarkupSize {
		return document.Read("text/html", data, document.Anchors).Anchors, true
	}
	if kind == Markdown || kind == IndentedMarkdown {
		if doc, err := Read(kind, "", data); err == nil {
			return doc.Anchors, true
		}
	}
	return nil, false
}

// xml reads feeds, OPML, sitemaps and SVG by their rules. In other XML, the
// links are the URLs in its text and in the attributes that hold links.
func (s *scan) xml() {
	var root string
	d := newXMLDecoder(strings.NewReader(s.text))
	for {
		start := int(d.InputOffset())
		token, err := d.RawToken()
		if err == io.EOF {
			return
		} else if err != nil {
			s.prose(start, len(s.text))
			return
		}
		switch token := token.(type) {
		case xml.StartElement:
			if root == "" {
				root = token.Name.Local
			}
			if kind, ok := xmlRoots[strings.ToLower(root)]; ok {
				s.Base = s.document(kind, 0, len(s.text), 0).Base
				return
			}
			for _, attr := range token.Attr {
				if name := strings.ToLower(attr.Name.Local); name == "href" || name == "src" || name == "url" {
					s.unplaced(attr.Value, start)
				}
			}
		case xml.CharData:
			s.unplaced(string(token), start)
		}
	}
}

var xmlRoots = map[string]document.Kind{
	"rss": document.XML, "feed": document.XML, "rdf": document.XML, "opml": document.XML,
	"urlset": document.XML, "sitemapindex": document.XML, "svg": document.SVG, "html": document.HTML,
}

// newXMLDecoder reads text that is UTF-8 whatever it declares. Its RawToken
// keeps no stack and expands no entity, so nesting costs nothing.
func newXMLDecoder(r io.Reader) *xml.Decoder {
	d := xml.NewDecoder(r)
	d.Strict = false
	d.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	return d
}

// unplaced reads a value that starts at offset, and whose bytes cannot be traced.
func (s *scan) unplaced(value string, offset int) {
	inner := scan{text: value}
	inner.value(0, len(value), derived)
	counted := 0
	for _, ref := range inner.Refs {
		for range strings.Count(value[counted:ref.Offset], "\n") { // keep up with its lines
			offset += strings.IndexByte(s.text[offset:], '\n') + 1
		}
		counted = ref.Offset
		s.add(ref.URL, offset, offset, derived)
	}
}
