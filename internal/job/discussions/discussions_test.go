package discussions_test

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/holdfast/holdfast/cache"
	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/dev/storetest"
	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/job/confidential"
	"github.com/holdfast/holdfast/internal/job/discussions"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
	"github.com/holdfast/holdfast/sources/hackernews"
	"github.com/holdfast/holdfast/sources/hackernews/hntest"
)

const day = 24 * time.Hour

// A lab is a web with Hacker News in it and a store, under simulated time.
type lab struct {
	*testing.T
	web   *webtest.Web
	dir   string
	opts  crawl.Options
	items []hackernews.Item
	// algolia, if set, takes the place of the API, and deadline bounds a run.
	algolia  http.Handler
	deadline time.Duration
}

func simulate(t *testing.T, test func(*lab)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		l := &lab{T: t, web: webtest.InMemory(), dir: t.TempDir(), opts: crawl.Defaults(), deadline: time.Hour}
		defer l.web.Close()
		l.opts.Network, l.opts.Sources, l.opts.NoAssets = l.web.Network(), sources.Registry{hackernews.New()}, true
		l.web.Handle("blog.test", webtest.Site{"/essay": webtest.Article("Essay"), "/old": webtest.Redirect(301, "/essay")})
		test(l)
	})
}

// post adds a story of a month ago, and returns its id. Ids count from 1.
func (l *lab) post(url string, comments int) hackernews.ID {
	id := hackernews.ID(len(l.items) + 1)
	thread := hntest.Thread(id, comments)
	thread[0].URL = url
	for _, it := range thread {
		it.Time = time.Now().Add(-30*day).Unix() + int64(it.ID)
		l.items = append(l.items, it)
	}
	return id
}

type outcome struct {
	*testing.T
	discussions.Summary
	results map[string]link.Result
	// searches are the queries that Algolia got, and requests counts all to either API.
	searches []string
	requests int
}

func (l *lab) archive(urls ...string) *outcome {
	l.Helper()
	for host, handler := range hntest.New(l.items...).Handlers() {
		l.web.Handle(host, handler)
	}
	if l.algolia != nil {
		l.web.Handle(hntest.AlgoliaHost, l.algolia)
	}
	ctx, cancel := context.WithTimeout(l.Context(), l.deadline)
	defer cancel()
	o, before := &outcome{T: l.T, results: map[string]link.Result{}}, len(l.web.Requests())
	storetest.With(l, l.dir, func(opened *cache.Store) {
		engine := crawl.New(opened, l.opts)
		defer engine.Close()
		job := &discussions.Job{Engine: engine, Store: storage.Of(opened), Guard: confidential.New(l.opts), MaxAge: 12 * time.Hour}
		err := job.Archive(ctx, job.Guard.Watch(crawl.URLs(urls...)), func(result link.Result) error {
			o.results[result.URL] = result
			return nil
		})
		if err != nil {
			l.Error(err)
		}
		o.Summary = job.Summary()
	})
	if len(o.results) != len(urls) {
		l.Errorf("%d results for %d links", len(o.results), len(urls))
	}
	for _, r := range l.web.Requests()[before:] {
		if r.Host == hntest.AlgoliaHost || r.Host == hntest.FirebaseHost {
			o.requests++
		}
		if u, _ := url.Parse(r.URI); r.Host == hntest.AlgoliaHost && u.Query().Has("query") {
			o.searches = append(o.searches, u.Query().Get("query"))
		}
	}
	slices.Sort(o.searches)
	time.Sleep(day)
	return o
}

func (o *outcome) lists(url string, stories ...hackernews.ID) *outcome {
	o.Helper()
	var want []link.URL
	for _, id := range stories {
		want = append(want, id.URL())
	}
	if got := o.results[url].Discussions; !slices.Equal(got, want) {
		o.Errorf("%s has the discussions %q, want %q", url, got, want)
	}
	return o
}

func (o *outcome) searched(want ...string) *outcome {
	o.Helper()
	if !slices.Equal(o.searches, want) || len(o.Missing) > 0 {
		o.Errorf("the searches are %q, want %q; missing: %q", o.searches, want, o.Missing)
	}
	return o
}

func (l *lab) comments(story hackernews.ID) (n int) {
	storetest.With(l, l.dir, func(opened *cache.Store) {
		pages := saved.Pages{Store: storage.Of(opened).Reader}
		kept, _ := pages.Find(string(story.URL()), time.Time{})
		if thread, err := pages.Thread(kept.Record); err == nil {
			n = thread.Count()
		}
	})
	return n
}

const essay, gone = "https://blog.test/essay", "https://blog.test/gone"

func TestThreadsAreKeptAndSearchedForOnceAWeek(t *testing.T) {
	simulate(t, func(l *lab) {
		small, large, trace := l.post(essay, 2), l.post("http://www.blog.test/essay/?utm_source=hn", 5), l.post(gone, 1)
		l.post(essay+"/errata", 1)
		o := l.archive(essay+"#notes", gone).searched("blog.test/essay", "blog.test/gone").lists(essay+"#notes", large, small).lists(gone, trace)
		if l.comments(large) != 5 || o.Threads != 3 || o.Links != 2 || o.requests != 3 {
			t.Errorf("%d comments kept, with %d requests: %+v", l.comments(large), o.requests, o.Summary)
		}

		again := l.post(essay, 9)
		if o := l.archive(essay, gone).lists(essay, large, small); o.requests != 0 {
			t.Errorf("the next night made %d requests", o.requests)
		}
		time.Sleep(6 * day)
		l.items[trace-1].Deleted = true
		l.archive(essay, gone).searched("blog.test/essay", "blog.test/gone").lists(essay, again, large, small).lists(gone)
	})
}

func TestOpenThreadIsKeptAnewEachNight(t *testing.T) {
	simulate(t, func(l *lab) {
		story := l.post(essay, 1)
		l.items[0].Time = time.Now().Unix()
		l.archive(essay)
		l.items = append(l.items, hackernews.Item{ID: 3, Type: hackernews.Comment, By: "late", Parent: story, Text: "Late."})
		l.items[0].Descendants = new(2)
		l.archive(essay).searched()
		if n := l.comments(story); n != 2 {
			t.Errorf("%d comments, want 2", n)
		}
	})
}

func TestMovedLinkHasTheThreadsOfBothAddresses(t *testing.T) {
	simulate(t, func(l *lab) {
		before, after := l.post("https://blog.test/old", 2), l.post(essay, 1)
		l.archive("https://blog.test/old").lists("https://blog.test/old", before, after)
	})
}

func TestSiteWithManyLinksIsSearchedOnce(t *testing.T) {
	simulate(t, func(l *lab) {
		var urls []string
		for i := range 40 {
			urls = append(urls, fmt.Sprint("https://blog.test/", i))
			l.post(urls[i], 0)
		}
		l.archive(urls...).searched("blog.test").lists(urls[0], 1).lists(urls[39], 40)
	})
}

func TestBigSiteIsSearchedLinkByLink(t *testing.T) {
	simulate(t, func(l *lab) {
		front := l.post("https://blog.test/", 0)
		l.items[0].Score = 900
		story := l.post(essay, 0)
		for i := range 5100 {
			l.post(fmt.Sprint("https://blog.test/n/", i), 0)
		}
		o := l.archive("https://blog.test/", essay, gone).lists(essay, story).lists("https://blog.test/", front)
		if len(o.searches) != 1+6+2 {
			t.Errorf("the searches are %q", o.searches)
		}
	})
}

func TestNothingPrivateIsSearchedFor(t *testing.T) {
	simulate(t, func(l *lab) {
		for _, host := range []string{"members.test", "login.test", "wiki.internal", "inside.test", "drafts.test"} {
			l.web.Handle(host, webtest.Site{"/plan": webtest.Article("Plan")})
		}
		l.web.Break("inside.test", webtest.PrivateAddress)
		l.opts.Rules = []crawl.Rule{{Host: "members.test", Header: http.Header{"Cookie": {"a=b"}}}}
		l.opts.Exclude = func(url string) bool { return strings.Contains(url, "drafts") }
		private := []string{
			"https://blog.test/plan?token=1", "https://members.test/plan", "https://ann:pw@login.test/plan", "https://ann:pw@lapsed.test/plan",
			"https://wiki.internal/plan", "https://inside.test/plan", "https://jira.corp.lapsed.test/plan", "https://drafts.test/plan", "mailto:plan@blog.test",
		}
		// In the second run, the private hosts' results are those that the first has stored.
		for _, allowed := range []bool{true, false} {
			l.opts.AllowPrivate, l.opts.MaxAge.Captures, l.opts.MaxAge.Verdicts = allowed, 30*day, 30*day
			time.Sleep(7 * day)
			if o := l.archive(append(private, essay)...).searched("blog.test/essay"); o.Withheld != 7 {
				t.Errorf("%d links withheld, want 7", o.Withheld)
			}
		}
	})
}

func TestFailedSearchIsNamedAndRepeated(t *testing.T) {
	for name, fault := range map[string]http.Handler{"down": webtest.Status(503), "blocked": webtest.Status(403), "deadline": webtest.Hang()} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(l *lab) {
				story := l.post(essay, 1)
				l.algolia, l.deadline = fault, 15*time.Second
				o := l.archive(essay, gone).lists(essay)
				if len(o.Missing) != 1 || !strings.HasPrefix(o.Missing[0], "the discussions of 2 links: ") || o.results[essay].Verdict != link.Alive {
					t.Errorf("missing: %q, with %+v", o.Missing, o.results[essay])
				}
				l.algolia = nil
				l.archive(essay, gone).lists(essay, story)
			})
		})
	}
}
