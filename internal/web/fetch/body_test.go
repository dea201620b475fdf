package fetch_test

import (
	"crypto/sha256"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/web/fetch"
)

func upTo(n int64) func(int, http.Header) int64 { return func(int, http.Header) int64 { return n } }

// steady sends five pieces of the given size, each just within the timeout.
func steady(size int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for range 5 {
			w.(http.Flusher).Flush()
			webtest.Slow(timeout-time.Second, answer(200, strings.Repeat("x", size))).ServeHTTP(w, r)
		}
	}
}

func TestCut(t *testing.T) {
	overBothProtocols(t, fetch.Options{}, func(l *lab) {
		for _, c := range []struct {
			name, method string
			h            http.Handler
			limit, size  int64
			cut          fetch.Cut
			took         time.Duration
		}{
			{"at the limit", "", webtest.HTML("12345"), 5, 5, "", 0},
			{"at the limit, length unstated", "", answer(200, "12345"), 5, 5, "", 0},
			{"over the limit", "", webtest.HTML("12345"), 4, 4, fetch.CutLength, 0},
			{"over the limit, length unstated", "", answer(200, "12345"), 4, 4, fetch.CutLength, 0},
			{"no body", "", webtest.Status(204), 0, 0, "", 0},
			{"HEAD", "HEAD", webtest.HTML("12345"), 0, 0, "", 0},
			{"endless", "", webtest.Endless("audio/mpeg"), 300_000, 300_000, fetch.CutLength, 0},
			{"unwanted drip", "", webtest.Drip(), 0, 0, fetch.CutLength, 250 * time.Millisecond},
			{"broken off", "", webtest.Cut("123"), 99, 3, fetch.CutDisconnect, 0},
			{"slow but steady", "", steady(16 << 10), 1 << 20, 80 << 10, "", 45 * time.Second},
			{"too slow", "", steady(8 << 10), 1 << 20, 8 << 10, fetch.CutTime, timeout},
		} {
			l.web.Handle("a.test", c.h)
			res := l.do(fetch.Request{Method: c.method, URL: "https://a.test/", Limit: upTo(c.limit)})
			_, whole := res.Decoded(1 << 20)
			if took := time.Since(res.Began); res.Body.Size() != c.size || res.Cut != c.cut || took != c.took || whole != (c.cut == "") {
				l.Errorf("%s: %d bytes, cut %q, whole %v after %v; want %d, %q, %v", c.name, res.Body.Size(), res.Cut, whole, took, c.size, c.cut, c.took)
			}
		}
	})
}

func TestSmallRemainderKeepsTheConnection(t *testing.T) {
	overBothProtocols(t, fetch.Options{}, func(l *lab) {
		page := strings.Repeat("x", 40_000)
		l.web.Handle("a.test", webtest.Sequence(webtest.HTML(page), answer(200, page)))
		for range 3 {
			l.do(fetch.Request{URL: "https://a.test/", Limit: upTo(100)})
		}
		l.wantDials(1)
	})
}

func TestDecoded(t *testing.T) {
	simulate(t, fetch.Options{}, func(l *lab) {
		large := strings.Repeat("0123456789", 40_000)
		for _, c := range []struct {
			name, encoding, wire string
			limit                int
			want                 string
			whole                bool
		}{
			{"plain", "", "text", 4, "text", true},
			{"plain, over", "", "text", 3, "tex", false},
			{"spooled", "", large, len(large), large, true},
			{"gzip", "gzip", gzipped("text"), 4, "text", true},
			{"bomb", "gzip", gzipped(large), 5, "01234", false},
			{"no checksum", "gzip", strings.TrimSuffix(gzipped("text"), "\x04\x00\x00\x00"), 4, "text", true},
			{"mislabelled", "gzip", "this is not gzip", 99, "", false},
			{"empty", "gzip", "", 99, "", true},
		} {
			l.web.Handle("a.test", answer(200, c.wire, "Content-Encoding", c.encoding))
			res := l.get("https://a.test/")
			if got, whole := res.Decoded(c.limit); string(got) != c.want || whole != c.whole {
				l.Errorf("%s: %.20q, whole %v", c.name, got, whole)
			}
			if wire(res) != c.wire || res.Body.Sum() != sha256.Sum256([]byte(c.wire)) {
				l.Errorf("%s: the wire bytes or their digest differ", c.name)
			}
		}
	})
}

func TestLargeBodyIsSpooled(t *testing.T) {
	const size = 32 << 20
	spool := filepath.Join(t.TempDir(), "spool")
	simulate(t, fetch.Options{SpoolDir: spool}, func(l *lab) {
		l.web.Handle("a.test", webtest.Endless("video/mp4"))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		res := l.do(fetch.Request{URL: "http://a.test/", Limit: upTo(size)})
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; used > size/4 {
			l.Errorf("allocated %d bytes for a body of %d", used, size)
		}
		digest := sha256.New()
		if n, _ := io.Copy(digest, io.NewSectionReader(res.Body, 0, 2*size)); n != size || [32]byte(digest.Sum(nil)) != res.Body.Sum() {
			l.Errorf("read back %d bytes, or with another digest", n)
		}
		if runtime.GOOS == "windows" {
			res.Body.Close()
		}
		if names, err := os.ReadDir(spool); len(names) > 0 || err != nil {
			l.Errorf("a kill would leave %v (%v)", names, err)
		}
	})
}

func TestSpoolFailureIsOurs(t *testing.T) {
	notAFolder := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(notAFolder, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	simulate(t, fetch.Options{SpoolDir: notAFolder}, func(l *lab) {
		l.web.Handle("a.test", webtest.Endless("video/mp4"))
		_, err := l.client.Do(l.Context(), fetch.Request{URL: "https://a.test/"})
		if !errors.Is(err, fetch.ErrSpool) || !strings.Contains(err.Error(), notAFolder) {
			l.Errorf("the cause is not named: %v", err)
		}
	})
}
