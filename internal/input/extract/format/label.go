package format

import "strings"

// maxLabel is the most of a link's text that is looked for, in bytes.
const maxLabel = 300

// label returns the words that a reader clicks for a link, where the format
// puts them next to the address, and otherwise "".
func (s *scan) label(ref Ref) string {
	before := s.text[max(ref.Offset-maxLabel, 0):ref.Offset]
	after := s.text[ref.End:min(ref.End+2*maxLabel, len(s.text))]
	label := ""
	switch {
	case ref.End == ref.Offset:
	case strings.HasSuffix(before, "]("), strings.HasSuffix(before, "](<"), strings.HasSuffix(before, "]: "): // Markdown
		label = enclosed(before, "[", "]")
	case strings.HasSuffix(before, "<") && strings.HasPrefix(after, ">`_"): // reStructuredText
		label = enclosed(before, "`", "<")
	case s.Kind == AsciiDoc && strings.HasPrefix(after, "["):
		label, _, _ = strings.Cut(after[1:], "]")
	case strings.HasSuffix(strings.TrimRight(before, `"'`), "href=") && strings.HasPrefix(before[strings.LastIndexByte(before, '<')+1:], "a "):
		label = anchorText(after)
	}
	// An address that stands for itself says nothing new, and may hold a password.
	if strings.Contains(label, "://") {
		return ""
	}
	return strings.Clone(strings.TrimSpace(label)) // so as not to hold on to the whole file
}

// anchorText returns the text of an HTML link, given what follows its address.
func anchorText(rest string) string {
	rest, _, closed := strings.Cut(rest, "</a>")
	if !closed {
		return ""
	}
	var text strings.Builder
	for piece := range strings.SplitSeq(rest, "<") {
		_, words, _ := strings.Cut(piece, ">")
		text.WriteString(words)
	}
	return unescapeEntities(text.String())
}

// enclosed returns what is between the last closer of a text and the opener before it.
func enclosed(text, opener, closer string) string {
	text = text[:strings.LastIndex(text, closer)]
	start := strings.LastIndex(text, opener)
	if start < 0 {
		return ""
	}
	return text[start+len(opener):]
}
