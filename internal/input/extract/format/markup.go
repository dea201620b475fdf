package format

import (
	"encoding/xml"
	"io"
	"strings"

	"github.com/holdfast/holdfast/internal/page/document"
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
			first := len(s.Refs)
			if whole := s.wholeTag(start+ref.Offset, start+ref.End); whole > start+ref.End {
				ref.URL, ref.End = s.text[start+ref.Offset:whole], whole-start
			}
			s.add(ref.URL, start+ref.Offset, start+ref.End, how)
			if kind == document.HTML && followsCode(s.text[:start+ref.Offset]) {
				s.markCode(first)
			}
			if ref.Sitemap && len(s.Refs) > first {
				s.Refs[first].Sitemap = true
			}
		}
	}
	return page
}

func (s *scan) html() {
	page := s.document(document.HTML, s.frontMatter(), len(s.text), document.Anchors)
	s.Base, s.Anchors = page.Base, page.Anchors
	s.Forwards = len(s.text) <= maxForwarder && metaRefresh().MatchString(s.text)
	s.Template = s.FrontMatter || strings.Contains(s.text, "{") && containsAny(s.text, "{{", "{%")
}

func (s *scan) css() { s.document(document.CSS, 0, len(s.text), 0) }

// xml reads feeds, OPML, sitemaps and SVG by their rules. In other XML, the
// links are the URLs in its text and in the attributes that hold links.
func (s *scan) xml() {
	isRoot := true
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
		written := span{start, int(d.InputOffset())}
		switch token := token.(type) {
		case xml.StartElement:
			if kind, ok := xmlRoots[strings.ToLower(token.Name.Local)]; ok && isRoot {
				s.feed(kind, token.Name.Local == "urlset")
				return
			}
			isRoot = false
			for _, attr := range token.Attr {
				if name := strings.ToLower(attr.Name.Local); name == "href" || name == "src" || name == "url" {
					s.unplaced(attr.Value, written)
				}
			}
		case xml.CharData:
			s.unplaced(string(token), written)
		}
	}
}

// feed reads a document of a known root. A sitemap may be larger than package
// document reads, but its entries stand alone.
func (s *scan) feed(kind document.Kind, isSitemap bool) {
	start := 0
	for len(s.text)-start > MaxMarkupSize {
		cut := strings.LastIndex(s.text[start:start+MaxMarkupSize], "<url>")
		if !isSitemap || cut <= 0 {
			panic(refusal{TooLarge(MaxMarkupSize)})
		}
		s.document(kind, start, start+cut, 0)
		start += cut
	}
	s.Base = s.document(kind, start, len(s.text), 0).Base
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

// unplaced reads a value whose bytes cannot be traced closer than to written.
func (s *scan) unplaced(value string, written span) {
	inner := scan{text: value}
	inner.value(0, len(value), derived)
	counted, lines := 0, strings.Count(s.text[written.start:written.end], "\n")
	offset := written.start
	for _, ref := range inner.Refs {
		for n := strings.Count(value[counted:ref.Offset], "\n"); n > 0 && lines > 0; n, lines = n-1, lines-1 {
			offset = s.after(offset, "\n")
		}
		counted = ref.Offset
		s.add(ref.URL, offset, offset, derived)
	}
}
