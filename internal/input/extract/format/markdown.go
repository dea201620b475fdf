package format

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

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
	slugs := map[string]int{}
	resume := 0 // an MDX comment or a <pre> can outlast the block in which it starts
	ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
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
			s.heading(s.text[start:end], slugs)
		}
		switch indented := node.Kind() == ast.KindCodeBlock; {
		case end <= resume:
		case indented && start >= resume && s.isIndentedText(node, source):
			s.nested(lines, body)
		case indented || node.Kind() == ast.KindFencedCodeBlock:
			s.samples = append(s.samples, span{start, end})
		case s.Kind == IndentedMarkdown && start >= resume && hasAnyPrefix(s.text[start:end], "import ", "export "):
			first := len(s.Refs)
			resume = s.statementEnd(start, end)
			s.prose(start, resume)
			s.markCode(first)
		default:
			resume = s.inline(max(start, resume), end)
		}
		return ast.WalkContinue, nil
	})
}

// maxNested bounds how often one text is read again as the body of a block.
const maxNested = 8

// nested reads the lines of a block, less their indent, as Markdown of its own.
func (s *scan) nested(lines *text.Segments, body int) {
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
	s.within(&u, verbatim, func(s *scan) { s.markdownBlocks(0) })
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
	headingID     = regexp.MustCompile(`\{:? *#([^\s}]+)[^}]*\}\s*$`)
	headingMarkup = regexp.MustCompile("(`[^`]*`)" + `|\]\([^)]*\)|\]\[[^\]]*\]|</?[a-zA-Z][^>]*>|\b_+([^_\s][^_]*)_+\b`)
)

// heading records the anchors that GitHub and site generators give a heading.
func (s *scan) heading(title string, seen map[string]int) {
	title = title[:min(len(title), 1024)]
	if id := headingID.FindStringSubmatch(title); id != nil {
		s.Anchors = append(s.Anchors, id[1])
	}
	slug := strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case r == '-' || unicode.In(r, unicode.L, unicode.M, unicode.N, unicode.Pc):
			return unicode.ToLower(r)
		}
		return -1
	}, unescapeEntities(headingMarkup.ReplaceAllString(strings.TrimSpace(title), "$1$2")))
	if seen[slug]++; seen[slug] > 1 {
		slug += "-" + strconv.Itoa(seen[slug]-1)
	}
	s.Anchors = append(s.Anchors, slug)
}

var (
	frontMatterField = regexp.MustCompile(`^\s*(#|\[|["']?[\pL\d_][^:=]*[:=])`)
	frontMatterDate  = regexp.MustCompile(`(?mi)^(?:date|pubdate|publishdate|published)\s*[:=]\s*["']?(\d{4})[-/](\d\d?)[-/](\d\d?)`)
)

// frontMatter reads a YAML or TOML header, and returns where the rest starts.
func (s *scan) frontMatter() int {
	var fence string
	for at, line := range s.lines(0, len(s.text)) {
		trimmed := strings.TrimRight(line, " \t")
		switch {
		case at == 0 && (trimmed == "---" || trimmed == "+++"):
			fence = trimmed
		case at == 0:
			return 0
		case trimmed == fence || fence == "---" && trimmed == "...":
			if header := s.text[len(fence):at]; strings.TrimSpace(header) != "" && !frontMatterField.MatchString(header) {
				return 0 // prose between two rules
			}
			s.FrontMatter = true
			s.yaml(0, at)
			if date := frontMatterDate.FindStringSubmatch(s.text[:at]); date != nil {
				s.Date, _ = time.Parse("2006 1 2", strings.Join(date[1:], " ")) // an impossible date is none
			}
			return at + len(line)
		}
	}
	return 0
}
