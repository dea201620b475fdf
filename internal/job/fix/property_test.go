package fix

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/holdfast/holdfast/internal/dev/webtest"
)

// In a piece, @ is a link, ¬ a URL that is no link, and ~ some words. The first piece starts the file.
var formats = []struct {
	ext    string
	escape *strings.Replacer
	pieces []string
}{
	{"md", strings.NewReplacer(), []string{dated, "~ [~](@ \"~\")  \n\n", "(@), <@>.\n\n", "[¬](@)\n\n", "[r]: @\n\n", "`¬` ~\n\n", "```\n¬\n```\n\n",
		"# ~\n\n    ¬\n\n", "<!-- ¬ -->\n\n", "¬ <!-- holdfast-ignore -->\n\n", "|a|b|\n|-|-|\n|@|~|\n\n"}},
	{"html", strings.NewReplacer("&", "&amp;"), []string{"<!doctype html>\n", "<a href=\"@\">¬</a>\n", "<IMG\tSRC='@'>~", "<!-- <a href=\"¬\"> -->\n", "<pre>¬\n~</pre>\n"}},
	{"rst", strings.NewReplacer(), []string{"Title\n=====\n\n", "`~ <@>`_\n\n", ".. _t: @\n\n", "~::\n\n  ¬\n\n", "``¬`` @.\n\n"}},
	{"adoc", strings.NewReplacer(), []string{"= Title\n\n", "~ @[~]\n\n", "----\n¬\n----\n\n", "// ¬\n"}},
	{"tex", strings.NewReplacer("#", `\#`), []string{"\\section{A}\n", "~ \\url{@}\n", "\\href{@}{~} % ¬\n"}},
	{"csv", strings.NewReplacer(), []string{"id;url;note\n", "1;@;~\n", "2;\"@\";\"~\n~\"\n", ";;\n"}},
	{"jsonl", strings.NewReplacer("/", `\/`), []string{"{\"a\": 1.0}\n", "{\"url\":  \"@\", \"~\": []}\n"}},
	{"yaml", strings.NewReplacer(), []string{"---\n", "- @ # ¬\n", "- ['@', \"~\"]\n"}},
	{"txt", strings.NewReplacer(), []string{"~\n", "  @\t\n", "~ “@”, @.\n", "~\n~\n~\n~\n~\n~\n~\n"}},
}

var fates = [][2]string{
	{"https://a.test/old", "https://a.test/new?a=1&b=2"},
	{"https://a.test/old#part", "https://a.test/new?a=1&b=2#part"},
	{"https://a.test/gone?c&d#e", snapshots + "20190520120000/https://a.test/gone?c&d#e"},
	{"https://a.test/old-but-fine", "https://a.test/old-but-fine"},
	{"https://a.test/old/unsaved", "https://a.test/old/unsaved"},
	{"https://a.test/wall", "https://a.test/wall"},
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

// randomFile returns a file, and what fix should make of it.
func randomFile(r *rand.Rand, wide bool) (name string, versions [2]string) {
	format := pick(r, formats...)
	template := format.pieces[0]
	for range 1 + r.IntN(25) {
		template += pick(r, format.pieces[1:]...)
	}
	for _, c := range strings.TrimSuffix(template, pick(r, "", "\n")) {
		fate, words := pick(r, fates...), pick(r, "word", "café crème", "東京 😀", "two  spaces")
		for i := range versions {
			switch c {
			case '@':
				versions[i] += format.escape.Replace(fate[i])
			case '¬':
				versions[i] += format.escape.Replace(fate[0])
			case '~':
				versions[i] += words
			default:
				versions[i] += string(c)
			}
		}
	}
	mark, lineEnd, order := pick(r, "", "\ufeff"), pick(r, "\n", "\r\n", "\r"), pick(r, unicode.BigEndian, unicode.LittleEndian)
	for i, text := range versions {
		text = strings.ReplaceAll(text, "\n", lineEnd)
		if versions[i] = mark + text; wide {
			versions[i], _ = unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		}
	}
	names := []string{"post", "a post", "café/post"}
	if runtime.GOOS != "windows" {
		names = append(names, "a \"b\"\tc")
	}
	return fmt.Sprint(pick(r, names...), r.Int(), ".", format.ext), versions
}

func TestNothingButTheLinksChanges(t *testing.T) {
	for seed, way := range []string{"--write", "git apply", "patch -p1 --binary"} {
		t.Run(way, func(t *testing.T) {
			command := strings.Fields(way)
			write := way == "--write"
			if _, err := exec.LookPath(command[0]); err != nil && !write {
				t.Skipf("%s is not installed", command[0])
			}
			inLab(t, func(l *lab) {
				page := webtest.Article("Tides")
				l.web.Handle("a.test", webtest.Site{"/old": moved("/new?a=1&b=2"), "/new": page, "/old-but-fine": page, "/wall": webtest.Status(403)})
				l.archive(page, "20190520120000")
				r := rand.New(rand.NewPCG(1, uint64(seed)))
				want := map[string]string{}
				for range 60 {
					name, versions := randomFile(r, write && r.IntN(3) == 0)
					l.write(name, versions[0])
					want[name] = versions[1]
				}
				if o := l.fix(write, slices.Sorted(maps.Keys(want))...); !write {
					apply := exec.Command(command[0], command[1:]...)
					apply.Stdin = strings.NewReader(o.diff)
					if out, err := apply.CombinedOutput(); err != nil || strings.Contains(string(out), "offset") {
						t.Fatalf("%v:\n%s", err, out)
					}
				}
				for name, text := range want {
					l.expect(name, text)
				}
				if again := l.fix(true, slices.Sorted(maps.Keys(want))...); again.Replaced > 0 {
					t.Errorf("a second run changed more:\n%s", again.diff)
				}
			})
		})
	}
}
