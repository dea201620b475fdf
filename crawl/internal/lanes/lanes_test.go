package lanes

import (
	"cmp"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/holdfast/holdfast/internal/dev/storetest"
	"github.com/holdfast/holdfast/internal/storage"
)

// newFeeder has so many tasks in each of so many lanes, which have two turns.
func newFeeder(t *testing.T, lanes, tasks int, opts Options, work Work) *Feeder {
	frontier, err := storage.Of(storetest.Open(t, t.TempDir())).Frontier("")
	if err != nil {
		t.Fatal(err)
	}
	var batch []*storage.Task
	for i := range lanes * tasks {
		batch = append(batch, &storage.Task{Key: fmt.Sprint(i), Lane: fmt.Sprint(i % lanes)})
	}
	if err := frontier.Add(batch)(); err != nil {
		t.Fatal(err)
	}
	opts.Plan = func(string) Plan { return Plan{Turns: 2, Round: 4, Ahead: func(int) time.Duration { return 0 }} }
	opts.Start = func(*storage.Task) Work { return work }
	opts.MaxWorkers = cmp.Or(opts.MaxWorkers, 100)
	opts.Fail = func(err error) { t.Error(err) }
	f, err := New(frontier, opts)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// feed works off a new feeder, and returns how long that took.
func feed(t *testing.T, lanes, tasks int, opts Options, work Work) time.Duration {
	f := newFeeder(t, lanes, tasks, opts, work)
	began := time.Now()
	f.Run()
	if p := f.Progress(0); p.Done != lanes*tasks || len(f.lanes)+len(f.busy)+len(f.resume) > 0 {
		t.Errorf("%d done; %d lanes are still held", p.Done, len(f.lanes)+len(f.busy)+len(f.resume))
	}
	return time.Since(began)
}

func TestMemoryHoldsAWindow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var underWay atomic.Int64
		feed(t, 50, 9, Options{MaxOpen: 3, MaxYielded: 4}, func(yield func()) {
			defer underWay.Add(-1)
			if n := underWay.Add(1); n > 3*2+4 {
				t.Errorf("%d tasks under way", n)
			}
			yield()
			time.Sleep(time.Second)
		})
	})
}

func TestATaskThatYieldsHoldsUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		opts := Options{MaxOpen: 1, MaxYielded: 100}
		holding := feed(t, 1, 9, opts, func(func()) { time.Sleep(time.Second) })
		yielding := feed(t, 1, 9, opts, func(yield func()) {
			yield()
			time.Sleep(time.Second)
		})
		// The first task goes alone, and the rest two at a time.
		if holding != 5*time.Second || yielding != time.Second {
			t.Errorf("%v holding their turns, %v yielding", holding, yielding)
		}
	})
}

func TestManyLanesShareTheWorkers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		took := feed(t, 3*sharedTurns, 2, Options{MaxOpen: 3 * sharedTurns, MaxWorkers: 600}, func(func()) { time.Sleep(time.Second) })
		// Toward the end, the few lanes that are left have more than their share, and do not wait.
		if took < 9*time.Second || took > 10*time.Second {
			t.Errorf("6,000 tasks of a second took 600 workers %v", took)
		}
	})
}

func TestAnAbandonedFeederFinishesOnlyWhatItHasRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFeeder(t, 5, 10, Options{MaxOpen: 2}, func(func()) { time.Sleep(time.Second) })
		time.AfterFunc(time.Second/2, f.Abandon)
		f.Run()
		// Two lanes were open, each with a round of four.
		if done := f.Progress(0).Done; done != 8 || f.Dropped() != 42 {
			t.Errorf("%d done, %d dropped", done, f.Dropped())
		}
	})
}
