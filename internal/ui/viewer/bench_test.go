package viewer

import (
	"fmt"
	"net/http"
	"runtime"
	"testing"
	"time"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/web"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources/hackernews"
)

const (
	manyLinks = 100_000
	busyURL   = "https://host0.test/nightly"
)

// largeStore has a saved page for every link, one link with a year of nightly captures, and a thread of 1,000 comments.
func largeStore(b *testing.B) (dir string, thread link.URL) {
	dir = b.TempDir()
	root := &hackernews.Thread{Item: hackernews.Item{ID: 1, Title: "A long thread"}}
	posts := []*hackernews.Thread{root}
	for i := range 1000 {
		reply := &hackernews.Thread{Item: hackernews.Item{ID: hackernews.ID(i + 2), By: "user", Text: sentences[i%8] + "<p>" + prose(uint64(i))[0]}}
		posts[i/3].Comments, posts = append(posts[i/3].Comments, reply), append(posts, reply)
	}
	write(b, dir, func(store *storage.Store) {
		var cites []storage.Cite
		for i := range manyLinks {
			u := link.URL(fmt.Sprintf("https://host%d.test/articles/%d", i%2000, i))
			at := may(1).AddDate(0, 0, i%300)
			capture{url: string(u), kind: "text/html", at: at, body: htmlPage(fmt.Sprint(blogTopics[i%10], " ", i), fmt.Sprint("word", i%5000))}.keep(b, store)
			if i%10 == 0 {
				store.SaveCheck(storage.Link{URL: u}, storage.Check{At: at.AddDate(0, 0, 60), Finding: link.Because(link.NotFound, "")})
			}
			if cites = append(cites, storage.Cite{URL: u, Line: i % 50}); len(cites) == 50 {
				check(b, store.SaveCitations(b.Context(), fmt.Sprintf("posts/%d.md", i/50), cites))
				cites = nil
			}
		}
		for night := range 365 {
			capture{url: busyURL, kind: "text/html", at: may(1 + night), body: htmlPage("Nightly", fmt.Sprint("Night ", night)), asset: night > 0}.keep(b, store)
		}
		record, err := store.KeepDocument(b.Context(), root.ID.URL(), root.Document(), false)
		check(b, err)
		store.SaveCapture(storage.Capture{URL: root.ID.URL(), At: may(1), RecordID: record.ID, Standing: storage.Good})
		store.SaveRun(storage.Run{Command: "archive", Started: may(250), Ended: may(366)})
	})
	return dir, root.ID.URL()
}

// BenchmarkPages times each page, alone and while a writer has the store, and reports how long the viewer takes to start.
func BenchmarkPages(b *testing.B) {
	dir, thread := largeStore(b)
	opts := Options{CacheDir: b.TempDir(), Terms: web.Terms{Delay: crawl.Defaults().Delay, PerHost: crawl.Defaults().PerHost}}
	start := func(kind string) *Viewer {
		began, v := time.Now(), New(openPages(b, dir), opts)
		<-v.loaded
		loaded := time.Since(began)
		eventually(b, "the copies are counted", func() bool { return v.latest.Load().HasCopies })
		counted := time.Since(began)
		eventually(b, "the index is built", func() bool { return v.toIndex.Load() == 0 })
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		b.Logf("%s start: first page after %.1f s, copies after %.1f s, index after %.1f s; %d MB of heap",
			kind, loaded.Seconds(), counted.Seconds(), time.Since(began).Seconds(), memory.HeapAlloc>>20)
		return v
	}
	start("first").Close()
	v := start("second")
	defer v.Close()
	run := func(prefix string, pages [][2]string) {
		for _, page := range pages {
			b.Run(prefix+page[0], func(b *testing.B) {
				for b.Loop() {
					if w := request(v, http.MethodGet, "localhost", page[1]); w.Code != http.StatusOK {
						b.Fatal(w.Code, w.Body)
					}
				}
			})
		}
	}
	fromStore := [][2]string{{"link", newest("/link", busyURL)}, {"diff", newest("/diff", busyURL)}, {"read", newest("/read", busyURL)},
		{"replay", newest("/replay", busyURL)}, {"saved", newest("/saved", busyURL)}, {"thread", newest("/read", string(thread))}}
	run("", append([][2]string{{"overview", "/"}, {"links", "/links"}, {"last-page", "/links?page=2000"}, {"by-host", "/links?host=host7.test"},
		{"dead", "/links?verdict=dead"}, {"changed", "/links?only=changed"}, {"saved-copies", "/links?only=saved"},
		{"by-file", "/links?file=posts/7.md"}, {"file", "/file?name=posts/7.md"}, {"files", "/files"}, {"host", "/host?name=host10.test"}, {"feed", "/feed.xml"},
		{"search-rare", "/links?q=word77"}, {"search-url", "/links?q=articles/777"},
		{"search-in-all", "/links?q=winter"}, {"search-3-in-all", "/links?q=winter+beach+pencil"}}, fromStore...))

	store, err := storage.Open(dir, storage.Options{})
	check(b, err)
	defer store.Close()
	run("writer/", fromStore)
}
