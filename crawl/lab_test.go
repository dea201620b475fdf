package crawl_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/holdfast/holdfast/cache"
	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/dev/storetest"
	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
	"github.com/holdfast/holdfast/sources/all"
)

const day = 24 * time.Hour

// A lab is a stand-in web and a store, under simulated time. Each run opens the store anew, as a process would.
type lab struct {
	*testing.T
	web  *webtest.Web
	dir  string
	opts crawl.Options
	// deadline bounds the next runs, if set.
	deadline time.Duration
	// extra sources go before the built-in ones.
	extra sources.Registry
	notes []string
}

func simulate(t *testing.T, test func(*lab)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		l := &lab{T: t, web: webtest.InMemory(), dir: t.TempDir(), opts: crawl.Defaults()}
		defer l.web.Close()
		l.opts.Network = l.web.Network()
		l.opts.Render = crawl.RenderNever // a browser keeps real time
		test(l)
	})
}

// An outcome is what one run reported and what the servers saw of it.
type outcome struct {
	*testing.T
	results  map[string]link.Result
	requests []webtest.Request
	took     time.Duration
	err      error
}

func (l *lab) withStore(use func(*storage.Store)) {
	l.Helper()
	storetest.With(l, l.dir, func(opened *cache.Store) { use(storage.Of(opened)) })
}

func (l *lab) run(job func(context.Context, *crawl.Engine, crawl.Report) error) *outcome {
	l.Helper()
	time.Sleep(time.Second)
	o := &outcome{T: l.T, results: map[string]link.Result{}}
	before, began := len(l.web.Requests()), time.Now()
	ctx := l.Context()
	if l.deadline > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, l.deadline)
		defer cancel()
	}
	opts := l.opts
	builtIn, _ := all.New(all.Options{})
	opts.Sources = slices.Concat(l.extra, builtIn)
	opts.Note = func(note string) { l.notes = append(l.notes, note) }
	storetest.With(l, l.dir, func(store *cache.Store) {
		engine := crawl.New(store, opts)
		defer engine.Close()
		o.err = job(ctx, engine, func(result link.Result) error {
			if _, twice := o.results[result.URL]; twice {
				l.Errorf("%s is reported twice", result.URL)
			}
			o.results[result.URL] = result
			return nil
		})
	})
	o.took, o.requests = time.Since(began), l.web.Requests()[before:]
	return o
}

func (o *outcome) succeeded() *outcome {
	o.Helper()
	if o.err != nil {
		o.Fatal(o.err)
	}
	return o
}

func (l *lab) tryCheck(urls ...string) *outcome {
	l.Helper()
	return l.run(func(ctx context.Context, e *crawl.Engine, report crawl.Report) error {
		return e.Check(ctx, crawl.URLs(urls...), report)
	})
}

func (l *lab) check(urls ...string) *outcome {
	l.Helper()
	return l.tryCheck(urls...).succeeded()
}

func (l *lab) archive(urls ...string) *outcome {
	l.Helper()
	return l.run(func(ctx context.Context, e *crawl.Engine, report crawl.Report) error {
		return e.Archive(ctx, crawl.URLs(urls...), report)
	}).succeeded()
}

func (l *lab) crawl(scope crawl.Scope) *outcome {
	l.Helper()
	return l.run(func(ctx context.Context, e *crawl.Engine, report crawl.Report) error {
		return e.Crawl(ctx, scope, report)
	}).succeeded()
}

// stored returns the content of a URL's newest good capture, or "".
func (l *lab) stored(u string) (content string) {
	l.Helper()
	l.withStore(func(store *storage.Store) {
		newest, found, err := store.Newest(link.URL(u), storage.Good, time.Time{})
		if found {
			var body []byte
			body, err = store.Content(newest.Record, 1<<30)
			content = string(body)
		}
		if err != nil {
			l.Fatal(err)
		}
	})
	return content
}

func (o *outcome) want(url string, verdict link.Verdict, reason link.Reason) link.Result {
	o.Helper()
	got := o.results[url]
	if got.Verdict != verdict || got.Reason != reason {
		o.Errorf("%s is %s (%s: %s), want %s (%s)", url, got.Verdict, got.Reason, got.Detail, verdict, reason)
	}
	return got
}

func (o *outcome) wantAlive(urls ...string) {
	o.Helper()
	for _, url := range urls {
		o.want(url, link.Alive, link.OK)
	}
}

func (o *outcome) count(reason link.Reason) (n int) {
	for _, result := range o.results {
		if result.Reason == reason {
			n++
		}
	}
	return n
}

// to returns the requests to a host and its "www." twin, less robots.txt and the favicon.
func (o *outcome) to(host string) []webtest.Request {
	return slices.DeleteFunc(slices.Clone(o.requests), func(r webtest.Request) bool {
		return link.PaceKey(r.Host) != host || r.URI == "/robots.txt" || r.URI == "/favicon.ico"
	})
}

func (o *outcome) asked(host, uri string) (n int) {
	for _, r := range o.requests {
		if r.Host == host && r.URI == uri {
			n++
		}
	}
	return n
}

func (o *outcome) wantRequests(host string, n int) {
	o.Helper()
	if got := o.to(host); len(got) != n {
		var uris []string
		for _, r := range got {
			uris = append(uris, r.URI)
		}
		o.Errorf("%s got %d requests, want %d: %.400q", host, len(got), n, uris)
	}
}

func withStatus(requests []webtest.Request, status int) (n int) {
	for _, r := range requests {
		if r.Status == status {
			n++
		}
	}
	return n
}

func leastGap(requests []webtest.Request) time.Duration {
	least := time.Duration(1 << 62)
	for i := 1; i < len(requests); i++ {
		least = min(least, requests[i].Start.Sub(requests[i-1].Start))
	}
	return least
}

func mostInFlight(requests []webtest.Request) (most int) {
	for i, r := range requests {
		flying := 1
		for _, earlier := range requests[:i] {
			if earlier.End.After(r.Start) {
				flying++
			}
		}
		most = max(most, flying)
	}
	return most
}

// articles is a site that has an article at every path under /p.
func articles(others webtest.Site) webtest.Site {
	site := webtest.Site{"*": http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if len(r.URL.Path) < 2 || r.URL.Path[1] != 'p' || len(r.URL.Path) > 12 {
			http.NotFound(w, r)
			return
		}
		webtest.Article("On "+r.Host+r.URL.Path).ServeHTTP(w, r)
	})}
	for path, handler := range others {
		site[path] = handler
	}
	return site
}

func robotsTxt(text string) webtest.Site {
	return webtest.Site{"/robots.txt": webtest.Content("text/plain", text)}
}

// pages returns the URLs of a host's first n articles.
func pages(host string, n int) []string {
	urls := make([]string, n)
	for i := range urls {
		urls[i] = fmt.Sprintf("https://%s/p%d", host, i)
	}
	return urls
}
