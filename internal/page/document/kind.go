package document

import (
	"bytes"
	"net/http"
	"strings"
)

// A Kind is a format of document.
type Kind uint8

const (
	Other Kind = iota
	HTML
	CSS
	SVG
	Manifest
	XML // feeds, OPML and sitemaps
	Text
)

const sniffSize = 1024

var byteOrderMark = []byte("\ufeff")

// KindOf returns the kind of a document. Its first bytes, which may be nil,
// count only if the type is absent or generic. With neither, it may be HTML.
func KindOf(contentType string, head []byte) Kind {
	media, _, _ := strings.Cut(contentType, ";")
	media, _, _ = strings.Cut(media, ",")
	switch media = strings.ToLower(strings.TrimSpace(media)); media {
	case "text/html", "application/xhtml+xml":
		return HTML
	case "text/css":
		return CSS
	case "image/svg+xml":
		return SVG
	case "application/manifest+json":
		return Manifest
	case "application/json":
		if bytes.Contains(head[:min(len(head), 4*sniffSize)], []byte(`"icons"`)) {
			return Manifest
		}
		return Text
	case "application/xml", "text/xml":
		return kindOfRoot(head, XML)
	case "text/x-opml":
		return XML
	case "", "*/*", "unknown/unknown", "application/unknown":
		if len(head) == 0 {
			return HTML
		}
		sniffed, _, _ := strings.Cut(http.DetectContentType(head), ";")
		return kindOfRoot(head, KindOf(sniffed, nil))
	case "application/octet-stream", "binary/octet-stream":
		return kindOfRoot(head, Other)
	}
	switch {
	case strings.HasSuffix(media, "+xml"):
		return XML
	case strings.HasPrefix(media, "text/"):
		return Text
	}
	return Other
}

// kindOfRoot goes by the element that the document opens with, if it is a known one.
func kindOfRoot(head []byte, otherwise Kind) Kind {
	z := tokenizer{text: bytes.TrimPrefix(head[:min(len(head), sniffSize)], byteOrderMark)}
	for z.next() && z.kind == textToken && len(bytes.TrimSpace(z.bytes(z.span))) == 0 {
	}
	if z.kind == startTag {
		switch string(localName(z.name)) {
		case "html":
			return HTML
		case "svg":
			return SVG
		case "rss", "feed", "rdf", "opml", "urlset", "sitemapindex":
			return XML
		}
	}
	return otherwise
}
