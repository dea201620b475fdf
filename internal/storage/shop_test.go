package storage

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"iter"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/storage/volume"
	"github.com/holdfast/holdfast/link"
)

const (
	pageA link.URL = "https://a.test/one"
	pageB link.URL = "https://b.test/two"

	unsealedSuffix = ".unsealed"
)

var (
	alive = link.Because(link.OK, "")
	dead  = link.Because(link.NotFound, "")
)

func night(n int) time.Time { return time.Date(2020, 3, n, 2, 0, 0, 0, time.UTC) }

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func all[T any](values iter.Seq2[T, error]) (list []T) {
	for value, err := range values {
		list = append(list, must(value, err))
	}
	return list
}

func noise(seed byte, size int) string {
	b := make([]byte, size)
	rand.NewChaCha8([32]byte{seed}).Read(b)
	return string(b)
}

// A shop is a store's folder, with the tools to fill it and to break it.
type shop struct {
	*testing.T
	dir string
}

func newShop(t *testing.T) *shop { return &shop{t, filepath.Join(t.TempDir(), "store")} }

func (s *shop) path(parts ...string) string { return filepath.Join(s.dir, filepath.Join(parts...)) }

func (s *shop) copy() *shop {
	twin := newShop(s.T)
	check(os.CopyFS(twin.dir, os.DirFS(s.dir)))
	return twin
}

// A writer is one run.
type writer struct {
	*Store
	t *testing.T
}

func (s *shop) write(use func(writer)) {
	store := must(Open(s.dir, Options{}))
	defer func() { check(store.Close()) }()
	use(writer{store, s.T})
}

func (s *shop) read() *Reader {
	r := must(OpenReader(s.dir))
	s.Cleanup(func() { r.Close() })
	return r
}

func exchange(u link.URL, at time.Time, body string) Exchange {
	return Exchange{URL: u, Began: at, Method: http.MethodGet, Sent: http.Header{"Host": {u.Host()}}, Status: http.StatusOK,
		Header: http.Header{"Content-Type": {"text/plain"}}, Body: strings.NewReader(body), Sum: sha256.Sum256([]byte(body))}
}

func (w writer) keep(x Exchange) Record { return must(w.KeepExchange(w.t.Context(), x)) }

// capture does what a run does with a page that works, and commits it.
func (w writer) capture(u link.URL, at time.Time, body string) Record {
	record := w.keep(exchange(u, at, body))
	w.SaveCapture(Capture{URL: u, At: at, RecordID: record.ID, Standing: Good, Finding: alive})
	w.find(u, at, alive)
	return record
}

func (w writer) find(u link.URL, at time.Time, f link.Finding) {
	w.SaveCheck(must(w.Link(u)), Check{At: at, Finding: f})
	check(w.Sync())
}

// fill makes three runs that write every kind of record and entry.
func (s *shop) fill() *shop {
	for n := 1; n <= 3; n++ {
		s.write(func(w writer) {
			w.capture(pageA, night(n), fmt.Sprint("version ", min(n, 2)))
			w.capture(pageB, night(n), "version 1")
			must(w.KeepDocument(s.Context(), "https://api.test/1", []byte(`{"id":1}`), false))
			w.find("https://c.test/", night(n), []link.Finding{alive, dead}[n%2])
			check(w.SaveCitations(s.Context(), "post.md", []Cite{{pageA, n}, {pageB, 9}}[:1+n%2]))
			must(w.Accept(pageA))
			w.SaveRun(Run{Command: "archive", Started: night(n), Ended: night(n).Add(time.Minute)})
		})
	}
	return s
}

// newest returns the content of u's newest good capture, or "".
func newest(r *Reader, u link.URL) string {
	c, found, err := r.Newest(u, Good, time.Time{})
	if check(err); !found {
		return ""
	}
	return string(must(r.Content(c.Record, 1<<30)))
}

func (s *shop) want(u link.URL, content string) {
	s.Helper()
	r := s.read()
	defer r.Close()
	if got := newest(r, u); got != content {
		s.Errorf("%s has %.40q, want %.40q", u, got, content)
	}
}

// wantDamage verifies the store.
func (s *shop) wantDamage(files ...string) {
	s.Helper()
	var got []string
	r := s.read()
	defer r.Close()
	for _, d := range must(r.Verify(s.Context())).Damage {
		if name := filepath.Base(d.File); len(got) == 0 || got[len(got)-1] != name {
			got = append(got, name)
		}
	}
	if fmt.Sprint(got) != fmt.Sprint(files) {
		s.Errorf("damage in %q, want %q", got, files)
	}
}

func (s *shop) edit(name string, change func([]byte) []byte) {
	check(os.WriteFile(s.path(name), change(must(os.ReadFile(s.path(name)))), fileMode))
}

func (s *shop) flip(file string, offset int64) {
	s.edit(filepath.Join(warcFolder, file), func(data []byte) []byte {
		data[offset] ^= 0x55
		return data
	})
}

func (s *shop) spoil(r Record) { s.flip(r.File, r.Offset+r.Length/2) }

// facts is all that a reader can learn of a store, apart from where its records lie.
type facts struct {
	Links    []Link
	Captures []Capture
	Contents []string
	Mentions []link.Mention
	Runs     []Run
}

func (s *shop) facts() facts {
	r := s.read()
	defer r.Close()
	f := facts{Links: all(r.Links()), Captures: all(r.Captures("")), Mentions: all(r.Mentions()), Runs: all(r.Runs())}
	for _, record := range all(r.Records()) {
		f.Contents = append(f.Contents, fmt.Sprint(record.ID, record.URL, sha256.Sum256(must(r.Content(record, 1<<30)))))
	}
	return f
}

// archive returns the WARC files, joined.
func (s *shop) archive() []byte {
	var files [][]byte
	for _, file := range must(listFiles(volume.Of(s.dir), nil)) {
		files = append(files, must(os.ReadFile(file.Path)))
	}
	return bytes.Join(files, nil)
}
