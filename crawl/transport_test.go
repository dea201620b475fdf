package crawl_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gocolly/colly/v2"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources/hackernews/hntest"
)

func (l *lab) scrape(use func(*crawl.Engine)) *outcome {
	l.Helper()
	return l.run(func(_ context.Context, e *crawl.Engine, _ crawl.Report) error {
		use(e)
		return nil
	})
}

func TestACollectorKeepsEveryManner(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Handle("a.test", articles(webtest.Site{
			"/robots.txt": webtest.Content("text/plain", "User-agent: *\nCrawl-delay: 5\nDisallow: /secret"),
			"/": linking("home", "/p1", "/p2", "/p3", "/old", "/packed", "/secret", "https://inside.test/",
				"https://shut.test/p1", "https://shut.test/p2"),
			"/old": webtest.Redirect(301, "/p4"), "/packed": gzipped("text/html", []byte("<title>Packed</title><p>Text."))}))
		l.web.Handle("shut.test", webtest.Site{"/robots.txt": webtest.Status(404), "*": sorry})
		l.web.Break("inside.test", webtest.PrivateAddress)

		var mu sync.Mutex
		var titles, failures []string
		add := func(to *[]string, text string) {
			mu.Lock()
			defer mu.Unlock()
			*to = append(*to, text)
		}
		o := l.scrape(func(e *crawl.Engine) {
			c := e.Collector(colly.Async(), colly.UserAgent("Mozilla/5.0"))
			c.OnHTML("title", func(h *colly.HTMLElement) { add(&titles, h.DOM.Text()) })
			c.OnHTML("a[href]", func(h *colly.HTMLElement) { h.Request.Visit(h.Attr("href")) })
			c.OnError(func(_ *colly.Response, err error) {
				if failure, ok := errors.AsType[*link.Failure](err); ok {
					add(&failures, string(failure.Reason))
				}
			})
			c.Visit("https://a.test/")
			c.Wait()
		})
		slices.Sort(failures)
		if len(titles) != 6 || !slices.Contains(titles, "Packed") || strings.Join(failures, " ") != "parked private-address robots throttled" {
			l.Errorf("titles %q, failures %q", titles, failures)
		}
		o.wantRequests("shut.test", 1)
		if asked := o.to("a.test"); leastGap(asked) != 5*time.Second || !strings.HasPrefix(asked[0].Header.Get("User-Agent"), "holdfast/") {
			l.Errorf("%v apart, as %s", leastGap(asked), asked[0].Header.Get("User-Agent"))
		}
		for u, want := range map[string]string{"https://a.test/p1": "a.test/p1", "https://a.test/old": "a.test/p4", "https://a.test/packed": "Packed"} {
			if !strings.Contains(l.stored(u), want) {
				l.Errorf("the capture of %s is %.80q", u, l.stored(u))
			}
		}
	})
}

func TestACollectorGetsAThreadFromTheAPIs(t *testing.T) {
	simulate(t, func(l *lab) {
		l.hackerNews(hntest.Thread(100, 30)...)
		comments, title, status := 0, "", 0
		o := l.scrape(func(e *crawl.Engine) {
			c := e.Collector()
			c.OnHTML("article.comment", func(*colly.HTMLElement) { comments++ })
			c.OnHTML("article.story > h1", func(h *colly.HTMLElement) { title = h.Text })
			c.OnError(func(r *colly.Response, _ error) { status = r.StatusCode })
			c.Visit(item(100))
			c.Visit(item(999_999_999))
		})
		o.wantRequests("news.ycombinator.com", 0)
		if comments != 30 || title == "" || status != http.StatusNotFound || !strings.HasPrefix(l.stored(item(100)), "{") {
			l.Errorf("%d comments under %q; status %d for an item never issued; stored %.40q", comments, title, status, l.stored(item(100)))
		}
	})
}

func TestAScrapersSecretsAreNeitherRecordedNorPublic(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Handle("a.test", articles(webtest.Site{
			"/hello": webtest.Status(302, "Location", "/p1", "Set-Cookie", "lang=en"),
			"/login": webtest.Status(303, "Location", "/p2", "Set-Cookie", "id=cookie-secret"),
			"/key":   webtest.Redirect(302, "https://b.test/p4")}))
		l.web.Handle("b.test", articles(nil))
		l.scrape(func(e *crawl.Engine) {
			c := e.Collector()
			c.Visit("https://a.test/hello")
			c.Post("https://a.test/login", map[string]string{"password": "form-secret"})
			c.Visit("https://a.test/p3")
			e.Collector().Request("GET", "https://a.test/key", nil, nil, http.Header{"Authorization": {"header-secret"}})
		})
		l.wantNowhereStored("cookie-secret", "form-secret", "header-secret")
		for u, want := range map[link.URL]bool{"https://a.test/p1": false, "https://a.test/p2": true, "https://a.test/p3": true, "https://b.test/p4": true} {
			if l.isPrivate(u) != want {
				l.Errorf("%s: private is not %v", u, want)
			}
		}
	})
}

func TestATransportPassesNoBrokenBodyForWhole(t *testing.T) {
	simulate(t, func(l *lab) {
		l.opts.MaxSize = 1 << 20
		l.web.Handle("a.test", webtest.Site{"/cut": webtest.Cut("<title>Half</title><p>A page"), "/live": webtest.Endless("video/mp4"), "/form": webtest.Status(500)})
		o := l.scrape(func(e *crawl.Engine) {
			client := &http.Client{Transport: e.Transport()}
			for _, path := range []string{"/cut", "/live"} {
				response, err := client.Get("https://a.test" + path)
				if err == nil {
					_, err = io.ReadAll(response.Body)
					response.Body.Close()
				}
				if err == nil {
					l.Errorf("%s passed for whole", path)
				}
			}
			if response, err := client.PostForm("https://a.test/form", nil); err != nil || response.StatusCode != 500 {
				l.Errorf("the form: %v, %v", response, err)
			} else {
				response.Body.Close()
			}
		})
		if n := o.asked("a.test", "/form"); n != 1 || l.stored("https://a.test/cut") != "" {
			l.Errorf("the form was sent %d times; stored %q", n, l.stored("https://a.test/cut"))
		}
	})
}
