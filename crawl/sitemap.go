package crawl

import (
	"bytes"
	"io"
	"path"
	"strings"

	"github.com/holdfast/holdfast/internal/page/coding"
	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/link"
)

func isSitemapName(u link.URL) bool {
	name := strings.ToLower(u.Path())
	format := path.Ext(strings.TrimSuffix(name, ".gz"))
	return strings.Contains(name, "sitemap") && (format == ".xml" || format == ".txt")
}

// unpackSitemap undoes the gzip that a sitemap may have as a file.
func unpackSitemap(c Content) Content {
	if !bytes.HasPrefix(c.Body, []byte("\x1f\x8b")) {
		return c
	}
	if unpacked, err := coding.NewReader("gzip", bytes.NewReader(c.Body)); err == nil {
		defer unpacked.Close()
		c.Type = "application/xml"
		c.Body, _ = io.ReadAll(io.LimitReader(unpacked, document.MaxSize))
	}
	return c
}

// mayBeSitemap reports whether the visit follows links and is to a sitemap, whatever type that is served as.
func (v *visit) mayBeSitemap() bool {
	return v.task.Sitemap || v.policy.parts()&document.Links != 0 && isSitemapName(v.url)
}
