package crawl_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/crawl/internal/render"
	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
)

// browserLab keeps real time, which is the only kind that a browser does.
func browserLab(t *testing.T) *lab {
	if len(render.Installed()) == 0 {
		t.Skip(render.ErrNoBrowser)
	}
	l := &lab{T: t, web: webtest.InMemory(), dir: t.TempDir(), opts: crawl.Defaults()}
	t.Cleanup(l.web.Close)
	l.opts.Network, l.opts.Delay, l.opts.Timeout = l.web.Network(), 0, time.Minute
	// The pages are the tests' own, and package render tests the sandbox.
	l.opts.NoBrowserSandbox = true
	return l
}

func withBrowser(t *testing.T, test func(*lab)) {
	t.Parallel()
	test(browserLab(t))
}

const (
	shell    = `<!DOCTYPE html><title>App</title><div id="root"></div><script type="module" src="/app.js"></script>`
	appLogic = `
		const slug = (location.hash || location.pathname).split("/").pop() || "home";
		const answer = await fetch("/api", {method: "POST", body: slug}).catch(() => ({}));
		root.innerHTML = answer.ok ? await answer.text() : "<h1>Page not found</h1>";`
)

func essay(slug, subject string) string {
	return fmt.Sprintf(`<article><h1 id="drawn">On %s</h1><img src="/figure.png"><a href="#/kelp?id=roots">Kelp</a>`, slug) +
		prose(subject) + "</article>"
}

func prose(subject string) string {
	var text strings.Builder
	for i := range 12 {
		fmt.Fprintf(&text, "<p>Remark %s%d concerns %[1]s, which %[1]s%[2]d watchers of %[1]s have noted.</p>", subject, i)
	}
	return text.String()
}

// app answers every path with one shell, and its API knows these posts.
func app(posts map[string]string) webtest.Site {
	return webtest.Site{
		"*": webtest.HTML(shell), "/robots.txt": webtest.Status(404),
		"/app.js": webtest.Content("text/javascript", appLogic), "/figure.png": webtest.Content("image/png", "figure"),
		"/api": http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			slug, _ := io.ReadAll(r.Body)
			if subject, ok := posts[string(slug)]; ok {
				io.WriteString(w, essay(string(slug), subject))
			} else {
				http.NotFound(w, r)
			}
		}),
	}
}

func scripted(script string) http.Handler {
	return webtest.HTML(`<title>App</title><div id="root"></div><script type="module">` + script + `</script>`)
}

func (o *outcome) wantRendered(urls ...string) {
	o.Helper()
	for _, url := range urls {
		if r := o.results[url]; !r.Rendered || slices.Contains(r.Warnings, link.WarnNotRendered) {
			o.Errorf("%s is not rendered: %s", url, r.NotRendered)
		}
	}
}

func (o *outcome) wantNotRendered(url, why string) {
	o.Helper()
	r := o.want(url, link.Alive, link.OK)
	if r.Rendered || !slices.Contains(r.Warnings, link.WarnNotRendered) || !strings.Contains(r.NotRendered, why) {
		o.Errorf("%s: rendered %v, warnings %v, %q; want not-rendered for %q", url, r.Rendered, r.Warnings, r.NotRendered, why)
	}
}

func TestTheDrawnPageGivesTheVerdict(t *testing.T) {
	withBrowser(t, func(l *lab) {
		l.opts.Fragments = true
		l.web.Handle("app.com", app(map[string]string{"tides": "tides"}))
		closed := app(map[string]string{"tides": "tides"})
		closed["/robots.txt"] = webtest.Content("text/plain", "User-agent: *\nDisallow: /api")
		l.web.Handle("closed.com", closed)
		l.web.Handle("local.com", webtest.Site{"*": scripted(`root.innerHTML = "<h1>Page not found</h1>"`), "/robots.txt": webtest.Status(404)})
		l.web.Handle("odd.com", articles(webtest.Site{
			"/hop": scripted(`location.replace("/gone")`), "/on": scripted(`location = "/p1"`), "/blank": scripted(``),
			"/again": scripted(`sessionStorage.seen = 1; window["loca" + "tion"].reload()`),
		}))
		o := l.check("https://app.com/post/tides", "https://app.com/post/tides#drawn", "https://app.com/post/tides#undrawn",
			"https://app.com/post/lost", "https://app.com/#/tides", "https://app.com/#/lost", "https://closed.com/post/tides", "https://local.com/post/lost",
			"https://odd.com/hop", "https://odd.com/on", "https://odd.com/blank", "https://odd.com/again")

		o.wantAlive("https://app.com/post/tides", "https://app.com/post/tides#drawn", "https://app.com/#/tides")
		o.wantRendered("https://app.com/post/tides", "https://app.com/#/tides", "https://app.com/post/lost")
		o.want("https://app.com/post/tides#undrawn", link.Dead, link.FragmentMissing)
		for _, lost := range []string{"https://app.com/post/lost", "https://app.com/#/lost", "https://local.com/post/lost"} {
			o.want(lost, link.Dead, link.Soft404)
		}
		o.wantNotRendered("https://closed.com/post/tides", "robots")
		o.wantNotRendered("https://odd.com/blank", "drew nothing")
		o.want("https://odd.com/hop", link.Dead, link.NotFound)
		o.want("https://odd.com/again", link.Unknown, link.BotWall)
		if r := o.want("https://odd.com/on", link.Alive, link.OK); r.FinalURL != "https://odd.com/p1" {
			l.Errorf("the script leads to %q", r.FinalURL)
		}
		if scripts, images := o.asked("app.com", "/app.js"), o.asked("app.com", "/figure.png"); scripts != 1 || images != 0 {
			l.Errorf("%d requests for the script and %d for the image, want 1 and 0", scripts, images)
		}
	})
}

func TestADrawnPageIsKept(t *testing.T) {
	withBrowser(t, func(l *lab) {
		const url = "https://app.com/post/tides"
		l.opts.MaxAge.Verdicts, l.opts.MaxAge.Captures = 0, 0
		l.web.Handle("app.com", app(map[string]string{"tides": "tides"}))
		if o := l.archive(url); o.asked("app.com", "/figure.png") != 1 || !strings.Contains(l.stored(url), "Remark tides3") {
			l.Errorf("%d requests for the image; stored %.200q", o.asked("app.com", "/figure.png"), l.stored(url))
		}
		l.withStore(func(store *storage.Store) {
			newest, _, _ := store.Newest(url, storage.Good, time.Time{})
			served, _ := store.Served(newest)
			sent, _ := store.Content(served, 1<<20)
			picture, _ := store.Screenshot(newest.Capture)
			if string(sent) != shell || !bytes.HasPrefix(picture, []byte("\x89PNG")) {
				l.Errorf("served %q; screenshot %.8q", sent, picture)
			}
			var loaded []string
			ids, _ := store.Loaded(newest.Capture)
			for _, id := range ids {
				record, _ := store.Record(id)
				request, _ := store.Request(record)
				loaded = append(loaded, request.Method+" "+record.URL.Path()+" "+string(request.Body))
			}
			for _, want := range []string{"GET /app.js ", "GET /figure.png ", "POST /api tides"} {
				if !slices.Contains(loaded, want) {
					l.Errorf("loaded %q, want %q too", loaded, want)
				}
			}
		})

		o := l.archive(url)
		if change := o.results[url].Archive.Change; change != link.Unchanged || o.asked("app.com", "/app.js") != 0 || o.asked("app.com", "/api") != 1 {
			l.Errorf("the second run: %s, after %d requests", change, len(o.requests))
		}

		l.opts.Render = crawl.RenderNever
		o = l.archive(url)
		o.wantNotRendered(url, "off")
		if r := o.results[url]; r.Archive.Change != link.Stale || slices.Contains(r.Warnings, link.WarnDrifted) || !strings.Contains(l.stored(url), "Remark tides3") {
			l.Errorf("a shell displaces the drawn page: %s, %v", r.Archive.Change, r.Warnings)
		}

		// The shell is the same, so the server says 304.
		l.opts.Render = crawl.RenderAuto
		l.web.Handle("app.com", app(map[string]string{"tides": "casinos"}))
		if r := l.archive(url).results[url]; r.Archive.Change != link.Changed || !slices.Contains(r.Warnings, link.WarnDrifted) {
			l.Errorf("with other data: %s, %v", r.Archive.Change, r.Warnings)
		}
	})
}

func TestAFreshShellIsDrawnOnceThereIsABrowser(t *testing.T) {
	withBrowser(t, func(l *lab) {
		const url = "https://app.com/post/tides"
		l.web.Handle("app.com", app(map[string]string{"tides": "tides"}))
		l.opts.Browser = "/no/such/browser"
		l.archive(url).wantNotRendered(url, "/no/such/browser")
		if len(l.notes) != 1 || !strings.Contains(l.notes[0], "--browser") {
			l.Errorf("notes: %q", l.notes)
		}
		l.opts.Browser = ""
		l.archive(url).wantRendered(url)
		o := l.archive(url)
		o.wantRendered(url)
		o.wantRequests("app.com", 0)
	})
}

func TestACrawlFollowsDrawnRoutes(t *testing.T) {
	withBrowser(t, func(l *lab) {
		l.web.Handle("app.com", app(map[string]string{"home": "harbours", "kelp": "kelp"}))
		o := l.crawl(crawl.Scope{Seeds: []string{"https://app.com/"}, Depth: -1})
		o.wantRendered("https://app.com/", "https://app.com/#/kelp")
		if len(o.results) != 2 || !strings.Contains(l.stored("https://app.com/"), "harbours") || !strings.Contains(l.stored("https://app.com/#/kelp"), "Remark kelp") {
			l.Errorf("%d results; the front page is %.300q", len(o.results), l.stored("https://app.com/"))
		}
	})
}

func TestAScriptBorrowsNothingOfOurs(t *testing.T) {
	withBrowser(t, func(l *lab) {
		l.opts.AllowPrivate = true
		l.opts.Rules = []crawl.Rule{{Host: "wiki.com", Header: http.Header{"X-Token": {"secret"}}}}
		draw := fmt.Sprintf("root.innerHTML = %q + document.cookie", prose("tides"))
		l.web.Handle("stranger.com", webtest.Site{"/tides": scripted(`
			for (const url of ["https://wiki.com/theirs", "http://inner.lan/x", "https://walled.com/challenge.js"]) await import(url).catch(() => {});` + draw)})
		l.web.Handle("wiki.com", webtest.Site{"/tides": scripted(`await fetch("/own");` + draw), "/own": webtest.Status(200, "Set-Cookie", "session=secret")})
		l.web.Handle("inner.lan", webtest.Site{})
		l.web.Handle("walled.com", webtest.Site{"/challenge.js": http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header()["Cf-Mitigated"], w.Header()["Content-Type"], w.Header()["Access-Control-Allow-Origin"] = []string{"challenge"}, []string{"text/javascript"}, []string{"*"}
			io.WriteString(w, `fetch("https://walled.com/solve")`)
		})})
		o := l.archive("https://stranger.com/tides", "https://wiki.com/tides")
		o.wantRendered("https://stranger.com/tides", "https://wiki.com/tides")
		tokens := map[string]string{}
		for _, r := range o.requests {
			tokens[r.Host+r.URI] = "token:" + r.Header.Get("X-Token")
			if r.Host == "inner.lan" || r.URI == "/solve" || !strings.HasPrefix(r.Header.Get("User-Agent"), "holdfast/") {
				l.Errorf("%s%s was asked for, by %s", r.Host, r.URI, r.Header.Get("User-Agent"))
			}
		}
		if tokens["wiki.com/own"] != "token:secret" || tokens["wiki.com/theirs"] != "token:" || strings.Contains(l.stored("https://wiki.com/tides"), "secret") {
			l.Errorf("sent %q; the page ends %q", tokens, l.stored("https://wiki.com/tides"))
		}
	})
}

func TestRenderAlways(t *testing.T) {
	withBrowser(t, func(l *lab) {
		const url = "https://blog.com/tides"
		l.web.Handle("blog.com", webtest.Site{"/tides": webtest.HTML("<title>Tides</title>" + prose("tides") + `<script>document.body.append("A late" + " word.")</script>`)})
		if r := l.archive(url).results[url]; r.Rendered || len(r.Warnings) > 0 {
			l.Errorf("a page with its own text: rendered %v, %v", r.Rendered, r.Warnings)
		}
		l.opts.Render = crawl.RenderAlways
		l.archive(url).wantRendered(url)
		if !strings.Contains(l.stored(url), "A late word.") {
			l.Errorf("stored %q", l.stored(url))
		}
	})
}

func TestAScriptsRequestsKeepOurManners(t *testing.T) {
	withBrowser(t, func(l *lab) {
		l.opts.Delay = 200 * time.Millisecond
		l.opts.Exclude = func(url string) bool { return strings.Contains(url, "excluded") }
		l.web.Handle("app.com", webtest.Site{"/tides": scripted(fmt.Sprintf(`
			const ask = url => fetch(url, {mode: "no-cors"}).catch(() => {});
			await Promise.all([1, 2, 3, 4].map(n => ask("https://data.com/" + n)));
			await ask("https://data.com/excluded");
			for (const n of [1, 2, 3]) await ask("https://busy.com/" + n);
			root.innerHTML = %q`, prose("tides")))})
		l.web.Handle("data.com", webtest.Site{"*": webtest.Content("text/plain", "data"), "/robots.txt": webtest.Status(404)})
		l.web.Handle("busy.com", webtest.Site{"*": webtest.Status(429, "Retry-After", "3600"), "/robots.txt": webtest.Status(404)})
		o := l.check("https://app.com/tides")
		o.wantRendered("https://app.com/tides")
		o.wantRequests("data.com", 4)
		o.wantRequests("busy.com", 1)
		// On a real clock one request can be late, and so near the next.
		if data := o.to("data.com"); len(data) == 4 && data[3].Start.Sub(data[0].Start) < l.opts.Delay {
			l.Errorf("four requests within %v", data[3].Start.Sub(data[0].Start))
		}
	})
}
