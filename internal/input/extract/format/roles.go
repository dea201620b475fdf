package format

import (
	"strings"

	"github.com/holdfast/holdfast/internal/memo"
)

// A Role says how a link names what it leads to.
type Role uint8

const (
	Address  Role = iota // a URL, for a browser to follow
	File                 // a path among the sources: an image, an include, a download
	Image                // an AsciiDoc image, whose folder another file may set
	Document             // a page's source, perhaps without its extension
	Wiki                 // a page's name, and perhaps a label, from between double brackets
)

// name records a link that names a source file.
func (s *scan) name(role Role, text string, start int) {
	switch {
	case text == "" || hasPrefixFold(text, "data:"):
	case isWeb(text):
		s.add(text, start, start+len(text), verbatim)
	default:
		s.keep(Ref{URL: text, Offset: start, End: start + len(text), Role: role, syntax: derived})
	}
}

// sphinxRoles and sphinxDirectives hold those that name a file, in reStructuredText and in MyST.
var (
	sphinxRoles      = map[string]Role{"doc": Document, "download": File}
	sphinxDirectives = map[string]Role{"image": File, "figure": File, "include": File, "literalinclude": File}
)

// titled records the target at start:end, which may be written "title <target>".
func (s *scan) titled(role Role, start, end int) {
	if open := strings.LastIndexByte(s.text[start:end], '<'); open >= 0 && s.text[end-1] == '>' {
		start, end = start+open+1, end-1
	}
	s.name(role, s.text[start:end], start)
}

// argument records the file that a directive names at start:end, and reports whether it names one.
func (s *scan) argument(directive string, start, end int) bool {
	role, names := sphinxDirectives[directive]
	text := strings.TrimSpace(s.text[start:end])
	if !names || isWeb(text) {
		return false
	}
	if !strings.HasPrefix(text, "<") { // one of docutils' own
		s.name(role, text, start+indentOf(s.text[start:end]))
	}
	return true
}

// tocEntry reads a line of a toctree.
func (s *scan) tocEntry(at int, line string) {
	text := strings.TrimSpace(line)
	isBuiltIn := text == "self" || text == "genindex" || text == "modindex" || text == "search"
	isOption := hasAnyPrefix(text, ":", "..", "---") && !strings.HasPrefix(text, "../") || strings.Contains(text, ": ") && !strings.HasSuffix(text, ">")
	isGlob := strings.ContainsAny(text, "*?[") && !strings.Contains(text, "://") && !strings.HasSuffix(text, ">")
	if text != "" && !isBuiltIn && !isOption && !isGlob {
		start := at + indentOf(line)
		s.titled(Document, start, start+len(text))
	}
}

var (
	mystRole = memo.Regexp("^\\{(doc|download)\\}`([^`\n]+)`")
	wikilink = memo.Regexp(`^\[\[([^\s\[\]][^\[\]\n]*)\]\]([(\[:]?)`)
	// fileTag matches the tags of Hugo and Jekyll that stand for the address of a file.
	fileTag = memo.Regexp(`^(?:\{\{[<%]\s*(?:rel)?ref\s[^{}\n]*[>%]\}\}|\{%-?\s*(?:link|post_url)\s[^{}\n]*%\})`)
)

// brace reads what starts with a brace in Markdown, and returns where to go on.
func (p *inline) brace(start int) int {
	rest := p.text[start:p.end]
	if strings.HasPrefix(rest, "{/*") {
		return p.mdxComment(start)
	}
	if tag := fileTag().FindString(rest); tag != "" {
		p.add(tag, start, start+len(tag), derived)
		return start + len(tag)
	}
	if m := mystRole().FindStringSubmatchIndex(rest); m != nil {
		p.titled(sphinxRoles[rest[m[2]:m[3]]], start+m[4], start+m[5])
		return start + m[1]
	}
	p.attributes(rest)
	p.braces++
	return start
}

// bracket reads a wikilink, or else notes that a label opens.
func (p *inline) bracket(start int) int {
	isIndex := start > 0 && isAlphanumeric(p.text[start-1]) // as in list[[1]]
	if rest := p.text[start:p.end]; strings.HasPrefix(rest, "[[") && !isIndex && start >= p.formula {
		m := wikilink().FindStringSubmatch(rest)
		if m != nil && m[2] != "(" && m[2] != "[" && !strings.Contains(m[1], "://") {
			p.name(Wiki, m[1], start+len("[["))
			return start + len(m[1]) + len("[[]]")
		}
	}
	p.labels = append(p.labels, label{start, len(p.Refs)})
	return start
}

// wholeTag returns the end of an attribute's value at start:end, which a quote
// inside a template's tag has cut short. The tag runs before a browser sees it.
func (s *scan) wholeTag(start, end int) int {
	value := s.text[start:end]
	if strings.Count(value, "{") <= strings.Count(value, "}") || !containsAny(value, "{{", "{%") {
		return end
	}
	const maxTag = 512
	return max(end, start+templateEnd(s.text[start:min(len(s.text), end+maxTag)]))
}
