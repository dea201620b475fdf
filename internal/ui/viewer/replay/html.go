package replay

import (
	"bytes"
	"cmp"
	"iter"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/holdfast/holdfast/internal/page/document"
)

// maxDepth is how far documents may nest by srcdoc.
const maxDepth = 4

var withoutBrackets = strings.NewReplacer("<", "", ">", "")

// Page rewrites a whole page in UTF-8, and makes up for the scripts that would have shown it.
func (r *Rewriter) Page(text []byte) []byte {
	body := r.rewrite(text, findRoles(text))
	// Anything before the doctype would put the page in quirks mode.
	start := 0
	if bytes.HasPrefix(bytes.TrimSpace(body), []byte("<!DOCTYPE")) {
		start = bytes.IndexByte(body, '>') + 1
	}
	return slices.Insert(body, start, []byte(roleStyles)...)
}

// HTML rewrites a part of a page in UTF-8. Its links open in the top window.
func (r *Rewriter) HTML(text []byte) []byte { return r.rewrite(text, nil) }

func (r *Rewriter) rewrite(text []byte, roles map[int]role) []byte {
	var out bytes.Buffer
	out.Grow(len(text))
	ordinal := 0
	for token, inside := range tokens(text) {
		switch token.Type {
		case html.DoctypeToken:
			// It chooses between quirks and standards mode.
			out.WriteString("<!DOCTYPE " + withoutBrackets.Replace(token.Data) + ">")
		case html.TextToken:
			if inside == "style" {
				out.WriteString(r.styleElement([]byte(token.Data)))
			} else if inside != "script" {
				out.WriteString(html.EscapeString(token.Data))
			}
		case html.EndTagToken:
			if name := elementName(token.Data); name != "" {
				out.WriteString("</" + name + ">")
			}
		case html.StartTagToken, html.SelfClosingTagToken:
			ordinal++
			t := tag(token)
			t.assume(roles[ordinal])
			r.startTag(&out, t)
		}
	}
	return out.Bytes()
}

// tokens yields each token as a browser without scripts reads it, and the name of the element that opened just before.
func tokens(text []byte) iter.Seq2[html.Token, string] {
	return func(yield func(html.Token, string) bool) {
		z := html.NewTokenizer(bytes.NewReader(text))
		opened := ""
		for z.Next() != html.ErrorToken {
			token := z.Token()
			if !yield(token, opened) {
				return
			}
			opened = ""
			if token.Type == html.SelfClosingTagToken || token.Type == html.StartTagToken && token.Data == "noscript" {
				z.NextIsNotRawText()
			} else if token.Type == html.StartTagToken {
				opened = token.Data
			}
		}
	}
}

// elementName returns the name to write for an element, or "" to leave its tags out.
func elementName(name string) string {
	switch name {
	case "script", "noscript", "base", "object", "embed", "applet", "param", "portal", "fencedframe":
		return ""
	case "xmp", "plaintext":
		return "pre"
	}
	if !isPlainName(name) {
		return ""
	}
	return name
}

func isPlainName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(c rune) bool {
		return (c < 'a' || c > 'z') && (c < '0' || c > '9') && !strings.ContainsRune("-_:.", c)
	})
}

type tag html.Token

func (t *tag) get(name string) string {
	if i := slices.IndexFunc(t.Attr, func(a html.Attribute) bool { return a.Key == name }); i >= 0 {
		return strings.TrimSpace(t.Attr[i].Val)
	}
	return ""
}

// lazy returns the value that a script would give to an attribute.
func (t *tag) lazy(name string) string {
	if name == "src" && t.Data == "img" {
		address, _ := document.LazySource(t.Attr)
		return address
	}
	return cmp.Or(t.get("data-"+name), t.get("data-lazy-"+name))
}

// set replaces an attribute, or with an empty value removes it.
func (t *tag) set(name, value string) {
	t.Attr = slices.DeleteFunc(t.Attr, func(a html.Attribute) bool { return a.Key == name })
	if value != "" {
		t.Attr = append(t.Attr, html.Attribute{Key: name, Val: value})
	}
}

func (r *Rewriter) startTag(out *bytes.Buffer, t tag) {
	if href := t.get("href"); t.Data == "base" && href != "" && !r.hasBase {
		if ref, err := r.at.Resolve(href); err == nil {
			r.base, r.hasBase = ref.URL, true
		}
	}
	if !t.adapt() {
		return
	}
	name := elementName(t.Data)
	if name == "" {
		return
	}
	out.WriteString("<" + name)
	leaves := false
	for _, a := range t.Attr {
		if value, keep := r.attribute(name, a); keep {
			out.WriteString(" " + a.Key + `="` + html.EscapeString(value) + `"`)
			leaves = leaves || isLink(name) && strings.HasSuffix(a.Key, "href") && !strings.HasPrefix(value, "#")
		}
	}
	if leaves {
		out.WriteString(` target="_top"`)
	}
	switch {
	case t.Type == html.StartTagToken:
		out.WriteString(">")
	case name == "title" || name == "style" || name == "iframe" || name == "textarea":
		// XHTML's empty forms of these would swallow the rest of the page.
		out.WriteString("></" + name + ">")
	default:
		out.WriteString("/>")
	}
}

func isLink(element string) bool { return element == "a" || element == "area" }

// adapt does for a tag what the page's scripts would have, and reports whether it is of use in a copy.
func (t *tag) adapt() bool {
	switch t.Data {
	case "meta":
		name := strings.ToLower(t.get("name"))
		return name == "viewport" || name == "color-scheme"
	case "link":
		// Of the other relations, some make a browser connect in spite of any policy.
		relations := strings.Fields(strings.ToLower(t.get("rel")))
		if t.set("rel", "stylesheet"); slices.Contains(relations, "alternate") {
			t.set("rel", "alternate stylesheet")
		}
		if t.get("onload") != "" {
			t.set("media", "")
		}
		return slices.Contains(relations, "stylesheet") || slices.Contains(relations, "preload") && t.get("as") == "style"
	case "object", "embed":
		if strings.HasPrefix(t.get("type"), "image/") {
			if t.Data == "object" {
				t.set("src", t.get("data"))
			}
			t.Data = "img"
		}
	case "img", "source", "iframe", "video":
		for _, name := range []string{"src", "srcset"} {
			if lazy := t.lazy(name); lazy != "" {
				t.set(name, lazy)
			}
		}
	}
	return true
}

// attribute returns the value to write for an attribute, and whether to write it.
func (r *Rewriter) attribute(element string, a html.Attribute) (value string, keep bool) {
	raw := strings.TrimSpace(a.Val)
	switch a.Key {
	case "href", "xlink:href":
		switch {
		case isLink(element):
			value = r.link(raw)
		case element == "link":
			value = r.asset(raw)
		case element == "image" || element == "feimage":
			value = r.media(raw)
		case strings.HasPrefix(raw, "#"):
			// <use> would bring in the links of another file, which is not rewritten.
			value = raw
		}
	case "src", "poster", "background":
		if element == "iframe" || element == "frame" {
			value = r.asset(raw)
		} else {
			value = r.media(raw)
		}
	case "srcset":
		value = r.srcset(raw)
	case "style", "fill", "stroke", "filter", "mask", "clip-path", "cursor", "marker-start", "marker-mid", "marker-end":
		value = string(r.CSS([]byte(raw)))
	case "srcdoc":
		if r.depth++; r.depth <= maxDepth {
			value = string(r.HTML([]byte(raw)))
		}
		r.depth--
	case "attributename":
		// An SVG animation could give a link another address.
		return a.Val, !strings.Contains(strings.ToLower(raw), "href")
	case "action", "formaction", "ping", "attributionsrc", "manifest", "xml:base", "http-equiv", "imagesrcset", "lowsrc", "dynsrc",
		"longdesc", "data", "target", "download", "integrity", "crossorigin", "referrerpolicy", "autofocus", "autoplay", "sandbox", "allow", "csp":
	default:
		return a.Val, isPlainName(a.Key) && !strings.HasPrefix(a.Key, "on")
	}
	return value, value != ""
}
