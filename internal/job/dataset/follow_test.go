package dataset_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/cache"
	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/dev/storetest"
	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/job/dataset"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/sources/hackernews"
	"github.com/holdfast/holdfast/sources/hackernews/hntest"
)

// A moment changes the site for the time since the lab began, and may return another handler for Firebase.
type moment func(now time.Duration, items []hackernews.Item, w *hntest.World) http.Handler

// follow serves the items that have been posted by each request's time.
func (l *lab) follow(job dataset.Job, duration time.Duration, change moment) *outcome {
	l.Helper()
	for _, host := range []string{hntest.FirebaseHost, hntest.AlgoliaHost} {
		l.web.Handle(host, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			items := slices.DeleteFunc(slices.Clone(l.items), func(it hackernews.Item) bool { return it.Time > time.Now().Unix() })
			world := hntest.New(items...)
			if change != nil {
				if other := change(time.Since(l.start), items, world); other != nil {
					other.ServeHTTP(w, r)
					return
				}
			}
			world.Handler().ServeHTTP(w, r)
		}))
	}
	ctx, cancel := context.WithTimeout(l.Context(), duration)
	defer cancel()
	opts := crawl.Defaults()
	opts.Network, opts.NoAssets = l.web.Network(), true
	o := &outcome{T: l.T}
	job.Following = true
	job.Print = func(items []hackernews.Hit) error {
		o.printed = append(o.printed, items...)
		return nil
	}
	storetest.With(l, l.dir, func(opened *cache.Store) {
		var err error
		o.Summary, err = job.Follow(ctx, func() *crawl.Engine { return crawl.New(opened, opts) }, storage.Of(opened))
		if err != nil {
			l.Error(err)
		}
	})
	return o
}

func TestFollowGoesOnWithNoGapAndNoRepeat(t *testing.T) {
	simulate(t, func(l *lab) {
		l.post(day, 1)
		l.post(-5*time.Second, 599)
		l.follow(dataset.Job{}, 25*time.Second, nil).wantItems(ids(3, 18)...)
		if looks := len(l.web.Requests()) - 16; looks != 3 {
			t.Errorf("%d looks in 25 s, want 3", looks)
		}

		// The deadline falls in the middle of a batch.
		time.Sleep(time.Hour)
		var notes []string
		noting := dataset.Job{Note: func(text string) { notes = append(notes, text) }}
		cut := l.follow(noting, 20500*time.Millisecond, func(_ time.Duration, _ []hackernews.Item, w *hntest.World) http.Handler {
			return webtest.Slow(time.Second, w.Handler())
		})
		if n := len(cut.printed); n == 0 || n > 400 || cut.Incomplete() != nil {
			t.Errorf("%d items before the deadline; missing: %q", n, cut.Missing)
		}
		if want := fmt.Sprint(584-len(cut.printed), " items are left for the next run"); !slices.Contains(notes, want) {
			t.Errorf("the notes %q lack %q", notes, want)
		}
		rest := l.follow(dataset.Job{}, time.Minute, nil)
		rest.printed = append(rest.printed, cut.printed...)
		rest.wantItems(ids(19, 602)...)
	})
}

func TestFollowWaitsForLateItems(t *testing.T) {
	simulate(t, func(l *lab) {
		l.post(day, 0)
		l.post(-5*time.Second, 4)
		late := func(now time.Duration, items []hackernews.Item, w *hntest.World) http.Handler {
			if now < 5*time.Minute && len(items) > 3 {
				items[3].Text = "[delayed]"
				*w = *hntest.New(items...)
			}
			w.Unpublished = map[hackernews.ID]bool{3: now < 2*time.Minute, 5: true, 6: true}
			w.Unindexed = map[hackernews.ID]bool{6: true}
			return nil
		}
		l.follow(dataset.Job{}, time.Minute, late).wantItems(2)
		o := l.follow(dataset.Job{}, 10*time.Minute, late).wantItems(3, 4)
		if strings.Contains(o.printed[1].Text, "delayed") {
			t.Error("the placeholder was taken for the comment")
		}
		o = l.follow(dataset.Job{}, 2*time.Hour, late)
		if len(o.printed) != 1 || o.printed[0].ID != 5 || !slices.Equal(o.Missing, []string{"item 6: neither API has it"}) {
			t.Errorf("printed %v; missing: %q", o.printed, o.Missing)
		}
	})
}

func TestFollowSitsOutAnOutage(t *testing.T) {
	for name, fault := range map[string]http.Handler{"errors": webtest.Status(503), "silence": webtest.Hang(), "a refusal": webtest.Status(429)} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(l *lab) {
				l.post(day, 0)
				l.post(-time.Minute, 20)
				down := func(now time.Duration, _ []hackernews.Item, _ *hntest.World) http.Handler {
					if now > 30*time.Second && now < 20*time.Minute {
						return fault
					}
					return nil
				}
				if o := l.follow(dataset.Job{}, 5*time.Minute, down); o.Incomplete() == nil {
					t.Error("a run that ends in an outage passes for complete")
				}
				l.follow(dataset.Job{}, 30*time.Minute, down).wantItems(ids(2, 22)...)
			})
		})
	}
}

func TestFollowFiltersAndArchives(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Handle("blog.test", webtest.Hang())
		l.post(day, 0)
		story := l.post(-5*time.Second, 3)
		l.item(story).URL = "https://blog.test/post"
		job := dataset.Job{Selection: dataset.Selection{Types: []hackernews.Type{hackernews.Story}}, Articles: true}
		if o := l.follow(job, 15*time.Second, nil).wantItems(story); o.Articles.Total != 0 {
			t.Errorf("articles: %+v", o.Articles)
		}
		l.web.Handle("blog.test", webtest.Site{"/post": webtest.Article("A post")})
		if o := l.follow(job, time.Minute, nil).wantItems(); o.Articles != (dataset.Articles{Total: 1, Kept: 1}) {
			t.Errorf("the article that the deadline cut off: %+v", o.Articles)
		}
	})
}
