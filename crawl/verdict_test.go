package crawl_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
)

func titled(title, body string) http.Handler {
	return webtest.HTML("<!doctype html><title>" + title + "</title>" + body)
}

func TestVerdicts(t *testing.T) {
	type site = webtest.Site
	essay, to := webtest.Article("An essay"), webtest.Redirect
	absent := http.NotFoundHandler()
	cookieGate := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := r.Cookie("seen"); err == nil {
			essay.ServeHTTP(w, r)
			return
		}
		webtest.Status(302, "Location", r.URL.Path, "Set-Cookie", "seen=1").ServeHTTP(w, r)
	})
	endlessHops := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.URL.Path+"x", http.StatusFound) })
	inFolder := func(h http.Handler) http.Handler {
		folders := http.NewServeMux()
		folders.Handle("/a/", h)
		return folders
	}
	cases := map[string]struct {
		site    site
		fault   webtest.Fault
		verdict link.Verdict
		reason  link.Reason
	}{
		"plain":       {site{"/a/b": essay}, 0, link.Alive, link.OK},
		"temporary":   {site{"/a/b": to(302, "/c"), "/c": to(301, "/d"), "/d": essay}, 0, link.Alive, link.OK},
		"refresh":     {site{"/a/b": titled("Moved", `<meta http-equiv=refresh content="0;url=/c">`), "/c": essay}, 0, link.Alive, link.OK},
		"cookie":      {site{"/a/b": cookieGate}, 0, link.Alive, link.OK},
		"flaky":       {site{"/a/b": webtest.Sequence(webtest.Status(502), webtest.Reset(), essay)}, 0, link.Alive, link.OK},
		"stream":      {site{"/a/b": webtest.Endless("audio/mpeg")}, 0, link.Alive, link.OK},
		"shell":       {site{"*": titled("App", `<div id=root></div><script src=/app.js></script>`)}, 0, link.Alive, link.OK},
		"bad-http2":   {site{"/a/b": essay}, webtest.BrokenHTTP2, link.Alive, link.OK},
		"robots-403":  {site{"/a/b": essay, "/robots.txt": webtest.Status(403)}, 0, link.Alive, link.OK},
		"robots-lost": {site{"/a/b": essay, "/robots.txt": to(301, "https://lapsed.test/robots.txt")}, 0, link.Alive, link.OK},
		"robots-loop": {site{"/a/b": essay, "/robots.txt": to(301, "/robots.txt")}, 0, link.Alive, link.OK},
		"to-section":  {site{"/a/b": to(302, "/blog/"), "/blog/": essay}, 0, link.Alive, link.OK},
		"permanent":   {site{"/a/b": to(308, "../c"), "/c": essay}, 0, link.Moved, link.PermanentRedirect},

		"missing":    {site{}, 0, link.Dead, link.NotFound},
		"gone":       {site{"/a/b": webtest.Status(410)}, 0, link.Dead, link.Gone},
		"to-missing": {site{"/a/b": to(301, "/c")}, 0, link.Dead, link.NotFound},
		"to-lapsed":  {site{"/a/b": to(301, "https://lapsed.test/")}, 0, link.Dead, link.NoSuchDomain},
		"loop":       {site{"/a/b": to(302, "/c"), "/c": to(302, "/a/b")}, 0, link.Dead, link.RedirectLoop},
		"soft":       {site{"*": titled("Page not found", "<h1>Nothing here</h1>")}, 0, link.Dead, link.Soft404},
		"front":      {site{"/": essay, "*": to(302, "/")}, 0, link.Dead, link.FrontPage},
		"front-blog": {site{"/blog/": essay, "/": to(301, "/blog/"), "*": to(301, "/")}, 0, link.Dead, link.FrontPage},
		"one-folder": {site{"/": essay, "*": inFolder(to(301, "/"))}, 0, link.Dead, link.FrontPage},
		"big-head":   {site{"*": webtest.HTML("<style>" + strings.Repeat("p{}", 120_000) + "</style><h1>Page not found</h1>")}, 0, link.Dead, link.Soft404},
		"for-sale":   {site{"*": titled("This domain is for sale", "<h1>Buy this domain</h1>")}, 0, link.Dead, link.DomainParked},

		"wall":         {site{"*": webtest.Status(403, "cf-mitigated", "challenge")}, 0, link.Unknown, link.BotWall},
		"wall-429":     {site{"*": webtest.Status(429, "x-vercel-mitigated", "challenge")}, 0, link.Unknown, link.BotWall},
		"forbidden":    {site{"/a/b": webtest.Status(403)}, 0, link.Unknown, link.Forbidden},
		"login":        {site{"/a/b": to(302, "/login?next=/a/b"), "/login": titled("Sign in", "<input type=password>")}, 0, link.Unknown, link.Login},
		"login-here":   {site{"/a/b": titled("Sign in", "<input type=password>")}, 0, link.Unknown, link.Login},
		"paywall":      {site{"/a/b": to(301, "/subscribe?return_to=/a/b"), "/subscribe": titled("Subscribe to continue reading", "<p>From one euro.")}, 0, link.Unknown, link.Login},
		"error":        {site{"/a/b": webtest.Status(500)}, 0, link.Unknown, link.ServerError},
		"robots-down":  {site{"/a/b": essay, "/robots.txt": webtest.Status(503)}, 0, link.Unknown, link.ServerError},
		"robots-429":   {site{"/a/b": essay, "/robots.txt": sorry}, 0, link.Unknown, link.Throttled},
		"hang":         {site{"/a/b": webtest.Hang()}, 0, link.Unknown, link.Timeout},
		"drip":         {site{"/a/b": webtest.Drip()}, 0, link.Unknown, link.Timeout},
		"reset":        {site{"/a/b": webtest.Reset()}, 0, link.Unknown, link.Reset},
		"no-location":  {site{"/a/b": webtest.Status(301)}, 0, link.Unknown, link.BadRedirect},
		"endless-hops": {site{"/robots.txt": absent, "*": endlessHops}, 0, link.Unknown, link.TooManyRedirects},
		"refused":      {site{}, webtest.Refused, link.Unknown, link.Refused},
		"servfail":     {site{}, webtest.ServFail, link.Unknown, link.DNSFailure},
		"expired":      {site{}, webtest.ExpiredCert, link.Unknown, link.CertExpired},
		"wrong-name":   {site{}, webtest.WrongCert, link.Unknown, link.CertWrongHost},
		"descriptors":  {site{}, webtest.NoDescriptors, link.Unknown, link.LocalFault},

		"disallowed": {site{"/robots.txt": webtest.Content("text/plain", "User-agent: holdfast\nDisallow: /a")}, 0, link.Skipped, link.Disallowed},
		"private":    {site{"/a/b": essay}, webtest.PrivateAddress, link.Skipped, link.Private},
		"to-private": {site{"/a/b": to(302, "https://private.test/a/b")}, 0, link.Skipped, link.Private},
	}
	simulate(t, func(l *lab) {
		urls := []string{"https://lapsed.test/", "mailto:a@plain.test", "https://[oops/", "http://wiki/page", "http://printer.local/"}
		for name, c := range cases {
			l.web.Handle(name+".test", c.site)
			l.web.Break(name+".test", c.fault)
			urls = append(urls, "https://"+name+".test/a/b")
		}
		o := l.check(urls...)
		for name, c := range cases {
			o.want("https://"+name+".test/a/b", c.verdict, c.reason)
		}
		o.want(urls[0], link.Dead, link.NoSuchDomain)
		o.want(urls[1], link.Skipped, link.NotHTTP)
		o.want(urls[2], link.Skipped, link.Malformed)
		o.want(urls[3], link.Skipped, link.Private)
		o.want(urls[4], link.Skipped, link.Private)
		for host, n := range map[string]int{"plain.test": 1, "error.test": 3, "soft.test": 2, "private.test": 0, "robots-down.test": 0} {
			o.wantRequests(host, n)
		}
	})
}

func TestMovedToIsWhereThePermanentRedirectsEnd(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Handle("a.test", articles(webtest.Site{"/a": webtest.Redirect(301, "/b"), "/b": webtest.Redirect(308, "/c"), "/c": webtest.Redirect(302, "/p1")}))
		got := l.check("https://a.test/a").want("https://a.test/a", link.Moved, link.PermanentRedirect)
		if got.MovedTo != "https://a.test/c" || got.FinalURL != "https://a.test/p1" {
			l.Errorf("moved to %s, ends at %s", got.MovedTo, got.FinalURL)
		}
	})
}

func TestAHostIsAskedForOneMadeUpPath(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Handle("a.test", webtest.Site{"*": titled("404 Not Found", "<h1>Not found</h1>")})
		o := l.check(append(pages("a.test", 3), "https://a.test/2019/one", "https://a.test/2020/two")...)
		if o.wantRequests("a.test", 6); o.count(link.Soft404) != 5 {
			l.Errorf("%d soft 404s", o.count(link.Soft404))
		}
	})
}

func TestAWeekOfFailureIsDeath(t *testing.T) {
	simulate(t, func(l *lab) {
		const refused, erring, hanging, recovered = "https://refused.test/p", "https://erring.test/p", "https://hanging.test/p", "https://recovered.test/p"
		l.web.Handle("refused.test", articles(nil))
		l.web.Break("refused.test", webtest.Refused)
		l.web.Handle("erring.test", webtest.Status(500))
		l.web.Handle("hanging.test", webtest.Hang())
		l.web.Handle("recovered.test", webtest.Status(500))
		check := func() *outcome { return l.check(refused, erring, hanging, recovered) }

		check()
		time.Sleep(8 * day)
		l.web.Handle("recovered.test", articles(nil))
		check().want(refused, link.Unknown, link.Refused) // a week, but two attempts
		time.Sleep(2 * day)
		l.web.Handle("recovered.test", webtest.Status(500))
		o := check()
		o.want(refused, link.Dead, link.Refused)
		o.want(erring, link.Dead, link.ServerError)
		o.want(hanging, link.Unknown, link.Timeout)
		o.want(recovered, link.Unknown, link.ServerError)
		check()
		check().want(recovered, link.Unknown, link.ServerError) // three attempts, but no week
	})
}

func TestWithNoNetworkNothingIsDead(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Handle("localhost", articles(nil))
		l.opts.AllowPrivate = true
		l.web.Offline(true)
		o := l.tryCheck("https://a.test/", "https://news.ycombinator.com/item?id=1", "http://localhost/p1")
		if !errors.Is(o.err, crawl.ErrNoNetwork) {
			l.Errorf("error: %v", o.err)
		}
		o.want("https://a.test/", link.Unknown, link.NoNetwork)
		o.want("https://news.ycombinator.com/item?id=1", link.Unknown, link.NoNetwork)
		l.withStore(func(store *storage.Store) {
			if known, err := store.Link("https://a.test/"); err != nil || len(known.History) > 0 {
				l.Errorf("remembered %+v, %v", known, err)
			}
		})
		l.web.Offline(false)
		l.check("https://a.test/").want("https://a.test/", link.Dead, link.NoSuchDomain)
	})
}

func TestFragments(t *testing.T) {
	simulate(t, func(l *lab) {
		page := titled("Doc", `<h2 id="café">A</h2><a name=old></a><p>`+strings.Repeat("Words and more words. ", 20))
		l.web.Handle("a.test", webtest.Site{"/": page, "/pdf": webtest.Content("application/pdf", "%PDF"),
			"/app": titled("App", "<script src=a.js></script>"), "/own": webtest.Redirect(302, "/#old")})
		fine := []string{"https://a.test/#café", "https://a.test/#caf%C3%A9", "https://a.test/#old", "https://a.test/#top",
			"https://a.test/#:~:text=words", "https://a.test/pdf#page=2", "https://a.test/app#any", "https://a.test/own#any"}
		const missing = "https://a.test/#Old"
		l.check("https://a.test/")
		o := l.check(append(fine, missing)...)
		for url, result := range o.results {
			if warned := slices.Contains(result.Warnings, link.WarnFragmentMissing); warned != (url == missing) || result.Verdict != link.Alive {
				l.Errorf("%s is %s, with %v", url, result.Verdict, result.Warnings)
			}
		}
		l.check(fine...).wantRequests("a.test", 0)

		l.opts.Fragments = true
		strict := l.check(append(fine, missing)...)
		strict.wantRequests("a.test", 1)
		strict.wantAlive(fine...)
		strict.want(missing, link.Dead, link.FragmentMissing)
	})
}

func TestALinkOnEveryPageKeepsAllItsCitations(t *testing.T) {
	simulate(t, func(l *lab) {
		const files = 12_000 // several commits
		l.web.Handle("a.test", articles(nil))
		o := l.run(func(ctx context.Context, e *crawl.Engine, report crawl.Report) error {
			return e.Check(ctx, func(yield func(link.Mention) bool) {
				for i := range files {
					yield(link.Mention{URL: []string{"https://a.test/p1", "https://a.test/p11"}[i%2], Citation: link.Citation{File: "f", Line: i}})
				}
			}, report)
		}).succeeded()
		for url, result := range o.results {
			if len(result.Cited) != files/2 || !slices.IsSortedFunc(result.Cited, func(a, b link.Citation) int { return a.Line - b.Line }) {
				l.Errorf("%s has %d citations", url, len(result.Cited))
			}
		}
		o.wantRequests("a.test", 2)
	})
}

func TestExcludedURLsAreNeverRequested(t *testing.T) {
	simulate(t, func(l *lab) {
		l.opts.Exclude = func(url string) bool { return strings.Contains(url, "b.test") }
		l.web.Handle("a.test", webtest.Site{"/go": webtest.Redirect(302, "https://b.test/p1"), "/page": titled("Page", `<p>Text<img src="https://b.test/p2">`)})
		l.web.Handle("b.test", articles(nil))
		o := l.archive("https://a.test/go", "https://a.test/page", "https://b.test/p3")
		o.want("https://a.test/go", link.Skipped, link.Excluded)
		o.want("https://b.test/p3", link.Skipped, link.Excluded)
		o.wantRequests("b.test", 0)
	})
}

func TestShardsSplitTheHostsAndDeferTheRest(t *testing.T) {
	simulate(t, func(l *lab) {
		var urls []string
		for i := range 12 {
			host := fmt.Sprintf("h%d.test", i)
			l.web.Handle(host, articles(webtest.Site{"/go": webtest.Redirect(302, "https://h0.test/p1")}))
			urls = append(urls, "https://"+host+"/p0", "https://"+host+"/go")
		}
		askedBy, reported, deferred := map[string]int{}, 0, 0
		for shard := range 3 {
			l.dir, l.opts.Shard = l.TempDir(), crawl.Shard{Index: shard, Count: 3}
			o := l.check(urls...)
			reported, deferred = reported+len(o.results), deferred+o.count(link.OtherShard)
			for _, r := range o.requests {
				if other, asked := askedBy[r.Host]; asked && other != shard {
					l.Errorf("%s was asked by shards %d and %d", r.Host, other, shard)
				}
				askedBy[r.Host] = shard
			}
		}
		if reported != len(urls) || deferred == 0 {
			l.Errorf("%d of %d reported, %d deferred", reported, len(urls), deferred)
		}
	})
}
