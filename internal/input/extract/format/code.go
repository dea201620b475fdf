package format

import (
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/memo"
)

var (
	// blockTag matches a tag of Liquid and its kin, a Hugo shortcode or a WordPress one.
	// Its groups are the opening mark, the mark of a closing tag, and the name.
	blockTag = memo.Regexp(`(\{%-?|\{\{[<%]|\[)[ \t]*(end|/[ \t]*)?([a-zA-Z][\w-]*)?`)
	// codeName matches the names that generators and Sphinx extensions give to blocks that are not prose.
	codeName = memo.Regexp(`(?i)code|highlight|prism|syntax|snippet|listing|literal|terminal|console|shell|prompt|command|` +
		`python|jupyter|doctest|^(test(setup|cleanup|output)|text|pre|cli|bash|sh|plot|program-output|productionlist|` +
		`math|katex|mermaid|graphviz|(plant)?uml|comment|http:example)$`)
)

// codeBlocks returns what lies between tags such as {% highlight %} and
// {% endhighlight %}, which a generator takes out before it reads the format.
func codeBlocks(text string) []span {
	if !containsAny(text, "{%", "{{<", "[/code]", "[/sourcecode]") {
		return nil
	}
	var blocks []span
	open := map[string]int{} // by name, where the last such tag's arguments start
	last := ""
	for _, m := range blockTag().FindAllStringSubmatchIndex(text, -1) {
		name, closes := last, m[4] >= 0 // Zola's {% end %} has no name
		if m[6] >= 0 {
			name = text[m[6]:m[7]]
		}
		isShown := m[0] > 0 && text[m[0]-1] == '`'
		isLabel := text[m[0]] == '[' && (m[6] < 0 || name != "code" && name != "sourcecode")
		if isShown || isLabel || m[6] < 0 && !closes {
			continue
		}
		start, isOpen := open[name]
		switch {
		case !closes:
			open[name], last = m[1], name
		case isOpen && codeName().MatchString(name):
			delete(open, name)
			for len(blocks) > 0 && blocks[len(blocks)-1].start >= start {
				blocks = blocks[:len(blocks)-1]
			}
			if len(blocks) > 0 {
				start = max(start, blocks[len(blocks)-1].end)
			}
			blocks = append(blocks, span{start, m[0]})
		}
	}
	return blocks
}

// withoutCode runs a reader on the text with its [codeBlocks] blanked, which moves nothing.
func (s *scan) withoutCode(read func(*scan)) {
	text, blocks := s.text, codeBlocks(s.text)
	if len(blocks) > 0 {
		blanked := []byte(text)
		for _, block := range blocks {
			for i := block.start; i < block.end; i++ {
				if blanked[i] != '\n' {
					blanked[i] = ' '
				}
			}
		}
		s.text, s.samples = string(blanked), slices.Concat(s.samples, blocks)
	}
	read(s)
	s.text = text
}

// markCode keeps the links from the index first on from being rewritten.
func (s *scan) markCode(first int) {
	for i := first; i < len(s.Refs); i++ {
		s.Refs[i].syntax |= code
	}
}

// followsCode reports whether a link that comes after text is in a style sheet, or is a module's import.
func followsCode(text string) bool {
	text = strings.ToLower(text[max(0, len(text)-32):])
	text = strings.TrimSuffix(strings.TrimRight(text, " \t\r\n\"'"), "&quot;")
	return strings.HasSuffix(text, "url(") || strings.HasSuffix(text, "import") || strings.HasSuffix(text, "from")
}
