package fix

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/link"
)

func TestOnly(t *testing.T) {
	const snapshot = "https://web.archive.org/web/20190520120000/"
	before := []string{"https://a.test/gone", "https://a.test/old", "http://b.test/page", "https://a.test/tides"}
	after := []string{snapshot + before[0], "https://a.test/new", "https://b.test/page", snapshot + before[3]}
	for only, changed := range map[string]string{"": "xxx-", "dead": "x---", "moved": "-xx-", "https": "--x-", "drifted": "---x", "dead https": "x-x-"} {
		inLab(t, func(l *lab) {
			time.Sleep(20 * 365 * 24 * time.Hour) // simulated time starts in 2000
			page := webtest.Article("Tides")
			l.web.Handle("a.test", webtest.Site{"/tides": page})
			engine := crawl.New(l.store, l.options)
			l.must(engine.Archive(l.Context(), crawl.URLs(before[3]), func(link.Result) error { return nil }))
			engine.Close()
			time.Sleep(48 * time.Hour)
			casino := webtest.HTML("<title>Casino</title><p>" + strings.Repeat("Spin the wheel, claim your bonus and win big tonight. ", 40))
			l.web.Handle("a.test", webtest.Site{"/old": moved("/new"), "/new": page, "/tides": casino})
			l.web.Handle("b.test", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.TLS == nil && r.URL.Path == "/page" {
					moved("https://b.test/page").ServeHTTP(w, r)
				} else {
					webtest.Site{"/page": page}.ServeHTTP(w, r)
				}
			}))
			want := slices.Clone(before)
			for i := range want {
				if changed[i] == 'x' {
					want[i] = after[i]
				}
			}
			for _, kind := range strings.Fields(only) {
				l.only = append(l.only, Kind(kind))
			}
			l.write("2019-06-01-post.md", strings.Join(before, "\n"))
			o := l.fix(true, ".")
			l.expect("2019-06-01-post.md", strings.Join(want, "\n"))
			if stillDead := changed[0] == '-'; stillDead != (o.Dead == 1) {
				t.Errorf("only %q: %d dead", only, o.Dead)
			}
		})
	}
}

func TestNewAddresses(t *testing.T) {
	for _, c := range []struct{ cited, to, want string }{
		{"/a", "/b?utm_source=feed&id=1&fbclid=2", "/b?id=1"},
		{"/a?utm_source=mine", "/b?utm_source=mine&gclid=1", "/b?utm_source=mine"},
		{"/a", "/a?utm_medium=x", ""},
		{"/latest/guide", "/v3.2/guide", ""},
		{"/docs/current/guide", "/docs/17/guide", ""},
		{"/tool-latest.zip", "/tool-1.4.2.zip", ""},
		{"/latest/guide", "/latest/2/manual", "/latest/2/manual"},
		{"/stable/guide", "/manual/guide", "/manual/guide"},
	} {
		inLab(t, func(l *lab) {
			l.web.Handle("a.test", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				switch r.URL.RequestURI() {
				case c.cited:
					moved(c.to).ServeHTTP(w, r)
				case c.to, c.want:
					webtest.Article("Tides").ServeHTTP(w, r)
				default:
					http.NotFound(w, r)
				}
			}))
			l.write("p.md", "https://a.test"+c.cited)
			l.fix(true, "p.md")
			l.expect("p.md", "https://a.test"+cmp.Or(c.want, c.cited))
		})
	}
}

func TestDatedNames(t *testing.T) {
	for name, dated := range map[string]bool{
		"/_posts/2014-03-09-spring.md": true, "/post/2015-12-3-beta.md": true, "/2014-03-09.md": true, "/2014-03-09-spring/index.md": true,
		"/2014-03-09-backup/post.md": false, "/2014-03-091.md": false, "/v2014-03-09.md": false,
	} {
		if datedName.MatchString(name) != dated {
			t.Errorf("%s: want dated %v", name, dated)
		}
	}
}
