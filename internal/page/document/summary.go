package document

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const (
	textLimit     = 4 << 10
	headlineLimit = 1 << 10
	embedLimit    = 8
)

// VisibleText returns what [Page.Text] would hold for a page of UTF-8 HTML, without the limit.
func VisibleText(text []byte) string {
	c := collector{page: new(Page), want: Summary}
	sum := newSummary(c.page, MaxSize)
	sum.prose.limit = 0
	c.walk(&tokenizer{text: text[:min(len(text), MaxSize)]}, sum)
	return sum.text.String()
}

// A summary gathers a page's Summary from its tokens.
type summary struct {
	page                        *Page
	title, heading, text, prose folder

	hidden    scope // nothing inside is shown
	frame     scope // the site's navigation, header or footer
	aside     scope // a sidebar or the like
	article   scope
	main      scope
	mount     mount
	sawMain   bool
	inControl bool // within a link, a button or a list of options
	inHeading bool
	// headingIsAside says that the heading is a sidebar's, and stands only if the page has no other.
	headingIsAside bool
}

// summaries keeps the folders' memory from one page to the next.
var summaries = sync.Pool{New: func() any { return new(summary) }}

func newSummary(page *Page, limit int) *summary {
	s := summaries.Get().(*summary)
	*s = summary{
		page:  page,
		title: s.title.emptied(headlineLimit), heading: s.heading.emptied(headlineLimit),
		text: s.text.emptied(limit), prose: s.prose.emptied(limit),
	}
	return s
}

func (s *summary) complete() bool {
	return s.text.full() && (s.prose.full() || s.pastMain()) && len(s.heading.text) > 0 && !s.inHeading
}

func (s *summary) pastMain() bool { return s.sawMain && !s.main.open() }

// finish fills in the page. The summary must not be used again.
func (s *summary) finish() {
	p := s.page
	p.Mount = s.mount.wasLeftEmpty(len(s.prose.text))
	p.Title, p.Heading, p.Text = s.title.String(), s.heading.String(), s.text.String()
	if p.Prose = p.Text; !bytes.Equal(s.prose.text, s.text.text) {
		p.Prose = s.prose.String()
	}
	s.page = nil
	summaries.Put(s)
}

// token takes the current token, with the content of an element that holds raw text.
func (s *summary) token(z *tokenizer, content span) {
	switch z.kind {
	case textToken:
		s.words(z.bytes(z.span))
		return
	case startTag:
		s.start(z, z.bytes(content))
	case endTag:
		s.end(z)
	}
	if !isInline(z.atom) {
		s.heading.gap, s.text.gap, s.prose.gap = true, true, true
	}
}

func (s *summary) words(raw []byte) {
	if s.hidden.open() || !s.inHeading && s.text.full() && s.prose.full() {
		return
	}
	text := plain(raw)
	if s.inHeading {
		s.heading.add(text)
	}
	if s.frame.open() {
		return
	}
	s.text.add(text)
	if !s.inControl && !s.aside.open() && !s.pastMain() {
		s.prose.add(text)
	}
}

func plain(raw []byte) []byte {
	if bytes.IndexByte(raw, '&') < 0 {
		return raw
	}
	return []byte(html.UnescapeString(string(raw)))
}

func (s *summary) start(z *tokenizer, content []byte) {
	if !s.hidden.open() {
		s.mount.enter(z, len(s.prose.text))
	}
	switch z.atom {
	case atom.Meta, atom.Link:
		s.metadata(z)
	case atom.Img, atom.Video, atom.Audio, atom.Source, atom.Embed:
		s.embed(z, &s.page.Media)
	case atom.Frame, atom.Iframe:
		s.embed(z, &s.page.Frames)
	case atom.Title:
		if len(s.title.text) == 0 {
			s.title.add(plain(content))
		}
	case atom.Xmp, atom.Plaintext:
		s.words(content)
	case atom.Script:
		s.page.Scripts = s.page.Scripts || !z.is("type", "application/ld+json")
	case atom.Input:
		s.page.Password = s.page.Password || z.is("type", "password")
	case atom.H1:
		if s.headingIsAside && !s.aside.open() {
			s.heading.text = s.heading.text[:0]
		}
		s.inHeading = len(s.heading.text) == 0
		if s.inHeading {
			s.page.Article, s.headingIsAside = s.article.open(), s.aside.open()
		}
	case atom.A:
		s.inControl = z.has("href")
	case atom.Button, atom.Select:
		s.inControl = true
	case atom.Div, atom.Section, atom.Main, atom.Article, atom.Aside, atom.Nav, atom.Header, atom.Footer,
		atom.Ul, atom.Form, atom.Dialog, atom.Noframes:
		s.container(z)
	}
}

// metadata takes what a <meta> or a <link> says of the page's name and address.
func (s *summary) metadata(z *tokenizer) {
	var field *string
	attribute := "content"
	switch property := string(z.value("property")); {
	case property == "og:title":
		field = &s.page.SocialTitle
	case property == "og:url":
		field = &s.page.Canonical
	case z.atom == atom.Link && z.is("rel", "canonical"):
		field, attribute = &s.page.Canonical, "href"
	}
	if field != nil && *field == "" {
		*field = z.shortValue(attribute)
	}
}

func (s *summary) embed(z *tokenizer, list *[]string) {
	if len(*list) == embedLimit || s.hidden.open() || s.frame.open() || isHidden(z) {
		return
	}
	if source := z.shortValue("src"); source != "" {
		*list = append(*list, source)
	}
}

// shortValue returns the start of an attribute's value, with its character references undone.
func (z *tokenizer) shortValue(name string) string {
	value, _ := z.attribute(name)
	value.to = min(value.to, value.from+headlineLimit)
	return string(unescaped(z.text, trimmed(z.text, value)).text)
}

// container notes an element that has an end tag and may set its content apart.
func (s *summary) container(z *tokenizer) {
	isMain := !s.sawMain && !s.hidden.open() && !isHidden(z) && (z.atom == atom.Main || z.is("role", "main"))
	if isMain {
		// Whatever came before, or was left open, is not the page's own text.
		s.sawMain, s.prose.text, s.frame, s.aside = true, s.prose.text[:0], scope{}, scope{}
	}
	s.main.enter(z, isMain)
	s.article.enter(z, z.atom == atom.Article)
	s.hidden.enter(z, isHidden(z))
	ownHeader := s.main.open() || s.article.open()
	s.frame.enter(z, z.atom == atom.Nav || z.atom == atom.Footer || z.atom == atom.Header && !ownHeader)
	s.aside.enter(z, !isMain && isAside(z))
}

func (s *summary) end(z *tokenizer) {
	s.mount.leave(z, len(s.prose.text))
	switch z.atom {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		s.inHeading = false
	case atom.A, atom.Button, atom.Select:
		s.inControl = false
	default:
		for _, scope := range [...]*scope{&s.hidden, &s.frame, &s.aside, &s.article, &s.main} {
			scope.leave(z)
		}
	}
}

func isHidden(z *tokenizer) bool {
	style := z.value("style")
	return z.has("hidden") || z.atom == atom.Noframes || z.atom == atom.Dialog && !z.has("open") ||
		bytes.Contains(style, []byte("display:none")) || bytes.Contains(style, []byte("display: none"))
}

var asideNames = []string{
	"navigation", "complementary", "banner", "contentinfo",
	"sidebar", "menu", "nav", "navbar", "footer", "site-footer", "related", "cookie-banner",
}

func isAside(z *tokenizer) bool {
	for _, attribute := range [...]string{"role", "id", "class"} {
		for word := range bytes.FieldsSeq(z.value(attribute)) {
			if slices.Contains(asideNames, string(word)) {
				return true
			}
		}
	}
	return z.atom == atom.Aside
}

// isInline reports whether an element's tags can stand in the middle of a word.
func isInline(element atom.Atom) bool {
	switch element {
	case atom.A, atom.Abbr, atom.B, atom.Big, atom.Cite, atom.Code, atom.Em, atom.Font, atom.I, atom.Kbd, atom.Mark,
		atom.S, atom.Small, atom.Span, atom.Strong, atom.Sub, atom.Sup, atom.Tt, atom.U, atom.Var, atom.Wbr:
		return true
	}
	return false
}

// A folder gathers text up to a limit, with each run of whitespace as one space.
type folder struct {
	text  []byte
	limit int
	gap   bool // whitespace is owed before the next word
}

func (f *folder) full() bool { return len(f.text) >= f.limit }

func (f *folder) emptied(limit int) folder { return folder{text: f.text[:0], limit: limit} }

// kept is 0 for whitespace, and 1 for any other byte.
var kept = func() (table [256]byte) {
	for b := range table {
		if classes[b] != space {
			table[b] = 1
		}
	}
	return table
}()

func (f *folder) add(text []byte) {
	for len(text) > 0 && !f.full() {
		n, inWord := len(f.text), byte(0)
		if n > 0 && f.text[n-1] != ' ' {
			if inWord = 1; f.gap {
				f.text, n, inWord = append(f.text, ' '), n+1, 0
			}
		}
		part := text[:min(len(text), max(f.limit-n, 0))]
		out := slices.Grow(f.text, len(part))[:n+len(part)]
		// With no branch on each byte, since the ends of words cannot be predicted.
		for _, b := range part {
			keep := kept[b]
			out[n] = b*keep + ' '*(1-keep)
			n += int(keep | inWord)
			inWord = keep
		}
		f.text, f.gap, text = out[:n], false, text[len(part):]
	}
}

// String drops a character that the limit cut in two.
func (f *folder) String() string {
	text := string(f.text)
	if !utf8.ValidString(text) {
		text = strings.ToValidUTF8(text, "")
	}
	return strings.TrimSpace(text)
}
