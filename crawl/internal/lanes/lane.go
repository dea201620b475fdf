package lanes

import (
	"cmp"
	"sync"

	"github.com/holdfast/holdfast/internal/storage"
)

// A lane is one queue while it has tasks. The Feeder's mutex guards it.
type lane struct {
	name string
	plan *Plan // nil until the lane is first fed

	waiting  int  // tasks in the frontier
	underWay int  // tasks that have started and not finished
	turns    int  // those of them that hold a turn
	lined    bool // it is being fed, or in line to be
	begun    bool // a task has had its turn
	changed  sync.Cond
	// last is the task that was read last.
	last *storage.Task
}

func (l *lane) batches() bool { return l.plan.Expect != nil }

func (l *lane) expect(change int) {
	if l.batches() {
		l.plan.Expect(change)
	}
}

func (l *lane) hasFreeTurn() bool {
	if !l.begun && !l.batches() {
		return l.turns == 0 // so that a host that allows one request gets the most pressing
	}
	return l.turns < l.plan.Turns
}

// feed starts a lane's tasks until it has none waiting, and all have had their turn.
func (f *Feeder) feed(l *lane) {
	if l.plan == nil {
		l.plan = new(f.opts.Plan(l.name))
	}
	for n := f.nextRound(l); n > 0; n = f.nextRound(l) {
		tasks, err := f.frontier.Next(l.name, l.last, n)
		if len(tasks) < n {
			f.opts.Fail(cmp.Or(err, storage.ErrBadIndex))
			f.mu.Lock()
			l.waiting -= n - len(tasks)
			f.mu.Unlock()
		}
		l.expect(1)
		for _, task := range tasks {
			f.start(l, task)
		}
		l.expect(-1)
	}
}

// nextRound waits until a lane can take more tasks, and returns how many. If that is none, it closes the lane.
func (f *Feeder) nextRound(l *lane) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	for l.waiting == 0 && l.turns > 0 || l.batches() && l.turns > l.plan.Turns-l.plan.Round {
		l.changed.Wait()
	}
	if l.waiting == 0 {
		l.lined = false
		f.retire(l)
		f.open--
		f.openLanes()
	}
	return min(l.waiting, l.plan.Round)
}

// start waits for a turn in the lane, and sets a task going.
func (f *Feeder) start(l *lane, task *storage.Task) {
	deeper := f.opts.ByDepth && !l.batches() && l.last != nil && task.Depth > l.last.Depth
	work := f.opts.Start(task)

	f.mu.Lock()
	l.last = task
	if work == nil {
		l.waiting--
		f.done++
		f.mu.Unlock()
		return
	}
	for !l.hasFreeTurn() || deeper && l.underWay > 0 {
		l.changed.Wait()
	}
	l.waiting--
	l.turns++
	l.underWay++
	f.busy[l] = true
	f.mu.Unlock()

	l.expect(1)
	f.running.Go(func() {
		t := &turn{feeder: f, lane: l}
		work.Ask(t.yield)
		t.yield()
		work.Finish()
		t.end()
	})
}

// A turn is one task's place in its lane.
type turn struct {
	feeder *Feeder
	lane   *lane
	once   sync.Once
	// given says that the turn has gone to another task.
	given bool
}

func (t *turn) yield() {
	t.once.Do(func() {
		f, l := t.feeder, t.lane
		if l.batches() {
			l.expect(-1)
			return
		}
		select {
		case f.yielded <- struct{}{}:
			t.given = true
			f.mu.Lock()
			defer f.mu.Unlock()
			l.freeTurn()
		default:
			// With too many tasks going on already, this one keeps its turn, which holds up its own lane alone.
		}
	})
}

// freeTurn lets the lane's next task start. The caller holds the mutex.
func (l *lane) freeTurn() {
	l.turns--
	l.begun = true
	l.changed.Signal()
}

// end takes a finished task off its lane.
func (t *turn) end() {
	f, l := t.feeder, t.lane
	f.mu.Lock()
	if t.given {
		<-f.yielded
		l.changed.Signal()
	} else {
		l.freeTurn()
	}
	l.underWay--
	f.done++
	idle := l.underWay == 0 && l.waiting == 0
	if l.underWay == 0 {
		delete(f.busy, l)
		f.retire(l)
	}
	f.mu.Unlock()
	if idle && l.plan.Idle != nil {
		l.plan.Idle()
	}
}
