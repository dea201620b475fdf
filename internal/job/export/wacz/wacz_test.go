package wacz

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/cache/warc/warctest"
	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/dev/storetest"
	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/storage/scratch"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources/all"
	"github.com/holdfast/holdfast/sources/hackernews/hntest"
)

const (
	essay = `<!doctype html><title>On tides</title><link rel=stylesheet href="https://cdn.test/site.css"><p>The tide comes in twice a day.`
	// secondNight is a day after simulated time begins.
	secondNight = "2000-01-02T00:00:00Z"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// twoNights returns a store of two runs, between which much has gone wrong.
func twoNights(t *testing.T) string {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		web := webtest.InMemory()
		defer web.Close()
		for host, handler := range hntest.New(hntest.Thread(100, 2)...).Handlers() {
			web.Handle(host, handler)
		}
		then := webtest.Sequence
		web.Handle("a.test", webtest.Site{
			"/essay":  webtest.HTML(essay),
			"/lost":   then(webtest.Article("Lost"), http.NotFoundHandler()),
			"/cut":    then(webtest.Article("Cut"), webtest.Cut("<!doctype html><title>Cut</title><p>The first half of")),
			"/walled": then(webtest.Redirect(302, "/essay"), webtest.Redirect(302, "https://gone.test/login")),
			"/blank":  then(webtest.Article("Blank"), webtest.HTML("\n")),
		})
		web.Handle("b.test", webtest.Site{"/copy": webtest.HTML(essay), "/newline.txt": webtest.Content("text/plain", "\n")})
		web.Handle("short.test", webtest.Site{"/1": webtest.Redirect(301, "https://via.test/2"), "/hn": webtest.Redirect(301, "https://news.ycombinator.com/item?id=100")})
		web.Handle("via.test", webtest.Site{"/2": webtest.HTML(`<meta http-equiv=refresh content="0; url=https://a.test/essay">`)})
		web.Handle("cdn.test", webtest.Site{"/site.css": webtest.Content("text/css", "p { background: url(old.png) }"),
			"/old.png": webtest.Redirect(301, "/dot.png"), "/dot.png": webtest.Content("image/png", "dot")})
		web.Handle("inner.test", webtest.Site{"/plans": webtest.Article("Plans")})

		opts := crawl.Defaults()
		opts.Network, opts.Sources = web.Network(), must(all.New(all.Options{}))
		run := func(urls ...string) {
			store := storetest.Open(t, dir)
			engine := crawl.New(store, opts)
			err := errors.Join(engine.Archive(t.Context(), crawl.URLs(urls...), func(link.Result) error { return nil }),
				storage.Of(store).SaveCitations(t.Context(), "drafts/unpublished.md", []storage.Cite{{URL: "https://a.test/essay", Line: 1}}))
			engine.Close()
			if err := errors.Join(err, store.Close()); err != nil {
				t.Fatal(err)
			}
		}
		urls := []string{"https://a.test/essay", "https://a.test/lost", "https://a.test/cut", "https://a.test/walled", "https://a.test/blank",
			"https://a.test/never", "https://short.test/1", "https://short.test/hn", "https://ann:hunter2@inner.test/plans"}
		run(urls...)
		time.Sleep(25 * time.Hour)
		run(urls...)
		run("https://b.test/copy", "https://b.test/newline.txt")
	})
	return dir
}

// An opened is a WACZ file whose parts have been checked against each other.
type opened struct {
	Summary
	files map[string][]byte
	index []warctest.Line
	pages []pageLine
}

func export(t *testing.T, dir string, filter saved.Filter) *opened {
	t.Helper()
	store := must(storage.OpenReader(dir))
	defer store.Close()
	var out bytes.Buffer
	o := &opened{files: map[string][]byte{}, Summary: must(Write(t.Context(), &out, saved.Pages{Store: store}, filter, "holdfast/test", scratch.In("")))}
	for _, f := range must(zip.NewReader(bytes.NewReader(out.Bytes()), int64(out.Len()))).File {
		if o.files[f.Name] = must(io.ReadAll(must(f.Open()))); f.Name == archivePath && f.Method != zip.Store {
			t.Error("the archive is deflated")
		}
	}
	var manifest struct{ Resources []resource }
	var digest resource
	if err := errors.Join(json.Unmarshal(o.files[manifestPath], &manifest), json.Unmarshal(o.files[digestPath], &digest)); err != nil {
		t.Fatal(err)
	}
	digest.Bytes = int64(len(o.files[manifestPath]))
	for _, r := range append(manifest.Resources, digest) {
		if data := o.files[r.Path]; r.Hash != warc.Digest(sha256.Sum256(data)) || r.Bytes != int64(len(data)) || len(manifest.Resources) != 3 {
			t.Errorf("%s does not match the manifest %+v", r.Path, manifest)
		}
	}
	if !slices.IsSorted(slices.Collect(strings.Lines(string(o.files[indexPath])))) {
		t.Error("the index is not sorted")
	}
	warctest.Validate(t, o.files[archivePath])
	o.index = warctest.ParseIndex(t, o.files[indexPath])
	for _, line := range o.index {
		o.content(t, line)
	}
	for _, line := range slices.Collect(bytes.Lines(o.files[pagesPath]))[1:] {
		o.pages = append(o.pages, pageLine{})
		if err := json.Unmarshal(line, &o.pages[len(o.pages)-1]); err != nil {
			t.Fatal(err)
		}
	}
	return o
}

// content reads a line's record as a replay tool does, and finds a revisit's original by its URL and date.
func (o *opened) content(t *testing.T, line warctest.Line) (header http.Header, body string) {
	t.Helper()
	record := must(warc.NewReader(bytes.NewReader(o.files[archivePath]), line.Offset, line.Offset+line.Length).Next())
	if record.Type != warc.Resource {
		_, header, _ = warc.ReadResponseHead(record.Block)
	}
	if record.Type != warc.Revisit {
		return header, string(must(io.ReadAll(record.Block)))
	}
	i := slices.IndexFunc(o.index, func(l warctest.Line) bool {
		return l.URL == record.RefersToURI && l.Time == record.RefersToDate.Format("20060102150405") && l.MIME != "warc/revisit"
	})
	if i < 0 {
		t.Fatalf("the original of %s is not in the index", line.URL)
	}
	_, body = o.content(t, o.index[i])
	return header, body
}

// shows returns what a replay tool shows for a URL when no time is given.
func (o *opened) shows(t *testing.T, u link.URL) string {
	t.Helper()
	for _, line := range slices.Backward(o.index) {
		if line.Key == replayKey(u) {
			header, body := o.content(t, line)
			if to := header.Get("Location"); to != "" {
				return o.shows(t, must(u.Resolve(to)).URL)
			}
			return body
		}
	}
	return ""
}

func (o *opened) urls() (urls []string) {
	for _, line := range o.index {
		if !strings.HasSuffix(line.URL, "/robots.txt") && !strings.HasSuffix(line.URL, "/favicon.ico") {
			urls = append(urls, strings.TrimPrefix(line.URL, "https://"))
		}
	}
	slices.Sort(urls)
	return slices.Compact(urls)
}

func TestWholeStore(t *testing.T) {
	dir := twoNights(t)
	// A run holds the store meanwhile.
	defer must(storage.Open(dir, storage.Options{})).Close()
	o := export(t, dir, saved.Filter{})
	for u, want := range map[link.URL]string{
		"https://a.test/essay": essay, "https://b.test/copy": essay, "https://a.test/walled": essay,
		"https://a.test/lost": "<title>Lost", "https://a.test/cut": "</p>", "https://a.test/blank": "<title>Blank",
		"https://b.test/newline.txt": "\n", "https://a.test/never": "404", "https://cdn.test/old.png": "dot", "https://short.test/hn": "<title>",
	} {
		if got := o.shows(t, u); !strings.Contains(got, want) {
			t.Errorf("%s shows %.80q, want %q", u, got, want)
		}
	}
	for _, line := range o.index {
		if line.Status == http.StatusNotModified {
			t.Errorf("a 304 of %s is in the index", line.URL)
		}
	}
	if o.Pages != 9 || len(o.pages) != o.Pages || o.Private < 2 ||
		!slices.ContainsFunc(o.pages, func(p pageLine) bool { return p.URL == "https://short.test/1" && p.Title == "On tides" }) {
		t.Errorf("got %+v and the pages %v", o.Summary, o.pages)
	}
	text := warctest.Text(t, o.files[archivePath]) + string(o.files[indexPath]) + string(o.files[pagesPath])
	for _, secret := range []string{"/plans", "unpublished.md", "WARC-Type: metadata"} {
		if strings.Contains(text, secret) {
			t.Errorf("the export has %q", secret)
		}
	}
	if o := export(t, dir, saved.Filter{IncludePrivate: true}); o.Private != 0 || !strings.Contains(o.shows(t, "https://inner.test/plans"), "Plans") {
		t.Errorf("the private page is not included: %+v", o.Summary)
	}
}

func TestFilters(t *testing.T) {
	dir := twoNights(t)
	withAssets := func(urls ...string) []string {
		return slices.Sorted(slices.Values(append(urls, "a.test/essay", "cdn.test/site.css", "cdn.test/old.png", "cdn.test/dot.png")))
	}
	for name, test := range map[string]struct {
		saved.Filter
		want []string
	}{
		"redirects": {saved.Filter{Hosts: []string{"short.test"}}, withAssets("short.test/1", "via.test/2", "short.test/hn", "news.ycombinator.com/item?id=100")},
		"originals": {saved.Filter{Hosts: []string{"b.test"}}, withAssets("b.test/copy", "b.test/newline.txt")},
		"304":       {saved.Filter{Hosts: []string{"a.test"}, Since: must(time.Parse(time.RFC3339, secondNight))}, withAssets("a.test/never")},
		"dead":      {saved.Filter{Verdicts: []link.Verdict{link.Dead}}, withAssets("a.test/lost", "a.test/never", "a.test/walled")},
		"nothing":   {saved.Filter{Hosts: []string{"elsewhere.test"}}, nil},
	} {
		if diff := cmp.Diff(test.want, export(t, dir, test.Filter).urls()); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestDamageIsNeverExported(t *testing.T) {
	dir := twoNights(t)
	store := must(storage.OpenReader(dir))
	defer store.Close()
	record := must(saved.Pages{Store: store}.Find("https://cdn.test/dot.png", time.Time{})).Record
	path := filepath.Join(dir, "warc", record.File)
	data := must(os.ReadFile(path))
	data[record.Offset+record.Length-6] ^= 1
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Write(t.Context(), io.Discard, saved.Pages{Store: store}, saved.Filter{}, "test", scratch.In("")); !errors.Is(err, storage.ErrDamaged) {
		t.Errorf("got %v, want the damage", err)
	}
	if o := export(t, dir, saved.Filter{}); o.Damaged != 1 || o.shows(t, "https://cdn.test/dot.png") != "" {
		t.Errorf("once the damage is known: %+v", o.Summary)
	}
}

func TestOtherToolsIndexItAlike(t *testing.T) {
	o, dir := export(t, twoNights(t), saved.Filter{}), t.TempDir()
	path := filepath.Join(dir, "data.warc.gz")
	if err := os.WriteFile(path, o.files[archivePath], 0o600); err != nil {
		t.Fatal(err)
	}
	compare := func(t *testing.T, theirs []warctest.Line) {
		theirs = slices.DeleteFunc(theirs, func(l warctest.Line) bool {
			isDocument := strings.Contains(l.URL, "/item?id=") && l.MIME == "application/json"
			return l.Status == http.StatusNotModified || isDocument
		})
		if diff := cmp.Diff(warctest.Places(theirs), warctest.Places(o.index)); diff != "" {
			t.Error(diff)
		}
	}
	t.Run("warcio", func(t *testing.T) { compare(t, warctest.Warcio(t, path)) })
	t.Run("js-wacz", func(t *testing.T) {
		if _, err := exec.LookPath("js-wacz"); err != nil {
			t.Skip("npm's @harvard-lil/js-wacz is not on PATH")
		}
		theirs := filepath.Join(dir, "theirs.wacz")
		if out, err := exec.Command("js-wacz", "create", "-f", path, "-o", theirs).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		files := must(zip.OpenReader(theirs))
		defer files.Close()
		compare(t, warctest.ParseIndex(t, must(io.ReadAll(must(files.Open("indexes/index.cdx"))))))
	})
}
