package fix

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/storage/cited"
	"github.com/holdfast/holdfast/link"
)

func TestMoved(t *testing.T) {
	withCookie := func(without, with http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if len(r.Cookies()) == 0 {
				without.ServeHTTP(w, r)
			} else {
				with.ServeHTTP(w, r)
			}
		})
	}
	page := webtest.Article("Tides")
	site := webtest.Site{
		"/": page, "/new": page, "/login": page, "/blog/": page, "/docs/auth/keys": page,
		"/old": moved("/new"), "/faq/tides": moved("/old#tides"), "/older": webtest.Redirect(308, "/old"),
		"/for-now": webtest.Redirect(302, "/new"), "/then-for-now": moved("/for-now"),
		"/blog/index.html": moved("/blog/"), "/auth/keys": moved("/docs/auth/keys"),
		"/to-login": moved("/login"), "/auth/guide": moved("/login"), "/to-consent": moved("https://consent.b.test/ask"),
		"/to-front": moved("/"), "/bounce": webtest.Redirect(302, "/"), "/via-bounce": moved("/bounce"), "/blog/post": moved("/blog/"),
		"/signed": moved("/new?X-Amz-Signature=1"), "/to-wall": moved("/wall"), "/wall": webtest.Status(403),
		"/enter": webtest.Status(301, "Location", "/inside", "Set-Cookie", "a=1"), "/inside": withCookie(webtest.Status(403), page),
		"/round": withCookie(moved("/cookie"), page), "/cookie": webtest.Status(302, "Location", "/round", "Set-Cookie", "a=1"),
	}
	for _, c := range []struct{ cited, want, note string }{
		{"a.test/old#part", "a.test/new#part", ""},
		{"a.test/faq/tides", "a.test/new#tides", ""},
		{"a.test/older", "a.test/new", ""},
		{"a.test/then-for-now", "a.test/for-now", ""},
		{"a.test/blog/index.html", "a.test/blog/", ""},
		{"a.test/auth/keys", "a.test/docs/auth/keys", ""},
		{"former.test/", "a.test/", ""},
		{"a.test/for-now", "", ""},
		{"a.test/new#no-such-anchor", "", ""},
		{"a.test/to-wall", "", ""},
		{"a.test/to-login", "", "login"},
		{"a.test/auth/guide", "", "login"},
		{"a.test/to-consent", "", "consent"},
		{"a.test/to-front", "", "front page"},
		{"a.test/via-bounce", "", "front page"},
		{"a.test/blog/post", "", "its section"},
		{"a.test/signed", "", "signature"},
		{"a.test/enter", "", "by itself, that address is unknown (forbidden)"},
		{"a.test/round", "", "lead back"},
		{"doi.org/10.1000/1", "", "DOI"},
		{"ann:pw@a.test/old", "", "credentials"},
	} {
		t.Run(c.cited, func(t *testing.T) {
			inLab(t, func(l *lab) {
				l.web.Handle("a.test", site)
				l.web.Handle("consent.b.test", webtest.Site{"/ask": page})
				l.web.Handle("former.test", webtest.Site{"/": moved("https://a.test/")})
				l.web.Handle("doi.org", webtest.Site{"/10.1000/1": moved("https://a.test/new")})
				l.write("p.md", "https://"+c.cited)
				o := l.fix(true, "p.md")
				if l.expectNote(o, c.note); c.want == "" {
					c.want = c.cited
				}
				l.expect("p.md", "https://"+c.want)
			})
		})
	}
}

func TestDriftedTargetIsLeft(t *testing.T) {
	inLab(t, func(l *lab) {
		l.web.Handle("a.test", webtest.Site{"/old": webtest.Article("Tides")})
		engine := crawl.New(l.store, l.options)
		l.must(engine.Archive(l.Context(), crawl.URLs("https://a.test/old"), func(link.Result) error { return nil }))
		engine.Close()
		time.Sleep(48 * time.Hour)
		other := "<title>Casino</title><p>" + strings.Repeat("Spin the wheel, claim your bonus and win big tonight. ", 40)
		l.web.Handle("a.test", webtest.Site{"/old": moved("/new"), "/new": webtest.HTML(other)})
		l.write("p.md", "https://a.test/old")
		l.expectNote(l.fix(true, "p.md"), "no longer what was captured")
		l.expect("p.md", "https://a.test/old")
	})
}

func TestOnlyAliveIsTakenFromTheStore(t *testing.T) {
	inLab(t, func(l *lab) {
		page := webtest.Article("Tides")
		l.web.Handle("a.test", webtest.Site{"/old": moved("/new"), "/new": page, "/fine": page})
		const text = dated + "https://a.test/old https://a.test/back https://a.test/fine"
		l.write("p.md", text)
		if o := l.fix(false, "p.md"); o.Tally != (Tally{Replaced: 2, Files: 1, Dead: 1}) {
			t.Errorf("got %+v", o)
		}
		l.web.Handle("a.test", webtest.Site{"/old": page, "/back": page})
		l.fix(true, "p.md")
		l.expect("p.md", text)
	})
}

func TestARepairIsNotTheLastRun(t *testing.T) {
	inLab(t, func(l *lab) {
		l.web.Handle("a.test", webtest.Site{"/old": moved("/new"), "/new": webtest.Article("Tides")})
		l.write("p.md", "https://a.test/old")
		l.fix(true, "p.md")
		store := storage.Of(l.store)
		l.must(store.Sync())
		if run, err := cited.LastRun(store.Reader); err != nil || !run.Started.IsZero() {
			t.Errorf("the last run is %+v, %v", run, err)
		}
	})
}

const snapshots = "https://web.archive.org/web/"

func TestEachCitationGetsItsOwnSnapshot(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	inLab(t, func(l *lab) {
		const gone = "https://a.test/gone#part"
		l.web.Handle("a.test", webtest.Site{})
		l.write("dated.md", dated+gone+" "+gone)
		l.write("committed.md", gone)
		for _, args := range []string{"init", "add .", "-c user.name=T -c user.email=t@a.test commit -m M --date 2014-01-01T12:00:00Z"} {
			l.must(exec.Command("git", strings.Fields(args)...).Run())
		}
		l.write("draft.md", gone)
		l.must(os.Chtimes("draft.md", time.Time{}, time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)))
		l.expectNote(l.fix(true, "."), "draft.md:1: "+gone+" has no date")
		l.expect("dated.md", dated+snapshots+"20190520120000/"+gone+" "+snapshots+"20190520120000/"+gone)
		l.expect("committed.md", snapshots+"20150301000000/"+gone)
		l.expect("draft.md", snapshots+"20240101000000/"+gone)
		if l.lookUps() != 3 {
			t.Errorf("%d look-ups for three days", l.lookUps())
		}
	})
}

func TestSquattersSnapshotIsRefused(t *testing.T) {
	inLab(t, func(l *lab) {
		l.archive(webtest.HTML("<title>gone.test is for sale</title><h1>Buy this domain</h1>"), "20240101000000")
		l.write("p.md", dated+"https://gone.test/essay https://gone.test/unsaved")
		o := l.fix(true, "p.md")
		l.expectNote(o, "parked domain")
		l.expectNote(o, "has no snapshot\n")
		if o.Tally != (Tally{Left: 2, Dead: 2}) {
			t.Errorf("got %+v", o)
		}
	})
}

func TestWaybackIsNotTold(t *testing.T) {
	inLab(t, func(l *lab) {
		for _, host := range []string{"a.test", "api.keyed.test", "wiki.a.test", "10.1.2.3", "wiki", "nas.local", "doi.org"} {
			l.web.Handle(host, webtest.Site{})
		}
		l.web.Break("wiki.a.test", webtest.PrivateAddress)
		l.options.AllowPrivate, l.options.Network = true, l.web.Network()
		l.options.Rules = []crawl.Rule{{Host: "*.keyed.test", Header: http.Header{"Authorization": {"secret"}}}}
		urls := []string{"ann:hunter2@a.test/x", "a.test/x#also-bare", "a.test/y?access_token=1", "api.keyed.test/x", "wiki.a.test/x",
			"10.1.2.3/x", "wiki/x", "nas.local/x", "wiki.corp.b.test/x", "doi.org/10.1000/1", "web.archive.org/web/2019/https://a.test/x"}
		l.write("p.md", dated+"https://"+strings.Join(urls, "\nhttps://"))
		if o := l.fix(true, "p.md"); o.Tally != (Tally{Left: len(urls), Dead: len(urls)}) || l.lookUps() > 0 || strings.Contains(o.notes, "hunter2") {
			t.Errorf("%d look-ups, and %+v", l.lookUps(), o)
		}
	})
}

func TestWaybackLimits(t *testing.T) {
	text := dated
	for i := range 60 {
		text += fmt.Sprintf("https://gone.test/%d\n", i)
	}
	inLab(t, func(l *lab) {
		l.write("p.md", text)
		start := time.Now()
		if o := l.fix(false, "p.md"); o.Replaced != 60 || time.Since(start) < 2*time.Minute {
			t.Errorf("replaced %d in %v:\n%s", o.Replaced, time.Since(start), o.notes)
		}
	})
	for _, status := range []int{429, 503} {
		inLab(t, func(l *lab) {
			l.write("p.md", text)
			l.web.Handle("web.archive.org", webtest.Status(status))
			if o := l.fix(true, "p.md"); o.Dead != 60 || l.lookUps() > 3*maxFailures || strings.Contains(o.notes, "no snapshot") {
				t.Errorf("%d: %d look-ups, and %+v", status, l.lookUps(), o)
			}
		})
	}
}

func TestWriting(t *testing.T) {
	inLab(t, func(l *lab) {
		const old = "https://a.test/old"
		l.write("real/p.md", old)
		l.write("edited.md", old)
		l.must(os.Chmod("real/p.md", 0o440))
		if err := os.Symlink("real/p.md", "link.md"); err != nil {
			l.Skip(err)
		}
		before, _ := os.Stat("link.md")
		l.web.Handle("a.test", webtest.Site{"/old": moved("/new"), "/new": http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			os.WriteFile("edited.md", []byte(old+" and more"), 0o644)
			webtest.Article("Tides").ServeHTTP(w, r)
		})})
		o := l.fix(true, "link.md", "edited.md", "real")
		l.expectNote(o, "error: edited.md is left alone: it changed")
		l.expect("edited.md", old+" and more")
		l.expect("real/p.md", "https://a.test/new")
		after, _ := os.Stat("link.md")
		entries, _ := os.ReadDir("real")
		if _, err := os.Readlink("link.md"); err != nil || after.Mode() != before.Mode() || os.SameFile(before, after) || len(entries) != 1 {
			t.Errorf("link: %v; mode %v, was %v; files: %v", err, after.Mode(), before.Mode(), entries)
		}
		if o.Tally != (Tally{Replaced: 1, Files: 1, Left: 1}) {
			t.Errorf("got %+v", o)
		}
	})
}

func TestDiffShowsNoCredentials(t *testing.T) {
	inLab(t, func(l *lab) {
		l.web.Handle("a.test", webtest.Site{"/old": moved("/new"), "/new": webtest.Article("Tides")})
		l.write("beside.md", "https://a.test/old https://ann:hunter2@a.test/new\n")
		l.write("near.md", "https://a.test/old\n\nhttps://ann:hunter2@a.test/new\n")
		o := l.fix(false, ".")
		l.expectNote(o, "beside.md:1: https://a.test/old becomes https://a.test/new")
		if strings.Contains(o.diff+o.notes, "hunter2") || !strings.Contains(o.diff, "+++ b/near.md") {
			t.Errorf("got %+v", o)
		}
	})
}

func TestPrivateTargetIsNotWritten(t *testing.T) {
	inLab(t, func(l *lab) {
		l.web.Handle("keyed.test", webtest.Site{"/plan": moved("https://cdn.test/unlisted")})
		l.web.Handle("cdn.test", webtest.Site{"/unlisted": webtest.Article("Plan")})
		l.options.Rules = []crawl.Rule{{Host: "keyed.test", Header: http.Header{"Authorization": {"secret"}}}}
		l.write("p.md", "https://keyed.test/plan\n")
		l.write(".holdfast-1234567890", "the draft of a killed run")
		l.expectNote(l.fix(true, "p.md"), "learned with a secret")
		l.expect("p.md", "https://keyed.test/plan\n")
		if files, _ := os.ReadDir("."); len(files) != 1 {
			t.Errorf("the folder has %v", files)
		}
	})
}
