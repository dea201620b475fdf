package main

import (
	"compress/gzip"
	"flag"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/sources/hackernews/hntest"
)

var remakeStoreV1 = flag.Bool("remake-store-v1", false, "write testdata/store-v1 anew")

var storeV1 = filepath.Join("..", "..", "testdata", "store-v1")

const (
	v1Head   = `<!doctype html><title>Tides</title><link rel=stylesheet href="/site.css"><p>`
	v1First  = v1Head + "The tide comes in twice a day."
	v1Second = v1Head + "The tide comes in twice a day, and a little later each time."
	v1Lost   = v1Head + "This page is gone by the second night."
	v1Style  = "p { margin: 0 }"
	v1Post   = "<https://a.test/essay> <https://a.test/old> <https://a.test/lost>\n<https://a.test/packed> <https://a.test/cut>\n" +
		"<https://ann:secret@a.test/plans> <https://news.ycombinator.com/item?id=100>\n<https://busy.test/>\n"
)

// makeStoreV1 archives a small web on two nights.
func makeStoreV1(t *testing.T) {
	if storage.FormatVersion != 1 {
		t.Fatal("this release no longer writes version 1")
	}
	k := newKeeper(t)
	for host, handler := range hntest.New(hntest.Thread(100, 2)...).Handlers() {
		k.web.Handle(host, handler)
	}
	k.web.Handle("busy.test", webtest.Site{"/": webtest.Status(429)})
	k.check(os.WriteFile(filepath.Join(k.dir, "post.md"), []byte(v1Post), 0o600))
	lost := webtest.HTML(v1Lost)
	for _, essay := range []string{v1First, v1Second} {
		k.web.Handle("a.test", webtest.Site{"/essay": webtest.HTML(essay), "/site.css": webtest.Content("text/css", v1Style),
			"/old": webtest.Redirect(301, "/essay"), "/lost": lost, "/cut": webtest.Cut(v1First), "/plans": webtest.HTML(v1First),
			"/packed": http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "text/html")
				w.Header().Set("Content-Encoding", "gzip")
				packed := gzip.NewWriter(w)
				io.WriteString(packed, v1First)
				packed.Close()
			})})
		k.run(archiveAgain("post.md")...)
		lost = http.NotFoundHandler()
	}
	k.run("accept", "https://a.test/essay")
	for _, name := range []string{".gitignore", "writer.lock", "spool"} {
		k.check(os.Remove(filepath.Join(k.store(), name)))
	}
	k.check(os.RemoveAll(storeV1))
	k.check(os.CopyFS(storeV1, os.DirFS(k.store())))
}

func TestAStoreOfVersion1Opens(t *testing.T) {
	if *remakeStoreV1 {
		makeStoreV1(t)
	}
	k := newKeeper(t)
	k.check(os.CopyFS(k.store(), os.DirFS(storeV1)))
	says := func(pattern string, args ...string) {
		t.Helper()
		if out := k.run(args...); !regexp.MustCompile(pattern).Match(out) {
			t.Errorf("%q does not say %q:\n%s", args, pattern, out)
		}
	}
	whole := func() {
		t.Helper()
		k.run("verify")
		bodies := map[string]string{"https://a.test/essay": v1Second, "https://a.test/old": v1Second, "https://a.test/lost": v1Lost,
			"https://a.test/packed": v1First, "https://a.test/plans": v1First, "https://a.test/site.css": v1Style}
		for u := range bodies {
			k.wantBodies(bodies, []string{u})
		}
		says(`"id":100`, "cat", "https://news.ycombinator.com/item?id=100")
		says(`(?s)alive.*dead`, "history", "https://a.test/lost")
		says(`a little later`, "diff", "https://a.test/essay")

		store, err := storage.OpenReader(k.store())
		k.check(err)
		defer store.Close()
		cited, err := store.Citations("https://a.test/packed")
		k.check(err)
		essay, err := store.Link("https://a.test/essay")
		k.check(err)
		private, cut, runs := 0, 0, 0
		for record, err := range store.Records() {
			if k.check(err); record.Private {
				private++
			} else if record.Truncated {
				cut++
			}
		}
		for _, err := range store.Runs() {
			k.check(err)
			runs++
		}
		if len(cited) != 1 || cited[0].File != "post.md" || cited[0].Line != 2 || essay.Accepted.IsZero() || private == 0 || cut == 0 || runs != 2 {
			t.Errorf("cited %v, accepted %v, %d private and %d cut records, %d runs", cited, essay.Accepted, private, cut, runs)
		}
	}
	whole()
	says(`busy\.test.*429`, "hosts")

	k.run("check", "mailto:a-run@that-writes.test")
	k.check(os.RemoveAll(k.store()))
	k.check(os.CopyFS(filepath.Join(k.store(), "warc"), os.DirFS(filepath.Join(storeV1, "warc"))))
	k.run("verify", "--repair")
	whole()
}
