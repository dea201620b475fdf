package format

import (
	"regexp"
	"strings"
)

var (
	rstExplicit  = regexp.MustCompile(`^\.\. +(?:[_\[|]|([\w:+.-]+) ?::)`)
	rstInline    = regexp.MustCompile("(?s)``.+?``|:[\\w:.+-]+:`[^`]+`|(?:`[^`<>]*)?<([^<>]+)>`__?")
	asciiDocMark = regexp.MustCompile("`[^`]+`" + `|\+\+\+.+?\+\+\+|\B\+[^\s+][^+]*\+\B|\bpass:\w*\[[^\]]*\]|\\https?://\S+|\b(?:link:(?:\+\+)?([^\s\x60\[]+?)(?:\+\+)?|((?i:https?://|mailto:)[^\s\x60\[\]]+))\[(?:https?://[^\s\]]*\])?`)
)

// rst reads reStructuredText, but for its literal blocks and comments.
func (s *scan) rst() {
	const none = -1
	// Lines are passed over while they are indented further than skipped.
	paragraph, skipped, literal, doctest := 0, none, none, false
	raw, rawFirst := none, 0 // the indent of a raw directive, and its first link
	for at, line := range s.lines(0, len(s.text)) {
		indent, text := indentOf(line), strings.TrimSpace(line)
		if text != "" && indent <= raw {
			s.rstParagraph(paragraph, at)
			s.markCode(rawFirst)
			paragraph, raw = at, none
		}
		if text == "" {
			s.rstParagraph(paragraph, at)
			paragraph, skipped, literal, doctest = at, max(skipped, literal), none, false
			continue
		}
		if doctest = doctest || strings.HasPrefix(text, ">>> "); doctest || skipped != none && indent > skipped {
			paragraph = at + len(line)
			s.samples = append(s.samples, span{at, paragraph})
			continue
		}
		skipped, literal = none, none
		if text == ".." || strings.HasPrefix(text, ".. ") {
			if m := rstExplicit.FindStringSubmatch(text); m == nil || codeName.MatchString(m[1]) {
				s.rstParagraph(paragraph, at)
				paragraph, skipped = at+len(line), indent
			} else if m[1] == "raw" && raw == none {
				s.rstParagraph(paragraph, at)
				paragraph, raw, rawFirst = at, indent, len(s.Refs)
			}
		} else if strings.HasSuffix(text, "::") {
			literal = len(line) - len(strings.TrimLeft(line, " \t*-+"))
		}
	}
	s.rstParagraph(paragraph, len(s.text))
	if raw != none {
		s.markCode(rawFirst)
	}
}

func (s *scan) rstParagraph(start, end int) {
	if text := s.text[start:end]; containsAny(text, "://", ">`_", ignoreMark) {
		s.marked(start, end, rstInline, func(start, end int) {
			// A long URL may be wrapped, and a final underscore makes it the name of a target.
			if url := strings.Join(strings.Fields(s.text[start:end]), ""); isWeb(url) || !strings.HasSuffix(url, "_") {
				s.add(strings.ReplaceAll(url, `\_`, "_"), start, end, verbatim)
			}
		})
	}
}

// marked reads prose in which each match of marks is either code or, if it has
// a group, a link.
func (s *scan) marked(start, end int, marks *regexp.Regexp, link func(start, end int)) {
	at := start
	for _, m := range marks.FindAllStringSubmatchIndex(s.text[start:end], -1) {
		s.prose(at, start+m[0])
		at = start + m[1]
		s.samples = append(s.samples, span{start + m[0], at})
		for group := m[2:]; len(group) > 0; group = group[2:] {
			if group[0] >= 0 {
				link(start+group[0], start+group[1])
			}
		}
	}
	s.prose(at, end)
}

// asciiDoc reads AsciiDoc, but for its listings and comments.
func (s *scan) asciiDoc() {
	var fence, previous string
	literal := false // in an indented paragraph
	passthrough := false
	for at, line := range s.lines(0, len(s.text)) {
		line = strings.TrimRight(line, " \t")
		styled := hasAnyPrefix(previous, "[source", "[listing", "[literal", "[,")
		if previous == "" || styled {
			literal = previous != "" || indentOf(line) > 0 && !oneOf(line[indentOf(line)], "*-.0123456789")
		}
		switch {
		case fence != "" && line == fence:
			fence, literal = "", false
		case fence == "" && strings.HasPrefix(line, "```"):
			fence = "```"
		case fence == "" && (isFence(line, previous) || styled && line == "--"):
			fence = line
		case fence != "" || literal:
			s.samples = append(s.samples, span{at, at + len(line)})
		case len(line) >= 4 && strings.Trim(line, "+") == "":
			passthrough = !passthrough
		case !strings.HasPrefix(line, "//") && containsAny(line, "://", "link:", "mailto:", ignoreMark):
			first := len(s.Refs)
			s.marked(at, at+len(line), asciiDocMark, func(start, end int) {
				s.add(s.text[start:end], start, end, verbatim|unbracketed)
			})
			if passthrough {
				s.markCode(first)
			}
		}
		previous = line
	}
}

// isFence tells the start of a listing or a comment from a title's underline.
func isFence(line, previous string) bool {
	if len(line) < 4 || !oneOf(line[0], "-./") || strings.Trim(line, line[:1]) != "" {
		return false
	}
	return line[0] != '-' || previous == "" || !isAlphanumeric(previous[0]) || max(len(line)-len(previous), len(previous)-len(line)) > 1
}
