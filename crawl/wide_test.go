package crawl_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/page/judge"
	"github.com/holdfast/holdfast/link"
)

func TestACrowdOfHostsChangesNoVerdict(t *testing.T) {
	simulate(t, func(l *lab) {
		site := articles(robotsTxt("User-agent: *\nDisallow: /private"))
		var urls []string
		for i := range 500 {
			host, status := fmt.Sprintf("h%d.test", i), []int{0, 403, 426, 505}[i%4]
			l.web.Handle(host, webtest.Slow(100*time.Millisecond, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				// One host in three lets anyone have its robots.txt.
				if r.ProtoMajor == 1 && status != 0 && (i%3 > 0 || r.URL.Path != "/robots.txt") {
					w.WriteHeader(status)
					return
				}
				site.ServeHTTP(w, r)
			})))
			urls = append(urls, "https://"+host+"/p1", "https://"+host+"/private")
		}
		o := l.check(urls...)
		if alive, disallowed := o.count(link.OK), o.count(link.Disallowed); alive != 500 || disallowed != 500 {
			t.Errorf("%d alive and %d disallowed, want 500 of each", alive, disallowed)
		}
	})
}

func TestALongPageIsReadAsFarAsItsVerdictNeeds(t *testing.T) {
	simulate(t, func(l *lab) {
		const padding = 8 << 20
		sent := make(chan int, 2)
		page := func(start, middle string) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "text/html")
				total, _ := fmt.Fprint(w, start, "<script>", strings.Repeat(" ", 400<<10), "</script>", middle)
				for err := error(nil); err == nil && total < padding; {
					var n int
					n, err = fmt.Fprint(w, "<!--", strings.Repeat(" ", 8<<10), "-->")
					total += n
				}
				sent <- total
			})
		}
		essay := "<title>On kelp</title><article><h1>On kelp</h1><p>" + strings.Repeat("Kelp holds on to the rock. ", 200) + "</article>"
		l.web.Handle("early.test", webtest.Site{"/on-kelp": page(essay, "")})
		l.web.Handle("late.test", webtest.Site{"/on-kelp": page("", essay)})

		l.check("https://early.test/on-kelp").wantAlive("https://early.test/on-kelp")
		early := <-sent
		l.check("https://late.test/on-kelp").wantAlive("https://late.test/on-kelp")
		if late := <-sent; early >= judge.SniffLimit || late < judge.SniffLimit {
			t.Errorf("%d bytes sent of a page that starts with its text, and %d of one that does not", early, late)
		}
	})
}
