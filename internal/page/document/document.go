// Package document reads HTML, CSS, SVG, web manifests, feeds and sitemaps for
// their links, assets, anchors and opening text.
//
// It builds no tree and does only the work that is asked for, in time that
// grows no faster than the input. Malformed input is read as a browser would.
package document

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/link"
)

// MaxSize is how many bytes of a document are read.
const MaxSize = 16 << 20

// A Part is a set of the things that can be asked of a document.
type Part uint8

const (
	Links Part = 1 << iota
	Assets
	Anchors
	Summary
)

// A Ref is a reference as a document writes it.
type Ref struct {
	// URL has the format's escapes undone and is trimmed. It is not resolved,
	// except against an xml:base.
	URL string
	// Offset and End span the raw bytes in the UTF-8 text that was scanned.
	Offset, End int
	// Sitemap marks an entry of a sitemap index.
	Sitemap bool
	// Frame marks an asset that is shown as a document of its own.
	Frame bool
}

// A Page holds the parts of a document that were asked for.
type Page struct {
	Kind Kind
	Base string // the first <base href>

	Links   []Ref    // where a reader can go from here
	Assets  []Ref    // what a browser loads to show the page
	Anchors []string // sorted and distinct
	// NoReferrer comes with the Assets. It says that the page, or an image in it,
	// asks browsers not to name it to other sites.
	NoReferrer bool

	// The rest is the Summary, which is also right for a prefix of a document.

	// Settled says that the rest of a document that was cut would change none of it.
	Settled        bool
	Title, Heading string // <title> and the first <h1>
	// SocialTitle is og:title. Canonical is the first canonical link or og:url, unresolved.
	SocialTitle, Canonical string
	// Article says that the Heading is that of an <article>.
	Article bool
	// Text is the first 4 KiB of visible text, with whitespace folded, less the
	// site's navigation, header and footer.
	Text string
	// Prose is like Text, but leaves out links, controls and sidebars too, and
	// keeps to <main> if there is one. It is short on a page with little to say.
	Prose string
	// Refresh is the target of a meta refresh outside <noscript>.
	Refresh      string
	RefreshAfter time.Duration
	// Scripts and Password report a script and a password field, as far as the
	// summary had to read.
	Scripts, Password bool
	// Mount reports an element that waits for a script to fill it, such as an
	// empty <div id="root"> or a spinner, before the page has any prose to speak of.
	Mount bool
	// Media are the first few images and players, and Frames the first few
	// frames, that are shown outside the site's navigation. They are unresolved.
	Media, Frames []string
}

// Read reads a body in any charset, its content encoding already undone.
func Read(contentType string, body []byte, want Part) *Page {
	kind := KindOf(contentType, body)
	page := &Page{}
	if kind != Other {
		page = Scan(kind, decode(kind, contentType, body), want)
	}
	if IsScript(contentType) {
		c := collector{page: page, want: want}
		c.script(body[:min(len(body), MaxSize)])
	}
	return page
}

// Scan reads text that is already UTF-8. It neither changes nor keeps it.
func Scan(kind Kind, text []byte, want Part) *Page {
	text = text[:min(len(text), MaxSize)]
	page := &Page{Kind: kind}
	c := collector{page: page, want: want}
	switch kind {
	case HTML, SVG:
		c.markup(text, kind)
	case CSS:
		c.css(text)
	case Manifest:
		c.manifest(text)
	case XML:
		c.feed(text)
	case Text:
		if want&Summary != 0 {
			opening := folder{limit: textLimit}
			opening.add(text)
			page.Text = opening.String()
			page.Prose = page.Text
		}
	}
	slices.Sort(page.Anchors)
	page.Anchors = slices.Compact(page.Anchors)
	return page
}

// maxResolved keeps a long base and a million short references from filling memory.
const maxResolved = 4 * MaxSize

// Resolve returns the distinct http and https URLs that refs stand for in the
// page at the given address, in order, up to 64 MiB of them.
func (p *Page) Resolve(at link.URL, refs []Ref) []link.URL {
	if base, err := at.Resolve(p.Base); err == nil {
		at = base.URL
	}
	var urls []link.URL
	seen := make(map[link.URL]bool)
	size := 0
	for _, r := range refs {
		if size += len(at) + len(r.URL); size > maxResolved {
			break
		}
		if ref, err := at.Resolve(r.URL); err == nil && !seen[ref.URL] {
			seen[ref.URL] = true
			urls = append(urls, ref.URL)
		}
	}
	return urls
}
