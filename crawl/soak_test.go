package crawl_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
)

// lying declares one length and sends another.
func lying(declared int, body string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			webtest.Cut(body).ServeHTTP(w, r) // over HTTP/2
			return
		}
		defer conn.Close()
		fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: %d\r\n\r\n%s", declared, body)
	})
}

func endlessHeaders(w http.ResponseWriter, _ *http.Request) {
	filler := strings.Repeat("x", 8<<10)
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		for i := range 40 {
			w.Header().Set(fmt.Sprint("X-Filler-", i), filler)
		}
		return
	}
	defer conn.Close()
	for _, err = io.WriteString(conn, "HTTP/1.1 200 OK\r\n"); err == nil; {
		_, err = io.WriteString(conn, "X-Filler: "+filler+"\r\n")
	}
}

func resources() (files int, heap uint64) {
	open, _ := os.ReadDir("/proc/self/fd")
	runtime.GC()
	runtime.GC() // the second empties the pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return len(open), stats.HeapAlloc
}

// The simulation itself fails the test if a goroutine is left behind.
func TestThirtyNightsOfHostileHosts(t *testing.T) {
	bomb := gzipped("text/html", append([]byte("<title>Bomb</title><p>Text</p><!--"), make([]byte, 17<<20)...))
	simulate(t, func(l *lab) {
		l.opts.MaxSize = 1 << 20
		rng := rand.New(rand.NewPCG(30, 0))
		faults := []http.Handler{
			webtest.Hang(), webtest.Reset(), webtest.Drip(), webtest.Endless("text/html"), http.HandlerFunc(endlessHeaders),
			lying(1000, "<title>Short</title><p>Less than promised."), lying(-5, "<p>Nonsense."),
			webtest.Status(404), webtest.Status(500), webtest.Status(503, "Retry-After", "5"), sorry,
		}
		const hosts, perHost = 6, 4
		// kept is the newest body that each URL was reported captured with.
		kept := map[string]string{}
		var filesBefore int
		var heapBefore uint64

		for night := range 30 {
			var urls []string
			bodies, crawlDelay, forbidden := map[string]string{}, map[string]time.Duration{}, map[string]string{}
			for h := range hosts {
				host := fmt.Sprintf("h%d.test", h)
				crawlDelay[host], forbidden[host] = time.Duration(rng.IntN(3))*time.Second, fmt.Sprint("/p", rng.IntN(3*perHost), "$")
				site := robotsTxt(fmt.Sprintf("User-agent: *\nCrawl-delay: %v\nDisallow: %s", crawlDelay[host].Seconds(), forbidden[host]))
				if rng.IntN(10) == 0 {
					site["/robots.txt"] = faults[rng.IntN(len(faults))]
					delete(crawlDelay, host)
					delete(forbidden, host)
				}
				for p := range perHost {
					path := fmt.Sprint("/p", p)
					url := []string{"http://", "https://"}[h%2] + host + path
					urls, bodies[url] = append(urls, url), fmt.Sprintf("<title>Page %d</title><p>Edition %d of %s.", p, night/(p+1), url)
					if site[path] = webtest.HTML(bodies[url]); rng.IntN(3) == 0 {
						site[path] = faults[rng.IntN(len(faults))]
					}
				}
				site["/bomb"] = bomb
				l.web.Handle(host, site)
			}
			if night%10 == 0 {
				urls = append(urls, "https://h1.test/bomb")
			}

			o := l.archive(urls...)
			if len(o.results) != len(urls) {
				l.Errorf("night %d: %d results for %d links", night, len(o.results), len(urls))
			}
			for url, body := range bodies {
				if change := o.results[url].Archive.Change; change != link.Stale && change != link.Uncaptured {
					kept[url] = body
				}
			}
			for host, rule := range forbidden {
				if gap := leastGap(o.to(host)); gap < max(delay, crawlDelay[host]) || o.asked(host, strings.TrimSuffix(rule, "$")) > 0 {
					l.Errorf("night %d: %s: gap %v, or %s was asked for", night, host, gap, rule)
				}
			}
			l.withStore(func(store *storage.Store) {
				for url, want := range kept {
					newest, _, _ := store.Newest(link.URL(url), storage.Good, time.Time{})
					if got, err := store.Content(newest.Record, 1<<20); string(got) != want {
						l.Errorf("night %d: %s is stored as %.60q, want %q: %v", night, url, got, want, err)
					}
				}
			})
			if time.Sleep(day); night == 4 {
				filesBefore, heapBefore = resources()
			}
		}

		// The stand-in web's own log of requests grows by about a megabyte.
		if files, heap := resources(); files > filesBefore || heap > heapBefore+4<<20 {
			l.Errorf("from %d open files and %d KiB to %d and %d", filesBefore, heapBefore>>10, files, heap>>10)
		}
		l.withStore(func(store *storage.Store) {
			if v, err := store.Verify(l.Context()); err != nil || len(v.Damage) > 0 || len(kept) != hosts*perHost {
				l.Errorf("%d pages kept; damage %v, %v", len(kept), v.Damage, err)
			}
		})
	})
}

// It is not parallel, since it counts what the whole process holds.
func TestNightsOfHostileScripts(t *testing.T) {
	l := browserLab(t)
	l.opts.MaxAge.Verdicts, l.opts.MaxAge.Captures = 0, 0
	vices := []string{
		`setInterval(() => fetch("/poll"), 50)`,
		`for (let i = 0; i < 30; i++) fetch("/many/" + i)`,
		`await fetch("/cut").then(answer => answer.text()).catch(() => {})`,
		`await fetch("/reset").catch(() => {})`,
		`alert(1); window.open("/popup"); new WebSocket("wss://" + location.host); onbeforeunload = () => "stay"`,
		`setTimeout(() => { throw new Error("late") }, 10); (function deep() { deep() })()`,
	}
	var filesBefore, goroutinesBefore int
	for night := range 3 {
		var urls []string
		edition := fmt.Sprint("edition", night)
		for h := range vices {
			page := scripted(fmt.Sprintf("root.innerHTML = %q; %s", prose(edition), vices[(h+night)%len(vices)]))
			l.web.Handle(fmt.Sprintf("h%d.com", h), webtest.Site{"/tides": page, "/cut": webtest.Cut("half"), "/reset": webtest.Reset()})
			urls = append(urls, fmt.Sprintf("https://h%d.com/tides", h))
		}
		l.archive(urls...).wantRendered(urls...)
		for _, url := range urls {
			if !strings.Contains(l.stored(url), edition) {
				l.Errorf("night %d: %s is stored as %.200q", night, url, l.stored(url))
			}
		}
		if night == 0 {
			filesBefore, _ = resources()
			goroutinesBefore = runtime.NumGoroutine()
		}
	}
	// The stand-in web's connections take a moment to end.
	for giveUp := time.Now().Add(10 * time.Second); runtime.NumGoroutine() > goroutinesBefore && time.Now().Before(giveUp); {
		time.Sleep(10 * time.Millisecond)
	}
	if files, _ := resources(); files > filesBefore || runtime.NumGoroutine() > goroutinesBefore {
		l.Errorf("from %d open files and %d goroutines to %d and %d", filesBefore, goroutinesBefore, files, runtime.NumGoroutine())
	}
	l.withStore(func(store *storage.Store) {
		if v, err := store.Verify(l.Context()); err != nil || len(v.Damage) > 0 {
			l.Errorf("damage %v, %v", v.Damage, err)
		}
	})
}
