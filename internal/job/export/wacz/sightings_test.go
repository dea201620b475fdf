package wacz

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/holdfast/holdfast/cache"
	"github.com/holdfast/holdfast/cache/warc/warctest"
	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/dev/storetest"
	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/link"
)

func TestTheNearestRecordIsTheVersionOfAnyNight(t *testing.T) {
	const editions = "aaaaaaabbaaaaac"
	dir := t.TempDir()
	var nights []time.Time
	synctest.Test(t, func(t *testing.T) {
		web := webtest.InMemory()
		defer web.Close()
		opts := crawl.Defaults()
		opts.Network = web.Network()
		for _, edition := range editions {
			web.Handle("a.test", webtest.Site{"/essay": webtest.HTML(fmt.Sprintf("<title>Tides</title><p>Edition %c", edition)),
				"/current": webtest.Redirect(302, fmt.Sprintf("/%c", edition)), "*": webtest.Article("An edition")})
			nights = append(nights, time.Now())
			storetest.With(t, dir, func(store *cache.Store) {
				engine := crawl.New(store, opts)
				defer engine.Close()
				urls := crawl.URLs("https://a.test/essay", "https://a.test/current")
				if err := engine.Archive(t.Context(), urls, func(link.Result) error { return nil }); err != nil {
					t.Fatal(err)
				}
			})
			time.Sleep(24 * time.Hour)
		}
	})
	for _, first := range []int{0, 5} {
		o := export(t, dir, saved.Filter{Since: nights[first]})
		nearest := func(url string, to time.Time) warctest.Line {
			distance := func(l warctest.Line) time.Duration { return must(time.Parse("20060102150405", l.Time)).Sub(to).Abs() }
			lines := slices.DeleteFunc(slices.Clone(o.index), func(l warctest.Line) bool { return l.URL != url })
			return slices.MinFunc(lines, func(a, b warctest.Line) int { return cmp.Compare(distance(a), distance(b)) })
		}
		for n := first; n < len(nights); n++ {
			_, body := o.content(t, nearest("https://a.test/essay", nights[n]))
			header, _ := o.content(t, nearest("https://a.test/current", nights[n]))
			if want := editions[n : n+1]; !strings.HasSuffix(body, want) || header.Get("Location") != "/"+want {
				t.Errorf("from night %d, night %d shows %q and leads to %s", first, n, body, header.Get("Location"))
			}
			// ReplayWeb.page follows the Location of a revisit's original.
			isRepointed := n == 0 || editions[n] != editions[n-1]
			if line := nearest("https://a.test/current", nights[n]); first == 0 && isRepointed && line.MIME == "warc/revisit" {
				t.Errorf("the new target of night %d is a revisit", n)
			}
		}
	}
}
