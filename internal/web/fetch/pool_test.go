package fetch_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/web/fetch"
	"github.com/holdfast/holdfast/link"
)

func TestInACrowdTheProtocolFollowsTheNeed(t *testing.T) {
	simulate(t, fetch.Options{}, func(l *lab) {
		site := webtest.Site{"/": webtest.Slow(time.Second, webtest.Status(200)), "/forbidden": webtest.Status(403),
			"/long": webtest.HTML(strings.Repeat("kelp ", 1<<20))}
		host := func(name any) link.URL {
			l.web.Handle(fmt.Sprintf("h%v.test", name), site)
			return link.URL(fmt.Sprintf("https://h%v.test/", name))
		}
		for i := range 128 {
			if !l.get(host(i) + "absent").HTTP2 {
				t.Fatalf("host %d of a few is not offered HTTP/2", i)
			}
		}
		for name, c := range map[string]struct {
			first func(u link.URL)
			http2 bool
		}{
			"calm":      {func(u link.URL) { l.get(u) }, false},
			"forbidden": {func(u link.URL) { l.get(u + "forbidden") }, true},
			"dropped": {func(u link.URL) {
				l.do(fetch.Request{URL: u + "long", Limit: func(int, http.Header) int64 { return 0 }})
				time.Sleep(time.Second)
			}, true},
			"burst": {func(u link.URL) {
				var burst sync.WaitGroup
				for range 4 {
					burst.Go(func() { l.get(u) })
				}
				burst.Wait()
			}, true},
		} {
			u, before := host(name), l.dials.Load()
			c.first(u)
			http2, dials := l.get(u).HTTP2, l.dials.Load()-before
			if http2 != c.http2 || dials > 2 || !http2 && dials > 1 {
				t.Errorf("%s: HTTP/2 %v, %d connections", name, http2, dials)
			}
		}
	})
}
