package format

import (
	"regexp"
	"strings"

	"github.com/holdfast/holdfast/internal/memo"
)

var (
	// rstExplicit matches what starts with two dots and is no comment. Its group is a directive's name.
	rstExplicit = memo.Regexp(`^\.\. +(?:(?:\|[^|]+\| +)?([\w:+.-]+?) ?::|[_\[|])`)
	rstTarget   = memo.Regexp("^(?:\\.\\. +_(?:`[^`]+`|(?:[^:\\\\]|\\\\.)+):|__)(?: +|$)")
	// The groups of rstInline are a role's name, its text, and a link's target. What matches without one is code.
	rstInline = memo.Regexp("(?s)``.+?``|:([\\w:.+-]+):`([^`]+)`|(?:`[^`<>]*)?<([^<>]+)>`__?")
	rstEscape = memo.Regexp(`\\(.)`)
)

// An rstBlock is the lines that are indented further than the one that opened it.
type rstBlock struct {
	kind       rstBlockKind
	indent     int
	start, end int
}

type rstBlockKind uint8

const (
	rstNone rstBlockKind = iota
	rstCode
	rstRaw
	rstTOC
	rstURL
)

// rst reads reStructuredText, but for its literal blocks and comments.
func (s *scan) rst() {
	const none = -1
	var block rstBlock
	paragraph, literal, doctest := 0, none, false
	for at, line := range s.lines(0, len(s.text)) {
		indent, text, end := indentOf(line), strings.TrimSpace(line), at+len(line)
		if block.kind != rstNone && (text == "" && block.kind != rstURL || text != "" && indent > block.indent) {
			block.end, paragraph = end, end
			continue
		}
		s.rstBlock(block)
		block = rstBlock{}
		doctest = text != "" && (doctest || strings.HasPrefix(text, ">>> "))
		switch {
		case text == "":
			s.rstParagraph(paragraph, at)
			if literal != none {
				block = rstBlock{rstCode, literal, at, at}
			}
			paragraph = at
		case doctest:
			s.samples = append(s.samples, span{at, end})
			paragraph = end
		case text == ".." || hasAnyPrefix(text, ".. ", "__ "):
			s.rstParagraph(paragraph, at)
			block, paragraph = s.rstOpening(at+indent, end)
			block.indent = indent
		}
		literal = none
		if strings.HasSuffix(text, "::") && !strings.HasPrefix(text, ".. ") {
			literal = len(line) - len(strings.TrimLeft(line, " \t*-+"))
		}
	}
	s.rstBlock(block)
	s.rstParagraph(paragraph, len(s.text))
}

// rstOpening reads a line of explicit markup at start:end. It returns the block
// that the line opens, if that is not prose, and where prose goes on.
func (s *scan) rstOpening(start, end int) (_ rstBlock, prose int) {
	line := s.text[start:end]
	if label := rstTarget().FindString(line); label != "" {
		return rstBlock{kind: rstURL, start: start + len(label), end: end}, end
	}
	m := rstExplicit().FindStringSubmatch(line)
	if m == nil {
		return rstBlock{kind: rstCode, start: end, end: end}, end
	}
	prose = start
	if s.argument(m[1], start+len(m[0]), end) {
		prose = end
	}
	switch {
	case codeName().MatchString(m[1]):
		return rstBlock{kind: rstCode, start: end, end: end}, end
	case m[1] == "raw":
		return rstBlock{kind: rstRaw, start: end, end: end}, end
	case m[1] == "toctree":
		return rstBlock{kind: rstTOC, start: end, end: end}, end
	}
	return rstBlock{}, prose
}

func (s *scan) rstBlock(block rstBlock) {
	switch block.kind {
	case rstCode:
		s.samples = append(s.samples, span{block.start, block.end})
	case rstRaw:
		first := len(s.Refs)
		s.prose(block.start, block.end)
		s.markCode(first)
	case rstTOC:
		for at, line := range s.lines(block.start, block.end) {
			s.tocEntry(at, line)
		}
	case rstURL:
		s.rstLink(span{block.start, block.end})
	}
}

func (s *scan) rstParagraph(start, end int) {
	if text := s.text[start:end]; containsAny(text, "://", ">`_", ":doc:", ":download:", ignoreMark) {
		s.marked(start, end, rstInline(), func(groups []span) {
			if role, names := sphinxRoles[s.at(groups[0])]; names {
				s.titled(role, groups[1].start, groups[1].end)
			}
			s.rstLink(groups[2])
		})
	}
}

// rstLink records a target, which may be wrapped and have escapes.
func (s *scan) rstLink(written span) {
	text := strings.TrimLeft(s.at(written), " \t\r\n")
	start := written.end - len(text)
	text = strings.TrimRight(text, " \t\r\n")
	url := strings.Join(strings.Fields(strings.ReplaceAll(text, `\ `, "%20")), "")
	isName := !isWeb(url) && strings.HasSuffix(url, "_") && !strings.HasSuffix(url, `\_`) // of another target
	if !isName {
		s.add(rstEscape().ReplaceAllString(url, "$1"), start, start+len(text), verbatim)
	}
}

// marked reads prose in which each match of marks is code, or a link that read finds in its groups.
func (s *scan) marked(start, end int, marks *regexp.Regexp, read func(groups []span)) {
	at := start
	groups := make([]span, marks.NumSubexp())
	for _, m := range marks.FindAllStringSubmatchIndex(s.text[start:end], -1) {
		s.prose(at, start+m[0])
		at = start + m[1]
		s.samples = append(s.samples, span{start + m[0], at})
		for i := range groups {
			groups[i] = span{start + max(m[2*i+2], 0), start + max(m[2*i+3], 0)}
		}
		read(groups)
	}
	s.prose(at, end)
}
