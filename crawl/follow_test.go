package crawl_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/link"
)

func linking(title string, targets ...string) http.Handler {
	body := "<p>All about " + title + "."
	for _, target := range targets {
		body += ` <a href="` + target + `">on</a>`
	}
	return titled(title, body)
}

func everything(seeds ...string) crawl.Scope { return crawl.Scope{Seeds: seeds, Depth: -1} }

func (o *outcome) wantPages(host string, paths ...string) {
	o.Helper()
	var got []string
	for url := range o.results {
		got = append(got, strings.TrimPrefix(url, "https://"+host))
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(paths))) {
		o.Errorf("pages: %v, want %v", got, paths)
	}
}

// tree is a site of n pages, each of which links to three more.
func tree(n int) webtest.Site {
	site := webtest.Site{}
	for i := range n {
		targets := []string{"/p0"}
		for child := 3*i + 1; child < min(3*i+4, n); child++ {
			targets = append(targets, "/p"+strconv.Itoa(child))
		}
		site["/p"+strconv.Itoa(i)] = linking("page "+strconv.Itoa(i), targets...)
	}
	return site
}

func TestScope(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Handle("b.test", articles(nil))
		l.web.Handle("a.test", webtest.Site{
			"/docs":      webtest.Redirect(301, "/docs/"),
			"/manual/":   webtest.Redirect(301, "/docs/"),
			"/docs/":     linking("docs", "slow", "a#part", "/blog/", "https://b.test/docs/p1", "https://a.test:8443/docs/port"),
			"/docs/slow": webtest.Slow(5*time.Second, linking("slow", "near")),
			"/docs/a":    linking("a", "b"), "/docs/b": linking("b", "near"), "/docs/near": linking("near", "far"), "/docs/far": linking("far", "beyond"),
		})
		run := func(edit func(*crawl.Scope), paths ...string) {
			l.Helper()
			l.dir = l.TempDir()
			scope := everything("https://a.test/docs/")
			edit(&scope)
			l.crawl(scope).wantPages("a.test", paths...)
		}
		all := []string{"/docs/", "/docs/slow", "/docs/a", "/docs/b", "/docs/near", "/docs/far", "/docs/beyond"}
		run(func(*crawl.Scope) {}, all...)
		run(func(s *crawl.Scope) { s.Seeds = []string{"https://a.test/docs"} }, append([]string{"/docs"}, all[1:]...)...)
		run(func(s *crawl.Scope) { s.Seeds = []string{"https://a.test/manual/"} }, append([]string{"/manual/"}, all[1:]...)...)
		run(func(s *crawl.Scope) { s.Depth = 0 }, all[:1]...)
		run(func(s *crawl.Scope) { s.Depth = 3 }, all[:6]...) // "near" is found late by its shortest way
		run(func(s *crawl.Scope) { s.MaxPages = 3 }, all[:3]...)
		run(func(s *crawl.Scope) { s.Include = func(url string) bool { return strings.HasSuffix(url, "/a") } }, "/docs/", "/docs/a")
	})
}

func TestSitemapsAreSeeds(t *testing.T) {
	simulate(t, func(l *lab) {
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		packer.Write([]byte(`<urlset><url><loc>https://a.test/p1</loc></url><url><loc>https://b.test/p2</loc></url></urlset>`))
		packer.Close()
		l.web.Handle("a.test", articles(webtest.Site{
			"/":                  linking("home"),
			"/robots.txt":        webtest.Content("text/plain", "Sitemap: https://a.test/maps/sitemap.xml"),
			"/maps/sitemap.xml":  webtest.Content("application/xml", `<sitemapindex><sitemap><loc>https://a.test/maps/part1.xml.gz</loc></sitemap></sitemapindex>`),
			"/maps/part1.xml.gz": webtest.Content("application/gzip", packed.String()),
		}))
		l.crawl(crawl.Scope{Seeds: []string{"https://a.test/"}, Depth: -1, MaxPages: 2}).wantPages("a.test", "/", "/p1")
		l.crawl(crawl.Scope{Seeds: []string{"https://a.test/maps/sitemap.xml"}}).wantPages("a.test", "/maps/sitemap.xml", "/maps/part1.xml.gz", "/p1")
	})
}

func TestACrawlResumesAndThenStartsAgain(t *testing.T) {
	simulate(t, func(l *lab) {
		l.opts.MaxAge = crawl.MaxAge{}
		l.web.Handle("a.test", tree(60))
		scope := everything("https://a.test/p0")
		l.deadline = 5 * time.Second
		asked, runs := map[string]int{}, 0
		for left := 1; left > 0; runs++ {
			o := l.crawl(scope)
			left = o.count(link.OutOfTime)
			for _, r := range o.to("a.test") {
				asked[r.URI]++
			}
		}
		delete(asked, "/p0") // each run looks at its seed
		if most := slices.Max(slices.Collect(maps.Values(asked))); len(asked) != 59 || most > 1 || runs < 3 {
			l.Errorf("%d runs asked for %d pages, one of them %d times", runs, len(asked), most)
		}

		l.deadline = 0
		o := l.crawl(scope)
		if len(o.results) != 60 || withStatus(o.requests, 304) != 60 {
			l.Errorf("the next crawl had %d pages, %d of them unchanged", len(o.results), withStatus(o.requests, 304))
		}
	})
}

func TestAParkedHostResumesAndTheOthersStartAgain(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Handle("open.test", tree(10))
		l.web.Handle("shut.test", webtest.Limited(7, time.Hour, 0, sorry, tree(10)))
		scope := everything("https://open.test/p0", "https://shut.test/p0")
		l.crawl(scope)
		time.Sleep(day)
		o := l.crawl(scope)
		if o.wantRequests("open.test", 10); withStatus(o.requests, 429) != 0 {
			l.Error("the parked host was crawled from its start")
		}
		for _, url := range pages("shut.test", 10) {
			if l.stored(url) == "" {
				l.Errorf("%s was never captured", url)
			}
		}
	})
}

func TestAFailingPageHidesNothingBehindIt(t *testing.T) {
	simulate(t, func(l *lab) {
		site := tree(13)
		l.web.Handle("a.test", site)
		l.crawl(everything("https://a.test/p0"))
		time.Sleep(day)
		site["/p1"], site["/p2"] = webtest.Status(500), webtest.Cut("<title>Page 2</title><p>Half")
		if o := l.crawl(everything("https://a.test/p0")); o.count(link.OK) != 12 {
			l.Errorf("%d pages are alive", o.count(link.OK))
		}
	})
}

func TestTraps(t *testing.T) {
	number := func(text string) int { n, _ := strconv.Atoi(text); return n }
	for name, trap := range map[string]struct {
		entry string
		most  int
		page  func(r *http.Request) (title string, targets []string)
	}{
		"a calendar": {"/events/2000/01", 80, func(r *http.Request) (string, []string) {
			month, _ := time.Parse("/events/2006/01", r.URL.Path)
			return fmt.Sprintf("event %x", month.Unix()), []string{month.AddDate(0, 1, 0).Format("/events/2006/01"), month.AddDate(0, -1, 0).Format("/events/2006/01")}
		}},
		"ever deeper paths": {"/dir/", 10, func(r *http.Request) (string, []string) { return r.URL.Path, []string{"more/"} }},
		"ever new ids": {"/list?id=1", 70, func(r *http.Request) (string, []string) {
			id := number(r.URL.Query().Get("id"))
			return "nothing for " + strconv.Itoa(id), []string{fmt.Sprint("?id=", 2*id), fmt.Sprint("?id=", 2*id+1)}
		}},
		"ever new session ids": {"/cart?sid=a1b2c3d4e5f60", 45, func(r *http.Request) (string, []string) {
			return fmt.Sprint("cart at ", time.Now().UnixNano()), []string{fmt.Sprintf("/cart?sid=%x", time.Now().UnixNano()), fmt.Sprintf("/shop?sid=%x", time.Now().UnixNano())}
		}},
		"ever new ids at a.test/page/N": {"/page/1", 110, func(r *http.Request) (string, []string) {
			return "nothing more", []string{strconv.Itoa(number(strings.TrimPrefix(r.URL.Path, "/page/")) + 1)}
		}},
		"an ever longer query": {"/find?a=1", 10, func(r *http.Request) (string, []string) {
			return fmt.Sprint("hits ", len(r.RequestURI)), []string{r.RequestURI + "&a=1"}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(l *lab) {
				l.web.Handle("a.test", webtest.Site{"/": linking("home", trap.entry), "/robots.txt": http.NotFoundHandler(),
					"*": http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
						if !regexp.MustCompile(`^/(events|dir|list|cart|shop|page|find)\b`).MatchString(r.URL.Path) {
							http.NotFound(w, r)
							return
						}
						title, targets := trap.page(r)
						linking(title, targets...).ServeHTTP(w, r)
					})})
				scope := everything("https://a.test/")
				scope.MaxPages = 500
				o := l.crawl(scope)
				if len(o.to("a.test")) > trap.most || o.count(link.Trap) != 1 || !strings.Contains(l.notes[0], name) {
					l.Errorf("%d requests, %d traps; notes: %q", len(o.to("a.test")), o.count(link.Trap), l.notes)
				}
			})
		})
	}
}

func TestLongHonestSeriesAreNoTraps(t *testing.T) {
	simulate(t, func(l *lab) {
		l.opts.Delay = 0
		site := webtest.Site{"/": linking("home", "/chapter203001", "/?page=1", "/photo?id=1", "/1990/01/post-a")}
		for i := 1; i <= 100; i++ {
			topic := "topic " + strings.Repeat("a", i)
			month := time.Date(1990, time.Month(i), 1, 0, 0, 0, 0, time.UTC)
			site[fmt.Sprint("/chapter", 203000+i)] = linking(fmt.Sprint("chapter ", i), fmt.Sprint("/chapter", 203000+min(i+1, 100)))
			site[fmt.Sprint("/photo?id=", i)] = titled("Photo", fmt.Sprintf("<img src=/%d.jpg><a href=?id=%d>Next</a>", i, min(i+1, 100)))
			site[fmt.Sprint("/?page=", i)] = linking(topic, fmt.Sprint("/?page=", min(i+1, 100)))
			site[month.Format("/2006/01/post-")+topic[6:]] = linking(topic, month.AddDate(0, 1, 0).Format("/2006/01/post-")+topic[6:]+"a")
		}
		l.web.Handle("a.test", site)
		if o := l.crawl(everything("https://a.test/")); o.count(link.OK) != 401 || len(l.notes) > 0 {
			l.Errorf("%d pages; notes: %q", o.count(link.OK), l.notes)
		}
	})
}

func TestAWalkedSiteIsAskedForEachPageOnce(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Handle("a.test", tree(13))
		l.web.Break("a.test", webtest.PrivateAddress)
		var mu sync.Mutex
		var read []string
		o := l.run(func(ctx context.Context, e *crawl.Engine, report crawl.Report) error {
			if err := e.Walk(ctx, everything("https://a.test/p0"), func(c crawl.Content) {
				mu.Lock()
				defer mu.Unlock()
				read = append(read, string(c.URL)+"#absent")
			}, nil); err != nil {
				return err
			}
			return e.Check(ctx, crawl.URLs(read...), report)
		}).succeeded()
		// The seed is also asked for to see where it leads.
		if o.wantRequests("a.test", 14); len(o.results) != 13 {
			l.Errorf("%d results", len(o.results))
		}
		for url, result := range o.results {
			if result.Cached || !slices.Contains(result.Warnings, link.WarnFragmentMissing) {
				l.Errorf("%s: %+v", url, result)
			}
		}
	})
}

func TestAnAddressThatIsAlwaysRefusedDoesNotEndTheNights(t *testing.T) {
	for lostNights, refusal := range []http.Handler{webtest.Status(503, "Retry-After", "2"), sorry} {
		simulate(t, func(l *lab) {
			l.web.Handle("a.test", webtest.Site{"/": linking("home", "/busy"), "/busy": refusal})
			whole := 0
			for range 5 {
				if _, reported := l.crawl(everything("https://a.test/")).results["https://a.test/"]; reported {
					whole++
				}
				time.Sleep(day)
			}
			if whole != 5-lostNights {
				l.Errorf("%d of 5 nights began at the seed", whole)
			}
		})
	}
}

func TestAPageThatIsAlsoAFrameAgesAsAPage(t *testing.T) {
	simulate(t, func(l *lab) {
		site := webtest.Site{"/": titled("Home", `<p>See <a href=/demo>this</a>.<iframe src=/demo></iframe>`), "/demo": linking("a demo")}
		l.web.Handle("a.test", site)
		l.crawl(everything("https://a.test/"))
		delete(site, "/demo")
		time.Sleep(20 * day)
		l.crawl(everything("https://a.test/")).want("https://a.test/demo", link.Dead, link.NotFound)
	})
}

func TestAFailingSeedKeepsItsFolder(t *testing.T) {
	simulate(t, func(l *lab) {
		site := webtest.Site{"/docs": webtest.Redirect(301, "/docs/"), "/docs/": linking("docs", "one", "/shop/"), "/docs/one": linking("one")}
		l.web.Handle("a.test", site)
		l.crawl(everything("https://a.test/docs"))
		time.Sleep(day)
		site["/docs"] = webtest.Status(502)
		l.crawl(everything("https://a.test/docs")).wantPages("a.test", "/docs", "/docs/one")
	})
}

func TestAnAddressThatIsAlwaysRefusedHidesNoPage(t *testing.T) {
	simulate(t, func(l *lab) {
		site := webtest.Site{"/": linking("home", "/busy", "/a", "/b", "/c"), "/busy": linking("busy", "/behind"),
			"/a": linking("a"), "/b": linking("b"), "/c": linking("c", "/d"), "/d": linking("d"), "/behind": linking("behind")}
		l.web.Handle("a.test", site)
		l.crawl(everything("https://a.test/"))
		site["/busy"] = sorry
		// The first refusal comes unforeseen, and the next night takes what it held up.
		for range 2 {
			time.Sleep(day)
			l.crawl(everything("https://a.test/"))
		}
		for range 2 {
			time.Sleep(day)
			o := l.crawl(everything("https://a.test/"))
			o.wantAlive("https://a.test/", "https://a.test/a", "https://a.test/b", "https://a.test/d", "https://a.test/behind")
			o.want("https://a.test/busy", link.Unknown, link.Throttled)
		}
	})
}

func TestAHangingSeedDelaysNoOther(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Handle("a.test", webtest.Site{"/": linking("home", "https://b.test/docs/one", "https://b.test/shop", "/one"), "/one": linking("one")})
		l.web.Handle("b.test", webtest.Site{"/docs": webtest.Slow(15*time.Second, webtest.Redirect(301, "/docs/")),
			"/docs/": linking("docs"), "/docs/one": linking("linked from elsewhere alone"), "/shop": linking("shop")})
		o := l.crawl(everything("https://a.test/", "https://b.test/docs"))
		o.wantAlive("https://a.test/one", "https://b.test/docs/one")
		for _, r := range o.to("a.test") {
			if waited := r.Start.Sub(o.requests[0].Start); waited > 2*time.Second {
				l.Errorf("%s waited %v", r.URI, waited)
			}
		}
		if _, reported := o.results["https://b.test/shop"]; reported || o.asked("b.test", "/shop") > 0 {
			l.Error("a page outside the seed's folder was taken")
		}
	})
}
