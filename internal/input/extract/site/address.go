package site

import (
	"strings"

	"github.com/holdfast/holdfast/internal/input/extract/format"
	"github.com/holdfast/holdfast/internal/memo"
	"github.com/holdfast/holdfast/link"
)

var (
	ownAddressTag = memo.Regexp(`(?i)<link[^>]*\brel=["']?canonical[^>]*>|<meta[^>]*\bproperty=["']?og:url[^>]*>`)
	addressValue  = memo.Regexp(`(?i)\b(?:href|content)=["']?(https?://[^\s"'>]+)`)
	sitemapEntry  = memo.Regexp(`<loc>\s*(https?://[^\s<]+)`)
)

// maxWitnesses is how many of a sitemap's entries, or of a page's links, are asked where the site is.
const maxWitnesses = 200

// publishedAt returns the host and the folder at which a built site says that it is published.
func publishedAt(root *node) (host, prefix string) {
	front := root.first("index.html", "index.htm").read()
	var stated, paths []string
	for _, entry := range sitemapEntry().FindAllSubmatch(root.first("sitemap.xml", "sitemap-index.xml").read(), maxWitnesses) {
		stated = append(stated, string(entry[1]))
	}
	if value := addressValue().FindSubmatch(ownAddressTag().Find(front)); value != nil {
		stated = append(stated, string(value[1]))
	}
	for _, address := range stated {
		if ref, err := link.Parse(address); err == nil {
			host, paths = ref.URL.Authority(), append(paths, link.Unescape(ref.URL.Path()))
		}
	}
	// The page's own links from the root count for more, as a preview keeps the addresses of the real site.
	var linked []string
	if doc, err := format.Read(format.HTML, "", front); err == nil {
		for _, ref := range doc.Refs {
			if to := parse(ref.URL); to.fromRoot() && !strings.HasPrefix(to.path, "//") && len(linked) < maxWitnesses {
				linked = append(linked, to.path)
			}
		}
	}
	prefix, votes := likeliestPrefix(root, paths)
	if byLinks, linkVotes := likeliestPrefix(root, linked); linkVotes > 1 && 2*linkVotes > len(linked) && (byLinks != "/" || votes == 0 || linkVotes == len(linked)) {
		prefix = byLinks
	}
	return host, prefix
}

// likeliestPrefix returns the folder that, taken off the paths, leaves the most that exist, and how many.
func likeliestPrefix(root *node, paths []string) (best string, most int) {
	site := &built{root: root}
	votes := map[string]int{}
	best = "/"
	for _, name := range paths {
		if isRoute(name) {
			name = asFolder(name)
		}
		for i := range len(name) {
			if name[i] != '/' || site.file(strings.TrimSuffix(name[i+1:], "/")) == nil {
				continue
			}
			prefix := name[:i+1]
			votes[prefix]++
			if votes[prefix] > votes[best] || votes[prefix] == votes[best] && len(prefix) < len(best) {
				best = prefix
			}
			break
		}
	}
	return best, votes[best]
}
