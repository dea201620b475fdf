package main

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/holdfast/holdfast/internal/storage"
)

// storeV1 is a small web as the release of format 1 archived it on two nights. It must never be made anew.
var storeV1 = filepath.Join("..", "..", "testdata", "store-v1")

const (
	v1Head   = `<!doctype html><title>Tides</title><link rel=stylesheet href="/site.css"><p>`
	v1First  = v1Head + "The tide comes in twice a day."
	v1Second = v1Head + "The tide comes in twice a day, and a little later each time."
	v1Lost   = v1Head + "This page is gone by the second night."
	v1Style  = "p { margin: 0 }"
)

func TestAStoreOfVersion1Opens(t *testing.T) {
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
			k.check(err)
			if record.Private {
				private++
			} else if record.Truncated {
				cut++
			}
		}
		for _, err := range store.Runs() {
			k.check(err)
			runs++
		}
		if len(cited) != 1 || cited[0].File != "post.md" || cited[0].Line != 2 || essay.Accepted.IsZero() || private == 0 || cut == 0 || runs < 2 {
			t.Errorf("cited %v, accepted %v, %d private and %d cut records, %d runs", cited, essay.Accepted, private, cut, runs)
		}
	}
	whole()
	says(`busy\.test.*429`, "hosts")

	k.run("check", "mailto:a-run@that-migrates.test")
	whole()
	says(`busy\.test.*429`, "hosts")

	k.check(os.RemoveAll(k.store()))
	k.check(os.CopyFS(filepath.Join(k.store(), "warc"), os.DirFS(filepath.Join(storeV1, "warc"))))
	k.run("verify", "--repair")
	whole()
}
