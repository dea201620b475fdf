package extract

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/link"
)

// inFolder makes a new working folder that has the files.
func inFolder(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		os.MkdirAll(filepath.Dir(name), 0o755)
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// expect compares a line for each link and each error with want.
func expect(t *testing.T, opts Options, inputs string, want ...string) {
	t.Helper()
	var got []string
	for file, err := range Inputs(strings.Fields(inputs), opts) {
		if err != nil {
			got = append(got, err.Error())
		}
		for _, l := range file.Links {
			line := l.URL
			if l.Finding != nil {
				line = fmt.Sprint(l.URL, " ", l.Finding.Reason, " ", l.Warning)
			}
			got = append(got, strings.TrimSpace(line))
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", inputs, diff)
	}
}

func gzipped(text string) string {
	var buf bytes.Buffer
	w := gzip.NewWriter(&buf)
	w.Write([]byte(text))
	w.Close()
	return buf.String()
}

func TestFolders(t *testing.T) {
	inFolder(t, map[string]string{
		".gitignore":               "*.md", // outside the repository
		"r/.git/config":            "http://git",
		"r/.gitignore":             "# http://comment\r\n*.log\r\n/docs/built/\r\n",
		"r/docs/.gitignore":        "!keep.log\n/top.md",
		"r/docs/a.md":              "http://a",
		"r/docs/built/b.md":        "http://built",
		"r/docs/drop.log":          "http://drop",
		"r/docs/font.woff":         "\x00 http://font",
		"r/docs/keep.log":          "http://keep",
		"r/docs/map.xml.gz":        gzipped("<urlset><url><loc>http://map</loc></url></urlset>"),
		"r/docs/node_modules/c.md": "http://module",
		"r/docs/store/index.db":    "http://index",
		"r/docs/store/warc/x":      "http://warc",
		"r/docs/sub/top.md":        "http://sub",
		"r/docs/top.md":            "http://top",
	})
	// Where these cannot be made, the result is the same.
	os.Symlink("..", "r/docs/loop")
	exec.Command("mkfifo", "r/docs/pipe.md").Run()

	all := []string{"http://a", "http://keep", "http://map", "http://sub"}
	expect(t, Options{}, "r", all...)
	expect(t, Options{}, "r/docs r/docs/a.md", all...)
	expect(t, Options{}, "r/docs/built r/docs/drop.log", "http://built", "http://drop")
	for _, err := range Inputs([]string{"r/docs/font.woff", "r"}, Options{}) {
		if !errors.Is(err, ErrBinary) {
			t.Errorf("a named font gave error %v", err)
		}
		break
	}
}

func TestSymbolicLinks(t *testing.T) {
	inFolder(t, map[string]string{
		"outside.md": "http://outside", "r/.git/config": "http://git", "r/.gitignore": "built",
		"r/built/b.md": "http://built", "r/z/own.md": "http://own [a](own.md)",
	})
	for name, target := range map[string]string{
		"alias": "r", "r/a.md": "z/own.md", "r/b.md": "built/b.md", "r/c.md": "b.md", "r/dir": "z",
		"r/git.md": ".git/config", "r/lost.md": "lost.md", "r/out.md": "../outside.md", "r/up": "..",
	} {
		if err := os.Symlink(target, name); err != nil {
			t.Skip(err)
		}
	}
	for _, folder := range []string{"r", "alias"} {
		var noted []string
		opts := Options{Note: func(note string) { noted = append(noted, filepath.Base(strings.Fields(note)[0])) }}
		expect(t, opts, folder, "http://own", "own.md ok", "http://built")
		if diff := cmp.Diff([]string{"git.md", "lost.md", "out.md", "up"}, noted); diff != "" {
			t.Error(diff)
		}
	}
	expect(t, Options{}, "r/out.md", "http://outside")
}

func TestArguments(t *testing.T) {
	inFolder(t, map[string]string{"huge.txt": strings.Repeat("x", 10_000), "latin.txt": "See http://a/K\xf6ln and http://b\x94"})
	if err := os.Truncate("huge.txt", 1<<30); err != nil {
		t.Fatal(err)
	}
	stdin := strings.NewReader("[a](http://u:p@a) [b](b.md) [c](http://c/{{x}})\n\n    http://indented <!-- holdfast-ignore -->")
	expect(t, Options{Stdin: stdin}, "huge.txt post.md:3 - http://[bad doi:10.1/x mailto:a@b latin.txt",
		"huge.txt: larger than the limit of 256 MiB",
		"post.md:3: no such file or folder, and not a URL that starts with https:// or http://",
		"http://u:p@a", "b.md unresolved", "http://c/{{x}} unresolved", "http://indented excluded",
		"http://[bad", "https://doi.org/10.1/x", "mailto:a@b", "http://a/K\ufffdln malformed-url", "http://b")
}

func TestRelativeLinks(t *testing.T) {
	cases := []string{
		"b%20c.md?plain ok", "b%20c.md#Über-uns ok", "b%20c.md#no ok fragment-missing", "#own ok", "#no ok fragment-missing",
		"../page.html#id ok", "../page.html#no ok fragment-missing", "../#top ok", "../static/logo.png#any ok",
		"gone.md file-missing", "gone.png file-missing",
		"/root.png unresolved", "route unresolved", "b%20c.html unresolved", "../logo.png unresolved",
	}
	post := "---\ntitle: T\n---\n# Own\n"
	for _, c := range cases {
		post += "[x](" + strings.Fields(c)[0] + ")\n"
	}
	inFolder(t, map[string]string{
		"docs/a.md": post, "docs/b c.md": "## Über uns", "static/logo.png": "\x00",
		"page.html":     `<p id=id><a href="docs/a.html"></a><a href="gone.html"></a><a href="#no"></a><a href="//cdn/x">`,
		"site/d e/f.md": "# G\n[a](../h?i#j) [b](/k) [c](#g)",
	})
	expect(t, Options{}, "docs", cases...)
	expect(t, Options{Fragments: true}, "page.html", "docs/a.html unresolved", "gone.html file-missing", "#no fragment-missing", "https://cdn/x")
	expect(t, Options{Base: "http://s/blog"}, "site", "http://s/blog/h?i#j", "http://s/k", "#g ok")
}

func TestTargetsTellLinksApart(t *testing.T) {
	inFolder(t, map[string]string{"a/p.md": "[x](i.png#f)", "b/p.md": "[x](i.png#f)"})
	var got []string
	for file := range Inputs([]string{"."}, Options{}) {
		got = append(got, file.Links[0].Target)
	}
	if diff := cmp.Diff([]string{"a/i.png#f", "b/i.png#f"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestServed(t *testing.T) {
	for _, c := range []struct{ contentType, body, want string }{
		{"text/html; charset=latin1", "<base href=/b/><a href='\xe9#f'>", "[http://s/b/%C3%A9#f] []"},
		{"application/gzip", gzipped("<sitemapindex><sitemap><loc>http://s/1.xml</loc></sitemap></sitemapindex>"), "[] [http://s/1.xml]"},
		{"text/html", "<?xml version='1.0'?><rss><link>/a</link></rss>", "[http://s/a] []"},
		{"text/plain", "http://a\nhttp://b", "[http://a http://b] []"},
		{"text/csv", "http://a/,1", "[http://a/] []"},
		{"application/json", `["http:\/\/a"]`, "[http://a] []"},
	} {
		file, sitemaps, err := Served(link.URL("http://s/page"), c.contentType, []byte(c.body))
		var urls []string
		for _, l := range file.Links {
			urls = append(urls, l.URL)
		}
		if got := fmt.Sprint(urls, sitemaps); err != nil || got != c.want {
			t.Errorf("%s: got %s, %v, want %s", c.contentType, got, err, c.want)
		}
	}
}

func TestRewrite(t *testing.T) {
	const post = "---\ndate: 2019-06-01T10:00:00Z\n---\n[a][r] [b](b.md) [c](doi:10.1/x)\n\n[r]: http://old"
	file, err := Parse("p.md", strings.NewReader(post))
	if err != nil || file.Date.Format(time.DateOnly) != "2019-06-01" {
		t.Fatalf("got date %v, %v", file.Date, err)
	}
	for i, l := range file.Links {
		got, err := Rewrite("p.md", []byte(post), []Edit{{l, "http://new"}})
		if i < 2 && err == nil || i == 2 && string(got) != strings.Replace(post, "old", "new", 1) {
			t.Errorf("%s: got %q, %v", l.URL, got, err)
		}
	}
	if _, err := Rewrite("p.md", []byte("\n"+post), []Edit{{file.Links[2], "http://new"}}); err == nil {
		t.Error("a file that had changed was rewritten")
	}
}

func TestLongList(t *testing.T) {
	row := "https://a.test/" + strings.Repeat("x", 1000) + "\n"
	rows := listPart/len(row) + 100
	inFolder(t, map[string]string{"urls": strings.Repeat(row, rows)})
	links, last, ends := 0, 0, 0
	for file, err := range Inputs([]string{"urls"}, Options{Piece: 1 << 20}) {
		if err != nil || len(file.Links) == rows {
			t.Fatalf("got %d links at once, %v", len(file.Links), err)
		}
		for _, l := range file.Links {
			links, last = links+1, l.Line
		}
		if !file.More {
			ends++
		}
	}
	if links != rows || last != rows || ends != 1 {
		t.Errorf("got %d links up to line %d and %d ends, want %d and one", links, last, ends, rows)
	}
}

func TestFields(t *testing.T) {
	for url, want := range map[string]bool{
		"https://{user}.a.test/": true, "https://a.test/repos/{owner}/{repo}": true, "http://#{host}:80/": true,
		`https://a.test/svg?\frac{a}{b}`: false, "https://a.test/{6B29FC40-CA47-1067}/a.pdf": false,
	} {
		file, err := Parse("a.html", strings.NewReader(`<a href="`+url+`">`))
		if err != nil || len(file.Links) != 1 || (file.Links[0].Finding == filledIn) != want {
			t.Errorf("%s: got %+v, %v", url, file.Links, err)
		}
	}
}

func FuzzPatterns(f *testing.F) {
	f.Add("!/a/**/[b-c]*.md\n\\#x/", "a/{b,c}/**/*.md")
	dir := f.TempDir()
	os.MkdirAll(filepath.Join(dir, "a/b"), 0o755)
	os.WriteFile(filepath.Join(dir, "a/b/c.md"), nil, 0o644)
	f.Fuzz(func(t *testing.T, patterns, glob string) {
		t.Chdir(dir)
		os.WriteFile(ownIgnore, []byte(patterns), 0o644)
		if strings.Contains(glob, "..") {
			return
		}
		found := 0
		for src := range sources([]string{".", "./" + glob}, []string{patterns}) {
			if src.found && filepath.Base(src.path) == "c.md" {
				found++
			}
		}
		if found > 1 {
			t.Errorf("one file is read %d times", found)
		}
	})
}
