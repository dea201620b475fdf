package crawl_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
)

func TestOurNetworksTroubleIsHeldAgainstNoLink(t *testing.T) {
	hosts := []string{"a.test", "b.test", "example.com"}
	breakAll := func(fault webtest.Fault) func(*lab) {
		return func(l *lab) {
			for _, host := range hosts {
				l.web.Break(host, fault)
			}
		}
	}
	for name, c := range map[string]struct {
		trouble func(*lab)
		cause   string
	}{
		"offline": {func(l *lab) { l.web.Offline(true) }, "offline"},
		"inner DNS": {func(l *lab) {
			l.web.Intranet(true)
			l.web.Handle("a.test", nil)
			l.web.Handle("b.test", nil)
		}, "inner names"},
		"firewall":         {breakAll(webtest.Refused), "firewall"},
		"silent firewall":  {breakAll(webtest.Blackhole), "firewall"},
		"no trusted roots": {breakAll(webtest.UntrustedCert), "root certificates"},
		"wrong clock":      {breakAll(webtest.ExpiredCert), "clock"},
		"captive portal": {func(l *lab) {
			breakAll(webtest.WrongCert)(l)
			l.web.Handle("b.test", webtest.Redirect(301, "http://portal.test/p1"))
			l.web.Handle("portal.test", articles(nil))
		}, "captive portal"},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(l *lab) {
				urls := []string{"https://a.test/p1", "http://b.test/p1"}
				l.web.Handle("a.test", articles(nil))
				l.web.Handle("b.test", articles(nil))
				l.archive(urls...)
				kept := l.stored(urls[1])

				c.trouble(l)
				for range 9 {
					time.Sleep(day)
					o := l.run(func(ctx context.Context, e *crawl.Engine, report crawl.Report) error {
						return e.Archive(ctx, crawl.URLs(urls...), report)
					})
					if !errors.Is(o.err, crawl.ErrNoNetwork) || !strings.Contains(o.err.Error(), c.cause) || o.count(link.NoNetwork) != 2 {
						l.Fatalf("error %v, results %+v", o.err, o.results)
					}
				}
				l.withStore(func(store *storage.Store) {
					for known, err := range store.Links() {
						if err != nil || len(known.History) != 1 || known.Last.Verdict != link.Alive {
							l.Errorf("remembered %+v, %v", known, err)
						}
					}
				})
				if l.stored(urls[1]) != kept {
					l.Error("the copy was displaced")
				}
			})
		})
	}
}

func TestAnInnerHostDoesNotVouchForDNS(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Intranet(true)
		l.web.Handle("wiki.test", articles(nil))
		o := l.tryCheck("https://wiki.test/p1", "https://outside.test/p1")
		o.wantAlive("https://wiki.test/p1")
		o.want("https://outside.test/p1", link.Unknown, link.NoNetwork)
		if !errors.Is(o.err, crawl.ErrNoNetwork) {
			l.Errorf("error: %v", o.err)
		}
	})
}

func TestTheWitnessIsAskedOnlyIfNobodyElseAnswers(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Handle("a.test", webtest.Slow(time.Second, articles(nil)))
		l.web.Handle("plain.test", articles(nil))
		l.web.Break("down.test", webtest.Refused)
		o := l.check("https://a.test/p1", "http://plain.test/p1", "https://down.test/", "https://gone.test/")
		o.want("https://down.test/", link.Unknown, link.Refused)
		if n := o.asked("example.com", "/robots.txt"); n != 0 {
			l.Errorf("the witness was asked %d times", n)
		}

		l.opts.Rules = []crawl.Rule{{Host: "*", Header: map[string][]string{"X-Token": {"secret"}}}}
		o = l.check("http://plain.test/p2", "https://down.test/")
		o.wantAlive("http://plain.test/p2")
		witness := slices.DeleteFunc(o.requests, func(r webtest.Request) bool { return r.Host != "example.com" })
		if len(witness) != 1 || witness[0].Header.Get("X-Token") != "" {
			l.Errorf("the witness got %+v", witness)
		}
	})
}

func TestALateProofCountsForTheWholeRun(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Break("example.com", webtest.Refused)
		l.web.Break("down.test", webtest.Refused)
		l.web.Handle("slow.test", webtest.Slow(10*time.Second, articles(nil)))
		l.web.Handle("plain.test", webtest.Site{"/": linking("home", "/one"), "/one": linking("one")})
		o := l.crawl(everything("https://slow.test/p1", "https://down.test/", "http://plain.test/"))
		o.want("https://down.test/", link.Unknown, link.Refused)
		o.wantAlive("http://plain.test/", "http://plain.test/one")
	})
}

func TestInnerNamesNeedNoProof(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Intranet(true)
		l.web.Handle("wiki.internal", articles(nil))
		l.check("http://wiki.internal/p1", "http://wiki.internal/lost").want("http://wiki.internal/lost", link.Dead, link.NotFound)
	})
}

func TestARunThatCheckedNothingSaysSo(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Handle("a.test", articles(nil))
		l.web.Handle("shut.test", sorry)
		l.web.Break("inside.test", webtest.PrivateAddress)
		l.check("https://a.test/p1", "https://inside.test/", "mailto:ann@a.test")
		l.check("mailto:ann@a.test")
		l.check("https://shut.test/p1", "https://inside.test/", "mailto:ann@a.test")
		if want := []string{"no web link was checked: 1 private-address, 1 throttled"}; !slices.Equal(l.notes, want) {
			l.Errorf("notes: %q", l.notes)
		}
	})
}

func TestACancelledRobotsFetchIsNotRemembered(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Handle("a.test", webtest.Slow(time.Second, articles(nil)))
		l.run(func(ctx context.Context, e *crawl.Engine, report crawl.Report) error {
			brief, cancel := context.WithCancel(ctx)
			time.AfterFunc(time.Second/2, cancel)
			e.Check(brief, crawl.URLs("https://a.test/p1"), nil)
			return e.Check(ctx, crawl.URLs("https://a.test/p2"), report)
		}).succeeded().wantAlive("https://a.test/p2")
	})
}
