package merge

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/holdfast/holdfast/cache"
	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/dev/storetest"
	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/job/backup"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/web/schedule"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources/all"
	"github.com/holdfast/holdfast/sources/hackernews/hntest"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func withStore(t *testing.T, dir string, use func(*storage.Store)) {
	storetest.With(t, dir, func(opened *cache.Store) { use(storage.Of(opened)) })
}

func merge(t *testing.T, dir string, exclude func(string) bool, paths ...string) (summary Summary) {
	withStore(t, dir, func(store *storage.Store) {
		summary = must(must(Find(t.Context(), paths, FindOptions{Destination: dir})).Into(t.Context(), store, exclude))
	})
	return summary
}

func archive(t *testing.T, web *webtest.Web, dir string, shard crawl.Shard, urls ...string) {
	opts := crawl.Defaults()
	opts.Network, opts.Shard, opts.Sources = web.Network(), shard, must(all.New(all.Options{}))
	storetest.With(t, dir, func(store *cache.Store) {
		engine := crawl.New(store, opts)
		defer engine.Close()
		check(engine.Archive(t.Context(), crawl.URLs(urls...), func(link.Result) error { return nil }))
	})
}

// holdings returns each link's finding and each URL's newest good content.
func holdings(t *testing.T, dir string) (links map[link.URL]string, contents map[link.URL]string) {
	links, contents = map[link.URL]string{}, map[link.URL]string{}
	withStore(t, dir, func(store *storage.Store) {
		for l, err := range store.Links() {
			check(err)
			links[l.URL] = strings.TrimSpace(fmt.Sprintln(l.Last.Verdict, l.Last.Reason, l.Last.FinalURL, strings.Trim(fmt.Sprint(l.Last.MissingAssets), "[]")))
		}
		for c, err := range store.Captures("") {
			if check(err); c.Standing == storage.Good {
				contents[c.URL] = string(must(store.Content(must(store.Record(c.RecordID)), 1<<30)))
			}
		}
	})
	return links, contents
}

const (
	hostCount  = 12
	crawlDelay = 3 * time.Second
)

// tangle returns a web whose redirects and assets cross between hosts, and the links into it.
func tangle() (web *webtest.Web, urls []string) {
	web = webtest.InMemory()
	for host, handler := range hntest.New(hntest.Thread(100, 3)...).Handlers() {
		web.Handle(host, handler)
	}
	host := func(i int) string { return fmt.Sprintf("site%d.test", i%hostCount) }
	for i := range hostCount {
		site := webtest.Site{
			"/page":     webtest.HTML(fmt.Sprintf(`<title>Page %d</title><link rel=stylesheet href="//%s/site.css"><img src="//%s/none.png"><p>Words.`, i, host(i+1), host(i+2))),
			"/site.css": webtest.Content("text/css", fmt.Sprintf("p { background: url(//%s/dot.png) }", host(i+3))),
			"/dot.png":  webtest.Content("image/png", "the same on every host"),
			"/uncited":  webtest.Article("Reached from afar, on " + host(i)),
			"/old":      webtest.Redirect(301, "https://"+host(i+4)+"/uncited"),
			"/to-dead":  webtest.Redirect(302, "https://"+host(i+5)+"/lost"),
			"/thread":   webtest.Redirect(302, "https://news.ycombinator.com/item?id=100"),
		}
		if i%3 == 0 {
			site["/robots.txt"] = webtest.Content("text/plain", fmt.Sprintf("User-agent: *\nCrawl-delay: %.0f\n", crawlDelay.Seconds()))
		}
		web.Handle(host(i), site)
		web.Handle("www."+host(i), site)
		for _, path := range []string{"/page", "/old", "/to-dead", "/thread", "/lost"} {
			urls = append(urls, "https://"+host(i)+path)
		}
		urls = append(urls, "http://www."+host(i)+"/page")
	}
	return web, append(urls, "https://news.ycombinator.com/item?id=100")
}

func TestFourShardsComeToOneRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		web, urls := tangle()
		defer web.Close()
		alone, merged := t.TempDir(), t.TempDir()
		var shards []string
		var workers sync.WaitGroup
		for i := range 4 {
			dir := t.TempDir()
			shards = append(shards, dir)
			workers.Go(func() { archive(t, web, dir, crawl.Shard{Index: i, Count: 4}, urls...) })
		}
		workers.Wait()
		// A process takes this long to start. Only the hosts' own delays are kept across runs.
		time.Sleep(crawl.Defaults().Delay)
		merge(t, merged, nil, shards...)
		unfinished, _ := holdings(t, merged)
		archive(t, web, merged, crawl.Shard{}, urls...)

		last, asked := map[string]time.Time{}, map[string]int{}
		for _, r := range web.Requests() {
			var i int
			key, gap := link.PaceKey(r.Host), crawl.Defaults().Delay
			if _, err := fmt.Sscanf(key, "site%d.test", &i); err != nil || r.URI == "/robots.txt" {
				continue
			} else if i%3 == 0 {
				gap = crawlDelay
			}
			if r.Start.Sub(last[key]) < gap {
				t.Errorf("%s%s came %v after the request before it", r.Host, r.URI, r.Start.Sub(last[key]))
			}
			last[key] = r.Start
			if asked[r.Host+r.URI]++; r.URI == "/page" && asked[r.Host+r.URI] > 1 {
				t.Errorf("%s%s was fetched again", r.Host, r.URI)
			}
		}

		archive(t, web, alone, crawl.Shard{}, urls...)
		wantLinks, wantContents := holdings(t, alone)
		if len(wantLinks) != len(urls) || len(unfinished) == len(urls) {
			t.Errorf("of %d links, one run has %d and the shards %d", len(urls), len(wantLinks), len(unfinished))
		}
		if again := merge(t, merged, nil, shards...); again.Tally != (storage.Tally{}) {
			t.Errorf("merging again: %+v", again)
		}
		links, contents := holdings(t, merged)
		if diff := cmp.Diff(wantLinks, links) + cmp.Diff(wantContents, contents); diff != "" {
			t.Error(diff)
		}
	})
}

func TestTheLongerWaitIsKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		web := webtest.InMemory()
		defer web.Close()
		long, short := t.TempDir(), t.TempDir()
		web.Handle("busy.test", webtest.Site{"/": webtest.Sequence(webtest.Status(429, "Retry-After", "7200"), webtest.Status(429, "Retry-After", "600"))})
		for _, dir := range []string{long, short} {
			archive(t, web, dir, crawl.Shard{}, "https://busy.test/")
			time.Sleep(time.Second)
		}
		time.Sleep(time.Hour)
		before := len(web.Requests())
		for _, order := range [][]string{{long, short}, {short, long}} {
			merged := t.TempDir()
			merge(t, merged, nil, order[0])
			merge(t, merged, nil, order[1])
			if archive(t, web, merged, crawl.Shard{}, "https://busy.test/"); len(web.Requests()) > before {
				t.Fatal("the host was asked during its wait")
			}
		}

		clean := t.TempDir()
		merge(t, clean, func(u string) bool { return strings.Contains(u, "busy.test") }, long)
		if strings.Contains(string(must(os.ReadFile(filepath.Join(clean, "index.db")))), "busy.test") {
			t.Error("an excluded host is in the index")
		}
	})
}

func TestStricterIsFreeOfOrderAndRepeats(t *testing.T) {
	small := rapid.IntRange(0, 3)
	state := rapid.Custom(func(t *rapid.T) (s schedule.State) {
		n := func() int { return small.Draw(t, "n") }
		at := func() time.Time { return time.Unix(int64(n())*200_000, 0) }
		s.LastStart, s.Delay, s.WaitUntil, s.Refusal, s.OnProbation = at(), time.Duration(n()), at(), fmt.Sprint(n()), n() == 0
		s.Quota, s.Learned, s.LearnedAt = schedule.Quota{Left: n(), Reset: at()}, time.Duration(n())*time.Second, at()
		s.Ledgers = []schedule.Ledger{{Budget: link.Budget{Requests: n(), Per: time.Duration(n())}, Spent: []schedule.Spending{{At: at(), Requests: n()}}}}
		return s
	})
	rapid.Check(t, func(t *rapid.T) {
		a, b := state.Draw(t, "a"), state.Draw(t, "b")
		joined := stricter(a, b)
		if diff := cmp.Diff(joined, stricter(b, a)) + cmp.Diff(joined, stricter(joined, a)); diff != "" {
			t.Fatal(diff)
		}
		if joined.WaitUntil.Before(a.WaitUntil) || a.OnProbation && !joined.OnProbation ||
			!slices.ContainsFunc(joined.Ledgers, func(l schedule.Ledger) bool { return l.Per == a.Ledgers[0].Per && l.Requests <= a.Ledgers[0].Requests }) {
			t.Fatalf("%+v is laxer than %+v", joined, a)
		}
	})
}

func TestASourceWithoutItsIndex(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		web, urls := tangle()
		defer web.Close()
		source, fromFolder, fromFiles := t.TempDir(), t.TempDir(), t.TempDir()
		archive(t, web, source, crawl.Shard{}, urls[:3]...)
		_, want := holdings(t, source)
		check(os.Remove(filepath.Join(source, "index.db")))
		if summary := merge(t, fromFolder, nil, source); len(summary.Warnings) != 1 {
			t.Errorf("got %+v", summary)
		}
		merge(t, fromFiles, nil, must(filepath.Glob(filepath.Join(source, "warc", "*")))...)
		for _, dir := range []string{fromFolder, fromFiles} {
			if _, got := holdings(t, dir); !cmp.Equal(want, got) {
				t.Error(cmp.Diff(want, got))
			}
		}
		if _, err := Find(t.Context(), []string{t.TempDir()}, FindOptions{Destination: source}); !errors.Is(err, backup.ErrNoBackup) {
			t.Errorf("an empty folder gives %v", err)
		}
	})
}
