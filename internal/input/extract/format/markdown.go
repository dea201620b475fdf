package format

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/holdfast/holdfast/internal/memo"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// MaxMarkdownSteps bounds the lines of a Markdown file, each counted once for
// every block that holds it.
const MaxMarkdownSteps = 2_000_000

// blocks tells code from text. goldmark's inline parsers are left out: several
// take quadratic time, and none says where a URL is written.
var blocks = sync.OnceValue(func() parser.Parser {
	parsers := parser.DefaultBlockParsers()
	for i, p := range parsers {
		parsers[i].Value = metered{p.Value.(parser.BlockParser)}
	}
	return parser.NewParser(parser.WithBlockParsers(parsers...))
})

// A metered parser enforces the limits.
type metered struct{ parser.BlockParser }

type meter struct {
	parser.Context
	steps int
}

func (m metered) Open(parent ast.Node, r text.Reader, pc parser.Context) (ast.Node, parser.State) {
	node, state := m.BlockParser.Open(parent, r, pc)
	if node != nil {
		pc.(*meter).step()
	}
	return node, state
}

func (m metered) Continue(node ast.Node, r text.Reader, pc parser.Context) parser.State {
	pc.(*meter).step()
	return m.BlockParser.Continue(node, r, pc)
}

func (m *meter) step() {
	if len(m.OpenedBlocks()) > MaxDepth {
		panic(refusal{fmt.Errorf("nested deeper than the limit of %d levels", MaxDepth)})
	}
	if m.steps++; m.steps > MaxMarkdownSteps {
		panic(refusal{fmt.Errorf("longer than the limit of %d lines and blocks", MaxMarkdownSteps)})
	}
}

func (s *scan) markdown() {
	s.markdownBlocks(s.frontMatter())
}

// markdownBlocks reads the text from the offset body on.
func (s *scan) markdownBlocks(body int) {
	source := []byte(s.text[body:])
	root := blocks().Parse(text.NewReader(source), parser.WithContext(&meter{Context: parser.NewContext()}))
	resume := 0 // an MDX comment or a <pre> can outlast the block in which it starts
	ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if fence, ok := node.(*ast.FencedCodeBlock); ok && entering && fence.Info != nil && body+fence.Info.Segment.Start >= resume {
			if s.directive(fence, body) {
				return ast.WalkContinue, nil
			}
		}
		if !entering || node.Type() != ast.TypeBlock || node.Lines().Len() == 0 {
			return ast.WalkContinue, nil
		}
		lines := node.Lines()
		start, end := body+lines.At(0).Start, body+lines.At(lines.Len()-1).Stop
		switch node := node.(type) {
		case *ast.HTMLBlock:
			if node.HasClosure() {
				end = body + node.ClosureLine.Stop
			}
		case *ast.Heading:
			s.heading(s.text[start:end])
		}
		switch indented := node.Kind() == ast.KindCodeBlock; {
		case end <= resume:
		case indented && start >= resume && s.isIndentedText(node, source):
			s.nested(lines, body, (*scan).markdownBody)
		case indented || node.Kind() == ast.KindFencedCodeBlock:
			s.samples = append(s.samples, span{start, end})
		case s.Kind == IndentedMarkdown && start >= resume && hasAnyPrefix(s.text[start:end], "import ", "export "):
			first := len(s.Refs)
			resume = s.statementEnd(start, end)
			s.prose(start, resume)
			s.markCode(first)
		default:
			s.targets(s.text[start:end])
			resume = s.inline(max(start, resume), end)
		}
		return ast.WalkContinue, nil
	})
}

// maxNested bounds how often one text is read again as the body of a block.
const maxNested = 8

func (s *scan) markdownBody() { s.markdownBlocks(0) }

// nested reads the lines of a block, less their indent, as a text of its own.
func (s *scan) nested(lines *text.Segments, body int, read func(*scan)) {
	if lines.Len() == 0 {
		return
	}
	if s.depth >= maxNested {
		s.inline(body+lines.At(0).Start, body+lines.At(lines.Len()-1).Stop)
		return
	}
	var u unescaped
	for _, line := range lines.Sliced(0, lines.Len()) {
		for at := body + line.Start; at < body+line.Stop; at++ {
			u.append(s.text[at:at+1], at, at+1)
		}
	}
	s.within(&u, verbatim, read)
}

var (
	mystDirective = memo.Regexp(`^\{([\w:-]+)\}`)
	// mystProse matches the directives that hold text. Quarto names a language in the same way.
	mystProse = memo.Regexp(`^(admonition|attention|caution|danger|error|hint|important|note|seealso|tip|warning|todo|` +
		`version\w+|deprecated|topic|sidebar|margin|epigraph|pull-quote|card|dropdown|toggle|tab|tab-set|tab-item|grid[\w-]*|` +
		`container|div|only|glossary|figure|figure-md|image|table|list-table|exercise|solution|prf:\w+)$`)
)

// directive reads a fence that is one of MyST's directives, and reports whether its content is no code.
func (s *scan) directive(fence *ast.FencedCodeBlock, body int) bool {
	start, end := body+fence.Info.Segment.Start, body+fence.Info.Segment.Stop
	m := mystDirective().FindStringSubmatch(s.text[start:end])
	if m == nil {
		if _, list, ok := strings.Cut(s.text[start:end], "{"); ok {
			s.attributes("{" + list)
		}
		return false
	}
	isFile := s.argument(m[1], start+len(m[0]), end)
	switch lines := fence.Lines(); {
	case m[1] == "eval-rst":
		s.nested(lines, body, (*scan).rst)
	case m[1] == "toctree":
		for _, line := range lines.Sliced(0, lines.Len()) {
			s.tocEntry(body+line.Start, s.text[body+line.Start:body+line.Stop])
		}
	case mystProse().MatchString(m[1]):
		if !isFile {
			s.inline(start+len(m[0]), end)
		}
		s.nested(lines, body, (*scan).markdownBody)
	default:
		return false
	}
	return true
}

// statementEnd returns the end of the MDX import or export in the block at
// start:end. One whose brace is still open goes on to a line that starts with its closer.
func (s *scan) statementEnd(start, end int) int {
	if block := s.text[start:end]; strings.Count(block, "{") <= strings.Count(block, "}") {
		return end
	}
	for at, line := range s.lines(end, len(s.text)) {
		if strings.HasPrefix(line, "}") {
			return at + len(line)
		} else if hasAnyPrefix(strings.TrimLeft(line, " \t>-*"), "import ", "export ") {
			break
		}
	}
	return end
}

// isIndentedText reports whether what CommonMark takes for code is a footnote's
// next paragraph, the body of a MkDocs admonition or tab, or MDX.
func (s *scan) isIndentedText(code ast.Node, source []byte) bool {
	if s.Kind == IndentedMarkdown {
		return true
	}
	opener, ok := code.PreviousSibling().(*ast.Paragraph)
	return ok && slices.ContainsFunc(opener.Lines().Sliced(0, opener.Lines().Len()), func(line text.Segment) bool {
		return hasAnyPrefix(string(line.Value(source)), "[^", "!!! ", "???", `=== "`)
	})
}

var (
	frontMatterField = memo.Regexp(`^\s*(#|\[|["']?[\pL\d_][^:=]*[:=])`)
	frontMatterDate  = memo.Regexp(`(?mi)^(?:date|pubdate|publishdate|published)\s*[:=]\s*["']?(\d{4})[-/](\d\d?)[-/](\d\d?)`)
)

const maxFrontMatter = 64 << 10

// FrontMatter returns the YAML or TOML at the head of a file, and whether it is TOML.
func FrontMatter(data []byte) (header string, isTOML bool) {
	s := scan{text: ToText(data[:min(len(data), maxFrontMatter)])}
	inside, _ := s.header()
	return s.at(inside), strings.HasPrefix(s.text, "+++")
}

// frontMatter reads a YAML or TOML header, and returns where the rest starts.
func (s *scan) frontMatter() int {
	inside, end := s.header()
	s.FrontMatter = end > 0
	s.yaml(0, inside.end)
	if date := frontMatterDate().FindStringSubmatch(s.at(inside)); date != nil {
		s.Date, _ = time.Parse("2006 1 2", strings.Join(date[1:], " ")) // an impossible date is none
	}
	return end
}

// header returns what lies between the fences of the front matter, and where the second ends.
func (s *scan) header() (inside span, end int) {
	var fence string
	for at, line := range s.lines(0, len(s.text)) {
		trimmed := strings.TrimRight(line, " \t")
		switch {
		case at == 0 && (trimmed == "---" || trimmed == "+++"):
			fence = trimmed
		case at == 0:
			return span{}, 0
		case trimmed == fence || fence == "---" && trimmed == "...":
			if header := s.text[len(fence):at]; strings.TrimSpace(header) != "" && !frontMatterField().MatchString(header) {
				return span{}, 0 // prose between two rules
			}
			return span{len(fence), at}, at + len(line)
		}
	}
	return span{}, 0
}
