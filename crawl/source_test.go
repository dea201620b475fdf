package crawl_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
	"github.com/holdfast/holdfast/sources/hackernews"
	"github.com/holdfast/holdfast/sources/hackernews/hntest"
)

func item(id int) string { return fmt.Sprintf("https://news.ycombinator.com/item?id=%d", id) }

func (l *lab) hackerNews(items ...hackernews.Item) {
	world := hntest.New(items...)
	world.MaxItem = 1_000_000
	for host, handler := range world.Handlers() {
		l.web.Handle(host, handler)
	}
}

func TestHackerNewsIsAskedThroughItsAPIs(t *testing.T) {
	simulate(t, func(l *lab) {
		l.hackerNews(append(hntest.Thread(100, 5), hackernews.Item{ID: 200, Type: hackernews.Story, Deleted: true})...)
		l.web.Handle("short.test", webtest.Site{"/go": webtest.Redirect(301, item(100))})
		spellings := []string{item(100), item(100) + "&p=2", item(100) + "#103", "http://news.ycombinator.com/item?id=100#999"}
		o := l.check(append(spellings, item(200), "https://short.test/go", "https://news.ycombinator.com/vote?id=1")...)
		o.wantAlive(spellings...)
		o.want(item(200), link.Dead, link.Deleted)
		o.want("https://news.ycombinator.com/vote?id=1", link.Skipped, link.Action)
		if moved := o.want("https://short.test/go", link.Moved, link.PermanentRedirect); moved.Via != "hackernews" {
			l.Errorf("via %q", moved.Via)
		}
		if n := o.asked(hntest.FirebaseHost, "/v0/item/100.json"); n != 1 {
			l.Errorf("the item was asked for %d times", n)
		}
		o.wantRequests(hntest.SiteHost, 0)
		for _, url := range spellings {
			if warned := len(o.results[url].Warnings) > 0; warned != strings.HasSuffix(url, "#999") {
				l.Errorf("%s: %v", url, o.results[url].Warnings)
			}
		}
	})
}

func TestALapsedAPIHostCondemnsNoLink(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Handle(hntest.SiteHost, webtest.Article("An item"))
		o := l.check(item(1))
		o.want(item(1), link.Unknown, link.APIDown)
		o.wantRequests(hntest.SiteHost, 0)

		l.opts.PageFallback = true
		l.check(item(1)).wantAlive(item(1))
	})
}

func TestADeletedThreadDisplacesNothing(t *testing.T) {
	simulate(t, func(l *lab) {
		l.hackerNews(hntest.Thread(100, 30)...)
		l.archive(item(100) + "&p=2")
		kept := l.stored(item(100))
		if thread, err := hackernews.ParseThread([]byte(kept)); err != nil || thread.Count() != 30 {
			l.Fatalf("%v: %s", err, kept)
		}
		time.Sleep(day)
		l.hackerNews(hackernews.Item{ID: 100, Type: hackernews.Story, Deleted: true})
		got := l.archive(item(100)).want(item(100), link.Dead, link.Deleted)
		if got.Archive.Change != link.Stale || l.stored(item(100)) != kept {
			l.Errorf("the capture is %s", got.Archive.Change)
		}
	})
}

// A catalogue is a source that answers ten items a request, and declines those named "page".
type catalogue struct{ keepPage bool }

func (c catalogue) Info() sources.Info {
	return sources.Info{Name: "catalogue", BatchSize: 10, KeepPage: c.keepPage, APIs: []sources.API{
		{Prefix: "https://api.shop.test/", Header: http.Header{"X-Key": {"header-secret"}}, Query: map[string]string{"key": "query-secret"}}}}
}

func (catalogue) Match(ref link.Ref) (sources.Target, bool) {
	return sources.Target{Key: link.URL("https://shop.test" + ref.URL.Path())}, strings.Contains(string(ref.URL), "//shop.test/p")
}

func (catalogue) Resolve(ctx context.Context, f sources.Fetcher, batch sources.Batch) ([]sources.Answer, error) {
	if _, err := f.Fetch(ctx, sources.Request{URL: fmt.Sprint("https://api.shop.test/items?n=", len(batch.Keys))}); err != nil {
		return nil, err
	}
	answers := make([]sources.Answer, len(batch.Keys))
	for i, key := range batch.Keys {
		answers[i] = sources.Answer{Finding: link.Because(link.OK, ""), Decline: key.Path() == "/page"}
		if batch.Keep && !answers[i].Decline {
			answers[i].Document = fmt.Appendf(nil, "%q", key)
		}
	}
	return answers, nil
}

func (l *lab) shop(source catalogue) {
	l.extra = sources.Registry{source}
	l.web.Handle("shop.test", articles(nil))
	l.web.Handle("api.shop.test", webtest.Slow(time.Second, webtest.Site{
		"/robots.txt": webtest.Content("text/plain", "User-agent: *\nDisallow: /"), "/items": webtest.Content("application/json", "{}")}))
}

func TestBatchesLeaveFull(t *testing.T) {
	simulate(t, func(l *lab) {
		l.shop(catalogue{})
		urls := append(pages("shop.test", 94), "https://shop.test/page")
		for i := range 5 {
			urls = append(urls, fmt.Sprintf("http://shop.test/p0?spelling=%d", i))
		}
		l.check(urls[:20]...)
		o := l.check(urls...)
		o.wantAlive(urls...)
		o.wantRequests("api.shop.test", 8) // 75 items that the store lacks, and one under new spellings
		o.wantRequests("shop.test", 1)
	})
}

func TestManySpellingsOfOneItemDoNotStall(t *testing.T) {
	simulate(t, func(l *lab) {
		l.shop(catalogue{})
		var urls []string
		for i := range 300 {
			urls = append(urls, fmt.Sprintf("https://shop.test/p0?spelling=%d", i))
		}
		o := l.check(urls...)
		o.wantAlive(urls...)
		o.wantRequests("api.shop.test", 1)
	})
}

func TestThePageIsKeptBesideTheDocument(t *testing.T) {
	simulate(t, func(l *lab) {
		l.shop(catalogue{keepPage: true})
		urls := pages("shop.test", 100)
		o := l.archive(urls...)
		o.wantRequests("api.shop.test", 10)
		o.wantRequests("shop.test", 100)
		if got := l.stored(urls[0]); got != `"https://shop.test/p0"` {
			l.Errorf("the capture is %.40q", got)
		}
		l.withStore(func(store *storage.Store) {
			if page, found, _ := store.Newest(link.URL(urls[0]), storage.Beside, time.Time{}); !found || page.Record.Status != 200 {
				l.Error("no page is beside it")
			}
		})
		if r := o.to("api.shop.test")[0]; r.Header.Get("X-Key") == "" || !strings.Contains(r.URI, "key=query-secret") {
			l.Errorf("the API was not given its keys: %+v", r)
		}
		if slices.ContainsFunc(o.to("shop.test"), func(r webtest.Request) bool { return r.Header.Get("X-Key") != "" }) {
			l.Error("the site was given the API's key")
		}
		l.wantNowhereStored("header-secret", "query-secret")
	})
}

func TestAFragmentThatNamesAnAnswerIsCheckedAsOne(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Handle("api.stackexchange.com", webtest.Content("application/json", `{"items":[{"post_id":11,"post_type":"question"}],"has_more":false}`))
		l.web.Handle("stackoverflow.com", webtest.Site{})
		const question = "https://stackoverflow.com/questions/11/how"
		o := l.check(question, question+"#22")
		o.wantAlive(question)
		o.want(question+"#22", link.Dead, link.Deleted)
		o.wantRequests("api.stackexchange.com", 1)
	})
}

func TestASilentFirebaseCostsOneTimeOut(t *testing.T) {
	simulate(t, func(l *lab) {
		l.hackerNews(hntest.Thread(100, 9)...)
		l.web.Handle(hntest.FirebaseHost, webtest.Hang())
		var urls []string
		for id := range 10 {
			urls = append(urls, item(100+id))
		}
		o := l.check(urls...)
		if o.wantAlive(urls...); o.took > l.opts.Timeout+time.Second {
			l.Errorf("took %v", o.took)
		}
	})
}

func TestAMastodonShellDoesNotStandInForItsAPI(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Handle("toots.test", webtest.Site{"*": titled("App", "<script src=/app.js></script>"), "/api/v1/statuses/1": webtest.Status(503)})
		l.check("https://toots.test/@ann/1").want("https://toots.test/@ann/1", link.Unknown, link.APIDown)
	})
}
