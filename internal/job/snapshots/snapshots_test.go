package snapshots_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/holdfast/holdfast/cache"
	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/dev/storetest"
	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/input/gather"
	"github.com/holdfast/holdfast/internal/job/confidential"
	"github.com/holdfast/holdfast/internal/job/snapshots"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources/wayback"
)

const (
	day    = 24 * time.Hour
	keys   = "access:secret"
	layout = "20060102150405"
)

// A lab has a stand-in for the Wayback Machine's index and Save Page Now, under simulated time.
type lab struct {
	*testing.T
	web      *webtest.Web
	dir      string
	keys     wayback.Keys
	deadline time.Duration
	notes    []string

	mu        sync.Mutex
	snapshots map[string][]time.Time
	jobs      []job
	// refuse, if set, may answer a request for a capture in the service's place.
	refuse func(w http.ResponseWriter) bool
	takes  time.Duration
}

type job struct {
	url   string
	began time.Time
}

func simulate(t *testing.T, test func(*lab)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		l := &lab{T: t, web: webtest.InMemory(), dir: t.TempDir(), keys: keys, deadline: day, snapshots: map[string][]time.Time{}, takes: 8 * time.Second}
		defer l.web.Close()
		l.web.Handle(wayback.Host, l)
		l.web.Handle("blog.test", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasPrefix(r.URL.Path, "/p/") {
				webtest.Article(r.URL.Path).ServeHTTP(w, r)
			} else {
				http.NotFound(w, r)
			}
		}))
		test(l)
	})
}

func (l *lab) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	reply := json.NewEncoder(w).Encode
	switch page := r.FormValue("url"); {
	case r.URL.Path == "/cdx/search/cdx":
		if r.Header.Get("Authorization") != "" {
			l.Error("the index was sent the keys")
		}
		times := slices.Clone(l.snapshots[page])
		for _, j := range l.jobs {
			if j.url == page && !strings.Contains(page, "walled") {
				times = append(times, j.began)
			}
		}
		rows := [][]string{{"timestamp", "original", "statuscode"}}
		for _, at := range times {
			rows = append(rows, []string{at.UTC().Format(layout), page, "200"})
		}
		reply(rows)
	case r.Header.Get("Authorization") != "LOW "+keys || r.Header.Get("Accept") != "application/json":
		w.WriteHeader(http.StatusUnauthorized)
	case r.URL.Path == "/save" && r.Method == http.MethodPost:
		if n := len(l.jobs); n >= 6 && time.Since(l.jobs[n-6].began) < time.Minute || n >= 3 && time.Since(l.jobs[n-3].began) < l.takes {
			l.Errorf("capture %d is over the limits", n+1)
		}
		if l.refuse == nil || !l.refuse(w) {
			l.jobs = append(l.jobs, job{page, time.Now()})
			reply(map[string]string{"url": page, "job_id": fmt.Sprint("spn2-", len(l.jobs)-1)})
		}
	default:
		n, _ := strconv.Atoi(strings.TrimPrefix(r.URL.Path, "/save/status/spn2-"))
		if j := l.jobs[n]; time.Since(j.began) < l.takes {
			reply(map[string]string{"status": "pending"})
		} else if strings.Contains(j.url, "walled") {
			reply(map[string]string{"status": "error", "status_ext": "error:no-access", "message": "Access is forbidden."})
		} else {
			reply(map[string]string{"status": "success", "timestamp": j.began.UTC().Format(layout), "original_url": j.url})
		}
	}
}

// night runs on a post with this text, and returns the paths that were saved.
func (l *lab) night(text string) (summary snapshots.Summary, saved []string, err error) {
	l.Helper()
	post := filepath.Join(l.dir, "post.md")
	if err := os.WriteFile(post, []byte(text), 0o644); err != nil {
		l.Fatal(err)
	}
	opts := crawl.Defaults()
	opts.Network, opts.Delay = l.web.Network(), 0
	ctx, cancel := context.WithTimeout(l.Context(), l.deadline)
	defer cancel()
	began, before := time.Now(), len(l.jobs)
	storetest.With(l, filepath.Join(l.dir, "store"), func(opened *cache.Store) {
		engine := crawl.New(opened, opts)
		defer engine.Close()
		job := &snapshots.Job{Engine: engine, Store: storage.Of(opened), Guard: confidential.New(opts), Keys: l.keys,
			Note: func(text string) { l.notes = append(l.notes, text) }}
		inputs := &gather.Job{Inputs: []string{post}}
		if err := inputs.Run(ctx, job.Store, job.Watch(engine.Check), job.Saw, func(link.Result) error { return nil }); err != nil {
			l.Fatal(err)
		}
		summary, err = job.Run(ctx)
	})
	for _, j := range l.jobs[before:] {
		saved = append(saved, strings.TrimPrefix(j.url, "https://blog.test/p/"))
	}
	time.Sleep(time.Until(began.Add(day)))
	return summary, saved, err
}

func (l *lab) want(text string, want snapshots.Summary, paths ...string) {
	l.Helper()
	got, saved, err := l.night(text)
	if (got.Why != nil) != (want.Left > 0) {
		l.Errorf("%d left, because of %v", got.Left, got.Why)
	}
	got.Why = nil
	if got != want || !slices.Equal(saved, paths) || err != nil {
		l.Errorf("%#v with %q saved, want %#v with %q; %v", got, saved, want, paths, err)
	}
}

func links(paths ...string) (text string) {
	for _, path := range paths {
		text += "<https://blog.test/p/" + path + ">\n"
	}
	return text
}

func TestOnlyWhatLacksASnapshotIsSaved(t *testing.T) {
	simulate(t, func(l *lab) {
		cited := time.Now().Add(-1000 * day)
		l.snapshots["https://blog.test/p/near"] = []time.Time{cited.Add(-20 * day)}
		l.snapshots["https://blog.test/p/early"] = []time.Time{cited.Add(-400 * day)}
		l.snapshots["https://blog.test/p/recent"] = []time.Time{cited.Add(-400 * day), time.Now().Add(-day)}
		post := "---\ndate: " + cited.Format(time.DateOnly) + "\n---\n" + links("near", "early", "recent", "never", "never#part", "x?token=1") +
			"<https://blog.test/dead> <https://wiki.internal/plan>"
		l.want(post, snapshots.Summary{Had: 2, Saved: 2, Withheld: 1}, "early", "never")

		before := len(l.web.Requests())
		l.want(post, snapshots.Summary{Had: 4, Withheld: 1})
		for i, r := range l.web.Requests() {
			if r.Host == wayback.Host && (i >= before || strings.Contains(r.URI, "token") || strings.Contains(r.URI, "plan")) {
				t.Errorf("the Wayback Machine was asked %s", r.URI)
			}
		}
	})
}

func TestLongListGoesOnAcrossNights(t *testing.T) {
	simulate(t, func(l *lab) {
		l.takes = 4 * time.Minute
		var paths []string
		for i := range 60 {
			paths = append(paths, fmt.Sprintf("%03d", i))
		}
		first, saved, _ := l.night(links(paths...))
		if first.Saved < 40 || first.Saved+first.Left != len(paths) || first.Left == 0 {
			t.Fatalf("the first night: %s", first)
		}
		l.want(links(paths...), snapshots.Summary{Had: len(saved), Saved: first.Left}, paths[len(saved):]...)
	})
}

func TestSixCapturesAMinute(t *testing.T) {
	simulate(t, func(l *lab) {
		l.takes = 0
		paths := strings.Split("abcdefghijklmnopqrst", "")
		l.want(links(paths...), snapshots.Summary{Saved: len(paths)}, paths...)
		if took := l.jobs[19].began.Sub(l.jobs[0].began); took > 4*time.Minute {
			t.Errorf("20 captures took %v", took)
		}
	})
}

func TestCaptureThatOutlastsTheRunIsNotRepeated(t *testing.T) {
	simulate(t, func(l *lab) {
		l.takes, l.deadline = 100*time.Second, 30*time.Second
		l.want(links("slow"), snapshots.Summary{Left: 1}, "slow")
		l.want(links("slow"), snapshots.Summary{Had: 1})
	})
}

func TestFailedPageWaitsLongerEachTime(t *testing.T) {
	simulate(t, func(l *lab) {
		var nights []int
		for night := range 9 {
			if _, saved, _ := l.night(links("walled")); len(saved) > 0 {
				nights = append(nights, night)
			}
		}
		if !slices.Equal(nights, []int{0, 1, 3, 7}) || !strings.HasSuffix(l.notes[0], "did not save https://blog.test/p/walled: Access is forbidden") {
			t.Errorf("tried on nights %v: %q", nights, l.notes)
		}
	})
}

func TestRefusals(t *testing.T) {
	code := func(name string) http.Handler {
		return webtest.Content("application/json", `{"status":"error","status_ext":"error:`+name+`"}`)
	}
	for name, test := range map[string]struct {
		refusal http.Handler
		want    snapshots.Summary
		saved   []string
	}{
		"busy":      {code("user-session-limit"), snapshots.Summary{Saved: 2}, []string{"a", "b"}},
		"too fast":  {webtest.Status(429), snapshots.Summary{Saved: 2}, []string{"a", "b"}},
		"for hours": {webtest.Status(429, "Retry-After", "7200"), snapshots.Summary{Left: 2}, nil},
		"spent":     {code("max-daily-bandwidth"), snapshots.Summary{Left: 2}, nil},
		"one page":  {code("blocked-url"), snapshots.Summary{Saved: 1, Failed: 1}, []string{"b"}},
		"a fault":   {webtest.Status(502), snapshots.Summary{Saved: 1, Failed: 1}, []string{"b"}},
		"no JSON":   {webtest.HTML("<p>Saving"), snapshots.Summary{Saved: 1, Failed: 1}, []string{"b"}},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(l *lab) {
				var refused time.Time
				l.refuse = func(w http.ResponseWriter) bool {
					if !refused.IsZero() {
						return false
					}
					refused = time.Now()
					test.refusal.ServeHTTP(w, new(http.Request))
					return true
				}
				l.want(links("a", "b"), test.want, test.saved...)
				if test.want.Saved == 2 && l.jobs[0].began.Sub(refused) < time.Minute {
					t.Error("it did not wait")
				}
			})
		})
	}
}

func TestWrongKeys(t *testing.T) {
	simulate(t, func(l *lab) {
		l.keys = "access:wrong"
		if _, _, err := l.night(links("a", "b")); !errors.Is(err, wayback.ErrKeys) {
			t.Errorf("the error is %v", err)
		}
		l.keys = keys
		l.want(links("a", "b"), snapshots.Summary{Saved: 2}, "a", "b")
	})
}

func FuzzParseKeys(f *testing.F) {
	for _, seed := range []string{keys, " LOW a:b\n", "a", ":", "a:b\r\nHost: c", "a b:c"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		keys, err := wayback.ParseKeys(text)
		if err == nil && (!strings.Contains(string(keys), ":") || strings.ContainsAny(string(keys), " \r\n\x00")) {
			t.Errorf("%q passes for keys", keys)
		}
	})
}
