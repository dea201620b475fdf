package format

import (
	"strings"

	"github.com/holdfast/holdfast/internal/memo"
)

var (
	// The groups of asciiDocMark are a link between pluses, a plain one, a URL, a macro's
	// name and its target, and another document. What matches without one is code.
	asciiDocMark = memo.Regexp("`[^`]+`" + `|\+\+\+.+?\+\+\+|\B\+[^\s+][^+]*\+\B|\bpass:\w*\[[^\]]*\]|\\(?:https?://|link:|image:|xref:|include:)\S+` +
		`|\b(?:link:(?:\+\+|pass:\[)(.+?)(?:\+\+|\])|link:([^\s\x60\[]+)|((?i:https?://|mailto:)[^\s\x60\[\]]+))\[(?:https?://[^\s\]]*\])?` +
		`|\b(image|xref|include)::?([^\s:\[][^\[\x60]*)\[|<<([^\s<>,]+\.adoc(?:#[^\s<>,]*)?)[,>]`)
	imagesDir = memo.Regexp(`^:imagesdir:\s*(.*)`)
)

// asciiDoc reads AsciiDoc, but for its listings and comments.
func (s *scan) asciiDoc() {
	var fence, previous, images string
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
		case strings.HasPrefix(line, ":imagesdir:") && !strings.Contains(line, "://"):
			images = imagesDir().FindStringSubmatch(line)[1]
		case strings.HasPrefix(line, ":imagesdir:"):
			images = "{imagesdir}" // on the web, where the folder itself need not answer
		case !strings.HasPrefix(line, "//") && containsAny(line, ":", "<<", ignoreMark):
			first := len(s.Refs)
			s.marked(at, at+len(line), asciiDocMark(), func(groups []span) { s.asciiDocLink(groups, images) })
			if passthrough {
				s.markCode(first)
			}
		}
		previous = line
	}
}

// asciiDocLink records a match of asciiDocMark. images is the document's folder for them.
func (s *scan) asciiDocLink(groups []span, images string) {
	for _, url := range groups[:3] {
		s.add(s.at(url), url.start, url.end, unbracketed)
	}
	s.name(Document, s.at(groups[5]), groups[5].start)
	switch target := groups[4]; {
	case isWeb(s.at(target)):
		s.add(s.at(target), target.start, target.end, unbracketed)
	case s.at(groups[3]) == "include":
		s.name(File, s.at(target), target.start)
	case s.at(groups[3]) == "xref" && strings.Contains(s.at(target), ".adoc"):
		s.name(Document, s.at(target), target.start)
	case s.at(groups[3]) == "image":
		first := len(s.Refs)
		s.name(Image, s.at(target), target.start)
		if len(s.Refs) > first && images != "" && !strings.HasPrefix(s.at(target), "/") {
			s.Refs[first].URL = strings.TrimSuffix(images, "/") + "/" + s.at(target)
		}
	}
}

// isFence tells the start of a listing or a comment from a title's underline.
func isFence(line, previous string) bool {
	if len(line) < 4 || !oneOf(line[0], "-./") || strings.Trim(line, line[:1]) != "" {
		return false
	}
	return line[0] != '-' || previous == "" || !isAlphanumeric(previous[0]) || max(len(line)-len(previous), len(previous)-len(line)) > 1
}
