package dataset_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/job/dataset"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources/hackernews"
	"github.com/holdfast/holdfast/sources/hackernews/hntest"
)

func TestRangeIsCompleteAndThenFree(t *testing.T) {
	simulate(t, func(l *lab) {
		l.post(32*day+time.Second, 1)
		first := l.post(32*day, 1100)
		l.item(first + 5).Time = l.ago(23 * day).Unix()
		for i := range 1100 {
			// The first page ends among 300 stories of one second.
			l.post(31*day-time.Duration(max(i, 300))*time.Second, 0)
		}
		after := l.post(30*day, 1)
		s := dataset.Selection{Since: l.ago(32 * day), Until: l.ago(30 * day), Comments: true}
		one := l.collect(s).wantItems(ids(first, after-1)...).wantRequests(15, 0)
		two := l.collect(s).wantRequests(0, 0)
		if !slices.EqualFunc(one.printed, two.printed, func(a, b hackernews.Hit) bool { return cmp.Equal(a, b) }) {
			t.Error("the second run printed something else")
		}
		if thread := l.thread(first); thread == nil || thread.Count() != 1100 {
			t.Error("the thread is not under its page's URL")
		}
		// A wider range asks only for what it adds.
		s.Since = l.ago(33 * day)
		l.collect(s).wantItems(ids(1, after-1)...).wantRequests(2, 0)
	})
}

func TestOnlyTheYoungIsAskedAgain(t *testing.T) {
	simulate(t, func(l *lab) {
		l.post(400*day, 2)
		young := l.post(2*day, 1)
		s := dataset.Selection{User: "poster", Comments: true}
		l.collect(s).wantItems(ids(1, 5)...).wantRequests(4, 0)

		l.items = append(l.items, hackernews.Item{ID: 6, Type: hackernews.Comment, By: "late", Time: l.start.Unix(), Parent: young, Text: "Late."})
		l.item(young).Descendants = new(2)
		if o := l.collect(s).wantItems(ids(1, 6)...); o.Recalled != 3 {
			t.Errorf("%d items came from the store, want the old thread's 3", o.Recalled)
		}
		time.Sleep(15 * day)
		l.collect(s).wantItems(ids(1, 6)...)
		if o := l.collect(s).wantItems(ids(1, 6)...); o.Recalled != 6 {
			t.Errorf("%d items came from the store, want all", o.Recalled)
		}
		if o := l.run(dataset.Job{Selection: s, Refresh: true}).wantItems(ids(1, 6)...); o.Recalled != 0 {
			t.Errorf("a refresh took %d items from the store", o.Recalled)
		}
	})
}

func TestNarrowQueryLeavesOtherCommentsAlone(t *testing.T) {
	simulate(t, func(l *lab) {
		l.item(l.post(50*day, 2)).Title = "On Rust"
		l.post(50*day, 1500)
		l.collect(dataset.Selection{Query: "rust", Until: l.ago(20 * day), Comments: true}).wantItems(1, 2, 3).wantRequests(2, 0)
	})
}

func TestFilters(t *testing.T) {
	simulate(t, func(l *lab) {
		for _, url := range []string{"https://www.blog.test/a", "https://deep.blog.test/", "https://notblog.test/", "https://other.test/blog.test"} {
			l.item(l.post(20*day, 0)).URL = url
		}
		l.item(2).Score, l.item(3).By = 500, "other"
		l.post(20*day, 2)
		l.collect(dataset.Selection{Domain: "blog.test"}).wantItems(1, 2)
		l.collect(dataset.Selection{Domain: "blog.test", Query: "story", MinPoints: 100}).wantItems(2)
		l.collect(dataset.Selection{User: "other"}).wantItems(3)
		l.collect(dataset.Selection{User: "reader1", Types: []hackernews.Type{hackernews.Comment}}).wantItems(7)
		l.collect(dataset.Selection{List: hackernews.TopStories, MinPoints: 100}).wantItems(2)
		if o := l.collect(dataset.Selection{List: hackernews.TopStories, Comments: true}).wantItems(ids(1, 7)...); o.printed[0].ID != 2 {
			t.Errorf("the list starts with %d, not in rank order", o.printed[0].ID)
		}
	})
}

func TestMinPointsReadsOnPastPagesWithoutAMatch(t *testing.T) {
	simulate(t, func(l *lab) {
		for i := range 2500 {
			l.post(30*day-time.Duration(i)*time.Minute, 0)
		}
		l.item(3).Score, l.item(4).Score, l.item(2499).Score = 100, 99, 101
		s := dataset.Selection{MinPoints: 100, Until: l.ago(20 * day)}
		l.collect(s).wantItems(3, 2499).wantRequests(3, 0)
		l.collect(s).wantItems(3, 2499).wantRequests(0, 0)
	})
}

func TestSelectionThatSearchCannotServe(t *testing.T) {
	comments := []hackernews.Type{hackernews.Comment}
	for want, s := range map[string]dataset.Selection{
		"512 bytes":    {Query: strings.Repeat("é", 257)},
		"--min-points": {MinPoints: 5, Types: comments},
		"--domain":     {Domain: "blog.test", Types: comments},
	} {
		if err := s.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want an error about %s", s, err, want)
		}
	}
}

func TestStoryAloneIsNoThread(t *testing.T) {
	simulate(t, func(l *lab) {
		story := l.post(day, 3)
		s := dataset.Selection{Since: l.ago(2 * day)}
		if l.collect(s).wantItems(story); l.thread(story) != nil {
			t.Error("a story alone passes for a thread")
		}
		l.collect(dataset.Selection{Since: s.Since, Comments: true}).wantItems(ids(1, 4)...)
		if l.collect(s).wantItems(story); l.thread(story).Count() != 3 {
			t.Error("a story alone displaced its thread")
		}
	})
}

func TestFirebaseMendsWhatSearchLacks(t *testing.T) {
	simulate(t, func(l *lab) {
		short, poll, pruned := l.post(20*day, 5), l.post(20*day, 0), l.post(20*day, 4)
		l.item(pruned+1).Dead, l.item(pruned).Descendants = true, new(3)
		l.items = append(l.items, hackernews.Item{ID: 13, Type: hackernews.PollOption, Poll: poll, Text: "Yes"})
		l.item(poll).Type, l.item(poll).Parts = hackernews.Poll, []hackernews.ID{13}
		s := dataset.Selection{Since: l.ago(21 * day), Comments: true}

		hidden := map[hackernews.ID]bool{short + 2: true}
		l.prepare = func(w *hntest.World, _ map[string]http.Handler) { w.Unindexed, w.Unpublished = hidden, hidden }
		o := l.collect(s)
		if o.Incomplete() == nil || len(o.Missing) != 1 || !strings.Contains(o.Missing[0], "comments of story 1") || l.thread(short) != nil {
			t.Errorf("a short thread passes for whole; missing: %q", o.Missing)
		}
		l.prepare = func(w *hntest.World, _ map[string]http.Handler) { w.Unindexed = hidden }
		l.collect(s).wantItems(slices.Concat(ids(1, pruned), ids(pruned+2, 13))...)
	})
}

func TestCrowdedSecondIsAGapEveryTime(t *testing.T) {
	simulate(t, func(l *lab) {
		l.post(21*day, 0)
		for range hackernews.MaxHits + 1 {
			l.post(20*day, 0)
		}
		for range 2 {
			o := l.collect(dataset.Selection{Since: l.ago(30 * day)})
			if o.Gaps != 1 || !strings.Contains(o.Missing[0], l.ago(20*day).UTC().Format(time.RFC3339)) || o.Stories != hackernews.MaxHits+1 {
				t.Errorf("%d stories; missing: %q", o.Stories, o.Missing)
			}
		}
	})
}

func TestIDRange(t *testing.T) {
	simulate(t, func(l *lab) {
		l.post(20*day, 2)
		l.post(20*day, 4)
		*l.item(3) = hackernews.Item{ID: 3, Type: hackernews.Comment, Time: l.item(3).Time, Parent: 1, Deleted: true}
		l.prepare = func(w *hntest.World, _ map[string]http.Handler) { w.Unpublished = map[hackernews.ID]bool{2: true} }
		s := dataset.Selection{IDs: dataset.IDRange{First: 2, Last: 5}}
		if o := l.collect(s).wantItems(ids(2, 5)...).wantRequests(1, 5); !o.printed[1].Deleted {
			t.Error("the deleted item is not marked")
		}
		s.Comments = true
		l.collect(s).wantItems(ids(2, 8)...).wantRequests(1, 1)
		l.collect(dataset.Selection{IDs: dataset.IDRange{First: 8, Last: 1 << 60}}).wantItems(8)

		l.prepare = func(w *hntest.World, _ map[string]http.Handler) { w.MaxItem = 9 }
		if o := l.collect(dataset.Selection{IDs: dataset.IDRange{First: 8, Last: 9}}); !slices.Equal(o.Missing, []string{"item 9: neither API has it"}) {
			t.Errorf("missing: %q", o.Missing)
		}
	})
}

func TestDeadlineThenResume(t *testing.T) {
	simulate(t, func(l *lab) {
		// These are young, so only the unfinished run vouches for them.
		l.post(day, 299)
		l.prepare = func(_ *hntest.World, h map[string]http.Handler) {
			h[hntest.FirebaseHost] = webtest.Slow(time.Second, h[hntest.FirebaseHost])
		}
		s := dataset.Selection{IDs: dataset.IDRange{First: 1, Last: 300}}
		l.deadline = 20500 * time.Millisecond
		cut := l.collect(s)
		if len(cut.printed) < 100 || cut.Finished || !slices.Equal(cut.Missing, []string{"items among 1-300: the deadline came first"}) {
			t.Errorf("%d items; missing: %q", len(cut.printed), cut.Missing)
		}
		l.deadline = 0
		l.collect(s).wantItems(ids(1, 300)...).wantRequests(0, 1+300-len(cut.printed))
		l.collect(s).wantRequests(0, 301)
	})
}

func TestOutagesLeaveAGap(t *testing.T) {
	simulate(t, func(l *lab) {
		l.post(20*day, 500)
		l.prepare = func(_ *hntest.World, h map[string]http.Handler) {
			h[hntest.AlgoliaHost] = webtest.Status(http.StatusBadGateway)
			h[hntest.FirebaseHost] = webtest.Site{"/v0/maxitem.json": h[hntest.FirebaseHost], "*": h[hntest.AlgoliaHost]}
		}
		search := dataset.Selection{Since: l.ago(21 * day), Until: l.ago(19 * day)}
		for s, want := range map[*dataset.Selection]string{
			&search: "items posted from 1999-12-11T00:00:00Z until 1999-12-13T00:00:00Z: ",
			{IDs: dataset.IDRange{First: 1, Last: 501}}: "items among 1-501: ",
			{List: hackernews.AskStories}:               "the list: ",
		} {
			if o := l.collect(*s); o.Gaps != 1 || !strings.HasPrefix(o.Missing[0], want) {
				t.Errorf("missing: %q, want %q", o.Missing, want)
			}
		}
		l.prepare = nil
		l.collect(search).wantItems(1)
	})
}

func TestDeletionIsLearnedAndNotUndone(t *testing.T) {
	simulate(t, func(l *lab) {
		stays, goes := l.post(day, 0), l.post(day, 0)
		s := dataset.Selection{Since: l.ago(2 * day), Comments: true}
		l.collect(s).wantItems(stays, goes)
		stale := hntest.New(l.items...).Algolia()
		l.item(goes).Deleted = true
		l.collect(s).wantItems(stays)
		l.prepare = func(_ *hntest.World, h map[string]http.Handler) { h[hntest.AlgoliaHost] = stale }
		l.collect(s).wantItems(stays)
		l.withStore(func(store *storage.Store) {
			if known, _ := store.Link(goes.URL()); known.Last.Reason != link.Deleted || len(known.History) != 2 {
				t.Errorf("the store has %+v", known)
			}
		})
	})
}

func TestArticles(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Handle("blog.test", webtest.Site{"/post": webtest.Article("A post"), "/shut": webtest.Status(http.StatusForbidden)})
		for _, path := range []string{"/post", "/gone", "/shut"} {
			l.item(l.post(20*day, 0)).URL = "https://blog.test" + path
		}
		l.post(20*day, 0)
		job := dataset.Job{Selection: dataset.Selection{Since: l.ago(21 * day), Until: l.ago(19 * day)}, Articles: true}
		want := dataset.Articles{Total: 3, Kept: 1, Dead: 1, Unknown: 1}
		if o := l.run(job).wantItems(ids(1, 4)...); o.Articles != want {
			t.Errorf("articles: %+v", o.Articles)
		}
		time.Sleep(30 * day)
		if o := l.run(job).wantRequests(0, 0); o.Articles != want || o.requests["blog.test"] != 1 {
			t.Errorf("articles: %+v, with %v; only the unknown one should be asked again", o.Articles, o.requests)
		}
		l.web.Handle("blog.test", webtest.Hang())
		l.deadline = 5 * time.Second
		if o := l.run(job); !slices.Equal(o.Missing, []string{"1 article: the deadline came first"}) {
			t.Errorf("missing: %q", o.Missing)
		}
	})
}

func FuzzParseIDRange(f *testing.F) {
	for _, seed := range []string{"1-2", "7", "2-1", "-", "0-0", "1-99999999999999999999"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		r, err := dataset.ParseIDRange(text)
		if err != nil {
			return
		}
		if again, err := dataset.ParseIDRange(r.String()); err != nil || again != r || r.First < 1 || r.Last < r.First {
			t.Errorf("%q gives %v", text, r)
		}
	})
}

func TestProgress(t *testing.T) {
	simulate(t, func(l *lab) {
		l.post(25*day, 0)
		var shown []link.Progress
		l.run(dataset.Job{Selection: dataset.Selection{Since: l.ago(30 * day), Until: l.ago(20 * day)},
			Progress: func(p link.Progress) { shown = append(shown, p) }})
		// One story in the newer half of the range suggests two in all.
		if len(shown) != 1 || shown[0].Done != 1 || shown[0].Total != 2 {
			t.Errorf("progress: %+v", shown)
		}
	})
}

func TestAbout(t *testing.T) {
	simulate(t, func(l *lab) {
		for _, url := range []string{
			"https://blog.test/café_(bar)", "http://www.blog.test/caf%C3%A9_%28bar%29/?utm_source=hn", "https://blog.test/café_(bar)/errata",
			"https://blog.test/", "https://other.test/blog.test/café_(bar)",
		} {
			l.item(l.post(20*day, 0)).URL = url
		}
		for text, want := range map[string][]hackernews.ID{
			" Blog.test/café_(bar)#notes": {1, 2}, "https://www.blog.test/": {1, 2, 3, 4}, "blog.test:443": {1, 2, 3, 4}, "blog.test/none": nil,
		} {
			about, err := dataset.ParseAbout(text)
			if err != nil {
				t.Fatal(err)
			}
			l.collect(dataset.Selection{About: about}).wantItems(want...)
		}
	})
}

func TestAboutTellsNothingPrivate(t *testing.T) {
	for _, text := range []string{"", "mailto:a@blog.test", "https://a:b@blog.test/", "blog.test/?token=1", "wiki.internal/plan", "localhost:1313", "http://10.0.0.1/plan"} {
		if about, err := dataset.ParseAbout(text); err == nil {
			t.Errorf("%q would search for %s", text, about)
		}
	}
}

func TestListIsKeptInOrderWithFreshScores(t *testing.T) {
	simulate(t, func(l *lab) {
		first, second := l.post(20*day, 0), l.post(day, 2)
		for _, score := range []int{1, 99} {
			l.item(first).Score = score
			l.collect(dataset.Selection{List: hackernews.TopStories, User: "nobody"}).wantItems()
		}
		l.withStore(func(store *storage.Store) {
			var got []string
			captures, _ := store.CapturesOf(hackernews.TopStories.APIURL())
			for _, c := range captures {
				record, _ := store.Record(c.RecordID)
				document, _ := store.Content(record, 1<<20)
				ranking, _ := hackernews.ParseRanking(document)
				got = append(got, fmt.Sprint(ranking.IDs, ranking.Items[0].Score))
			}
			if want := []string{fmt.Sprint([]hackernews.ID{second, first}, 42), fmt.Sprint([]hackernews.ID{first, second}, 99)}; !slices.Equal(got, want) {
				t.Errorf("the rankings are %q, want %q", got, want)
			}
		})
	})
}
