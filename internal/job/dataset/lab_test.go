package dataset_test

import (
	"context"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/holdfast/holdfast/cache"
	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/dev/storetest"
	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/job/dataset"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/sources"
	"github.com/holdfast/holdfast/sources/hackernews"
	"github.com/holdfast/holdfast/sources/hackernews/hntest"
)

const day = 24 * time.Hour

// A lab is a stand-in Hacker News and a store, under simulated time.
type lab struct {
	*testing.T
	web   *webtest.Web
	dir   string
	start time.Time
	items []hackernews.Item
	// deadline bounds the next runs, and prepare changes their world.
	deadline time.Duration
	prepare  func(*hntest.World, map[string]http.Handler)
}

func simulate(t *testing.T, test func(*lab)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		l := &lab{T: t, web: webtest.InMemory(), dir: t.TempDir(), start: time.Now()}
		defer l.web.Close()
		test(l)
	})
}

func (l *lab) ago(d time.Duration) time.Time { return l.start.Add(-d) }

// post adds a story with comments, and returns its id. Ids count from 1.
func (l *lab) post(age time.Duration, comments int) hackernews.ID {
	id := hackernews.ID(len(l.items) + 1)
	for i, it := range hntest.Thread(id, comments) {
		it.Time = l.ago(age).Unix() + int64(i)
		l.items = append(l.items, it)
	}
	return id
}

func (l *lab) item(id hackernews.ID) *hackernews.Item { return &l.items[id-1] }

type outcome struct {
	*testing.T
	dataset.Summary
	printed  []hackernews.Hit
	requests map[string]int
}

func (l *lab) withStore(use func(*storage.Store)) {
	l.Helper()
	storetest.With(l, l.dir, func(opened *cache.Store) { use(storage.Of(opened)) })
}

func (l *lab) collect(s dataset.Selection) *outcome {
	l.Helper()
	return l.run(dataset.Job{Selection: s})
}

func (l *lab) run(job dataset.Job) *outcome {
	l.Helper()
	time.Sleep(time.Minute)
	world := hntest.New(l.items...)
	handlers := world.Handlers()
	if l.prepare != nil {
		l.prepare(world, handlers)
	}
	for host, handler := range handlers {
		l.web.Handle(host, handler)
	}
	ctx := l.Context()
	if l.deadline > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, l.deadline)
		defer cancel()
	}
	opts := crawl.Defaults()
	opts.Network, opts.Sources, opts.WaitOutBudgets, opts.NoAssets = l.web.Network(), sources.Registry{hackernews.New()}, true, true
	o, before := &outcome{T: l.T, requests: map[string]int{}}, len(l.web.Requests())
	storetest.With(l, l.dir, func(opened *cache.Store) {
		store := storage.Of(opened)
		job.Print = func(items []hackernews.Hit) error {
			page, _ := store.CapturesOf(items[0].ID.URL())
			if alone, _ := store.CapturesOf(items[0].ID.APIURL()); len(page)+len(alone) == 0 {
				l.Errorf("item %d is printed before it is committed", items[0].ID)
			}
			o.printed = append(o.printed, items...)
			return nil
		}
		engine := crawl.New(opened, opts)
		defer engine.Close()
		var err error
		if o.Summary, err = job.Run(ctx, engine, store); err != nil {
			l.Error(err)
		}
	})
	for _, r := range l.web.Requests()[before:] {
		if r.URI != "/robots.txt" {
			o.requests[r.Host]++
		}
	}
	return o
}

// thread returns what cat would show of an item's page, or nil.
func (l *lab) thread(id hackernews.ID) (t *hackernews.Thread) {
	l.withStore(func(store *storage.Store) {
		pages := saved.Pages{Store: store.Reader}
		if kept, err := pages.Find(string(id.URL()), time.Time{}); err == nil && kept.Standing == storage.Good {
			t, _ = pages.Thread(kept.Record)
		}
	})
	return t
}

// wantItems wants a complete run that printed each of these once.
func (o *outcome) wantItems(want ...hackernews.ID) *outcome {
	o.Helper()
	var got []hackernews.ID
	for _, it := range o.printed {
		got = append(got, it.ID)
	}
	if slices.Sort(got); !slices.Equal(got, want) || o.Incomplete() != nil {
		o.Errorf("printed %d items, want %d: %v; missing: %q", len(got), len(want), got[:min(len(got), 40)], o.Missing)
	}
	return o
}

func (o *outcome) wantRequests(algolia, firebase int) *outcome {
	o.Helper()
	if a, f := o.requests[hntest.AlgoliaHost], o.requests[hntest.FirebaseHost]; a != algolia || f != firebase || o.requests[hntest.SiteHost] > 0 {
		o.Errorf("requests: %v, want %d to Algolia and %d to Firebase", o.requests, algolia, firebase)
	}
	return o
}

func ids(first, last hackernews.ID) (all []hackernews.ID) {
	for id := first; id <= last; id++ {
		all = append(all, id)
	}
	return all
}
