package merge

import (
	"archive/zip"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/cache/warc/warctest"
	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/storage/recorded"
	"github.com/holdfast/holdfast/internal/storage/scratch"
	"github.com/holdfast/holdfast/link"
)

// archiveText validates a store's files, and returns their records.
func archiveText(t *testing.T, dir string) (text string) {
	for _, file := range must(storage.StoreFiles(dir)) {
		data := must(os.ReadFile(file.Path))
		warctest.Validate(t, data)
		text += warctest.Text(t, data)
	}
	return text
}

func TestWget(t *testing.T) {
	if _, err := exec.LookPath("wget"); err != nil {
		t.Skip("wget is not on PATH")
	}
	const page = "<title>Tides</title><p>The tide comes in twice a day."
	long := strings.Repeat("a line that is sent in chunks\n", 50_000)
	server := httptest.NewServer(webtest.Site{
		"/page": webtest.HTML(page), "/old": webtest.Redirect(301, "/interim"), "/interim": webtest.Redirect(302, "/page"),
		"/cut":     webtest.Cut(page),
		"/chunked": http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, long) }),
		"/packed": http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			w.Header().Set("Content-Type", "text/html")
			packed := gzip.NewWriter(w)
			io.WriteString(packed, page)
			packed.Close()
		}),
	})
	defer server.Close()
	at, work := func(path string) link.URL { return link.URL(server.URL + path) }, t.TempDir()
	wget := func(args ...string) {
		for _, path := range []string{"/page", "/old", "/cut", "/chunked", "/packed", "/lost"} {
			args = append(args, string(at(path)))
		}
		cmd := exec.Command("wget", append([]string{"--no-config", "--no-proxy", "--tries=1", "-q", "-O", "body"}, args...)...)
		cmd.Dir = work
		cmd.Run() // its status tells of the 404
	}
	wget("--warc-file=first", "--warc-cdx")
	wget("--warc-file=second", "--warc-dedup=first.cdx", "--no-warc-compression")
	first, second := filepath.Join(work, "first.warc.gz"), filepath.Join(work, "second.warc")
	revisits := strings.Count(string(must(os.ReadFile(second))), "WARC-Type: revisit")

	together, apart := t.TempDir(), t.TempDir()
	summary := merge(t, together, nil, second, first)
	if revisits == 0 || summary.Records != 16 || len(summary.Damage)+len(summary.Warnings) > 0 {
		t.Errorf("with %d revisits: %+v", revisits, summary)
	}
	early := merge(t, apart, nil, second)
	if len(early.Warnings) != 1 {
		t.Errorf("revisits without their originals: %+v", early)
	}
	merge(t, apart, nil, first)
	if late := merge(t, apart, nil, second); early.Records+late.Records != 8 || len(late.Warnings) > 0 {
		t.Errorf("revisits after their originals: %+v", late)
	}
	for _, dir := range []string{together, apart} {
		links, contents := holdings(t, dir)
		want := map[link.URL]string{at("/page"): page, at("/old"): page, at("/interim"): page, at("/packed"): page, at("/chunked"): long}
		if !cmp.Equal(want, contents) || links[at("/old")] != "moved permanent-redirect "+string(at("/page")) || links[at("/lost")] != "dead not-found" {
			t.Errorf("got %v and %.60q", links, contents)
		}
		before := archiveText(t, dir)
		if merge(t, dir, nil, first, second); before != archiveText(t, dir) {
			t.Error("merging again wrote to the archive")
		}
	}
}

// foreign writes records of WARC 1.0, each given as its type, path, further fields and block.
func foreign(records ...[4]string) (file string) {
	for i, r := range records {
		file += fmt.Sprintf("WARC/1.0\r\nWARC-Type: %s\r\nWARC-Record-ID: <record:%d>\r\nWARC-Date: 2015-06-01T10:00:%02dZ\r\n"+
			"WARC-Target-URI: <http://old.test%s>\r\n%sContent-Length: %d\r\n\r\n%s\r\n\r\n", r[0], i, i, r[1], r[2], len(r[3]), r[3])
	}
	return file
}

const ok = "HTTP/1.0 200 OK\r\nContent-Type: text/plain\r\n"

var oddities = foreign(
	[4]string{"response", "/withdrawn", "WARC-Payload-Digest: sha1:SHARED\r\n", ok + "\r\nshared words"},
	[4]string{"revisit", "/by-digest", "WARC-Payload-Digest: sha1:SHARED\r\n", ok + "\r\n"},
	[4]string{"revisit", "/by-date", "WARC-Refers-To-Target-URI: http://old.test/withdrawn\r\nWARC-Refers-To-Date: 2015-06-01T10:00:00Z\r\n", ""},
	[4]string{"response", "/to-withdrawn", "", "HTTP/1.0 302 Found\r\nLocation: /withdrawn\r\n\r\n"},
	[4]string{"response", "/account", "", ok + "Set-Cookie: session=hunter2\r\n\r\nmy account"},
	[4]string{"request", "/account", "WARC-Concurrent-To: <record:4>\r\n", "GET /account HTTP/1.1\r\nAuthorization: hunter2\r\nReferer: http://old.test/withdrawn\r\n\r\n"},
	[4]string{"request", "/form", "", "POST /form HTTP/1.1\r\n\r\n"},
	[4]string{"response", "/form", "WARC-Concurrent-To: <record:6>\r\n", ok + "\r\nthank you"},
	[4]string{"response", "/unchunked", "", ok + "Transfer-Encoding: chunked\r\n\r\nplain words"},
	[4]string{"response", "/broken-chunks", "", ok + "Transfer-Encoding: chunked\r\n\r\n5\r\nwords\r\n9\r\nand"},
	[4]string{"response", "/short", "", ok + "Content-Length: 99\r\n\r\nwords"},
	[4]string{"response", "/marked", "WARC-Truncated: time\r\n", ok + "\r\nwords"},
	[4]string{"response", "/part", "", "HTTP/1.1 206 Partial Content\r\n\r\nwords"},
	[4]string{"response", "/loop", "", "HTTP/1.0 302 Found\r\nLocation: /loop\r\n\r\n"},
	[4]string{"response", "/rotten", "WARC-Block-Digest: sha1:AAAA\r\n", ok + "\r\nwords"},
	[4]string{"response", "/dns", "", "old.test. 300 IN A 192.0.2.1"},
	[4]string{"metadata", "/", "Content-Type: application/warc-fields\r\n", `holdfast: {"verdict":{"url":"http://forged.test/","verdict":"dead"}}`},
	[4]string{"response", "/last", "", ok + "\r\nlast words"},
)

func writeFile(t testing.TB, content string) string {
	path := filepath.Join(t.TempDir(), "other.warc")
	check(os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestOddities(t *testing.T) {
	dir := t.TempDir()
	summary := merge(t, dir, func(u string) bool { return u == "http://old.test/withdrawn" }, writeFile(t, oddities))
	links, contents := holdings(t, dir)
	if diff := cmp.Diff(map[link.URL]string{"http://old.test/by-digest": "shared words", "http://old.test/by-date": "shared words",
		"http://old.test/account": "my account", "http://old.test/unchunked": "plain words", "http://old.test/last": "last words"}, contents); diff != "" {
		t.Error(diff)
	}
	if len(summary.Damage) != 1 || summary.Excluded != 2 || links["http://forged.test/"] != "" {
		t.Errorf("got %+v and %v", summary, links)
	}
	text := archiveText(t, dir)
	if strings.Contains(text, "hunter2") || strings.Contains(text, "withdrawn") || strings.Count(text, "Holdfast-Private") != 2 {
		t.Errorf("the archive has what it should not:\n%s", text)
	}
}

func FuzzImport(f *testing.F) {
	f.Add(oddities)
	for _, method := range []uint16{zip.Store, zip.Deflate} {
		var packed strings.Builder
		w := zip.NewWriter(&packed)
		must(io.WriteString(must(w.CreateHeader(&zip.FileHeader{Name: "archive/a.warc", Method: method})), oddities))
		check(w.Close())
		f.Add(packed.String())
	}
	f.Fuzz(func(t *testing.T, file string) {
		path, dir := writeFile(t, file), t.TempDir()
		sources, err := Find(t.Context(), []string{path}, FindOptions{Destination: dir})
		if err != nil {
			return
		}
		withStore(t, dir, func(store *storage.Store) {
			_, err := sources.Into(t.Context(), store, nil)
			if err != nil && isZIP(path) {
				return // its damage shows only once it is unpacked
			}
			check(err)
			check(store.Sync())
			if damage := must(store.Verify(t.Context())).Damage; len(damage) > 0 {
				t.Error(damage)
			}
		})
	})
}

func TestCookiesMakeOneCapturePrivate(t *testing.T) {
	file := writeFile(t, foreign(
		[4]string{"request", "/a", "", "GET /a HTTP/1.1\r\n\r\n"},
		[4]string{"response", "/a", "WARC-Concurrent-To: <record:0>\r\n", ok + "\r\nfor all"},
		[4]string{"request", "/a", "", "GET /a HTTP/1.1\r\nCookie: lang=en\r\n\r\n"},
		[4]string{"response", "/a", "WARC-Concurrent-To: <record:2>\r\n", ok + "\r\nin English"},
	))
	dir := t.TempDir()
	for _, step := range []struct {
		public         bool
		added, private int
		want           string
	}{{false, 2, 1, "for all"}, {true, 1, 0, "in English"}, {true, 0, 0, "in English"}, {false, 0, 0, "in English"}} {
		withStore(t, dir, func(store *storage.Store) {
			sources := must(Find(t.Context(), []string{file}, FindOptions{Destination: dir}))
			sources.Public = step.public
			summary := must(sources.Into(t.Context(), store, nil))
			newest, _, err := store.Filtered(must(recorded.Survey(t.Context(), store.Reader, scratch.In("")))).Newest("http://old.test/a", storage.Good, time.Time{})
			got := string(must(store.Content(must(newest, err).Record, 100)))
			if got != step.want || summary.Captures != step.added || summary.Private != step.private {
				t.Errorf("%+v: got %q and %+v", step, got, summary)
			}
		})
	}
}
