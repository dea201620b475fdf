package crawl_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
	"github.com/holdfast/holdfast/sources/github"
)

func withHeader(name, value string, h http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set(name, value)
		h.ServeHTTP(w, r)
	})
}

func TestSnapshotsAreLoadedOnceAndJudgedByTheirSource(t *testing.T) {
	simulate(t, func(l *lab) {
		const host, when = "web.archive.org", "/web/20200601120000/old.test/"
		captured := func(h http.Handler) http.Handler {
			return withHeader("Memento-Datetime", "Mon, 01 Jun 2020 12:00:00 GMT", h)
		}
		site := webtest.Site{
			when + "busy":     captured(webtest.Status(429, "Retry-After", "3600")),
			when + "hop":      captured(webtest.Redirect(301, when+"p0")),
			when + "excluded": webtest.HTML("<title>Wayback Machine</title><p>This URL has been excluded from the Wayback Machine."),
		}
		const snapshots = "https://" + host + when
		whole := []string{snapshots + "hop"}
		for i := range 40 {
			site[fmt.Sprint(when, "p", i)] = captured(webtest.Article(fmt.Sprint("Old page p", i)))
			whole = append(whole, fmt.Sprint(snapshots, "p", i))
		}
		l.web.Handle(host, site)
		l.opts.NoAssets = true
		for _, job := range []func(...string) *outcome{l.check, l.archive, l.archive} {
			o := job(append([]string{snapshots + "busy", snapshots + "excluded"}, whole...)...)
			o.wantAlive(whole...)
			o.want(snapshots+"busy", link.Unknown, link.OddStatus)
			via := o.want(snapshots+"excluded", link.Dead, link.Gone).Via
			if gap := leastGap(o.to(host)); via != "wayback" || gap != 125*time.Millisecond || o.asked(host, when+"busy") != 1 || o.asked(host, when+"p7") != 1 {
				l.Errorf("via %s, %d requests, %v apart", via, len(o.to(host)), gap)
			}
			time.Sleep(2 * day)
		}
		if l.stored(snapshots+"p7") == "" {
			l.Error("a snapshot was not archived")
		}
	})
}

func TestGitHubIsAskedWithoutATokenThatItRefuses(t *testing.T) {
	simulate(t, func(l *lab) {
		l.extra = sources.Registry{github.New("token")}
		l.web.Handle("api.github.com", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "" {
				http.Error(w, `{"message":"The organization has an IP allow list enabled"}`, http.StatusForbidden)
				return
			}
			fmt.Fprint(w, `[{"name":"a.md"}]`)
		}))
		const folder = "https://github.com/walled/tool/tree/main/docs"
		o := l.check(folder)
		o.wantAlive(folder)
		o.wantRequests("api.github.com", 3) // GraphQL and REST with the token, and REST without
	})
}

func TestAForumIsKeptUnderItsStockLimit(t *testing.T) {
	simulate(t, func(l *lab) {
		forum := withHeader("X-Discourse-Route", "topics/show", articles(nil))
		l.web.Handle("forum.test", webtest.Limited(200, time.Minute, time.Minute, webtest.Status(429), forum))
		l.opts.NoAssets = true
		urls := pages("forum.test", 250)
		o := l.archive(urls...)
		o.wantAlive(urls...)
		if n := withStatus(o.to("forum.test"), 429); n > 0 {
			l.Errorf("refused %d times", n)
		}
	})
}

func TestACrawlFollowsThePagesOfForumsAndBooks(t *testing.T) {
	simulate(t, func(l *lab) {
		l.opts.Contact = "me@example.org"
		for host, paths := range map[string][2]string{"forum.test": {"/t/first/1", "/t/first/1/2"}, "en.wikibooks.org": {"/wiki/Looms", "/wiki/Looms/Warp"}} {
			l.web.Handle(host, webtest.Site{
				paths[0]: webtest.HTML(`<title>First looms</title><p>Read <a href="` + paths[1] + `">on</a>.`),
				paths[1]: webtest.Article("Second warp"),
			})
			l.crawl(crawl.Scope{Seeds: []string{"https://" + host + paths[0]}, Depth: -1}).wantAlive("https://" + host + paths[1])
		}
	})
}

func TestACitedPDFIsKeptBesideItsRecord(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Handle("export.arxiv.org", webtest.Content("application/atom+xml", `<feed xmlns="http://www.w3.org/2005/Atom">
			<entry><id>http://arxiv.org/abs/2401.00001v1</id></entry><entry><id>http://arxiv.org/abs/2401.00002v1</id></entry>
			<entry><id>http://arxiv.org/abs/2401.00003v1</id></entry></feed>`))
		site := robotsTxt("User-agent: *\nCrawl-delay: 15\nDisallow: /pdf/2401.00003")
		site["*"] = webtest.Content("application/pdf", "%PDF-1.4 a paper")
		l.web.Handle("arxiv.org", site)
		const pdf = "https://arxiv.org/pdf/2401.0000"
		urls := []string{"https://arxiv.org/abs/2401.00001", pdf + "1", pdf + "2v1.pdf", pdf + "3"}
		l.check(urls...).wantRequests("arxiv.org", 0)

		o := l.archive(urls...)
		o.wantAlive(urls...)
		o.wantRequests("arxiv.org", 2)
		if gap := leastGap(o.to("arxiv.org")); gap < 15*time.Second {
			l.Errorf("PDFs came %v apart", gap)
		}
		l.withStore(func(store *storage.Store) {
			for i, url := range urls {
				_, kept, _ := store.Newest(link.URL(url), storage.Beside, time.Time{})
				named := slices.Contains(o.results[url].Archive.MissingAssets, link.URL(url))
				if kept != (i == 1 || i == 2) || named != (i == 3) {
					l.Errorf("%s: kept %v, named as missing %v", url, kept, named)
				}
			}
		})
	})
}
