package crawl_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// noise returns bytes that do not compress.
func noise(n int) []byte {
	data := make([]byte, n)
	rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func (l *lab) warcFiles() []string {
	files, _ := filepath.Glob(filepath.Join(l.dir, "warc", "*.warc.gz"))
	return files
}

func (l *lab) warcBytes() (size int64) {
	for _, name := range l.warcFiles() {
		if info, err := os.Stat(name); err == nil {
			size += info.Size()
		}
	}
	return size
}

// isPrivate reports whether a URL's newest good capture, and its record, are marked private.
func (l *lab) isPrivate(u link.URL) (private bool) {
	l.Helper()
	l.withStore(func(store *storage.Store) {
		newest, found, err := store.Newest(u, storage.Good, time.Time{})
		if !found || newest.Private != newest.Record.Private {
			l.Fatalf("%s: %+v, %v", u, newest, err)
		}
		private = newest.Private
	})
	return private
}

// stream sends 32 KiB every second, for ever.
func stream(headerPairs ...string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for pair := range slices.Chunk(headerPairs, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		for chunk := noise(32 << 10); r.Context().Err() == nil; time.Sleep(time.Second) {
			w.Write(chunk)
			http.NewResponseController(w).Flush()
		}
	})
}

func TestAStreamEndsAndIsNotKept(t *testing.T) {
	for name, c := range map[string]struct {
		handler http.Handler
		within  time.Duration
	}{
		"radio":            {stream("Content-Type", "audio/mpeg", "Icy-Name", "Radio"), 0},
		"camera":           {stream("Content-Type", "multipart/x-mixed-replace; boundary=f"), 0},
		"events":           {stream("Content-Type", "text/event-stream"), 0},
		"unnamed radio":    {stream("Content-Type", "audio/aac"), 10 * time.Second},
		"of no kind":       {stream("Content-Type", "application/octet-stream"), 5 * time.Minute},
		"with a length":    {stream("Content-Type", "audio/mpeg", "Content-Length", "1000000000"), 30 * time.Minute},
		"fast and endless": {webtest.Endless("application/octet-stream"), 0},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(l *lab) {
				const u = "https://a.test/live"
				l.opts.Timeout /= 10 // and with it every limit of time
				if name == "fast and endless" {
					l.opts.MaxSize = 8 << 20
				}
				l.web.Handle("a.test", webtest.Site{"/live": c.handler})
				o := l.archive(u)
				got := o.want(u, link.Alive, link.OK)
				if !slices.Contains(got.Warnings, link.WarnTooLarge) || got.Archive.Change != link.Uncaptured {
					l.Errorf("warnings %v, %+v", got.Warnings, got.Archive)
				}
				if o.took > c.within/10+time.Second || o.asked("a.test", "/live") != 1 || l.warcBytes() > 100<<10 {
					l.Errorf("took %v, %d requests and %d bytes", o.took, o.asked("a.test", "/live"), l.warcBytes())
				}
				time.Sleep(time.Second) // for the handler to end
			})
		})
	}
}

func TestAFileThatRottedOnDiskIsFetchedAgain(t *testing.T) {
	simulate(t, func(l *lab) {
		const u = "https://a.test/paper.pdf"
		paper := "%PDF-1.4\n" + string(noise(300_000))
		l.web.Handle("a.test", webtest.Site{"/paper.pdf": webtest.Content("application/pdf", paper)})
		l.archive(u)
		file := l.warcFiles()[0]
		data, _ := os.ReadFile(file)
		data[len(data)/2] ^= 1
		os.WriteFile(file, data, 0o600)

		time.Sleep(day)
		if o := l.archive(u); withStatus(o.requests, http.StatusNotModified) != 1 || l.stored(u) != paper {
			l.Errorf("the copy cannot be read after %d requests", len(o.requests))
		}
	})
}

func TestAPageInPlaceOfAnImageIsNotMined(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Handle("a.test", webtest.Site{"/": titled("Home", `<p>Hello.<img src=https://b.test/x/logo.png><iframe src=/frame></iframe>`),
			"/frame": titled("Frame", "<img src=/framed.png>"), "/framed.png": image("framed")})
		l.web.Handle("b.test", webtest.Site{"/robots.txt": webtest.Status(404), "*": titled("Shop", `<img src=more/1.png><img src=more/2.png>`)})
		o := l.archive("https://a.test/")
		o.wantRequests("b.test", 1)
		if l.stored("https://a.test/framed.png") == "" {
			l.Error("a frame's image was not kept")
		}
	})
}

func TestPrivacyFollowsRedirectsAssetsAndLinks(t *testing.T) {
	simulate(t, func(l *lab) {
		l.opts.Rules = []crawl.Rule{{Host: "mine.test", Header: http.Header{"X-Token": {"secret"}}}}
		l.web.Handle("mine.test", webtest.Site{"/plan": webtest.Redirect(302, "https://cdn.test/p1"),
			"/team": titled("Team", `<p>Us.<img src=https://cdn.test/chart.png><img src=https://cdn.test/logo.png>`)})
		l.web.Handle("cdn.test", articles(webtest.Site{"/chart.png": image("chart"), "/logo.png": image("logo"), "/own.png": image("own")}))
		l.web.Handle("a.test", webtest.Site{"/": titled("Home", `<p>Hello.<img src=https://cdn.test/logo.png>`),
			"/shared/": titled("Shared", `<p><a href=draft>On</a><img src=https://cdn.test/own.png>`), "/shared/draft": linking("a draft")})
		l.archive("https://mine.test/plan", "https://mine.test/team")
		l.crawl(everything("https://a.test/shared/?access_token=abc"))
		for _, u := range []link.URL{"https://cdn.test/p1", "https://cdn.test/chart.png", "https://cdn.test/logo.png",
			"https://a.test/shared/?access_token=abc", "https://a.test/shared/draft", "https://cdn.test/own.png"} {
			if !l.isPrivate(u) {
				l.Errorf("%s is public", u)
			}
		}
		if o := l.archive("https://mine.test/plan", "https://mine.test/team"); len(o.requests) > 0 {
			l.Errorf("%d requests for fresh private captures", len(o.requests))
		}

		// However fresh the private captures are, what anyone is given gets a public one.
		l.archive("https://a.test/", "https://cdn.test/p1")
		for _, u := range []link.URL{"https://cdn.test/p1", "https://cdn.test/logo.png"} {
			if l.isPrivate(u) {
				l.Errorf("%s is still private", u)
			}
		}
	})
}

// A moody source has no anchors, and cannot say so while it is down.
type moody struct {
	catalogue
	down *bool
}

func (m moody) HasAnchor(context.Context, sources.Fetcher, link.URL, string) (bool, error) {
	if *m.down {
		return false, errors.New("down")
	}
	return false, nil
}

func TestAnAPIsErrorIsNotRememberedAsAnAnchor(t *testing.T) {
	simulate(t, func(l *lab) {
		const u = "https://shop.test/p1#part"
		source := moody{down: new(true)}
		l.shop(source.catalogue)
		l.extra = sources.Registry{source}
		var warnings []string
		for _, *source.down = range []bool{true, false} {
			warnings = append(warnings, fmt.Sprint(l.check(u).results[u].Warnings))
		}
		if got := strings.Join(warnings, " "); got != "[] [fragment-missing]" {
			l.Errorf("warnings: %s", got)
		}
	})
}
