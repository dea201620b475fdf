package document

import "bytes"

// ReadSitemap is [Read] for an address that should hold a sitemap. It goes by the
// content, since sitemaps are often sent under a wrong type. One in plain text,
// with a URL on each line, gives a page of the kind [XML] too.
func ReadSitemap(contentType string, body []byte, want Part) *Page {
	if kindOfRoot(body, Other) == XML {
		return Read("application/xml", body, want)
	}
	text := bytes.TrimPrefix(body[:min(len(body), MaxSize)], byteOrderMark)
	if start := bytes.TrimSpace(text); !hasPrefixFold(start, "http://") && !hasPrefixFold(start, "https://") {
		return Read(contentType, body, want)
	}
	c := collector{page: &Page{Kind: XML}, want: want}
	for from := 0; from < len(text); {
		to := len(text)
		if i := bytes.IndexAny(text[from:], "\r\n"); i >= 0 {
			to = from + i
		}
		line := verbatim(text, span{from, to})
		c.within(&line, (*collector).webLink)
		from = to + 1
	}
	return c.page
}
