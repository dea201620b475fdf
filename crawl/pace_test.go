package crawl_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/web"
	"github.com/holdfast/holdfast/link"
)

const delay = 250 * time.Millisecond

var sorry = webtest.Status(http.StatusTooManyRequests)

func TestARunTakesAsLongAsItsSlowestHost(t *testing.T) {
	simulate(t, func(l *lab) {
		const latency = 450 * time.Millisecond
		var urls []string
		for i := range 40 {
			host := fmt.Sprintf("site%d.test", i)
			l.web.Handle(host, webtest.Slow(latency, articles(nil)))
			urls = append(urls, pages(host, 1+i%24)...)
		}
		o := l.check(urls...)
		o.wantAlive(urls...)
		// robots.txt, a first answer alone, and then the rest at the delay.
		if floor := 3*latency + 22*delay; o.took != floor {
			l.Errorf("took %v, want %v", o.took, floor)
		}
		if largest := o.to("site23.test"); leastGap(largest) < delay || mostInFlight(largest) != 2 {
			l.Errorf("gap %v, %d in flight", leastGap(largest), mostInFlight(largest))
		}
		if again := l.check(urls...); len(again.requests) != 0 || !again.results[urls[0]].Cached {
			l.Errorf("the second run made %d requests", len(again.requests))
		}
	})
}

func TestTwinsShareAPaceAndADomainSharesALimit(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Handle("a.test", articles(nil))
		l.web.Handle("www.a.test", articles(nil))
		urls := slices.Concat(pages("a.test", 3), pages("www.a.test", 3), []string{"http://a.test:8080/p9"})
		for i := range 20 {
			host := fmt.Sprintf("user%d.big.test", i)
			l.web.Handle(host, webtest.Slow(time.Second, articles(nil)))
			urls = append(urls, pages(host, 2)...)
		}
		o := l.check(urls...)
		o.wantAlive(urls...)
		if gap := leastGap(o.to("a.test")); gap < delay {
			l.Errorf("gap between twins: %v", gap)
		}
		big := slices.DeleteFunc(o.requests, func(r webtest.Request) bool { return link.PaceKey(r.Host) == "a.test" })
		if most := mostInFlight(big); most != 8 {
			l.Errorf("%d in flight to one domain, want 8", most)
		}
	})
}

func TestCrawlDelayHoldsForRedirectsAndAcrossRuns(t *testing.T) {
	simulate(t, func(l *lab) {
		l.opts.PerHost, l.opts.Delay = 8, 0
		l.web.Handle("slow.test", articles(robotsTxt("User-agent: *\nCrawl-delay: 30\nDisallow: /p2")))
		for i := range 3 {
			l.web.Handle(fmt.Sprintf("short%d.test", i), webtest.Site{"/go": webtest.Redirect(302, pages("slow.test", 3)[i])})
		}
		first := l.check("https://short0.test/go", "https://short1.test/go", "https://short2.test/go")
		first.want("https://short2.test/go", link.Skipped, link.Disallowed)
		second := l.check("https://slow.test/p7")
		if both := append(first.to("slow.test"), second.to("slow.test")...); len(both) != 3 || leastGap(both) != 30*time.Second {
			l.Errorf("%d requests, %v apart", len(both), leastGap(both))
		}
		if second.asked("slow.test", "/robots.txt") != 0 {
			l.Error("robots.txt was not remembered")
		}
	})
}

func TestASlowTargetDoesNotHoldUpTheHostThatRedirects(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Handle("slow.test", articles(robotsTxt("User-agent: *\nCrawl-delay: 30")))
		l.web.Handle("short.test", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/robots.txt" {
				http.NotFound(w, r)
				return
			}
			http.Redirect(w, r, "https://slow.test"+r.URL.Path, http.StatusFound)
		}))
		o := l.check(pages("short.test", 10)...)
		if short := o.to("short.test"); short[9].Start.Sub(short[0].Start) != 9*delay {
			l.Errorf("the redirecting host took %v", short[9].Start.Sub(short[0].Start))
		}
	})
}

func TestARefusalWithNoWaitParksTheHost(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Handle("a.test", webtest.Limited(3, time.Second, time.Hour, sorry, articles(nil)))
		urls := pages("a.test", 10)
		first := l.check(urls...)
		first.wantRequests("a.test", 4)
		if first.count(link.OK) != 3 || first.count(link.Throttled) != 1 || first.count(link.HostParked) != 6 || first.took > time.Second {
			l.Errorf("after %v: %+v", first.took, first.results)
		}
		l.check(urls...).wantRequests("a.test", 1)

		time.Sleep(2 * time.Hour)
		l.check(urls...).wantAlive(urls...)
	})
}

func TestAHostOnProbationThatFailsStaysParked(t *testing.T) {
	for _, failure := range []http.Handler{webtest.Hang(), webtest.Status(503)} {
		simulate(t, func(l *lab) {
			l.web.Handle("a.test", webtest.Site{"/robots.txt": http.NotFoundHandler(), "*": webtest.Sequence(sorry, failure)})
			l.check(pages("a.test", 5)...)
			l.check(pages("a.test", 5)...).wantRequests("a.test", 1)
		})
	}
}

func TestStatedWaits(t *testing.T) {
	for name, refusal := range map[string]http.Handler{
		"429":   webtest.Status(429, "Retry-After", "5"),
		"503":   webtest.Status(503, "Retry-After", "5"),
		"reset": webtest.Status(403, "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", "5"),
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(l *lab) {
				page := webtest.Article("A page")
				l.web.Handle("a.test", webtest.Site{"/robots.txt": http.NotFoundHandler(), "*": webtest.Sequence(page, refusal, page)})
				o := l.check(pages("a.test", 4)...)
				o.wantAlive(pages("a.test", 4)...)
				requests := o.to("a.test")
				if wait, gap := requests[2].Start.Sub(requests[1].Start), leastGap(requests[2:]); wait != 5*time.Second || gap != 2*delay {
					l.Errorf("waited %v and resumed %v apart", wait, gap)
				}
			})
		})
	}
}

func TestALongWaitParksAcrossRunsForAWeekAtMost(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Handle("a.test", webtest.Site{"/robots.txt": http.NotFoundHandler(),
			"*": webtest.Sequence(webtest.Status(429, "Retry-After", "99999999"), webtest.Article("Back"))})
		l.check(pages("a.test", 3)...).wantRequests("a.test", 1)
		time.Sleep(6 * day)
		if o := l.check(pages("a.test", 3)...); len(o.requests) != 0 || o.count(link.HostParked) != 3 {
			l.Errorf("%d requests while parked", len(o.requests))
		}
		time.Sleep(day)
		l.check(pages("a.test", 3)...).wantAlive(pages("a.test", 3)...)
	})
}

func TestMaxWaitAddsUpWaitsAndSilence(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Handle("refuses.test", webtest.Site{"/robots.txt": http.NotFoundHandler(), "*": webtest.Status(429, "Retry-After", "25")})
		l.web.Handle("hangs.test", webtest.Site{"/robots.txt": http.NotFoundHandler(), "*": webtest.Hang()})
		o := l.check(append(pages("refuses.test", 50), pages("hangs.test", 50)...)...)
		o.wantRequests("refuses.test", 3)
		o.wantRequests("hangs.test", 4)
		if o.count(link.Timeout) != 4 || len(o.results) != 100 {
			l.Errorf("%d time-outs among %d results", o.count(link.Timeout), len(o.results))
		}
	})
}

func TestAnAnnouncedQuotaIsNeverOverdrawn(t *testing.T) {
	simulate(t, func(l *lab) {
		l.opts.Delay, l.opts.PerHost = 0, 8
		const quota, window = 10, 30 * time.Second
		var mu sync.Mutex
		var reset time.Time
		left := 0
		l.web.Handle("a.test", webtest.Site{"/robots.txt": http.NotFoundHandler(), "*": http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			mu.Lock()
			if !time.Now().Before(reset) {
				reset, left = time.Now().Add(window), quota
			}
			if left--; left < 0 {
				l.Error("the quota was overdrawn")
			}
			w.Header().Set("RateLimit", fmt.Sprintf(`"all";r=%d;t=%.0f`, left, time.Until(reset).Seconds()+0.5))
			latency := time.Duration(1+left*37%5) * 100 * time.Millisecond
			mu.Unlock()
			webtest.Slow(latency, articles(nil)).ServeHTTP(w, r)
		})})
		urls := pages("a.test", 35)
		if o := l.check(urls[:30]...); o.count(link.OK) != 30 || o.took > 4*window {
			l.Errorf("%d alive after %v", o.count(link.OK), o.took)
		}
		l.check(urls...).wantAlive(urls...)
	})
}

func TestABudgetIsUsedUpAndNeverExceeded(t *testing.T) {
	simulate(t, func(l *lab) {
		l.opts.Rules = []crawl.Rule{{Host: "*.api.test", Delay: new(time.Duration(0)), InFlight: 5, Robots: new(false),
			Budgets: []link.Budget{{Requests: 30, Per: time.Minute}, {Requests: 100, Per: day}}}}
		l.web.Handle("v1.api.test", webtest.Slow(100*time.Millisecond, articles(nil)))
		urls := pages("v1.api.test", 120)
		first, second := l.check(urls[:45]...), l.check(urls...)
		requests := append(first.requests, second.requests...)
		for i := 30; i < len(requests); i++ {
			if span := requests[i].Start.Sub(requests[i-30].Start); span < time.Minute {
				l.Fatalf("31 requests in %v", span)
			}
		}
		if len(requests) != 100 || second.count(link.OverBudget) != 20 || mostInFlight(requests) != 5 {
			l.Errorf("%d requests, %d over budget, %d in flight", len(requests), second.count(link.OverBudget), mostInFlight(requests))
		}
		if span := requests[99].Start.Sub(requests[0].Start); span > 3*time.Minute+10*time.Second {
			l.Errorf("100 requests took %v", span)
		}
	})
}

func TestBackoffThenParks(t *testing.T) {
	simulate(t, func(l *lab) {
		l.opts.Rules = []crawl.Rule{{Host: "a.test", Backoff: new(true)}}
		l.web.Handle("a.test", webtest.Limited(0, time.Hour, 0, sorry, articles(nil)))
		o := l.check(pages("a.test", 9)...)
		o.wantRequests("a.test", 4)
		for i, least := range []time.Duration{time.Second, 2 * time.Second, 4 * time.Second} {
			if wait := o.to("a.test")[i+1].Start.Sub(o.to("a.test")[i].Start); wait < least || wait > least*5/4 {
				l.Errorf("wait %d was %v", i+1, wait)
			}
		}
	})
}

func TestTenRunsADayConvergeOnAHiddenLimit(t *testing.T) {
	simulate(t, func(l *lab) {
		l.deadline = 9 * time.Minute
		l.web.Handle("a.test", webtest.Limited(17, 10*time.Minute, 65*time.Minute, sorry, articles(nil)))
		urls := pages("a.test", 47)
		for today := range 3 {
			refusals, alive := 0, map[string]bool{}
			for range 10 {
				o := l.check(urls...)
				refusals += withStatus(o.requests, 429)
				for url, result := range o.results {
					if result.Verdict == link.Alive {
						alive[url] = true
					}
				}
				time.Sleep(day/10 - o.took)
			}
			if len(alive) != len(urls) || today > 0 && refusals > 0 {
				l.Errorf("day %d: %d links alive, %d refusals", today+1, len(alive), refusals)
			}
		}

		l.web.Handle("a.test", articles(nil))
		time.Sleep(30 * day)
		if gap := leastGap(l.check(urls...).to("a.test")); gap != delay {
			l.Errorf("a month later the gap is %v", gap)
		}
	})
}

func TestOneAddressThatIsAlwaysRefusedDoesNotSlowItsHostForGood(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Handle("a.test", articles(webtest.Site{"/p2": webtest.Status(429, "Retry-After", "1")}))
		for night := range 5 {
			o := l.check(pages("a.test", 12)...)
			if gap := leastGap(o.to("a.test")); o.count(link.OK) != 11 || gap > 2*delay {
				l.Errorf("night %d: %d alive, %v apart", night, o.count(link.OK), gap)
			}
			time.Sleep(day)
		}
	})
}

func TestHostsAndForget(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Handle("slow.test", articles(robotsTxt("User-agent: *\nCrawl-delay: 3")))
		l.web.Handle("www.shut.test", webtest.Limited(1, time.Hour, 0, webtest.Status(429, "Retry-After", "3600"), articles(nil)))
		l.check(append(pages("slow.test", 1), pages("www.shut.test", 2)...)...)
		l.withStore(func(store *storage.Store) {
			hosts, err := web.Hosts(store.Reader, web.Terms{Delay: delay, PerHost: 2})
			if err != nil || len(hosts) != 2 {
				l.Fatal(hosts, err)
			}
			if shut := hosts[0]; shut.Name != "shut.test" || shut.Delay != 2*delay || time.Until(shut.ParkedUntil) != time.Hour {
				l.Errorf("%+v", shut)
			}
			if slow := hosts[1]; slow.Delay != 3*time.Second || slow.InFlight != 1 || slow.Parked != "" {
				l.Errorf("%+v", slow)
			}
			if known, err := web.Forget(store, "WWW.shut.test"); !known || err != nil {
				l.Fatal(known, err)
			}
		})
		l.check("https://www.shut.test/p5").wantRequests("shut.test", 1)
	})
}

func TestRunsCutShortCoverEverythingInTurn(t *testing.T) {
	simulate(t, func(l *lab) {
		l.deadline, l.opts.MaxAge = 3500*time.Millisecond, crawl.MaxAge{}
		l.web.Handle("a.test", articles(robotsTxt("User-agent: *\nCrawl-delay: 1")))
		asked := map[string]int{}
		for range 6 {
			o := l.check(pages("a.test", 12)...)
			if o.took > l.deadline || o.count(link.OutOfTime) != 8 || len(o.results) != 12 {
				l.Fatalf("after %v: %d of %d out of time", o.took, o.count(link.OutOfTime), len(o.results))
			}
			for _, r := range o.to("a.test") {
				asked[r.URI]++
			}
		}
		for i := range 12 {
			if n := asked["/p"+strconv.Itoa(i)]; n != 2 {
				l.Errorf("/p%d was asked %d times, want 2", i, n)
			}
		}
	})
}

func TestAnInterruptedRunReportsEveryLinkAtOnce(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Handle("a.test", articles(webtest.Site{"/p3": webtest.Hang()}))
		o := l.run(func(ctx context.Context, e *crawl.Engine, report crawl.Report) error {
			ctx, cancel := context.WithCancel(ctx)
			time.AfterFunc(5*time.Second, cancel)
			return e.Check(ctx, crawl.URLs(pages("a.test", 500)...), report)
		}).succeeded()
		if o.took != 5*time.Second || o.count(link.OK)+o.count(link.Interrupted) != 500 || o.count(link.OK) == 0 {
			l.Errorf("after %v: %d alive, %d interrupted", o.took, o.count(link.OK), o.count(link.Interrupted))
		}
	})
}

func TestProgressNamesTheHostWaitedFor(t *testing.T) {
	simulate(t, func(l *lab) {
		var seen []link.Progress
		l.opts.Progress = func(p link.Progress) { seen = append(seen, p) }
		l.web.Handle("quick.test", articles(nil))
		l.web.Handle("slow.test", articles(robotsTxt("User-agent: *\nCrawl-delay: 10")))
		l.check(append(pages("quick.test", 8), pages("slow.test", 4)...)...)
		if p := seen[25]; p != (link.Progress{Done: 9, Total: 12, Left: 30 * time.Second, WaitingFor: "slow.test"}) {
			l.Errorf("after five seconds: %+v", p)
		}
	})
}

// No mix of links, redirects and refusals breaks a host's pace or loses a link.
func TestPaceHoldsInAnyWeb(t *testing.T) {
	for seed := range uint64(25) {
		simulate(t, func(l *lab) {
			rng := rand.New(rand.NewPCG(seed, 0))
			hosts := make([]string, 2+rng.IntN(6))
			for i := range hosts {
				hosts[i] = fmt.Sprintf("h%d.test", i)
			}
			anyURL := func() string {
				return fmt.Sprintf("http://%s%s/p%d", []string{"", "www."}[rng.IntN(2)], hosts[rng.IntN(len(hosts))], rng.IntN(12))
			}
			const stated = 7 * time.Second
			crawlDelay := map[string]time.Duration{}
			for _, host := range hosts {
				crawlDelay[host] = time.Duration(rng.IntN(3)) * 1500 * time.Millisecond
				site := robotsTxt(fmt.Sprintf("User-agent: *\nDisallow: /p11\nCrawl-delay: %v", crawlDelay[host].Seconds()))
				for i := range 12 {
					page := webtest.Article(host + strconv.Itoa(i))
					site["/p"+strconv.Itoa(i)] = webtest.Slow(time.Duration(rng.IntN(900))*time.Millisecond, []http.Handler{
						page, page, page, page, webtest.Redirect(301, anyURL()), webtest.Redirect(302, anyURL()), webtest.Redirect(302, anyURL()),
						webtest.Status(404), webtest.Status(500), webtest.Sequence(webtest.Reset(), page),
						webtest.Sequence(webtest.Status(503, "Retry-After", "7"), page), []http.Handler{page, page, sorry}[rng.IntN(3)],
					}[rng.IntN(12)])
				}
				l.web.Handle(host, site)
				l.web.Handle("www."+host, site)
			}
			urls := make([]string, 60)
			for i := range urls {
				urls[i] = anyURL()
			}
			if rng.IntN(3) == 0 {
				l.deadline = time.Duration(1+rng.IntN(20)) * time.Second
			}
			o := []func(...string) *outcome{l.check, l.archive}[seed%2](urls...)

			for _, url := range urls {
				if o.results[url].Verdict == "" {
					l.Errorf("seed %d: %s is lost", seed, url)
				}
			}
			for _, host := range hosts {
				requests := o.to(host)
				inFlight := 2
				if crawlDelay[host] > 0 {
					inFlight = 1
				}
				if gap, most := leastGap(requests), mostInFlight(requests); gap < max(delay, crawlDelay[host]) || most > inFlight {
					l.Errorf("seed %d: %s: gap %v, %d in flight", seed, host, gap, most)
				}
				for i, r := range requests {
					for _, later := range requests[i+1:] {
						if after := later.Start.Sub(r.End); after > 0 && (r.Status == 429 || r.Status == 503 && after < stated) {
							l.Errorf("seed %d: %s was asked %v after a %d", seed, host, after, r.Status)
						}
					}
					if r.URI == "/p11" {
						l.Errorf("seed %d: %s was asked for a forbidden page", seed, host)
					}
				}
			}
		})
	}
}

func TestAFaultAndThenAWaitPastTheDeadline(t *testing.T) {
	simulate(t, func(l *lab) {
		l.deadline = 20 * time.Second
		l.web.Handle("a.test", webtest.Site{"/p": webtest.Sequence(webtest.Status(502), webtest.Status(503, "Retry-After", "30"))})
		l.check("https://a.test/p").want("https://a.test/p", link.Unknown, link.OutOfTime)
	})
}

func TestRetryAfterOnAServedPageParksNothing(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Handle("a.test", articles(webtest.Site{"/image": webtest.Status(200, "Retry-After", "86400", "Content-Type", "image/png")}))
		l.check("https://a.test/image")
		l.check("https://a.test/p1").wantAlive("https://a.test/p1")
	})
}

func TestATwinsLongDelayIsNotWaitedOut(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Handle("www.a.test", articles(robotsTxt("User-agent: *\nCrawl-delay: 86400")))
		l.web.Handle("a.test", articles(nil))
		l.check(pages("www.a.test", 2)...).want("https://www.a.test/p1", link.Unknown, link.HostParked)
		if o := l.check("https://a.test/p1"); o.took > l.opts.MaxWait {
			l.Errorf("took %v", o.took)
		}
	})
}

func TestThousandsOfRedirectsToASlowHostStallNoOther(t *testing.T) {
	simulate(t, func(l *lab) {
		l.deadline, l.opts.Delay = 30*time.Second, 50*time.Millisecond
		l.web.Handle("slow.test", articles(robotsTxt("User-agent: *\nCrawl-delay: 1")))
		l.web.Handle("other.test", articles(nil))
		urls := pages("other.test", 200)
		for h := range 15 {
			host := fmt.Sprintf("short%d.test", h)
			l.web.Handle(host, webtest.Site{"/robots.txt": http.NotFoundHandler(), "*": webtest.Redirect(302, "https://slow.test/p1")})
			for p := range 90 {
				urls = append(urls, fmt.Sprintf("http://%s/%d", host, p))
			}
		}
		if other := l.check(urls...).to("other.test"); len(other) != 200 || other[199].Start.Sub(other[0].Start) != 199*l.opts.Delay {
			l.Errorf("the other host got %d requests in %v", len(other), other[len(other)-1].Start.Sub(other[0].Start))
		}
	})
}

func TestAWallThatSaysWaitIsObeyed(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Handle("a.test", webtest.Site{"/robots.txt": http.NotFoundHandler(), "*": webtest.Status(429, "Retry-After", "3600", "cf-mitigated", "challenge")})
		l.check(pages("a.test", 5)...).wantRequests("a.test", 1)
		l.check(pages("a.test", 5)...).wantRequests("a.test", 0)
	})
}

func TestCrawlDelayHoldsForTheTwin(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Handle("a.test", articles(robotsTxt("User-agent: *\nCrawl-delay: 2")))
		l.web.Handle("www.a.test", articles(nil))
		if gap := leastGap(l.check(append(pages("a.test", 2), pages("www.a.test", 4)...)...).to("a.test")); gap != 2*time.Second {
			l.Errorf("gap %v", gap)
		}
	})
}
