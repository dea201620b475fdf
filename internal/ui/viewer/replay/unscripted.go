package replay

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/html"
)

// A role says how an element is to be treated, now that no script will show it or take it away.
type role string

const (
	ordinary role = ""
	// content holds nearly all of the page's text, so without it the page is blank.
	content role = "content"
	// dialog waits for a click that nothing would answer.
	dialog role = "dialog"
	// overlay may be a dialog, a backdrop or a spinner. It is taken for one if it is fixed over the page.
	overlay role = "overlay"
	// lazy is a picture that a script would fade in, and standIn the one in a <noscript> that replaces it.
	lazy    role = "lazy"
	standIn role = "stand-in"
	// twin is a lazy picture that is given again in a <noscript>.
	twin role = "twin"
)

const roleAttribute = "data-holdfast"

// roleStyles comes first, since what is important in the first layer outranks all else.
// Its variables are read by the page's own rules, as [withSwitches] leaves them.
const roleStyles = `<style>@layer holdfast {
*, ::before, ::after { --holdfast-display: initial; --holdfast-position: initial }
html, body, [data-holdfast=content] { --holdfast-display: block; filter: none !important; pointer-events: auto !important }
html { overflow: auto !important }
body { overflow: visible !important; --holdfast-position: static }
html, body, [data-holdfast=content], [data-holdfast=lazy], [data-holdfast=stand-in] { opacity: 1 !important; visibility: visible !important }
[data-aos], [data-sal], .wow, .reveal, .fade-in, .elementor-invisible { opacity: 1 !important; visibility: visible !important }
[data-holdfast=stand-in] { --holdfast-display: inline }
[data-holdfast=dialog], [data-holdfast=twin] { display: none !important }
[data-holdfast=overlay] { --holdfast-scale: 0 }
}</style>`

var switchable = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(^|[\s;{])(display\s*:\s*none|position\s*:\s*fixed)\b`)
})

// withSwitches rewrites the declarations that hide an element or fix it over the page. They mean
// what they did, but a role can undo them without knowing which of the page's rules applies.
func withSwitches(css []byte) []byte {
	return switchable().ReplaceAllFunc(css, func(declaration []byte) []byte {
		before := declaration[:bytes.IndexAny(declaration, "dDpP")]
		if bytes.HasSuffix(bytes.ToLower(declaration), []byte("none")) {
			return slices.Concat(before, []byte("display:var(--holdfast-display,none)"))
		}
		return slices.Concat(before, []byte("scale:var(--holdfast-scale,none);position:var(--holdfast-position,fixed)"))
	})
}

// A box is an element that can hold a part of a page.
type box struct {
	tag     tag
	ordinal int // among the page's start tags
	text    int // bytes, outside links and dialogs
	cookies bool
	earlier int // how many boxes had closed when it opened
}

const (
	maxOpenBoxes = 512
	// maxNotice is the size in bytes of the longest text that may be a notice about cookies.
	maxNotice = 3000
)

// A survey finds the roles in a page. Without a tree, it follows only elements that need an end tag.
type survey struct {
	roles  map[int]role
	open   []box
	closed []box
	// picture is the last <img>, if no text has come since.
	picture            *box
	pictureInNoscript  bool
	inLink, inNoscript bool
}

// findRoles returns the roles of a page's start tags by their ordinals, counted from 1.
func findRoles(text []byte) map[int]role {
	s := survey{roles: map[int]role{}, open: []box{{}}}
	ordinal := 0
	for token, inside := range tokens(text) {
		switch token.Type {
		case html.TextToken:
			if inside != "script" && inside != "style" && inside != "title" {
				s.words(strings.TrimSpace(token.Data))
			}
		case html.EndTagToken:
			s.end(token.Data)
		case html.StartTagToken, html.SelfClosingTagToken:
			ordinal++
			s.start(box{tag: tag(token), ordinal: ordinal})
		}
	}
	s.closeDownTo(1)
	whole := s.open[0].text
	for _, b := range s.closed {
		if whole > 0 && 5*b.text >= 4*whole {
			s.roles[b.ordinal] = content
		}
	}
	return s.roles
}

func (s *survey) words(text string) {
	if text == "" {
		return
	}
	s.picture = nil
	if innermost := &s.open[len(s.open)-1]; !s.inLink && !s.inNoscript {
		innermost.text += len(text)
		innermost.cookies = innermost.cookies || strings.Contains(text, "ookie")
	}
}

func (s *survey) start(b box) {
	switch name := b.tag.Data; {
	case name == "a":
		s.inLink = b.tag.get("href") != ""
	case name == "noscript":
		s.inNoscript = true
	case name == "img":
		s.image(b)
	case isBox(name) && b.tag.Type == html.StartTagToken && len(s.open) < maxOpenBoxes:
		b.earlier = len(s.closed)
		s.open = append(s.open, b)
	}
}

func isBox(name string) bool {
	return strings.Contains(" div main article section aside dialog form table center ", " "+name+" ") || strings.Contains(name, "-")
}

func (s *survey) end(name string) {
	switch {
	case name == "a":
		s.inLink = false
	case name == "noscript":
		s.inNoscript = false
	case isBox(name):
		for i, b := range slices.Backward(s.open) {
			if b.tag.Data == name {
				s.closeDownTo(i)
				break
			}
		}
	}
}

func (s *survey) closeDownTo(depth int) {
	for len(s.open) > depth {
		b := s.open[len(s.open)-1]
		s.open = s.open[:len(s.open)-1]
		outer := &s.open[len(s.open)-1]
		outer.cookies = outer.cookies || b.cookies
		if r := b.role(); r != ordinary {
			s.roles[b.ordinal] = r
		}
		if s.roles[b.ordinal] == dialog {
			s.closed = s.closed[:b.earlier]
		} else if b.text > 0 {
			outer.text += b.text
			s.closed = append(s.closed, box{ordinal: b.ordinal, text: b.text})
		}
	}
}

func (b box) role() role {
	names := strings.ToLower(b.tag.get("id") + " " + b.tag.get("class"))
	has := func(words string) bool {
		return slices.ContainsFunc(strings.Fields(words), func(word string) bool { return strings.Contains(names, word) })
	}
	isDialog := b.tag.Data == "dialog" || strings.HasSuffix(b.tag.get("role"), "dialog") || b.tag.get("aria-modal") == "true"
	switch {
	case b.text > maxNotice && !(isDialog && b.cookies):
		return ordinary
	case isDialog || has("cookie consent gdpr") && has("banner dialog modal notice popup overlay"):
		return dialog
	case b.cookies || has("cookie consent gdpr modal popup overlay backdrop loader loading splash"):
		return overlay
	}
	return ordinary
}

func (s *survey) image(b box) {
	if b.tag.isLazy() {
		s.roles[b.ordinal] = lazy
	}
	previous, wasInNoscript := s.picture, s.pictureInNoscript
	s.picture, s.pictureInNoscript = &b, s.inNoscript
	if previous == nil || wasInNoscript == s.inNoscript {
		return
	}
	scripted, plain := *previous, b
	if wasInNoscript {
		scripted, plain = plain, scripted
	}
	// A counter of visits is no picture's twin.
	if scripted.tag.isLazy() && plain.tag.get("width") != "1" {
		s.roles[plain.ordinal], s.roles[scripted.ordinal] = standIn, twin
		s.picture = nil
	}
}

// isLazy reports whether an <img> waits for a script.
func (t *tag) isLazy() bool {
	return t.lazy("src") != "" || t.lazy("srcset") != "" || strings.Contains(strings.ToLower(t.get("class")), "lazy") ||
		t.get("srcset") == "" && (t.get("src") == "" || strings.HasPrefix(t.get("src"), "data:"))
}

// assume gives a tag its role.
func (t *tag) assume(r role) {
	t.set(roleAttribute, string(r))
	if r == content || t.Data == "body" || t.Data == "html" {
		t.set("hidden", "")
		t.set("inert", "")
	}
	if r == lazy || r == standIn {
		t.set("class", strings.ReplaceAll(t.get("class")+" ", "lazyload ", "lazyloaded "))
	}
}
