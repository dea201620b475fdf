package report

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"github.com/holdfast/holdfast/link"
)

func TestClean(t *testing.T) {
	for in, want := range map[string]string{
		"café 日本語 می\u200cخواهم":   "café 日本語 می\u200cخواهم",
		"a\r\nb\tc":                "a  b c",
		"\x1b[2J\x7f\u009b":        `\x1b[2J\x7f\u009b`,
		"a\u202eb\u2066\u2028":     `a\u202eb\u2066\u2028`,
		"\x9b31m":                  "\ufffd31m",
		" ::error::x ##[group]":    ` \x3a:error::x ##\x5bgroup]`,
		"http://[::1]/std::vector": "http://[::1]/std::vector",
	} {
		if got := Clean(in); got != want {
			t.Errorf("Clean(%q) = %q, want %q", in, got, want)
		}
	}
}

func TestCell(t *testing.T) {
	for _, formula := range []string{"=1+1", "+1", "-1", "@SUM(A1)", " =1", "\tx", "\rx", "＝1"} {
		if got := Cell(formula); got != "'"+formula {
			t.Errorf("Cell(%q) = %q", formula, got)
		}
	}
	for _, text := range []string{"", "a=1", "https://example.org/", "two\nlines"} {
		if got := Cell(text); got != text {
			t.Errorf("Cell(%q) = %q", text, got)
		}
	}
}

var hostile = []string{
	"\x1b]0;title\a\u009b2J\u202egnp.exe\x00\xff",
	"x\n::error::forged\r\n## heading\n- item",
	"::stop-commands::x ##[error]y %0A a,line=9::b",
	"=HYPERLINK(\"https://evil.example\",\"x\")",
	"`a`` <img src=x onerror=y> ![i](https://evil.example) *b* @someone ```",
	"https://example.org/a><script>x</script>",
	"]]></failure><testcase name=\"x\"/>&amp;\uffff",
	" ",
}

// withText returns results that have text wherever a stranger can put some.
func withText(text string) (results []link.Result) {
	for _, reason := range []link.Reason{link.NotFound, link.PermanentRedirect, link.HostParked, link.ProxyError} {
		results = append(results, result(text, reason, text, 1, func(r *link.Result) {
			r.Detail, r.Host, r.FinalURL, r.MovedTo = text, text, link.URL(text+"/"), link.URL(text)
			r.Cited = append(r.Cited, link.Citation{File: text, Line: 2})
			r.Warnings = []link.Warning{link.WarnAssetsMissing}
			r.Archive = &link.Archived{Change: link.New, MissingAssets: []link.URL{link.URL(text)}}
		}))
	}
	return results
}

var (
	anyTag     = regexp.MustCompile(`<[^>]*>`)
	inertTag   = regexp.MustCompile(`^</?(code|a)[ >]`)
	annotation = regexp.MustCompile(`^::(error|warning|notice) (file=[^,:]+,line=\d,)?title=[^,:]+::`)
)

// markdownShape returns the tags that a report renders to, but for its own code spans and links.
func markdownShape(t *testing.T, report string) (shape string) {
	var page bytes.Buffer
	converter := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	if err := converter.Convert([]byte(report), &page); err != nil {
		t.Fatal(err)
	}
	for _, tag := range anyTag.FindAllString(page.String(), -1) {
		if !inertTag.MatchString(tag) {
			shape += tag
		}
	}
	return shape
}

func FuzzTextStaysText(f *testing.F) {
	for _, text := range hostile {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if text == "" {
			return
		}
		for _, name := range Formats() {
			format := Format(name)
			got, tame := render(t, format, Options{}, withText(text)...), render(t, format, Options{}, withText("tame")...)
			lines := strings.Split(got, "\n")
			ok := utf8.ValidString(got) && len(lines) == strings.Count(tame, "\n")+1 && !strings.Contains(got, "##[")
			for _, line := range lines {
				isCommand := strings.HasPrefix(strings.TrimSpace(line), "::")
				ok = ok && !strings.ContainsFunc(line, isHazard) && (!isCommand || format == GitHub && annotation.MatchString(line))
			}
			switch format {
			case JSONL:
				var back link.Result
				ok = ok && json.Unmarshal([]byte(lines[0]), &back) == nil && back.URL == string([]rune(text))
			case CSV:
				rows, err := csv.NewReader(strings.NewReader(got)).ReadAll()
				ok = ok && err == nil
				for _, row := range rows {
					for _, cell := range row {
						ok = ok && strings.IndexAny(strings.TrimSpace(cell), "=+-@") != 0
					}
				}
			case Markdown:
				ok = ok && markdownShape(t, got) == markdownShape(t, tame)
			case JUnit:
				var file struct {
					Suite junitSuite `xml:"testsuite"`
				}
				ok = ok && xml.Unmarshal([]byte(got), &file) == nil && len(file.Suite.Cases) == file.Suite.Tests
			case SARIF:
				ok = ok && json.Valid([]byte(got))
			}
			if !ok {
				t.Errorf("%s lets %q through:\n%s", format, text, got)
			}
		}
	})
}
