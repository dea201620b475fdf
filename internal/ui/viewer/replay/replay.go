// Package replay rewrites a stranger's HTML and CSS, so that they run nothing
// and refer only to addresses of the caller's choosing.
//
// HTML is taken apart into tokens and written anew, with every other "<"
// escaped. However differently a browser parses the result, it can meet no tag
// that was not vetted here.
package replay

import (
	"bytes"
	"net/url"
	"regexp"
	"strings"

	"golang.org/x/net/html"

	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/link"
)

// Addresses says where a document's references are to lead. Each function
// returns an address that needs no escaping in CSS, or "" for nowhere.
type Addresses struct {
	// Link is for what a reader clicks, and Asset for what a browser loads by itself.
	Link, Asset func(link.URL) string
	// Section, if set, is used for a link with a fragment. A server that is to
	// pass the fragment on to a frame must be told of it, and no browser does that.
	Section func(link.Ref) string
}

const (
	// maxAddresses keeps a long base and a million short references from filling memory.
	maxAddresses = 4 * document.MaxSize
	// nowhere is the address that CSS reserves for a resource that never loads.
	nowhere = "about:invalid"
)

// A Rewriter rewrites the parts of one document. It is not safe for concurrent use.
type Rewriter struct {
	to       Addresses
	at, base link.URL
	hasBase  bool
	room     int // bytes of addresses left
	depth    int // of documents within documents
}

// New returns a rewriter for the document that was served from at.
func New(at link.URL, to Addresses) *Rewriter {
	return &Rewriter{to: to, at: at, base: at, room: maxAddresses}
}

// CSS rewrites a style sheet in UTF-8.
func (r *Rewriter) CSS(text []byte) []byte {
	// With no script, no custom element is ever defined, and pages hide those that are not.
	text = bytes.ReplaceAll(text, []byte(":not(:defined)"), []byte(":not(*)"))
	return withSwitches(r.replaceAssets(document.CSS, text))
}

func (r *Rewriter) replaceAssets(kind document.Kind, text []byte) []byte {
	var out []byte
	done := 0
	for _, ref := range document.Scan(kind, text, document.Assets).Assets {
		address := r.address(ref.URL, r.toAsset)
		if address == "" {
			address = nowhere
		}
		out = append(append(out, text[done:ref.Offset]...), address...)
		done = ref.End
	}
	return append(out, text[done:]...)
}

var (
	// These are the places where CSS needs a bare "<" before a letter.
	spacedLess = strings.NewReplacer("<!--", " ", "<width", "< width", "<height", "< height", "<inline-size", "< inline-size")
	tagOpening = regexp.MustCompile(`<([a-zA-Z/!?])`)
)

// styleElement rewrites CSS so that no part of it could be taken for a tag, as it would be inside <svg>.
func (r *Rewriter) styleElement(text []byte) string {
	return tagOpening.ReplaceAllString(spacedLess.Replace(string(r.CSS(text))), `\3c $1`)
}

// srcset wraps the value in a tag, since that is where package document reads one.
func (r *Rewriter) srcset(value string) string {
	const before, after = `<img srcset="`, `">`
	tag := r.replaceAssets(document.HTML, []byte(before+html.EscapeString(value)+after))
	return html.UnescapeString(string(bytes.TrimSuffix(tag[len(before):], []byte(after))))
}

// link keeps a reference within the page as it is, so that a click only scrolls. A route is another page.
func (r *Rewriter) link(raw string) string {
	if strings.Contains(raw, "#/") || strings.Contains(raw, "#!") {
		return r.address(raw, func(ref link.Ref) string { return r.to.Link(ref.Page()) })
	}
	if strings.HasPrefix(raw, "#") {
		return raw
	}
	if strings.Contains(raw, "#") && r.room > 0 {
		if ref, err := r.base.Resolve(raw); err == nil && ref.URL == r.at {
			r.room -= len(r.base)
			return "#" + ref.Fragment
		}
	}
	return r.address(raw, func(ref link.Ref) string {
		if ref.Fragment != "" && r.to.Section != nil {
			return r.to.Section(ref)
		}
		return r.to.Link(ref.URL)
	})
}

// media is for images and the like, which may carry their content in the address.
func (r *Rewriter) media(raw string) string {
	if len(raw) > len("data:") && strings.EqualFold(raw[:len("data:")], "data:") {
		return raw
	}
	return r.asset(raw)
}

func (r *Rewriter) asset(raw string) string {
	if raw == "" || raw[0] == '#' {
		return ""
	}
	return r.address(raw, r.toAsset)
}

func (r *Rewriter) toAsset(ref link.Ref) string { return r.to.Asset(ref.URL) }

func (r *Rewriter) address(raw string, to func(link.Ref) string) string {
	if r.room -= len(r.base); r.room < 0 {
		return ""
	}
	ref, err := r.base.Resolve(raw)
	if err != nil {
		return ""
	}
	address := to(ref)
	if address != "" && ref.Fragment != "" && ref.Route() == "" {
		address += "#" + url.PathEscape(link.Unescape(ref.Fragment))
	}
	r.room -= len(address)
	return address
}
