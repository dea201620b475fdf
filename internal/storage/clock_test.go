package storage

import (
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/internal/storage/index"
	"github.com/holdfast/holdfast/link"
)

// writeAt is write under a clock that shows now.
func (s *shop) writeAt(now time.Time, use func(writer)) {
	synctest.Test(s.T, func(t *testing.T) {
		time.Sleep(time.Until(now))
		store := must(Open(s.dir, Options{Unshared: true}))
		defer func() { check(store.Close()) }()
		use(writer{store, t})
	})
}

// refold rebuilds the index from the files alone, each twice and in a random order.
func (s *shop) refold(random *rand.Rand) {
	check(os.Remove(s.path(index.Name)))
	files := must(StoreFiles(s.dir))
	files = append(files, files...)
	random.Shuffle(len(files), func(i, j int) { files[i], files[j] = files[j], files[i] })
	db := must(index.Open(s.dir))
	for _, file := range files {
		must(fold(s.Context(), db, file, 0))
	}
	check(db.Close())
}

func TestAClockThatWasAheadPinsNothing(t *testing.T) {
	s, start := newShop(t), earliestTrueTime.AddDate(0, 1, 0)
	run := func(now time.Time, body string, f link.Finding, accept bool) {
		s.writeAt(now, func(w writer) {
			w.capture(pageA, now, body)
			w.find(pageB, now, f)
			check(w.SaveCitations(t.Context(), "post.md", []Cite{{pageA, len(body)}}))
			w.SaveRun(Run{Command: body, Started: now})
			if accept {
				must(w.Accept(pageA))
			}
		})
	}
	run(start, "a", alive, false)
	run(start.AddDate(40, 0, 1), "bb", dead, true)
	run(start.AddDate(40, 0, 2), "ccc", dead, false)
	wrong := s.copy()
	run(start.AddDate(0, 0, 3), "dddd", alive, false)
	baseline := func() string {
		r := s.read()
		defer r.Close()
		c, _, _ := r.Oldest(pageA, Good, must(r.Link(pageA)).Accepted)
		return string(must(r.Content(c.Record, 10)))
	}
	if s.want(pageA, "dddd"); baseline() != "bb" {
		t.Errorf("drift is measured from %q", baseline())
	}
	run(start.AddDate(0, 0, 4), "eeeee", alive, true)

	want := s.facts()
	end := start.AddDate(0, 0, 4)
	isLate := func(c Capture) bool { return c.At.After(end) }
	b := want.Links[1]
	if baseline() != "eeeee" || len(want.Captures) != 5 || slices.ContainsFunc(want.Captures, isLate) || want.Mentions[0].Line != 5 ||
		len(b.History) != 3 || b.History[2].Verdict != link.Alive || !b.Last.At.Equal(end) || want.Runs[0].Command != "eeeee" {
		t.Errorf("baseline %q, and %+v", baseline(), want)
	}
	s.copy().merge(wrong).wantFacts(want)
	random := rand.New(rand.NewPCG(1, 2))
	for range 10 {
		s.refold(random)
		if diff := cmp.Diff(want, s.facts(), cmp.Comparer(func(a, b Check) bool { return a.Finding == b.Finding })); diff != "" {
			t.Fatal(diff)
		}
	}
}

func TestAClockThatWasResetChangesNoDate(t *testing.T) {
	s, then := newShop(t), earliestTrueTime.AddDate(0, 1, 0)
	s.writeAt(then, func(w writer) { w.capture(pageA, then, "first") })
	reset := time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC)
	s.writeAt(reset, func(w writer) { w.capture(pageA, reset, "second") })
	if s.want(pageA, "second"); !s.facts().Captures[0].At.Equal(then) {
		t.Errorf("got %+v", s.facts().Captures)
	}
}

func TestAnAcceptanceAheadOfItsCaptureIsNotPinned(t *testing.T) {
	s, now := newShop(t), earliestTrueTime.AddDate(0, 1, 0)
	for _, at := range []time.Time{now.AddDate(1, 0, 0), now} {
		s.writeAt(at, func(w writer) { check(w.AcceptFrom(pageA, at)) })
	}
	if got := must(s.read().Link(pageA)).Accepted; !got.Equal(now) {
		t.Errorf("drift is measured from %v", got)
	}
}
