package fix

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/internal/ui/viewer"
	"github.com/holdfast/holdfast/link"
)

const (
	unsaved = "https://gone.test/unsaved"
	copies  = "https://mine.test/copies/"
)

// exportThenLose archives two pages and exports them before they die. It returns the site's map, and the path of unsaved.
func (l *lab) exportThenLose() (list, path string) {
	l.web.Handle("gone.test", webtest.Site{"/unsaved": webtest.Article("Lost"), "/saved": webtest.Article("Kept")})
	engine := crawl.New(l.store, l.options)
	defer engine.Close()
	l.must(engine.Archive(l.Context(), crawl.URLs(unsaved, "https://gone.test/saved"), func(link.Result) error { return nil }))
	_, err := viewer.ExportSite(l.Context(), "site", saved.Pages{Store: storage.Of(l.store).Reader}, saved.Filter{})
	l.must(err)
	written, err := os.ReadFile("site/copies.json")
	l.must(err)
	var paths map[string]string
	l.must(json.Unmarshal(written, &paths))
	l.web.Handle("gone.test", webtest.Site{})
	l.copies = copies
	time.Sleep(2 * time.Hour)
	return string(written), paths[unsaved]
}

func TestCopyStandsInForAMissingSnapshot(t *testing.T) {
	for _, published := range []bool{true, false} {
		inLab(t, func(l *lab) {
			list, path := l.exportThenLose()
			if published {
				l.web.Handle("mine.test", webtest.Site{"/copies/copies.json": webtest.Content("application/json", list)})
			}
			const others = "<https://gone.test/never-unsaved>\n"
			l.write("a.md", dated+"<"+unsaved+"#part> <https://gone.test/saved> "+others)
			o := l.fix(true, "a.md")
			l.expect("a.md", dated+"<"+copies+path+"#part> <https://web.archive.org/web/20190520120000/https://gone.test/saved> "+others)
			if o.Dead != 1 || strings.Contains(o.notes, "once you publish") == published {
				t.Errorf("published %v: %d dead, with the notes\n%s", published, o.Dead, o.notes)
			}
			l.expectNote(l.fix(true, "a.md"), "no copy")
		})
	}
}

func TestCopyIsNotUsedOnADoubt(t *testing.T) {
	for note, prepare := range map[string]func(*lab){
		"lists no copy": func(l *lab) { l.web.Handle("mine.test", webtest.Content("application/json", "{}")) },
		"names no page": func(l *lab) {
			l.web.Handle("mine.test", webtest.Content("application/json", `{"`+unsaved+`": "../x>[a](b)"}`))
		},
		"gave no answer": func(l *lab) { l.web.Handle("web.archive.org", webtest.Status(503)) },
	} {
		inLab(t, func(l *lab) {
			l.exportThenLose()
			prepare(l)
			l.write("a.md", dated+"<"+unsaved+">")
			l.expectNote(l.fix(true, "a.md"), note)
			l.expect("a.md", dated+"<"+unsaved+">")
		})
	}
}

func TestParseCopies(t *testing.T) {
	for text, want := range map[string]link.URL{
		copies: copies, "https://mine.test/copies": copies, copies + "index.html": copies, copies + "copies.json": copies,
		"static/copies": "", "https://a:b@mine.test/": "", copies + "?v=1": "",
	} {
		if got, err := ParseCopies(text); got != want || (err != nil) != (want == "") {
			t.Errorf("%s gives %q, %v", text, got, err)
		}
	}
}
