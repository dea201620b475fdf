package viewer

import (
	"crypto/sha256"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"

	"github.com/holdfast/holdfast/cache"
	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/dev/storetest"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/internal/web"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources/all"
)

// blog is the store of blog_test.go, which is made once and only read.
var blog struct {
	sync.Once
	dir string
}

func TestMain(m *testing.M) {
	m.Run()
	os.RemoveAll(blog.dir)
}

func blogStore(t *testing.T) string {
	blog.Do(func() {
		var err error
		blog.dir, err = os.MkdirTemp("", "blog")
		check(t, err)
		archiveBlog(t, filepath.Join(blog.dir, defaultStore), 7)
	})
	return filepath.Join(blog.dir, defaultStore)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, dir string, use func(*storage.Store)) {
	t.Helper()
	storetest.With(t, dir, func(opened *cache.Store) { use(storage.Of(opened)) })
}

// A capture is an answer to put straight into a store.
type capture struct {
	url, kind, body string
	at              time.Time
	private, asset  bool
}

func may(day int) time.Time { return time.Date(2026, time.May, day, 3, 0, 0, 0, time.UTC) }

func (c capture) keep(t testing.TB, store *storage.Store) storage.Record {
	t.Helper()
	u, alive := link.URL(c.url), link.Because(link.OK, "")
	record, err := store.KeepExchange(t.Context(), storage.Exchange{URL: u, Began: c.at, Method: http.MethodGet, Status: http.StatusOK,
		Header: http.Header{"Content-Type": {c.kind}, "Refresh": {"0; url=/elsewhere"}, "Set-Cookie": {"a=b"}},
		Body:   strings.NewReader(c.body), Sum: sha256.Sum256([]byte(c.body)), Private: c.private})
	check(t, err)
	store.SaveCapture(storage.Capture{URL: u, At: c.at, RecordID: record.ID, Standing: storage.Good, Finding: alive})
	if !c.asset {
		prior, err := store.Link(u)
		check(t, err)
		store.SaveCheck(prior, storage.Check{At: c.at, Finding: alive})
	}
	return record
}

func storeOf(t testing.TB, captures ...capture) (dir string, records []storage.Record) {
	dir = t.TempDir()
	write(t, dir, func(store *storage.Store) {
		for _, c := range captures {
			records = append(records, c.keep(t, store))
			check(t, store.Sync())
		}
	})
	return dir, records
}

func damage(t *testing.T, dir string, record storage.Record) {
	file, err := os.OpenFile(filepath.Join(dir, "warc", record.File), os.O_WRONLY, 0)
	check(t, err)
	defer file.Close()
	_, err = file.WriteAt([]byte("damage"), record.Offset+record.Length/2)
	check(t, err)
}

func htmlPage(title, body string) string {
	return "<!DOCTYPE html><title>" + title + "</title><main><p>" + strings.Join(prose(1), "<p>") + "<p>" + body + "</main>"
}

func openPages(t testing.TB, dir string) saved.Pages {
	t.Helper()
	store, err := storage.OpenReader(dir)
	check(t, err)
	t.Cleanup(func() { store.Close() })
	registry, err := all.New(all.Options{})
	check(t, err)
	return saved.Pages{Store: store, Sources: registry}
}

// open returns a viewer that has read and indexed the whole store.
func open(t testing.TB, dir string) *Viewer {
	t.Helper()
	v := New(openPages(t, dir), Options{Host: "viewer.test", CacheDir: t.TempDir(), Terms: web.Terms{Delay: crawl.Defaults().Delay, PerHost: crawl.Defaults().PerHost}})
	t.Cleanup(v.Close)
	eventually(t, "the index is built", func() bool { return v.toIndex.Load() == 0 })
	return v
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for giveUp := time.Now().Add(5 * time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(giveUp) {
			t.Fatal("gave up waiting until", what)
		}
	}
}

func request(v *Viewer, method, host, target string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(method, target, nil), httptest.NewRecorder()
	r.Host = host
	v.ServeHTTP(w, r)
	return w
}

// A response is a page that a test has asked for.
type response struct {
	t      *testing.T
	target string
	*httptest.ResponseRecorder
	*goquery.Document
}

func get(t *testing.T, v *Viewer, target string, status int) response {
	t.Helper()
	w := request(v, http.MethodGet, "localhost:8417", target)
	if w.Code != status {
		t.Fatalf("%s has status %d, want %d:\n%s", target, w.Code, status, w.Body)
	}
	doc, err := goquery.NewDocumentFromReader(strings.NewReader(w.Body.String()))
	check(t, err)
	return response{t, target, w, doc}
}

func (r response) text(selector string) string {
	return strings.Join(strings.Fields(strings.Join(r.Find(selector).Map(func(_ int, s *goquery.Selection) string { return s.Text() }), " | ")), " ")
}

// has wants these texts, in order, in the elements that the selector finds.
func (r response) has(selector string, texts ...string) response {
	r.t.Helper()
	rest := r.text(selector)
	for _, text := range texts {
		var found bool
		if _, rest, found = strings.Cut(rest, text); !found {
			r.t.Errorf("%s: %s lacks %q: %s", r.target, selector, text, r.text(selector))
			break
		}
	}
	return r
}

func (r response) counts(selector string, n int) response {
	r.t.Helper()
	if got := r.Find(selector).Length(); got != n {
		r.t.Errorf("%s has %d of %s, want %d: %s", r.target, got, selector, n, r.text(selector))
	}
	return r
}

func (r response) attr(selector, name string) string {
	r.t.Helper()
	value, ok := r.Find(selector).Attr(name)
	if !ok {
		r.t.Fatalf("%s has no %s with %s", r.target, selector, name)
	}
	return value
}

func newest(route, u string) string { return address(route, link.URL(u), time.Time{}) }
