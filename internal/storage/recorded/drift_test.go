package recorded_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/dev/storetest"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/storage/recorded"
	"github.com/holdfast/holdfast/link"
)

const (
	essay  = "<title>Tides</title><p>The tide comes in twice a day, and the moon is the cause of nearly all of it."
	edited = essay + " So is the sun."
	spam   = "<title>Casino</title><p>Play slots and poker today, and claim your free spins with the best bonus."
	shell  = "<title>App</title><div id=root></div><script src=app.js></script>"
	wall   = `<title>Just a moment...</title><script src="/cdn-cgi/challenge-platform/h/b/orchestrate/chl_page/v1"></script><script>window._cf_chl_opt={}</script><p>Enable JavaScript and cookies to continue`
	pdf    = "%PDF-1.4"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func night(n int) time.Time { return time.Date(2026, 1, 1+n, 0, 0, 0, 0, time.UTC) }

func keep(t *testing.T, store *storage.Store, u link.URL, n int, body string) {
	contentType := "text/html"
	if strings.HasPrefix(body, pdf) {
		contentType = "application/pdf"
	}
	record := must(store.KeepExchange(t.Context(), storage.Exchange{URL: u, Began: night(n), Status: http.StatusOK,
		Header: http.Header{"Content-Type": {contentType}}, Body: strings.NewReader(body), Sum: sha256.Sum256([]byte(body))}))
	store.SaveCapture(storage.Capture{URL: u, At: night(n), RecordID: record.ID, Standing: storage.Good, Finding: link.Because(link.OK, "")})
}

func TestCited(t *testing.T) {
	years := []string{essay, edited, edited}
	for i := range 100 {
		years = append(years, fmt.Sprint(spam, i))
	}
	for name, test := range map[string]struct {
		path, command string
		nights        []string
		accepted      int // after this night
		want          int
	}{
		"a takeover":                {nights: []string{essay, edited, edited, spam}, want: 2},
		"a return":                  {nights: []string{essay, spam, edited}, want: 2},
		"new spam every night":      {nights: years, want: 2},
		"accepted":                  {nights: []string{essay, spam, spam + ".", essay}, accepted: 1, want: 2},
		"an empty shell":            {nights: []string{essay, shell}, want: 0},
		"a shell that fills":        {nights: []string{shell, essay}, want: 1},
		"a wall at first":           {nights: []string{wall, essay, spam}, want: 1},
		"a new edition of a file":   {nights: []string{pdf, pdf + "2"}, want: 1},
		"a page in place of a file": {nights: []string{pdf, spam}, want: 0},
		"a front page":              {path: "/", nights: []string{essay, spam}, want: 1},
		"a front page behind walls": {path: "/", nights: []string{essay, spam, wall}, want: 1},
		"a command's argument":      {command: "archive", nights: []string{essay, spam}, want: 0},
		"a crawled page":            {command: "crawl", nights: []string{essay, spam}, want: 1},
	} {
		store := storage.Of(storetest.Open(t, t.TempDir()))
		u := link.URL("https://a.test/essay")
		if test.path != "" {
			u = link.URL("https://a.test" + test.path)
		}
		store.SaveCheck(storage.Link{URL: u}, storage.Check{At: night(0), Finding: link.Because(link.OK, "")})
		if test.command == "" {
			must(0, store.SaveCitations(t.Context(), "post.md", []storage.Cite{{URL: u, Line: 1}}))
		} else {
			store.SaveRun(storage.Run{Command: test.command, Started: night(0), Ended: night(0).Add(time.Minute)})
		}
		for n, body := range test.nights {
			keep(t, store, u, n, body)
			if n > 0 && n == test.accepted {
				must(0, store.Sync())
				must(store.Accept(u))
			}
		}
		must(0, store.Sync())
		newest, _, err := store.Newest(u, storage.Good, time.Time{})
		if got := must(recorded.Cited(store.Reader, must(newest, err))); !got.At.Equal(night(test.want)) {
			t.Errorf("%s: the copy is of %s, want %s", name, got.At, night(test.want))
		}
	}
}

func TestDrifted(t *testing.T) {
	store := storage.Of(storetest.Open(t, t.TempDir()))
	for i, test := range []struct {
		was, is string
		want    bool
	}{{essay, edited, false}, {essay, spam, true}, {essay, shell, false}, {pdf, spam, true}} {
		u := link.URL(fmt.Sprint("https://a.test/", i))
		keep(t, store, u, 0, test.was)
		must(0, store.Sync())
		baseline, _, err := recorded.Baseline(store.Reader, storage.Link{URL: u})
		now := recorded.Body{URL: u, ContentType: "text/html", Content: []byte(test.is)}
		if got := must(recorded.Drifted(store.Reader, must(baseline, err).Record, now)); got != test.want {
			t.Errorf("from %.20q to %.20q: got %v", test.was, test.is, got)
		}
	}
}
