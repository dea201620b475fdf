package format

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/holdfast/holdfast/internal/memo"
	"github.com/holdfast/holdfast/internal/page/document"
)

// An Outline is what a link into a file can count on.
type Outline struct {
	Anchors []string // the names that a fragment may have
	// Partial says that a generator adds to the file, and so perhaps to its anchors.
	Partial bool
	// Forwards says that the page only sends its reader on to another.
	Forwards bool
}

var (
	metaRefresh = memo.Regexp(`(?i)<meta[^>]+http-equiv=["']?refresh`)
	// inclusion matches a Liquid or Hugo tag, with its name, and what else brings text into a page.
	inclusion   = memo.Regexp(`(?m)(?:\{%-?|\{\{[<%#])[ /]*([\w-]+)|\{\{-? *[\w.]*content|^ *(?:--8<--|\{!|::: +[\w-]+(?:\.\w+|\r?$)|import .*\.mdx?['"])|\{include\}|<!-- *@include|^#+ +<!--`)
	addsNothing = memo.Regexp(`^(end)?(ref|relref|link|post_url|raw|highlight|comment|if|else|figure|youtube)$`)
)

// maxForwarder is the size up to which a page that refreshes has nothing else to say.
const maxForwarder = 4 << 10

// ReadOutline returns the outline of an HTML or Markdown file. For other files it returns false.
func ReadOutline(kind Kind, data []byte) (Outline, bool) {
	switch {
	case len(data) > MaxMarkupSize:
	case kind == HTML:
		text := decode(kind, "", data)
		return Outline{
			Anchors:  document.Scan(document.HTML, text, document.Anchors).Anchors,
			Forwards: len(text) <= maxForwarder && metaRefresh().Match(text),
		}, true
	case kind.IsMarkdown():
		if s, err := read(kind, "", data); err == nil {
			_, body := s.header()
			isStub := body > 0 && strings.TrimSpace(s.text[body:]) == "" // its layout has the text
			return Outline{Anchors: s.Anchors, Partial: isStub || s.includes()}, true
		}
	}
	return Outline{}, false
}

// includes reports whether the text, outside its code, has a generator put more in.
func (s *scan) includes() bool {
	isShown := s.inSamples()
	for _, m := range inclusion().FindAllStringSubmatchIndex(s.text, -1) {
		if !isShown(m[0]) && (m[2] < 0 || !addsNothing().MatchString(s.text[m[2]:m[3]])) {
			return true
		}
	}
	return false
}

var (
	attributeList = memo.Regexp(`^\{:?[ \t]*(?:[^{}\n#%<]*[ \t])?(?:#([^\s{}]+)|id=["']?([^\s{}"']+))[^{}\n]*\}`)
	commentID     = memo.Regexp(`(?:\{/\*|<!--) *#([\w-]+) *(?:\*/\}|-->)$`)
	headingEnd    = memo.Regexp(`\s*\{:?[^{}]*\}$`)
	headingMarkup = memo.Regexp("(`[^`]*`)" + `|\]\([^)]*\)|\]\[[^\]]*\]|</?[a-zA-Z!][^>]*>|\b_+([^_\s][^_]*)_+\b`)
	// ownLineID matches MyST's target, and its directives' option for one.
	ownLineID = memo.Regexp(`(?m)^[ \t]*(?:\(([^()\s]+)\)=|:(?:name|label): +(\S+))[ \t\r]*$`)
)

// heading records the anchors that GitHub and site generators give a heading.
func (s *scan) heading(title string) {
	title = strings.TrimSpace(title[:min(len(title), 1024)])
	if id := commentID().FindStringSubmatch(title); id != nil {
		s.Anchors = append(s.Anchors, id[1])
	}
	if bare := headingEnd().ReplaceAllString(title, ""); bare != title && !strings.Contains(title[len(bare):], "#") {
		s.Anchors = append(s.Anchors, Slug(bare)) // a generator takes the attributes off
	}
	slug := Slug(unescapeEntities(headingMarkup().ReplaceAllString(title, "$1$2")))
	if s.slugs == nil {
		s.slugs = map[string]int{}
	}
	s.slugs[slug]++
	if n := s.slugs[slug]; n > 1 {
		slug += "-" + strconv.Itoa(n-1)
	}
	s.Anchors = append(s.Anchors, slug)
}

// Slug returns the anchor that GitHub gives a heading with this text.
func Slug(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case r == '-' || unicode.In(r, unicode.L, unicode.M, unicode.N, unicode.Pc):
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

// attributes records the id in the attribute list that text starts with, if it has one.
func (s *scan) attributes(text string) {
	if m := attributeList().FindStringSubmatch(text); m != nil {
		s.Anchors = append(s.Anchors, m[1]+m[2])
	}
}

// targets records the ids that stand on lines of their own in text.
func (s *scan) targets(text string) {
	if containsAny(text, ")=", ":name:", ":label:") {
		for _, m := range ownLineID().FindAllStringSubmatch(text, -1) {
			s.Anchors = append(s.Anchors, m[1]+m[2])
		}
	}
}
