package crawl_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/job/diagnose"
	"github.com/holdfast/holdfast/internal/web"
)

func TestProbe(t *testing.T) {
	limited := func(refusal http.Handler) http.Handler {
		return webtest.Limited(5, time.Minute, 0, refusal, articles(nil))
	}
	byToken := func(with, without http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Cookie") != "" {
				with.ServeHTTP(w, r)
			} else {
				without.ServeHTTP(w, r)
			}
		})
	}
	for name, c := range map[string]struct {
		site, proxy http.Handler
		cookie      bool
		requests    int
		gap         time.Duration
		says        []string
	}{
		"no limit": {site: articles(nil), requests: 30, gap: 2 * time.Second,
			says: []string{"refused nothing: 30 requests were answered in 58s, at 30 a minute", "No limit headers came"}},
		"crawl-delay": {site: articles(robotsTxt("User-agent: *\nCrawl-delay: 30")), requests: 30, gap: 30 * time.Second, says: []string{`delay = "30s"`}},
		"forbidden":   {site: articles(robotsTxt("User-agent: *\nDisallow: /")), says: []string{"robots.txt forbids"}},
		"stated wait": {site: limited(webtest.Status(429, "Retry-After", "50")), requests: 6, gap: 2 * time.Second,
			says: []string{"The site, a.test, refused request 6 with 429", "5 requests were answered in 10s", "  Retry-After: 50", "[host.\"a.test\"]\nper_minute = 4\ndelay = \"13.2s\""}},
		"no wait": {site: limited(sorry), requests: 6, gap: 2 * time.Second, says: []string{"did not say how long", "per_hour = 4"}},
		"quota spent": {site: webtest.Site{"/p1": webtest.Sequence(
			webtest.Status(200, "X-RateLimit-Limit", "2", "X-RateLimit-Remaining", "1", "X-RateLimit-Reset", "30"),
			webtest.Status(200, "X-RateLimit-Limit", "2", "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", "28"), sorry)},
			requests: 2, gap: 2 * time.Second, says: []string{"quota is spent", "per_minute = 3"}},
		"by credential": {site: byToken(limited(sorry), articles(nil)), cookie: true, requests: 7, gap: 2 * time.Second, says: []string{"follows the credential"}},
		"by address":    {site: limited(sorry), cookie: true, requests: 7, gap: 2 * time.Second, says: []string{"follows your address"}},
		"by either":     {site: byToken(limited(sorry), webtest.Status(401)), cookie: true, requests: 7, gap: 2 * time.Second, says: []string{"does not tell"}},
		"proxy":         {site: articles(nil), proxy: webtest.Status(429, "Retry-After", "9"), says: []string{"The proxy, proxy.test:3128, and not the site", "wait of 9s"}},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(l *lab) {
				l.web.Handle("a.test", c.site)
				if c.proxy != nil {
					l.proxy(c.proxy)
				}
				if c.cookie {
					l.opts.Rules = []crawl.Rule{{Host: "a.test", Header: http.Header{"Cookie": {"session=1"}}}}
				}
				var text strings.Builder
				o := l.run(func(ctx context.Context, e *crawl.Engine, _ crawl.Report) error {
					diagnosis, err := diagnose.Probe(ctx, web.Of(e), "https://a.test/p1", func(int) {})
					if err != nil {
						return err
					}
					return diagnosis.Write(&text)
				}).succeeded()
				if o.wantRequests("a.test", c.requests); c.requests > 1 && leastGap(o.to("a.test")) != c.gap {
					l.Errorf("gap %v", leastGap(o.to("a.test")))
				}
				if c.proxy != nil && len(o.requests) != 1 {
					l.Errorf("the proxy was asked %d times", len(o.requests))
				}
				for _, want := range c.says {
					if !strings.Contains(text.String(), want) {
						l.Errorf("the diagnosis lacks %q:\n%s", want, &text)
					}
				}
			})
		})
	}
}
