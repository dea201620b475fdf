package judge

import (
	"io/fs"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/link"
)

const (
	site   = "https://acme.example"
	deep   = site + "/post/one"
	madeUp = site + "/kq7vzx-91be"
	script = `<script src="/app.js"></script>`
	form   = `<form><input name="user"><input type="password"></form>`
)

var (
	essay = strings.Repeat("<p>The harbour empties twice a day, and the boats settle on the mud where they were moored.</p>", 30)
	blurb = strings.Repeat("<p>Acme has made anvils, rockets and other fine goods for discerning customers since long ago.</p>", 60)
	menus = strings.Repeat(`<div><a href="/section">Another section of the site</a></div>`, 300)
)

func answer(url string, status int, body string, headerPairs ...string) *Answer {
	header := http.Header{"Content-Type": {"text/html; charset=utf-8"}}
	for i := 0; i < len(headerPairs); i += 2 {
		header.Set(headerPairs[i], headerPairs[i+1])
	}
	return NewAnswer(link.URL(url), status, header, []byte(body))
}

func page(title, body string) string { return "<title>" + title + "</title>" + body }

func at(url, title, body string) *Answer { return answer(url, 200, page(title, body)) }

var (
	real404 = answer(madeUp, 404, page("404 Not Found", "<h1>Not Found</h1>"))
	home    = at(site+"/", "Acme", "<h1>Welcome</h1>"+blurb)
)

// settle judges as the engine does.
func settle(cited string, a, madeUpAnswer *Answer) link.Reason {
	return settleCited(Cited{URL: link.URL(cited)}, a, madeUpAnswer)
}

func settleCited(c Cited, a, madeUpAnswer *Answer) link.Reason {
	f, doubt := c.Judge(a)
	if doubt != NoDoubt {
		f = c.Compare(a, madeUp, &Answer{URL: madeUpAnswer.URL, Status: madeUpAnswer.Status, Page: madeUpAnswer.Page})
	}
	return f.Reason
}

func TestStatus(t *testing.T) {
	for status, want := range map[int]link.Reason{
		200: link.OK, 202: link.OK, 203: link.OK, 206: link.OK, 204: link.OddStatus, 300: link.OddStatus, 302: link.BadRedirect, 304: link.OddStatus,
		400: link.OddStatus, 401: link.Login, 403: link.Forbidden, 404: link.NotFound, 410: link.Gone, 418: link.OddStatus, 429: link.Throttled,
		451: link.LegalBlock, 500: link.ServerError, 511: link.OddStatus, 522: link.ServerError, 600: link.OddStatus, 999: link.BotWall,
	} {
		if f, doubt := Judge(deep, answer(deep, status, page("Post one", essay))); f.Reason != want || f.Status != status || doubt != NoDoubt {
			t.Errorf("status %d gives %+v, doubt %v, want %s", status, f, doubt, want)
		}
	}
	for contentType, want := range map[string]link.Reason{"text/html": link.OddStatus, "video/mp4": link.OK, "text/css": link.OK} {
		if f, _ := Judge(deep, answer(deep, 200, "", "Content-Type", contentType)); f.Reason != want {
			t.Errorf("%s with no body gives %s, want %s", contentType, f.Reason, want)
		}
	}
}

// A host that gives one page for every path, with the path in place of "{}".
func TestSamePageForEveryPath(t *testing.T) {
	for body, want := range map[string]link.Reason{
		page("Page not found | Acme", "<h1>We could not find {}</h1>"):              link.Soft404,
		page("{} - 404", "<p>Request 8f3a1 failed.</p>"):                            link.Soft404,
		page("Acme", "<h1>Seite nicht gefunden</h1>"):                               link.Soft404,
		page("Acme", "<p>Désolé, cette page n’existe pas.</p>"):                     link.Soft404,
		page("Acme", "<p>お探しのページは見つかりませんでした。</p>"):                                  link.Soft404,
		page("СТРАНИЦА НЕ НАЙДЕНА", "<p>{}</p>"):                                    link.Soft404,
		page("Acme", "<h1>Acme</h1>"+menus+"<h2>Nothing found</h2>"+script):         link.Soft404,
		page("Acme", blurb+"<h1>Oops! That page can’t be found.</h1>"):              link.Soft404,
		page("Acme", "<h1>Acme</h1>"+essay+"<h2>Page not found</h2>"):               link.Soft404,
		page("Acme", "<p>The page you are looking for does not exist.</p>"+blurb):   link.Soft404,
		page("Acme", "<h1>Oops!</h1><p>It seems that you took a wrong turn.</p>"):   link.Soft404,
		page("Error", "<p>{} is unknown.</p>"):                                      link.Suspect,
		"No such item.":                                                             link.Soft404,
		page("App", `<div id="root"></div>`+script):                                 link.OK,
		page("404 Studio", `<div id="root">Loading</div>`+script):                   link.OK,
		page("App", `<div hidden>Page not found</div>`+script):                      link.OK,
		page("Page not found", `<div id="root"></div>`+script):                      link.Suspect,
		page("Acme", "<h1>Welcome</h1>"+blurb):                                      link.Suspect,
		page("acme.example is for sale", "<p>Make an offer.</p>"):                   link.DomainParked,
		page("Related searches", menus+"<p>This domain may be for sale.</p>"):       link.DomainParked,
		page("Acme", "<h1>Diese Domain steht zum Verkauf</h1>"+blurb+script):        link.DomainParked,
		`<script>window.onload=function(){window.location.href="/lander"}</script>`: link.DomainParked,
		page("Service Unavailable", "<p>Back shortly.</p>"):                         link.Suspect,
		page("Access denied", "<p>You may not see this.</p>"):                       link.Forbidden,
		page("One moment", "<p>Please verify you are human.</p>"+script):            link.BotWall,
	} {
		a := answer(deep, 200, strings.ReplaceAll(body, "{}", "/post/one"))
		madeUpAnswer := answer(madeUp, 200, strings.ReplaceAll(body, "{}", link.URL(madeUp).Path()))
		if got := settle(deep, a, madeUpAnswer); got != want {
			t.Errorf("%.90q gives %s, want %s", body, got, want)
		}
	}
}

func TestEvidence(t *testing.T) {
	soft := func(url, more string) *Answer { return at(url, "Page not found", "<h1>Page not found</h1>"+more) }
	sale := func(url string) *Answer { return at(url, "This domain is for sale", "<p>Make an offer.</p>") }
	oops := at(site+"/404.html?from=x", "Acme", "<p>Well, this is awkward.</p>")
	other := at("https://other.example/", "Other", essay)
	market := at("https://sedo.com/us/", "Buy and sell domains", blurb)
	teaser := at(site+"/", "A blog", "<p>Page not found, and other stories</p>"+essay)
	shell := at(site+"/", "App", script)
	for _, c := range []struct {
		name, cited     string
		a, madeUpAnswer *Answer
		want            link.Reason
	}{
		{"equals the real 404", deep, soft(deep, ""), answer(madeUp, 404, string(soft(madeUp, "").Body)), link.Soft404},
		{"changing teasers", deep, soft(deep, essay), soft(madeUp, blurb), link.Soft404},
		{"redirect to an error page", deep, oops, oops, link.Soft404},
		{"error page, unconfirmed", deep, oops, real404, link.Suspect},
		{"plain error, unconfirmed", deep, at(deep, "Article not found", "<p>Try a search.</p>"), real404, link.Suspect},
		{"made-up path throttled", deep, soft(deep, ""), answer(madeUp, 429, ""), link.Suspect},
		{"article with an error's title", deep, soft(deep, essay), soft(madeUp, ""), link.OK},
		{"short note on 404s", deep, at(deep, "How I fixed my 404 error", "<p>It was a typo.</p>"), soft(madeUp, ""), link.OK},
		{"article on 404s", deep, at(deep, "Why 404 Not Found pages matter", essay), soft(madeUp, essay), link.OK},
		{"front page that mentions one", site + "/", teaser, teaser, link.OK},
		{"a cited 404 page", site + "/404.html", soft(site+"/404.html", ""), soft(madeUp, ""), link.OK},
		{"docs on errors", deep, at(site+"/docs/errors", "Errors", essay), real404, link.OK},

		{"front page", deep, home, home, link.FrontPage},
		{"language front page", deep, at(site+"/en-us/", "Acme", blurb), at(site+"/en-us/", "Acme", blurb), link.FrontPage},
		{"another domain's front page", deep, other, other, link.FrontPage},
		{"page chosen by query", site + "/?p=12", home, home, link.FrontPage},
		{"front page, on purpose", deep, home, real404, link.OK},
		{"front page, made-up path fails", deep, home, answer(madeUp, 503, ""), link.Suspect},
		{"index file", site + "/index.html", home, home, link.OK},
		{"short link", site + "/x7Kp", other, home, link.OK},
		{"script takes the path", deep, shell, shell, link.Suspect},

		{"for sale at the root", site + "/", sale(site + "/"), real404, link.DomainParked},
		{"marketplace names the domain", site + "/", answer("https://www.hugedomains.com/profile?d=acme.example", 403, ""), nil, link.DomainParked},
		{"all paths go to a marketplace", site + "/", market, market, link.DomainParked},
		{"short link to a marketplace", site + "/x7Kp", market, real404, link.OK},
		{"article on selling", deep, at(deep, "This domain is for sale", essay), real404, link.OK},
		{"working site with an offer", site + "/", at(site+"/", "Acme", "<p>Buy this domain</p>"+essay), real404, link.OK},

		{"login", deep, at(site+"/login?next=/post/one", "Acme", form), nil, link.Login},
		{"login elsewhere", deep, at("https://accounts.other.example/v3/x?continue=y", "", script), nil, link.Login},
		{"login by title", deep, at(site+"/members", "Sign in to Acme", form+blurb), nil, link.Login},
		{"consent", deep, at("https://consent.acme.example/m", "Before you continue", blurb), nil, link.Login},
		{"a cited login page", site + "/login", at(site+"/accounts/login/", "Sign in", form), nil, link.OK},
		{"article with a login box", deep, at(site+"/essays/one", "Tides", form+essay), real404, link.OK},
		{"article on logins", deep, at(site+"/docs/login", "Login | Docs", essay), real404, link.OK},
	} {
		if got := settle(c.cited, c.a, c.madeUpAnswer); got != c.want {
			t.Errorf("%s: %s, want %s", c.name, got, c.want)
		}
	}
}

func TestWall(t *testing.T) {
	for _, c := range []struct {
		want string
		a    *Answer
	}{
		{"Cloudflare", answer(deep, 404, "", "cf-mitigated", "challenge")},
		{"Cloudflare", answer(deep, 503, page("Just a moment...", ""))},
		{"Cloudflare", answer(deep, 403, "error code: 1020", "Content-Type", "text/plain")},
		{"AWS WAF", answer(deep, 405, "", "x-amzn-waf-action", "captcha")},
		{"Akamai", answer(deep, 403, page("Access Denied", "errors&#46;edgesuite&#46;net"))},
		{"DataDome", answer(deep, 403, `<script src="https://ct.captcha-delivery.com/c.js"></script>`)},
		{"Anubis", at(deep, "Oh noes!", `<img src="/.within.website/x/cmd/anubis/static/img/reject.webp">`)},
		{"Vercel", answer(deep, 429, "", "x-vercel-mitigated", "challenge")},
		{"", answer(deep, 429, page("Attention Required!", "error code: 1015"))},
		{"", answer(deep, 200, essay, "Server", "cloudflare", "x-datadome", "protected")},
		{"", at(deep, "Just a moment...", "<p>A short poem.</p>")},
		{"", at(deep, "Making sure you're not a bot!", `<img src="/.within.website/x/cmd/anubis/a.webp">`+essay)},
		{"", at(deep, "Walls", "<code>_cf_chl_opt</code>")},
	} {
		if got, ok := Wall(c.a); got != c.want || ok != (got != "") {
			t.Errorf("%d %.60q: wall %q, want %q", c.a.Status, c.a.Body, got, c.want)
		}
	}
}

func TestRedirect(t *testing.T) {
	meta := func(content string) string { return `<meta http-equiv=refresh content="` + content + `">` }
	for _, c := range []struct {
		a    *Answer
		want Hop
		ok   bool
	}{
		{answer(deep, 308, "", "Location", "/a"), Hop{"/a", true}, true},
		{answer(deep, 303, "", "Location", "/a"), Hop{"/a", false}, true},
		{answer(deep, 302, ""), Hop{}, true},
		{answer(deep, 200, "", "Refresh", "0; url=/a"), Hop{To: "/a"}, true},
		{answer(deep, 200, meta("3;URL='/a'")), Hop{To: "/a"}, true},
		{answer(deep, 200, "<base href=/b/>"+meta("0;url=a")), Hop{To: site + "/b/a"}, true},
		{answer(deep, 200, meta("600;url=/a")), Hop{}, false},
		{answer(deep, 200, meta("0;url=one#x")), Hop{}, false},
		{answer(deep, 404, meta("0;url=/")), Hop{}, false},
		{answer(deep, 201, "", "Location", "/a"), Hop{}, false},
		{answer(deep, 304, ""), Hop{}, false},
	} {
		if got, ok := Redirect(c.a); got != c.want || ok != c.ok {
			t.Errorf("%d %v %q gives %+v, %v", c.a.Status, c.a.Header, c.a.Body, got, ok)
		}
	}
}

func TestManualsAreOrdinary(t *testing.T) {
	for _, folder := range []string{"postgresql-doc-15/html", "python3.11/html", "sqlite3"} {
		files, pages := os.DirFS("/usr/share/doc/"+folder), 0
		fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, _ error) error {
			if !strings.HasSuffix(name, ".html") {
				return nil
			}
			body, err := fs.ReadFile(files, name)
			if err != nil {
				t.Fatal(err)
			}
			a := answer(site+"/"+name, 200, string(body))
			// A table of status codes is worth a made-up path.
			if f, doubt := Judge(a.URL, a); doubt == Serious && !strings.Contains(a.Page.Prose, "404") || f.Verdict != link.Alive {
				t.Errorf("%s/%s: %s, doubt %v: %.200q", folder, name, f.Reason, doubt, a.Page.Prose)
			}
			pages++
			return nil
		})
		if t.Logf("%s: %d pages", folder, pages); pages == 0 {
			t.Skipf("%s is not installed", folder)
		}
	}
}

func FuzzJudge(f *testing.F) {
	f.Add(page("404 | 見つかりません", "<h1>This domain is for sale</h1>"+form), 200)
	f.Fuzz(func(t *testing.T, body string, status int) {
		a := answer(site+"/en/", status, body)
		Redirect(a)
		if reason := settle(deep, a, a); reason.Advice() == "" {
			t.Errorf("unlisted reason %q", reason)
		}
	})
}

func BenchmarkJudge(b *testing.B) {
	a := at(deep, "Low water in the old harbour", "<h1>Low water</h1>"+blurb)
	for b.Loop() {
		Judge(deep, a)
	}
}
