package document

import (
	"bytes"
	"net/url"
	"strings"
)

// maxBase is the longest xml:base that counts. Each reference under it repeats it.
const maxBase = 512

// A feedReader reads RSS, Atom, OPML and sitemaps. It goes by the customary
// prefixes, and forgives the stray ampersands and control characters that
// would stop an XML parser part way.
type feedReader struct {
	*collector
	z      tokenizer
	prefix []byte // the root element's, with its colon
	index  bool   // the document is a sitemap index
	level  int
	bases  []xmlBase
}

type xmlBase struct {
	level int
	url   *url.URL
}

func (c *collector) feed(text []byte) {
	f := feedReader{collector: c, z: tokenizer{text: text, cdata: true}}
	for z := &f.z; c.want&(Links|Assets) != 0 && z.next(); {
		if z.kind == startTag {
			if f.level == 0 {
				local := localName(z.name)
				f.prefix, f.index = z.name[:len(z.name)-len(local)], string(local) == "sitemapindex"
			}
			f.enter()
			c.revise(f.element, f.rebase)
		}
		// The element may have been read up to its end tag.
		if z.kind == endTag || z.kind == startTag && z.selfClosing {
			f.leave()
		}
	}
}

func (f *feedReader) enter() {
	f.level++
	s, ok := f.z.attribute("xml:base")
	if !ok {
		return
	}
	raw := f.resolve(string(unescaped(f.z.text, s).text))
	if base, err := url.Parse(raw); err == nil && len(raw) <= maxBase && len(f.bases) < maxDepth {
		f.bases = append(f.bases, xmlBase{f.level, base})
	}
}

func (f *feedReader) leave() {
	if n := len(f.bases); n > 0 && f.bases[n-1].level == f.level {
		f.bases = f.bases[:n-1]
	}
	f.level = max(f.level-1, 1)
}

func (f *feedReader) rebase(r *Ref) { r.URL = f.resolve(r.URL) }

func (f *feedReader) resolve(raw string) string {
	if len(f.bases) == 0 {
		return raw
	}
	ref, err := url.Parse(raw)
	if err != nil || ref.IsAbs() {
		return raw
	}
	base := f.bases[len(f.bases)-1].url
	resolved := base.ResolveReference(ref).String()
	if base.Host == "" && ref.Host == "" && !strings.HasPrefix(base.Path, "/") && !strings.HasPrefix(ref.Path, "/") {
		return strings.TrimPrefix(resolved, "/") // still relative to the feed's own address
	}
	return resolved
}

func (f *feedReader) element() {
	z := &f.z
	switch string(bytes.TrimPrefix(z.name, f.prefix)) {
	case "link", "atom:link", "atom10:link", "xhtml:link":
		if !z.has("href") {
			f.content((*collector).link)
		} else if !z.is("rel", "hub") && !hasPrefixFold(z.value("rel"), "edit") { // these are APIs
			f.attribute(z, "href", (*collector).link)
		}
	case "loc":
		f.revise(func() { f.content((*collector).link) }, func(r *Ref) { r.Sitemap = f.index })
	case "guid":
		if !z.is("ispermalink", "false") {
			f.content((*collector).webLink)
		}
	case "comments", "uri", "url":
		f.content((*collector).webLink)
	case "icon", "logo", "image:loc", "video:thumbnail_loc":
		f.content((*collector).asset)
	case "enclosure", "source", "media:content":
		f.attribute(z, "url", (*collector).link)
	case "media:thumbnail", "itunes:image":
		f.attribute(z, "url", (*collector).asset)
		f.attribute(z, "href", (*collector).asset)
	case "outline":
		for _, name := range []string{"xmlurl", "htmlurl", "url"} {
			f.attribute(z, name, (*collector).link)
		}
	case "description", "content:encoded", "content", "summary":
		f.attribute(z, "src", (*collector).link)
		if !z.is("type", "text") && !z.is("type", "xhtml") {
			f.content((*collector).embedded)
		}
	default:
		f.references(z) // an entry's XHTML
	}
}

// content reads the text of the element just opened. It stops at the end tag,
// or before a child element.
func (f *feedReader) content(read reader) {
	z := &f.z
	if z.selfClosing {
		return
	}
	var e excerpt
	for before := z.pos; z.next() && z.kind != endTag; before = z.pos {
		if z.kind == startTag {
			z.pos, z.kind = before, textToken
			break
		}
		if z.kind == cdataToken {
			e.append(z.bytes(z.span), z.span.from)
		} else {
			e.appendUnescaped(z.text, z.span)
		}
		e.append(nil, z.span.to) // marks where this piece ends
	}
	f.within(&e, read)
}

// webLink reads an element that may hold an identifier or a number instead.
func (c *collector) webLink(text []byte) {
	if url := bytes.TrimSpace(text); hasPrefixFold(url, "http://") || hasPrefixFold(url, "https://") {
		c.link(text)
	}
}
