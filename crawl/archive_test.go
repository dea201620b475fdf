package crawl_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
)

func (l *lab) wantNowhereStored(secrets ...string) {
	l.Helper()
	filepath.WalkDir(l.dir, func(path string, _ fs.DirEntry, _ error) error {
		data, _ := os.ReadFile(path)
		if unpacked, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
			data, _ = io.ReadAll(unpacked)
		}
		for _, secret := range secrets {
			if bytes.Contains(data, []byte(secret)) {
				l.Errorf("%s holds %q", filepath.Base(path), secret)
			}
		}
		return nil
	})
}

func (l *lab) records(kind warc.Type) (urls []link.URL) {
	l.withStore(func(store *storage.Store) {
		for record, err := range store.Records() {
			if err != nil {
				l.Fatal(err)
			}
			if record.Type == kind && record.Status != 404 {
				urls = append(urls, record.URL)
			}
		}
	})
	return urls
}

func image(name string) http.Handler { return webtest.Content("image/png", "image "+name) }

func gzipped(contentType string, body []byte) http.Handler {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	packer.Write(body)
	packer.Close()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		webtest.Content(contentType, packed.String()).ServeHTTP(w, r)
	})
}

func TestAssetsAreKeptOnceThroughSheetsAndFrames(t *testing.T) {
	simulate(t, func(l *lab) {
		page := func(title string) http.Handler {
			return titled(title, `<link rel=stylesheet href=/a.css><iframe src=/one></iframe><iframe src=/two></iframe>
				<p>Some text.<img src=//cdn.test/logo.png><img src=/lost.png><a href=/elsewhere>a link</a>`)
		}
		l.web.Handle("a.test", webtest.Site{"/one": page("One"), "/two": page("Two"), "/css/font.woff2": image("font"),
			"/a.css":     webtest.Content("text/css", `@import "css/b.css";`),
			"/css/b.css": webtest.Content("text/css", `@import "../a.css"; @font-face { src: url(font.woff2) }`)})
		l.web.Handle("cdn.test", webtest.Site{"/logo.png": image("logo")})
		o := l.archive("https://a.test/one", "https://a.test/two")
		o.wantRequests("a.test", 6)
		o.wantRequests("cdn.test", 1)
		for _, result := range o.results {
			if !slices.Equal(result.Archive.MissingAssets, []link.URL{"https://a.test/lost.png"}) || result.Archive.Change != link.New {
				l.Errorf("%s: %+v", result.URL, result.Archive)
			}
		}
		if got := l.stored("https://a.test/css/font.woff2"); got != "image font" || leastGap(o.to("a.test")) < delay {
			l.Errorf("font %q, gap %v", got, leastGap(o.to("a.test")))
		}

		if again := l.archive("https://a.test/one"); len(again.requests) != 0 {
			l.Errorf("%d requests while the capture is fresh", len(again.requests))
		}
		time.Sleep(day)
		l.archive("https://a.test/one").wantRequests("cdn.test", 0)

		l.dir, l.opts.NoAssets = l.TempDir(), true
		l.archive("https://a.test/one").wantRequests("a.test", 1)
		l.opts.NoAssets = false
		if later := l.archive("https://a.test/one"); later.asked("a.test", "/one") != 0 || later.asked("cdn.test", "/logo.png") != 1 {
			l.Error("the assets of a fresh capture were not taken from its stored body")
		}
	})
}

func TestNightsAfterTheFirst(t *testing.T) {
	simulate(t, func(l *lab) {
		const same, untagged, twin, edited, moved = "https://a.test/same", "https://a.test/untagged", "https://a.test/twin", "https://a.test/edited", "https://a.test/old"
		noTag := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			io.WriteString(w, "<title>No tag</title><p>The same as ever.")
		})
		site := webtest.Site{"/same": webtest.Article("Same"), "/untagged": noTag, "/twin": noTag, "/edited": titled("Draft", "<p>One."),
			"/old": webtest.Redirect(301, "/new"), "/new": gzipped("text/html", []byte("<title>New</title><p>Packed."))}
		l.web.Handle("a.test", site)
		urls := []string{same, untagged, twin, edited, moved}
		l.check(urls...)
		l.archive(urls...).wantRequests("a.test", 7) // a verdict is no capture; one is for a made-up path

		time.Sleep(day)
		site["/edited"] = titled("Draft", "<p>Two.")
		o := l.archive(urls...)
		for _, url := range urls {
			if change := o.results[url].Archive.Change; (change == link.Changed) != (url == edited) || change == link.New {
				l.Errorf("%s is %s", url, change)
			}
		}
		if responses := l.records(warc.Response); withStatus(o.requests, 304) != 2 || len(responses) != 6 {
			l.Errorf("%d answers were 304; whole responses: %v", withStatus(o.requests, 304), responses)
		}
		want := map[string]string{}
		for _, url := range urls {
			want[url] = l.stored(url)
		}
		if !strings.HasSuffix(want[moved], "Packed.") || !strings.HasSuffix(want[edited], "Two.") || want[twin] != want[untagged] {
			l.Errorf("stored: %.60q", want)
		}

		time.Sleep(day)
		site["/same"], site["/untagged"] = webtest.Status(404), webtest.Cut("<title>Half</title><p>Half a page")
		site["/twin"], site["/edited"] = webtest.Status(403, "cf-mitigated", "challenge"), titled("Page not found", "<h1>Not found</h1>")
		site["/old"], site["/"], site["*"] = webtest.Redirect(302, "/"), webtest.Article("Home"), webtest.Redirect(302, "/")
		o = l.archive(urls...)
		for _, url := range urls {
			if change := o.results[url].Archive.Change; change != link.Stale || l.stored(url) != want[url] {
				l.Errorf("%s is %s, and stored as %.40q", url, change, l.stored(url))
			}
		}
		if cut := o.results[untagged]; o.asked("a.test", "/untagged") != 3 || !slices.Contains(cut.Warnings, link.WarnTruncated) {
			l.Errorf("the cut page was asked %d times: %v", o.asked("a.test", "/untagged"), cut.Warnings)
		}
	})
}

func TestAnUnchangedFrontPageStillExposesADeadLink(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Handle("a.test", webtest.Site{"/": webtest.Article("Home"), "*": webtest.Redirect(302, "/")})
		l.archive("https://a.test/")
		l.check("https://a.test/post/one").want("https://a.test/post/one", link.Dead, link.FrontPage)
	})
}

func TestADamagedCaptureIsFetchedUnconditionally(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Handle("a.test", articles(nil))
		l.archive("https://a.test/p1")
		want := l.stored("https://a.test/p1")
		l.withStore(func(store *storage.Store) {
			newest, _, _ := store.Newest("https://a.test/p1", storage.Good, time.Time{})
			path := filepath.Join(l.dir, "warc", newest.Record.File)
			data, _ := os.ReadFile(path)
			data[newest.Record.Offset+newest.Record.Length-40] ^= 0xff
			os.WriteFile(path, data, 0o600)
		})
		time.Sleep(day)
		l.archive("https://a.test/p1").wantAlive("https://a.test/p1")
		if l.stored("https://a.test/p1") != want {
			l.Error("the capture was not made anew")
		}
	})
}

func TestLimitsOfSizeAreReportedAndNeverDead(t *testing.T) {
	simulate(t, func(l *lab) {
		l.opts.MaxSize, l.opts.Delay = 1<<20, 0
		var many strings.Builder
		for i := range crawl.MaxAssets + 20 {
			fmt.Fprintf(&many, "<img src=/i?%d>", i)
		}
		l.web.Handle("a.test", webtest.Site{"/live": webtest.Endless("video/mp4"), "/heavy": titled("Heavy", "<p>A film.<video src=/live?2></video>"),
			"/bomb": gzipped("text/html", append([]byte("<title>Bomb</title><p>Text"), make([]byte, 20<<20)...))})
		l.web.Handle("b.test", webtest.Site{"/many": titled("Many", "<p>Pictures."+many.String()), "/i": image("any")})
		o := l.archive("https://a.test/live", "https://a.test/heavy", "https://a.test/bomb", "https://b.test/many")
		for url, result := range o.results {
			if result.Verdict != link.Alive || !slices.Contains(result.Warnings, link.WarnTooLarge) {
				l.Errorf("%s is %s, with %v", url, result.Verdict, result.Warnings)
			}
		}
		if o.wantRequests("b.test", 1+crawl.MaxAssets); l.stored("https://a.test/live") != "" {
			l.Error("an endless body counts as a good capture")
		}
	})
}

func TestSecretsStayWithTheirHost(t *testing.T) {
	simulate(t, func(l *lab) {
		l.opts.Rules = []crawl.Rule{{Host: "mine.test", Header: http.Header{"X-Token": {"token-secret"}}}}
		for _, host := range []string{"mine.test", "basic.test"} {
			l.web.Handle(host, articles(webtest.Site{"/out": webtest.Status(302, "Location", "https://other.test/p1", "Set-Cookie", "s=cookie-secret"),
				"/in": webtest.Status(302, "Location", "/p1", "Set-Cookie", "s=cookie-secret"), "/down": webtest.Redirect(302, "http://"+host+"/p2")}))
		}
		l.web.Handle("other.test", articles(nil))
		var urls []string
		for _, path := range []string{"/out", "/in", "/down"} {
			urls = append(urls, "https://mine.test"+path, "https://ann:password-secret@basic.test"+path)
		}
		o := l.archive(urls...)
		o.wantAlive("https://mine.test/in", "https://basic.test/in")
		for _, r := range slices.Concat(o.to("mine.test"), o.to("basic.test"), o.to("other.test")) {
			if told := r.Header.Get("X-Token")+r.Header.Get("Authorization") != ""; told != (r.Host != "other.test" && r.URI != "/p2") {
				l.Errorf("%s%s got %v", r.Host, r.URI, r.Header)
			}
			if sent := r.Header.Get("Cookie") != ""; sent != (r.Host != "other.test" && r.URI == "/p1") {
				l.Errorf("%s%s got the cookie: %v", r.Host, r.URI, sent)
			}
		}
		l.wantNowhereStored("token-secret", "password-secret", "cookie-secret", "YW5uOnBhc3N3b3JkLXNlY3JldA")
		l.withStore(func(store *storage.Store) {
			for u, private := range map[link.URL]bool{"https://mine.test/in": true, "https://basic.test/in": true, "https://mine.test/out": true} {
				if newest, _, _ := store.Newest(u, storage.Good, time.Time{}); newest.Record.Private != private {
					l.Errorf("%s: private is %v", u, newest.Record.Private)
				}
			}
		})
	})
}

func TestDriftIsWarnedOfUntilAccepted(t *testing.T) {
	simulate(t, func(l *lab) {
		essay := func(topic, menu string) http.Handler {
			var text strings.Builder
			for i := range 40 {
				fmt.Fprintf(&text, "<p>The %s%d was %sing beside a %s%dish %s, and then %s%d followed.", topic, i, topic, topic, i*7, topic, topic, i*3)
			}
			return titled("Essay", "<nav>"+menu+"</nav><article>"+text.String()+"</article>")
		}
		const url = "https://a.test/essay"
		night := func(page http.Handler, run func(...string) *outcome, drifted bool) {
			l.Helper()
			time.Sleep(day)
			l.web.Handle("a.test", webtest.Site{"/essay": page})
			if got := run(url).want(url, link.Alive, link.OK); slices.Contains(got.Warnings, link.WarnDrifted) != drifted {
				l.Errorf("warnings: %v", got.Warnings)
			}
		}
		night(essay("heron", "Home"), l.archive, false)
		night(essay("heron", "Home, Shop, Offers"), l.archive, false)
		night(essay("casino", "Home"), l.check, true)
		night(essay("casino", "Home"), l.archive, true)
		night(essay("casino", "Home"), l.archive, true)
		if cached := l.check(url).results[url]; !cached.Cached || !slices.Contains(cached.Warnings, link.WarnDrifted) {
			l.Errorf("from the store: %+v", cached)
		}
		l.withStore(func(store *storage.Store) {
			if _, err := store.Accept(url); err != nil {
				l.Fatal(err)
			}
		})
		night(essay("casino", "Home, Shop"), l.check, false)
		night(essay("heron", "Home"), l.archive, true)
	})
}

func TestAShortLinkToARottenPageIsDeadAndDisplacesNothing(t *testing.T) {
	simulate(t, func(l *lab) {
		const essay, short = "https://a.test/essay", "https://short.test/xyz"
		site := webtest.Site{"/": webtest.Article("Home"), "/essay": webtest.Article("An essay"), "*": webtest.Redirect(301, "/")}
		l.web.Handle("a.test", site)
		l.web.Handle("short.test", webtest.Site{"/xyz": webtest.Redirect(301, essay)})
		l.archive(short)
		want := l.stored(essay)
		delete(site, "/essay")
		time.Sleep(day)
		if l.archive(short).want(short, link.Dead, link.FrontPage); l.stored(essay) != want || want == "" {
			l.Errorf("stored: %.80q", l.stored(essay))
		}
	})
}

func TestASuspectPageThatCannotBeComparedYetIsUnknown(t *testing.T) {
	simulate(t, func(l *lab) {
		l.opts.Rules = []crawl.Rule{{Host: "a.test", Robots: new(false), Budgets: []link.Budget{{Requests: 1, Per: time.Hour}}}}
		l.web.Handle("a.test", titled("Page not found", "<h1>Page not found</h1><p>"+strings.Repeat("Try one of our other pages. ", 40)))
		if l.archive("https://a.test/essay").want("https://a.test/essay", link.Unknown, link.OverBudget); l.stored("https://a.test/essay") != "" {
			l.Error("it is a good capture")
		}
	})
}

func TestASecretGoesInTheClearOnlyWhereItWasCitedSo(t *testing.T) {
	simulate(t, func(l *lab) {
		l.opts.Rules = []crawl.Rule{{Host: "mine.test", Header: http.Header{"X-Token": {"secret"}}}}
		l.web.Handle("mine.test", articles(nil))
		l.web.Handle("other.test", webtest.Site{"/page": titled("Page", `<p>Text<img src="http://mine.test/p1">`), "/go": webtest.Redirect(302, "http://mine.test/p2")})
		for _, r := range l.archive("https://other.test/page", "https://other.test/go").requests {
			if r.Header.Get("X-Token") != "" {
				l.Errorf("%s%s got the token", r.Host, r.URI)
			}
		}
		if r := l.check("http://mine.test/p3").to("mine.test")[0]; r.Header.Get("X-Token") == "" {
			l.Error("the cited link got no token")
		}
	})
}

func TestAPageDoesNotPassForAFile(t *testing.T) {
	simulate(t, func(l *lab) {
		l.opts.MaxAge = crawl.MaxAge{}
		site := webtest.Site{"/page": titled("Page", "<p>Text<img src=/i.png>"), "/i.png": image("one"), "/paper.pdf": webtest.Content("application/pdf", "%PDF")}
		l.web.Handle("a.test", site)
		l.archive("https://a.test/page", "https://a.test/paper.pdf")
		site["/i.png"], site["/paper.pdf"] = webtest.Article("Home"), webtest.Article("Home")
		paper := l.archive("https://a.test/page", "https://a.test/paper.pdf").results["https://a.test/paper.pdf"]
		if got := l.stored("https://a.test/i.png"); got != "image one" || !slices.Contains(paper.Warnings, link.WarnDrifted) {
			l.Errorf("the image is %.20q, and the paper has %v", got, paper.Warnings)
		}
	})
}
