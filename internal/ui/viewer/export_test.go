package viewer

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/link"
)

// exportTo returns the map of copies, and the content of every file in the folder.
func exportTo(t *testing.T, dir string, pages saved.Pages, filter saved.Filter) (copies, files map[string]string) {
	t.Helper()
	site, err := ExportSite(t.Context(), dir, pages, filter)
	check(t, err)
	files = map[string]string{}
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(content)
		return err
	}))
	check(t, json.Unmarshal([]byte(files[mapFile]), &copies))
	for u, path := range copies {
		if files[path] == "" || !strings.Contains(files[indexFile], `href="`+path) || site.Pages != len(copies) {
			t.Errorf("%s is at %q, which is missing, unlisted or not among the %d counted", u, path, site.Pages)
		}
	}
	return copies, files
}

func smallStore(t *testing.T) saved.Pages {
	picture := swell()
	dir, records := storeOf(t,
		capture{url: "https://a.test/", kind: "text/html", at: may(1), body: htmlPage("Front", "first")},
		capture{url: "https://a.test/", kind: "text/html", at: may(5), body: htmlPage("Front",
			`second <a href="https://b.test/#part">kept</a> <a href="/away">not kept</a> <img src="/a.png"><img src="/secret.png"><img src="/a.svg"><img src="/trick.png"><img src="/lost.png">`)},
		capture{url: "https://b.test/", kind: "text/plain", at: may(2), body: "<plain>"},
		capture{url: "https://b.test/secret", kind: "text/html", at: may(2), body: htmlPage("Confidential", "confidential"), private: true},
		capture{url: "https://b.test/a.pdf", kind: "application/pdf", at: may(2), body: "%PDF"},
		capture{url: "https://a.test/a.png", kind: "image/png", at: may(5), body: picture, asset: true},
		capture{url: "https://a.test/secret.png", kind: "image/png", at: may(5), body: picture + "confidential", asset: true, private: true},
		capture{url: "https://a.test/a.svg", kind: "image/svg+xml", at: may(5), body: "<svg><script/></svg>", asset: true},
		capture{url: "https://a.test/trick.png", kind: "image/png", at: may(5), body: "<html><script></script>", asset: true},
		capture{url: "https://b.test/damaged", kind: "text/html", at: may(2), body: htmlPage("Damaged", "")})
	damage(t, dir, records[len(records)-1])
	return openPages(t, dir)
}

func TestExport(t *testing.T) {
	pages, dir := smallStore(t), t.TempDir()
	check(t, os.Mkdir(filepath.Join(dir, "pages"), 0o755))
	check(t, os.WriteFile(filepath.Join(dir, "pages", "mine-0123456789abcdef.html"), []byte("mine"), 0o644))
	check(t, os.WriteFile(filepath.Join(dir, "notes.txt"), []byte("mine"), 0o644))
	check(t, os.WriteFile(filepath.Join(dir, ledgerFile), []byte("notes.txt\n"), 0o644))
	if copies, files := exportTo(t, dir, pages, saved.Filter{IncludePrivate: true}); len(copies) != 3 || strings.Count(files[copies["https://a.test/"]], "../images/") != 2 {
		t.Errorf("with private captures, got %v", copies)
	}

	copies, files := exportTo(t, dir, pages, saved.Filter{})
	for name, content := range files {
		if strings.Contains(strings.ToLower(content), "confidential") || strings.Contains(content, "<script") {
			t.Errorf("%s has what must not be published: %.200q", name, content)
		}
	}
	if files["notes.txt"] != "mine" || files["pages/mine-0123456789abcdef.html"] != "mine" || len(copies) != 2 {
		t.Errorf("got %v in %v", copies, slices.Sorted(maps.Keys(files)))
	}
	front := files[copies["https://a.test/"]]
	for text, want := range map[string]int{"second": 1, `href="` + filepath.Base(copies["https://b.test/"]) + `#part"`: 1, `href="https://a.test/away"`: 1,
		`src="../images/`: 1, `src="data:image/svg+xml;base64,`: 1, "src=": 2, `href="/`: 0} {
		if got := strings.Count(front, text); got != want {
			t.Errorf("%s is there %d times, want %d:\n%s", text, got, want, front)
		}
	}
}

func TestExportFilters(t *testing.T) {
	pages := smallStore(t)
	for name, c := range map[string]struct {
		filter saved.Filter
		want   []string
	}{
		"host":    {saved.Filter{Hosts: []string{"b.test"}}, []string{"https://b.test/"}},
		"since":   {saved.Filter{Since: may(3)}, []string{"https://a.test/"}},
		"until":   {saved.Filter{Until: may(2)}, []string{"https://a.test/"}},
		"verdict": {saved.Filter{Verdicts: []link.Verdict{link.Dead}}, nil},
	} {
		copies, files := exportTo(t, t.TempDir(), pages, c.filter)
		if got := slices.Sorted(maps.Keys(copies)); !slices.Equal(got, c.want) || name == "until" && strings.Contains(files[copies[got[0]]], "second") {
			t.Errorf("by %s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestExportLeavesAnothersIndexAlone(t *testing.T) {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, indexFile), []byte("mine"), 0o644))
	_, err := ExportSite(t.Context(), dir, smallStore(t), saved.Filter{})
	content, _ := os.ReadFile(filepath.Join(dir, indexFile))
	if files, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), indexFile) || string(content) != "mine" || len(files) != 1 {
		t.Errorf("got %v, and %q among %v", err, content, files)
	}
}

func TestExportStops(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := ExportSite(ctx, t.TempDir(), smallStore(t), saved.Filter{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
