package prune

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/dev/storetest"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
)

const page link.URL = "https://a.test/essay"

func day(n int) time.Time { return time.Date(2020, 11, 1+n, 3, 0, 0, 0, time.UTC) }

type lab struct {
	*testing.T
	dir   string
	store *storage.Store
}

func newLab(t *testing.T) *lab {
	dir := t.TempDir()
	return &lab{t, dir, storage.Of(storetest.Open(t, dir))}
}

func (l *lab) check(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

func (l *lab) capture(u link.URL, n int, contentType, body string, private bool) {
	record, err := l.store.KeepExchange(l.Context(), storage.Exchange{URL: u, Began: day(n), Status: http.StatusOK, Private: private,
		Header: http.Header{"Content-Type": {contentType}}, Body: strings.NewReader(body), Sum: sha256.Sum256([]byte(body))})
	l.check(err)
	alive := link.Because(link.OK, "")
	l.store.SaveCapture(storage.Capture{URL: u, At: day(n), RecordID: record.ID, Standing: storage.Good, Finding: alive})
	prior, err := l.store.Link(u)
	l.check(err)
	l.store.SaveCheck(prior, storage.Check{At: day(n), Finding: alive})
}

// essay has an edition, which is text, and markup that varies.
func essay(edition, markup any) string {
	return fmt.Sprintf(`<!doctype html><title>Tides</title><article data-build="%v"><p>%s Edition %v.</article>`,
		markup, strings.Repeat("The tide comes in twice a day, and the harbour fills. ", 20), edition)
}

// prune returns the days of which u keeps a capture.
func (l *lab) prune(policy Policy, u link.URL) (days []int) {
	_, err := Job{Policy: policy}.Run(l.Context(), l.store)
	l.check(err)

	l.store = storage.Of(storetest.Open(l.T, l.dir))
	if v, err := l.store.Verify(l.Context()); err != nil || len(v.Damage) > 0 {
		l.Fatal(v.Damage, err)
	}
	captures, err := l.store.CapturesOf(u)
	l.check(err)
	for _, c := range captures {
		days = append(days, int(c.At.Sub(day(0))/(24*time.Hour)))
	}
	return days
}

func TestWhatIsKept(t *testing.T) {
	casino := "<title>Casino</title><article><p>" + strings.Repeat("Play slots and poker today, and claim free spins. ", 20)
	for name, test := range map[string]struct {
		policy Policy
		night  func(l *lab, n int)
		want   []int
	}{
		"days, months and years": {Policy{Daily: 3, Monthly: 2, Yearly: 2},
			func(l *lab, n int) { l.capture(page, n, "text/html", essay(1, n), false) }, []int{0, 60, 91, 97, 98, 99}},
		"each text": {Policy{Daily: 1},
			func(l *lab, n int) { l.capture(page, n, "text/html", essay(n/40%2, n), false) }, []int{0, 40, 80, 99}},
		"how long a version lasted": {Policy{Daily: 1},
			func(l *lab, n int) { l.capture(page, n, "text/html", essay(n/50, 0), false) }, []int{0, 49, 50, 99}},
		"each body of an asset": {Policy{Daily: 1},
			func(l *lab, n int) { l.capture(page, n, "text/css", fmt.Sprint("/* ", n/50, " */"), false) }, []int{0, 49, 50, 99}},
		"each body of a page with no text": {Policy{Daily: 1},
			func(l *lab, n int) {
				l.capture(page, n, "text/html", fmt.Sprint("<script>show(", n/50, ")</script>"), false)
			}, []int{0, 49, 50, 99}},
		"a public copy": {Policy{Daily: 1},
			func(l *lab, n int) { l.capture(page, n, "text/html", essay(1, n), n != 30) }, []int{0, 30, 31, 99}},
		"the cited copy": {Policy{Daily: 1}, func(l *lab, n int) {
			l.check(l.store.SaveCitations(l.Context(), "post.md", []storage.Cite{{URL: page, Line: 1}}))
			l.capture(page, n, "text/html", []string{essay(1, n), casino}[n/50], false)
		}, []int{0, 49, 50, 99}},
		"the accepted copy": {Policy{Daily: 1}, func(l *lab, n int) {
			l.capture(page, n, "text/html", essay(1, n), false)
			if n == 20 {
				l.check(l.store.Sync())
				_, err := l.store.Accept(page)
				l.check(err)
			}
		}, []int{0, 20, 99}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			for n := range 100 {
				test.night(l, n)
			}
			for range 2 {
				if got := l.prune(test.policy, page); !slices.Equal(got, test.want) {
					t.Errorf("kept the days %v, want %v", got, test.want)
				}
			}
		})
	}
}

func TestWhatLastsIsNotRewrittenEachMonth(t *testing.T) {
	l := newLab(t)
	for i := range 5 {
		film := make([]byte, 7<<20)
		rand.NewChaCha8([32]byte{byte(i)}).Read(film)
		l.capture(link.URL(fmt.Sprint("https://a.test/film", i)), 0, "video/mp4", string(film), false)
	}
	var largest []string
	for month := range 2 {
		for n := range 30 {
			l.capture(page, 30*month+n, "text/html", essay(1, 30*month+n), false)
		}
		l.prune(Policy{Daily: 3}, page)
		files, err := l.store.Files()
		l.check(err)
		largest = append(largest, slices.MaxFunc(files, func(a, b storage.File) int { return cmp.Compare(a.Size, b.Size) }).Name)
	}
	if largest[0] != largest[1] {
		t.Errorf("the films moved: %v", largest)
	}
}

func TestTheNightlyRevisitsOfFormat1Go(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../../../testdata/store-v1")); err != nil {
		t.Fatal(err)
	}
	l := &lab{t, dir, storage.Of(storetest.Open(t, dir))}
	count := func() (unmodified, redirects int) {
		for record, err := range l.store.Records() {
			l.check(err)
			switch record.Status {
			case http.StatusNotModified:
				unmodified++
			case http.StatusMovedPermanently:
				redirects++
			}
		}
		return unmodified, redirects
	}
	if unmodified, redirects := count(); unmodified == 0 || redirects != 2 {
		t.Fatalf("the fixture has %d 304s and %d redirects", unmodified, redirects)
	}
	l.prune(Policy{Daily: 1}, page)
	if unmodified, redirects := count(); unmodified != 0 || redirects != 1 {
		t.Errorf("%d 304s and %d redirects are left", unmodified, redirects)
	}
}

func TestATakedownExposesAndLeavesNothing(t *testing.T) {
	l := newLab(t)
	l.capture("https://a.test/public.gif", 0, "image/gif", "GIF89a public", false)
	l.capture("https://a.test/withdrawn", 1, "text/html", `<img src="https://cdn.test/unmarked.gif"><img src="/public.gif">`, true)
	l.capture("https://cdn.test/unmarked.gif", 2, "image/gif", "GIF89a secret", false)
	l.capture("https://app.test/", 0, "text/html", "<div id=root></div>", false)
	l.check(l.store.Sync())
	shell, _, err := l.store.Newest("https://app.test/", storage.Good, time.Time{})
	l.check(err)
	for _, route := range []string{"stays", "withdrawn"} {
		drawing, _, err := l.store.KeepDrawing(l.Context(), storage.Drawn{URL: shell.URL, HTML: []byte(route), PNG: []byte("the same screen")})
		l.check(err)
		l.check(l.store.Sync())
		l.store.SaveCapture(storage.Capture{URL: shell.URL + link.URL("#/"+route), At: day(1), RecordID: shell.RecordID, Drawing: drawing,
			Standing: storage.Good, Finding: shell.Finding})
	}

	_, err = Job{Exclude: func(url string) bool { return strings.Contains(url, "withdrawn") }}.Run(l.Context(), l.store)
	l.check(err)
	store := storage.Of(storetest.Open(t, l.dir))
	var left []string
	for record, err := range store.Records() {
		l.check(err)
		content, err := store.Content(record, 100)
		l.check(err)
		left = append(left, string(content))
	}
	slices.Sort(left)
	if want := []string{"<div id=root></div>", "GIF89a public", "stays", "the same screen"}; !slices.Equal(left, want) {
		t.Errorf("left %q, want %q", left, want)
	}
}
