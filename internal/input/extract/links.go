package extract

import (
	"bytes"
	"cmp"
	"fmt"
	"mime"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/holdfast/holdfast/internal/input/extract/format"
	"github.com/holdfast/holdfast/internal/input/extract/site"
	"github.com/holdfast/holdfast/internal/memo"
	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/link"
)

func finding(reason link.Reason, detail string) *link.Finding {
	f := link.Because(reason, detail)
	return &f
}

// newFile settles what the text alone settles, and passes each other link to resolve.
func newFile(name string, doc *format.Doc, resolve func(*Link, format.Ref)) File {
	file := File{Name: name, Date: doc.Date, Links: make([]Link, len(doc.Refs))}
	packed := strings.EqualFold(path.Ext(name), ".gz")
	for i, ref := range doc.Refs {
		l := &file.Links[i]
		*l = Link{Written: ref.URL, Offset: ref.Offset, End: ref.End}
		l.Mention = link.Mention{URL: ref.URL, Text: ref.Text, Citation: link.Citation{File: name, Line: ref.Line}}
		relative := isRelative(ref)
		switch {
		case name == StdinName:
			l.NoRewrite = "it is not in a file"
		case packed || ref.Line == 0:
			l.NoRewrite = "files of this format are not rewritten"
		case relative:
			l.NoRewrite = "it is a relative link"
		case ref.InCode():
			l.NoRewrite = "it is in code"
		case !ref.Rewritable():
			l.NoRewrite = "the file does not spell it out as a URL"
		}
		switch {
		case ref.Ignored:
			l.Finding = finding(link.Excluded, "by a comment")
		case !utf8.ValidString(ref.URL):
			l.URL = strings.ToValidUTF8(ref.URL, "\ufffd")
			l.Finding = finding(link.Malformed, "the file is not in UTF-8; save it so")
		case doc.Kind == format.AsciiDoc && strings.Contains(ref.URL, "{"), !relative && (format.Templated(ref.URL) || hasField(ref.URL)):
			l.Finding = filledIn
		case !relative && meantScheme(ref.URL) != "":
			l.Finding = finding(link.Malformed, "the scheme seems to be a mistyped "+meantScheme(ref.URL))
		default:
			resolve(l, ref)
		}
	}
	return file
}

var filledIn = finding(link.Unresolved, "a template fills it in")

// field matches a name in braces, as in a format string or an API's manual. A query may have real ones, as in TeX.
var field = memo.Regexp(`^[^?]*\{[A-Za-z_][\w.]*[}(]`)

func hasField(url string) bool { return strings.Contains(url, "{") && field().MatchString(url) }

func isRelative(ref format.Ref) bool { return ref.Role != format.Address || !hasScheme(ref.URL) }

// meantScheme returns the common scheme from which that of url differs by one slip, if any.
func meantScheme(url string) string {
	scheme, _, _ := strings.Cut(url, ":")
	scheme = strings.ToLower(scheme)
	if scheme == "https" || scheme == "http" {
		return ""
	}
	for _, meant := range []string{"https", "http", "mailto"} {
		if isSlip(scheme, meant) {
			return meant
		}
	}
	return ""
}

// isSlip reports whether one letter added, dropped, changed or swapped with the next makes a into b.
func isSlip(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if a == "" || b == "" {
		return len(a)+len(b) == 1
	}
	swapped := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] && a[2:] == b[2:]
	return a[1:] == b || a == b[1:] || a[1:] == b[1:] || swapped
}

// hasScheme reports whether text starts with a scheme. One letter is a drive.
func hasScheme(text string) bool {
	for i, c := range []byte(text) {
		if letter := c|0x20 >= 'a' && c|0x20 <= 'z'; !letter && (i == 0 || !strings.ContainsRune("0123456789+-.", rune(c))) {
			return c == ':' && i > 1
		}
	}
	return false
}

// resolver returns what is done with the links of a file that its text does not settle.
func (r *reader) resolver(src source, doc *format.Doc, page *site.Page) func(*Link, format.Ref) {
	var at link.URL
	if r.Root == "" {
		at = r.Base
	}
	if at != "" && src.path != StdinName {
		folder := strings.TrimSuffix(at.Origin()+at.Path(), "/")
		at = link.URL(folder + (&url.URL{Path: "/" + src.under}).EscapedPath())
	}
	base := rebase(at, doc.Base)
	return func(l *Link, ref format.Ref) {
		// A source's own address is not its page's, so its own anchors are looked up on disk.
		own := strings.HasPrefix(l.URL, "#") && doc.Base == "" && src.path != StdinName
		namesFile := ref.Role != format.Address || format.Templated(l.URL)
		var follow func(*site.Page) site.Lead
		switch {
		case !isRelative(ref):
		case base != "" && !own && !namesFile:
			absolute(base, l)
		case strings.HasPrefix(l.URL, "//") && !namesFile:
			l.URL = "https:" + l.URL
		default:
			follow = func(p *site.Page) site.Lead { return p.Follow(ref) }
		}
		if r.ListOnly || l.Finding != nil {
			return
		}
		if url := l.URL; follow == nil {
			follow = func(p *site.Page) site.Lead { return p.FollowAbsolute(url) }
		}
		lead := follow(page)
		r.settle(l, lead)
		r.markBroken(l, lead, src, doc, follow)
		isCited := !isRelative(ref) || strings.HasPrefix(ref.URL, "//")
		if l.Finding == nil && isCited && src.path != StdinName && r.isPlaceholder(l.URL) {
			l.Finding = placeholder
		}
	}
}

var present = onDisk(link.OK, "")

func onDisk(reason link.Reason, detail string) *link.Finding {
	f := finding(reason, detail)
	f.Via = link.ViaDisk
	return f
}

// settle gives a link the finding that its lead amounts to.
func (r *reader) settle(l *Link, lead site.Lead) {
	l.Target = lead.Target
	switch {
	case lead.Web != "":
		l.URL = lead.Web
	case lead.Reason == link.FragmentMissing && !r.Fragments:
		l.Finding, l.Warning = present, link.WarnFragmentMissing
	case lead.Reason == link.OK && lead.Detail == "":
		l.Finding = present
	default:
		l.Finding = onDisk(lead.Reason, lead.Detail)
	}
}

// withoutWikilinks drops the double brackets of a document in which they are no links.
func withoutWikilinks(doc *format.Doc, areLinks func() bool) {
	isWiki := func(ref format.Ref) bool { return ref.Role == format.Wiki }
	if slices.ContainsFunc(doc.Refs, isWiki) && !areLinks() {
		doc.Refs = slices.DeleteFunc(doc.Refs, isWiki)
	}
}

// rebase applies a document's <base href> to its address, which may be "".
func rebase(at link.URL, href string) link.URL {
	if href != "" {
		if ref, err := at.Resolve(href); err == nil {
			return ref.URL
		}
	}
	return at
}

func absolute(base link.URL, l *Link) {
	ref, err := base.Resolve(l.URL)
	if err != nil {
		l.Finding = finding(link.Malformed, err.Error())
		return
	}
	if l.URL = string(ref.URL); ref.Fragment != "" {
		l.URL += "#" + ref.Fragment
	}
}

// Served returns the links of a fetched page, feed, sitemap, PDF or list, made
// absolute. The entries of a sitemap index are returned apart, to be fetched.
func Served(at link.URL, contentType string, body []byte) (f File, sitemaps []link.URL, err error) {
	doc, err := parseServed(at, contentType, body)
	if err != nil {
		return File{Name: string(at)}, nil, fmt.Errorf("%s: %w", at, err)
	}
	base := rebase(at, doc.Base)
	links := doc.Refs[:0]
	for _, ref := range doc.Refs {
		if !ref.Sitemap {
			links = append(links, ref)
		} else if sitemap, err := base.Resolve(ref.URL); err == nil {
			sitemaps = append(sitemaps, sitemap.URL)
		}
	}
	doc.Refs = links
	withoutWikilinks(doc, func() bool { return false })
	f = newFile(string(at), doc, func(l *Link, ref format.Ref) {
		switch {
		case ref.Role != format.Address || format.Templated(l.URL):
			l.Finding = filledIn
		case isRelative(ref):
			absolute(base, l)
		}
	})
	for i := range f.Links {
		f.Links[i].NoRewrite = "it is not in a file"
	}
	return f, sitemaps, nil
}

func parseServed(at link.URL, contentType string, body []byte) (*format.Doc, error) {
	_, data, err := readAll("", bytes.NewReader(body), int64(len(body)))
	if err != nil {
		return nil, err
	}
	if len(data) != len(body) {
		contentType = "" // it described the packing
	}
	kind := format.Detect(strings.TrimSuffix(path.Base(at.Path()), ".gz"), data)
	mediaType, _, _ := mime.ParseMediaType(contentType)
	if sniffed := format.Detect("", data); sniffed == format.PDF || sniffed == format.Office || sniffed == format.XML {
		return format.Read(sniffed, contentType, data)
	}
	switch document.KindOf(contentType, data[:min(len(data), format.HeadSize)]) {
	case document.HTML:
		kind = format.HTML
	case document.CSS:
		kind = format.CSS
	case document.XML, document.SVG:
		kind = format.XML
	default:
		kind = cmp.Or(servedKinds[mediaType], kind)
	}
	return format.Read(kind, contentType, data)
}

var servedKinds = map[string]format.Kind{
	"text/markdown": format.Markdown, "text/csv": format.CSV, "text/tab-separated-values": format.CSV, "application/yaml": format.YAML,
}
