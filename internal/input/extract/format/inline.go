package format

import (
	"iter"
	"strings"

	"github.com/yuin/goldmark/util"

	"github.com/holdfast/holdfast/internal/memo"
	"github.com/holdfast/holdfast/internal/page/document"
)

// An inline is one pass over the text of a Markdown block. Every search for a
// closing mark is remembered or ends at the next opening one, so it is linear.
type inline struct {
	*scan
	start, end int
	labels     []label         // the open square brackets
	braces     int             // how many are open: a template's tag, an expression, or data
	linkText   int             // where the text of the last <a> starts
	absent     map[string]bool // closing marks that the rest of the block lacks
	lastTicks  map[int]int     // by length, where the last run of backticks starts
}

type label struct{ at, refs int }

// inline reads the block at start:end. It returns how far it got, which is
// past end if a comment goes on.
func (s *scan) inline(start, end int) int {
	p := inline{scan: s, start: start, end: end, linkText: -1, absent: map[string]bool{}}
	at := start
	for at < end {
		next := at + 1
		switch rest := s.text[at:end]; rest[0] {
		case '\\', '$':
			if at >= s.formula {
				s.formula = p.formulaEnd(at)
			}
			if rest[0] == '\\' && len(rest) > 1 && util.IsPunct(rest[1]) {
				next++
			}
		case '`':
			next = p.codeSpan(at)
		case '<':
			next = p.angle(at)
		case '{':
			next = p.brace(at)
		case '}':
			p.braces = max(p.braces-1, 0)
		case '[':
			next = p.bracket(at)
		case ']':
			next = p.closeLabel(at)
		case 'h', 'H':
			if isWeb(rest) {
				next = p.autolink(at)
			}
		}
		at = max(next, at+1)
	}
	return at
}

// mdxComment returns the end of the comment at start, which may hold blank lines.
func (s *scan) mdxComment(start int) int {
	rest := s.text[start+len("{/*"):]
	if next := strings.Index(rest, "{/*"); next >= 0 {
		rest = rest[:next]
	}
	if i := strings.Index(rest, "*/}"); i >= 0 {
		return start + len("{/*") + i
	}
	return start
}

// past returns the offset after the next mark, or from if there is none.
func (p *inline) past(from int, mark string) int {
	if !p.absent[mark] {
		if i := strings.Index(p.text[from:p.end], mark); i >= 0 {
			return from + i + len(mark)
		}
		p.absent[mark] = true
	}
	return from
}

// ticks yields the offset and length of each run of backticks.
func (p *inline) ticks(from int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for {
			i := strings.IndexByte(p.text[from:p.end], '`')
			if i < 0 {
				return
			}
			at := from + i
			if from = p.skip(at, "`"); !yield(at, from-at) {
				return
			}
		}
	}
}

func (p *inline) skip(at int, set string) int {
	return p.end - len(strings.TrimLeft(p.text[at:p.end], set))
}

func (p *inline) codeSpan(start int) int {
	if p.lastTicks == nil {
		p.lastTicks = map[int]int{}
		for at, n := range p.ticks(start) {
			p.lastTicks[n] = at
		}
	}
	body := p.skip(start, "`")
	if p.lastTicks[body-start] > start {
		for at, n := range p.ticks(body) {
			if n == body-start {
				p.samples = append(p.samples, span{start, at})
				return at + n
			}
		}
	}
	return body
}

var (
	bracketedURL = memo.Regexp(`^<([a-zA-Z][a-zA-Z0-9+.-]+:[^\s<>]*)>`)
	openTag      = memo.Regexp(`^<([a-zA-Z][\w.-]*)(?:\s(?:[^<>"']|"[^"]*"|'[^']*')*)?/?>`)
)

// angle reads a comment, an autolink or a tag.
func (p *inline) angle(start int) int {
	rest := p.text[start:p.end]
	if strings.HasPrefix(rest, "<!--") {
		return p.past(start+len("<!"), "-->")
	}
	if len(rest) < 2 || !isAlphanumeric(rest[1]) {
		return start
	}
	if m := bracketedURL().FindStringSubmatch(rest); m != nil {
		p.add(m[1], start+1, start+1+len(m[1]), verbatim)
		return start + len(m[0])
	}
	m := openTag().FindStringSubmatch(rest)
	if m == nil {
		return start
	}
	end := start + len(m[0])
	switch name := strings.ToLower(m[1]); name {
	case "code", "pre", "script", "style", "kbd", "samp", "tt", "textarea", "codeblock", "syntaxhighlighter":
		end = p.elementEnd(m[1], end)
	case "a":
		p.linkText = end
	case "h1", "h2", "h3", "h4", "h5", "h6":
		if closed := p.elementEnd(m[1], end); closed > end {
			p.heading(strings.Join(strings.Fields(p.text[end:closed-len("</h1>")]), " "))
		}
	}
	if !strings.ContainsAny(p.text[start:end], "=(") {
		return end
	}
	before, isJSX := len(p.Refs), strings.Contains(m[0], "={") && !containsAny(m[0], "={{", "={%")
	if !isJSX {
		p.Anchors = append(p.Anchors, p.document(document.HTML, start, end, document.Anchors).Anchors...)
	}
	if isComponent := m[1][0] <= 'Z'; isJSX || isComponent && len(p.Refs) == before {
		p.prose(start, start+len(m[0])) // its properties have names of its own
	}
	if isJSX || codeName().MatchString(m[1]) && m[1][0] <= 'Z' {
		p.markCode(before)
	}
	return end
}

// elementEnd returns the end of the element whose content starts at start, which
// may hold blank lines, or start if it is not closed.
func (s *scan) elementEnd(name string, start int) int {
	content, _, _ := strings.Cut(s.text[start:], "<"+name)
	if i := strings.Index(content, "</"+name+">"); i >= 0 {
		return start + i + len("</"+name+">")
	}
	return start
}

// autolink reads a bare URL, unless it is the text of an HTML link.
func (p *inline) autolink(start int) int {
	if start == p.linkText {
		return start + wordEnd(p.text[start:p.end])
	}
	n := len(p.Refs)
	end := p.bareURL(start, p.end)
	if len(p.Refs) == n {
		return end
	}
	for end+1 < p.end && p.text[end] == '\\' && oneOf(p.text[end+1], "_~&#") { // as editors escape it
		end += 2 + urlEnd(p.text[end+2:p.end], 0)
	}
	url := p.text[start:end]
	if start > 0 && oneOf(p.text[start-1], "_~*") {
		url = strings.TrimRight(url, "_~*.,") // the emphasis closes
	}
	ref := &p.Refs[n]
	ref.URL, ref.End, ref.syntax = unescapeMarkdown(url), start+len(url), ref.syntax|destination
	if p.braces > 0 {
		p.markCode(n)
	}
	return end
}

// closeLabel reads the destination of a link or a definition, if one follows.
// A reference needs nothing: its link is found where it is defined.
func (p *inline) closeLabel(at int) int {
	if len(p.labels) == 0 || at+1 == p.end {
		return at
	}
	open := p.labels[len(p.labels)-1]
	p.labels = p.labels[:len(p.labels)-1]
	isLink := p.text[at+1] == '('
	if !isLink && (p.text[at+1] != ':' || !p.defines(open.at, at)) {
		return at
	}
	url, end := p.destination(p.skip(at+2, " \t\r\n"))
	ending := linkEnd
	if !isLink {
		ending = definitionEnd
	}
	tail := ending().FindStringIndex(p.text[end:p.end])
	if tail == nil || p.isFormula(at, p.at(url)) {
		return at
	}
	// A URL in a link's text is not a link.
	for n := len(p.Refs); n > open.refs && p.Refs[n-1].syntax&bare != 0; n-- {
		p.Refs = p.Refs[:n-1]
	}
	// "[//]: # (a comment)" and "[Note]: important" are no links.
	if text := p.text[url.start:url.end]; isLink || strings.ContainsAny(strings.TrimRight(text, "#."), "#./:") {
		p.add(unescapeMarkdown(text), url.start, url.end, destination)
	}
	return end + tail[1]
}

const title = `(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\([^()]*\))`

var (
	linkEnd       = memo.Regexp(`^(?:[\s>]+(?:` + title + `|=\d*x\d*))?\s*\)`)
	definitionEnd = memo.Regexp(`^(?:\s+` + title + `)?[ \t\r]*(?:\n|$)`)
)

// defines reports whether the label at start:end can be that of a definition.
func (p *inline) defines(start, end int) bool {
	before := strings.TrimRight(p.text[p.start:start], " \t>")
	name := p.text[start+1 : end]
	return (before == "" || strings.HasSuffix(before, "\n")) && !strings.HasPrefix(name, "^") && !strings.Contains(name, "[")
}

// destination returns the URL at start, and the offset after it. Unlike
// CommonMark's, it may have spaces inside a template's braces.
func (p *inline) destination(start int) (url span, end int) {
	rest := p.text[start:p.end]
	if strings.HasPrefix(rest, "<") {
		if i := 1 + strings.IndexAny(rest[1:], "<>\n"); rest[i] == '>' {
			return span{start + 1, start + i}, start + i + 1
		}
		return span{start, start}, start
	}
	const maxParentheses = 32 // as in cmark
	n, depth, templated := 0, 0, false
	for ; n < len(rest); n++ {
		switch c := rest[n]; {
		case c == '\\' && n+1 < len(rest) && util.IsPunct(rest[n+1]):
			n++
		case c == '{' || c == '}':
			opens := strings.HasPrefix(rest[n:], "{%") || hasAnyPrefix(rest[n-min(n, 1):], "{{", "${")
			templated = c == '{' && opens || c == '}' && strings.HasPrefix(rest[n:], "}}")
		case c == '(':
			depth++
		case c == ')':
			depth--
		}
		if depth < 0 || depth > maxParentheses || rest[n] == '\n' || rest[n] <= ' ' && !templated {
			break
		}
	}
	return span{start, start + n}, start + n
}

func unescapeMarkdown(url string) string {
	if strings.Contains(url, `\`) {
		url = string(util.UnescapePunctuations([]byte(url)))
	}
	return unescapeEntities(url)
}
