package crawl_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/link"
)

func TestPageThatAnyPathGives(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Handle("a.test", webtest.Site{"*": webtest.Article("Harbour Ferries"), "/blog/mending-boats": webtest.Article("Mending boats")})
		l.web.Handle("short.test", webtest.Site{"/x7Kp": webtest.Redirect(302, "https://a.test/blog/summer-timetable")})
		// This host reads the number and ignores the rest.
		l.web.Handle("b.test", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !strings.HasPrefix(r.URL.Path, "/story/") {
				http.NotFound(w, r)
				return
			}
			webtest.Article("A later title").ServeHTTP(w, r)
		}))
		o := l.check("https://a.test/blog/mending-boats")
		if n := len(o.to("a.test")); n != 1 {
			l.Errorf("%d requests for a page that vouches for its link", n)
		}
		stale := []string{"https://a.test/blog/winter-timetable", "https://a.test/news/lost-anchor", "https://short.test/x7Kp"}
		o = l.check(append(stale, "https://b.test/story/first-results")...)
		for _, u := range stale {
			o.want(u, link.Unknown, link.Suspect)
		}
		o.wantAlive("https://b.test/story/first-results")
		if n := len(o.to("a.test")); n != len(stale)+1 {
			l.Errorf("%d requests, want one more than the links", n)
		}
	})
}

func TestLinkTextVouches(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Handle("a.test", webtest.Site{"/old-slug": webtest.Article("Mending wooden boats")})
		mentions := []link.Mention{{URL: "https://a.test/old-slug", Text: "here"}, {URL: "https://a.test/old-slug", Text: "on mending wooden boats"}}
		o := l.run(func(ctx context.Context, e *crawl.Engine, report crawl.Report) error {
			return e.Check(ctx, slices.Values(mentions), report)
		}).succeeded()
		if n := len(o.to("a.test")); n != 1 {
			l.Errorf("%d requests, want 1", n)
		}
	})
}

func TestSlightDoubtDoesNotHoldALinkUp(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Handle("a.test", webtest.Site{"/old-slug": webtest.Article("Tides"), "/robots.txt": webtest.Status(404), "*": webtest.Status(429, "Retry-After", "3600")})
		l.check("https://a.test/old-slug").wantAlive("https://a.test/old-slug")
	})
}

func TestStandInDisplacesNoCapture(t *testing.T) {
	const u = "https://a.test/n/8812"
	for name, c := range map[string]struct {
		site    webtest.Site
		verdict link.Verdict
	}{
		"front page": {webtest.Site{"*": webtest.Article("Harbour Ferries")}, link.Unknown},
		"farewell":   {webtest.Site{"/n/8812": webtest.HTML("<title>Boxlet</title><p>We closed in May.")}, link.Unknown},
		"shell":      {webtest.Site{"*": webtest.HTML(`<title>App</title><div id="root">Loading</div><script src="/app.js"></script>`)}, link.Alive},
		"picture":    {webtest.Site{"/n/8812": webtest.HTML(`<title>8812</title><img src="sign.gif">`)}, link.Alive},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(l *lab) {
				l.web.Handle("a.test", webtest.Site{"/n/8812": webtest.Article("Tides")})
				l.archive(u)
				first := l.stored(u)
				time.Sleep(2 * day)
				l.web.Handle("a.test", c.site)
				result := l.archive(u).results[u]
				if result.Verdict != c.verdict || result.Archive.Change != link.Stale || l.stored(u) != first {
					l.Errorf("%s and %s, and the copy is %.60q", result.Verdict, result.Archive.Change, l.stored(u))
				}
			})
		})
	}
}

func TestMissingIntermediate(t *testing.T) {
	for fault, want := range map[webtest.Fault]link.Reason{webtest.Healthy: link.OK, webtest.PrivateAddress: link.CertUntrusted} {
		simulate(t, func(l *lab) {
			l.web.Handle("authority.test", webtest.Content("application/pkix-cert", l.web.Intermediate()))
			l.web.Break("authority.test", fault)
			l.web.Handle("whole.test", webtest.Article("Whole"))
			urls := []string{"https://a.test/", "https://b.test/"}
			for _, u := range urls {
				l.web.Handle(link.URL(u).Host(), webtest.Article("Partial"))
				l.web.Break(link.URL(u).Host(), webtest.PartialChain)
			}
			o := l.check(append(urls, "https://whole.test/")...)
			for _, u := range urls {
				o.want(u, link.Because(want, "").Verdict, want)
			}
			if n := len(o.to("authority.test")); n > 1 || (n == 1) != (want == link.OK) {
				l.Errorf("%d requests for the certificate", n)
			}
		})
	}
}

func TestReferer(t *testing.T) {
	const images = `<h1>Gallery</h1><img src="https://a.test/own.png"><img src="https://cdn.test/other.png"><img src="http://plain.test/plain.png">`
	for _, c := range []struct{ cited, head, own, other string }{
		{"https://a.test/gallery?n=1", "", "https://a.test/gallery?n=1", "https://a.test/"},
		{"https://a.test/gallery", `<meta name="referrer" content="same-origin">`, "https://a.test/gallery", ""},
		{"https://ann:secret@a.test/gallery", "", "", ""},
	} {
		simulate(t, func(l *lab) {
			image := webtest.Content("image/png", "png")
			l.web.Handle("a.test", webtest.Site{"/gallery": webtest.HTML(c.head + images), "/own.png": image})
			l.web.Handle("cdn.test", image)
			l.web.Handle("plain.test", image)
			want := map[string]string{"/own.png": c.own, "/other.png": c.other, "/plain.png": ""}
			for _, r := range l.archive(c.cited).requests {
				if got := r.Header.Get("Referer"); got != want[r.URI] {
					l.Errorf("%s: %s has the Referer %q, want %q", c.cited, r.URI, got, want[r.URI])
				}
				delete(want, r.URI)
			}
			if len(want) > 0 {
				l.Errorf("%s: never asked for %v", c.cited, want)
			}
		})
	}
}

func TestPartialContent(t *testing.T) {
	const film = "0123456789"
	part := func(n int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "video/mp4")
			w.Header().Set("Content-Range", fmt.Sprintf("bytes 0-%d/%d", n-1, len(film)))
			w.WriteHeader(http.StatusPartialContent)
			fmt.Fprint(w, film[:n])
		}
	}
	simulate(t, func(l *lab) {
		l.web.Handle("a.test", webtest.Site{"/whole": part(10), "/at-first": webtest.Sequence(part(5), part(10)), "/always": part(5)})
		for path, want := range map[string]string{"/whole": film, "/at-first": film, "/always": ""} {
			l.archive("https://a.test" + path)
			if got := l.stored("https://a.test" + path); got != want {
				l.Errorf("%s: the copy is %q, want %q", path, got, want)
			}
		}
	})
}

func TestOddSitemaps(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Handle("a.test", webtest.Site{
			"/robots.txt": webtest.Content("text/plain", "Sitemap: https://a.test/urls\nSitemap: https://a.test/map.php\n"),
			"/urls":       webtest.Content("text/plain", "https://a.test/one\n"),
			"/map.php":    webtest.HTML(`<?xml version="1.0"?><urlset><url><loc>https://a.test/two</loc></url></urlset>`),
			"/":           webtest.Article("Home"), "/one": webtest.Article("One"), "/two": webtest.Article("Two"),
		})
		l.crawl(crawl.Scope{Seeds: []string{"https://a.test/"}, Depth: -1}).wantAlive("https://a.test/one", "https://a.test/two")
	})
}

func TestSeedMayBeWhatAnyPathGives(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Handle("a.test", webtest.Site{"*": linking("Notes", "/blog/tides", "/blog/lost-anchor"), "/blog/tides": webtest.Article("Tides")})
		o := l.crawl(everything("https://a.test/blog/"))
		o.wantAlive("https://a.test/blog/", "https://a.test/blog/tides")
		o.want("https://a.test/blog/lost-anchor", link.Unknown, link.Suspect)
	})
}
