package main

import (
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/dev/webtest"
)

func TestLinksFromAPrivatePageStayPrivate(t *testing.T) {
	web := newWeb(t)
	list := webtest.HTML(`<title>List</title><h1>List</h1><a href="https://b.test/unlisted">a</a> <a href="https://b.test/unlisted-and-lost">b</a> <a href="https://b.test/open">c</a>`)
	web.Handle("a.test", webtest.Site{"/list": list, "/in": webtest.Redirect(http.StatusFound, "https://cdn.test/blob")})
	web.Handle("cdn.test", webtest.Site{"/blob": list})
	web.Handle("b.test", webtest.Site{"/unlisted": webtest.Article("Unlisted"), "/open": webtest.Article("Open")})
	for _, input := range [][]string{{"--from", "https://ann:pw@a.test/list"}, {"--from", "https://a.test/in?token=1"}, {"--site", "https://ann:pw@a.test/list"}} {
		dir := t.TempDir()
		run := func(args ...string) string {
			out, _ := process(web, dir, args...).Output()
			return string(out)
		}
		os.WriteFile(filepath.Join(dir, "post.md"), []byte("<https://b.test/open>"), 0o600)
		report := run(append([]string{"archive", "--delay", "0s", "--format", "jsonl", "post.md"}, input...)...)
		for line := range strings.Lines(report) {
			if strings.Contains(line, `"url":"https://b.test/`) && strings.Contains(line, `"private":true`) != strings.Contains(line, "unlisted") {
				t.Errorf("%s: %s", input, line)
			}
		}
		for _, takedown := range []string{"nothing", `^https://(a|cdn)\.test/`} {
			run("prune", "--exclude", takedown)
			run("export", "--to", "out/")
			run("export", "--table", "links", "--to", "out/links.csv")
			var published strings.Builder
			fs.WalkDir(os.DirFS(filepath.Join(dir, "out")), ".", func(name string, _ fs.DirEntry, _ error) error {
				content, _ := os.ReadFile(filepath.Join(dir, "out", name))
				published.WriteString(name + strings.ToLower(string(content)))
				return nil
			})
			if text := published.String(); strings.Contains(text, "unlisted") || !strings.Contains(text, "b.test/open") {
				t.Errorf("%s, less %s: the exports have the unlisted link, or lack the open one", input, takedown)
			}
			os.RemoveAll(filepath.Join(dir, "out"))
		}
	}
}
