package fix

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/holdfast/holdfast/cache"
	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/dev/storetest"
	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/input/gather"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
)

// A lab is a working folder, a store and a web, in simulated time.
type lab struct {
	*testing.T
	web     *webtest.Web
	store   *cache.Store
	options crawl.Options
	only    []Kind
	copies  link.URL
}

func inLab(t *testing.T, test func(*lab)) {
	t.Chdir(t.TempDir())
	synctest.Test(t, func(t *testing.T) {
		store := storetest.Open(t, t.TempDir())
		l := &lab{T: t, web: webtest.InMemory(), store: store, options: crawl.Defaults()}
		defer l.web.Close()
		l.options.Network, l.options.MaxAge = l.web.Network(), crawl.MaxAge{}
		l.archive(webtest.Article("Saved"), "20150301000000", "20190520120000", "20240101000000")
		test(l)
	})
}

// archive has every URL captured at these times, but for those that end in "unsaved".
func (l *lab) archive(snapshot http.Handler, times ...string) {
	l.web.Handle("web.archive.org", webtest.Site{
		"/robots.txt": webtest.Status(404),
		"/cdx/search/cdx": http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			rows := [][]string{{"timestamp", "original", "statuscode"}}
			for _, at := range times {
				if url := r.FormValue("url"); !strings.HasSuffix(url, "unsaved") {
					rows = append(rows, []string{at, url, "200"})
				}
			}
			json.NewEncoder(w).Encode(rows)
		}),
		"*": http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !strings.Contains(r.URL.Path, "id_/") {
				http.NotFound(w, r)
				return
			}
			w.Header().Set("Memento-Datetime", "Mon, 20 May 2019 12:00:00 GMT")
			snapshot.ServeHTTP(w, r)
		}),
	})
}

func (l *lab) lookUps() (n int) {
	for _, r := range l.web.Requests() {
		if strings.HasPrefix(r.URI, "/cdx/") {
			n++
		}
	}
	return n
}

func (l *lab) must(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

func (l *lab) write(name, text string) {
	l.must(os.MkdirAll(filepath.Dir(name), 0o755))
	l.must(os.WriteFile(name, []byte(text), 0o644))
}

func (l *lab) expect(name, want string) {
	l.Helper()
	if got, err := os.ReadFile(name); err != nil || string(got) != want {
		l.Errorf("%s is %q, %v, want %q", name, got, err, want)
	}
}

// An outcome is all that a run said.
type outcome struct {
	Tally
	diff, notes string
}

func (l *lab) fix(write bool, inputs ...string) (o outcome) {
	l.Helper()
	time.Sleep(time.Second)
	engine := crawl.New(l.store, l.options)
	defer engine.Close()
	note := func(text string) { o.notes += text + "\n" }
	failed := func(err error) { note("error: " + err.Error()) }
	fixer := Fixer{Engine: engine, Options: l.options, Store: storage.Of(l.store), TrustAlive: time.Hour, Copies: l.copies, Only: l.only, Write: write, Note: note, Failed: failed,
		Diff: func(diff string) error {
			o.diff += diff
			return nil
		}}
	tally, err := fixer.Run(l.Context(), &gather.Job{Inputs: inputs, Note: note, Failed: failed})
	l.must(err)
	o.Tally = tally
	return o
}

func (l *lab) expectNote(o outcome, text string) {
	l.Helper()
	if !strings.Contains(o.notes, text) {
		l.Errorf("no %q in the notes:\n%s", text, o.notes)
	}
}

func moved(to string) http.Handler { return webtest.Redirect(301, to) }

const dated = "---\ndate: 2019-06-01\n---\n"
