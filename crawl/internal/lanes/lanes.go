// Package lanes feeds a run's tasks from the frontier on disk to whoever works
// them off, a few at a time, so that memory holds only a window of the work.
//
// A lane is the queue of one host or source. It has a few turns, and a task
// starts when it gets one. A task that has to wait for something other than the
// lane's own pace yields its turn, so that it holds up no other. The package
// knows nothing of what a task does.
package lanes

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/holdfast/holdfast/internal/storage"
)

// A Plan says how one lane is fed.
type Plan struct {
	// Turns is how many tasks may hold a turn at once.
	Turns int
	// Round is how many tasks are read from the frontier at once.
	Round int
	// Ahead estimates the time that n tasks take, and WaitsFor names what sets that pace.
	Ahead    func(n int) time.Duration
	WaitsFor string

	// Expect, if set, makes this a lane whose tasks gather in batches. It starts a
	// whole round together, and tells of each change in the number of those that may
	// yet join a batch. Its tasks keep their turns to the end, and yield only that claim.
	Expect func(change int)
	// Idle, if set, is called when the lane has no task left.
	Idle func()
}

// Work is what a task does, in a goroutine of its own.
type Work interface {
	// Ask runs with a turn in the lane. Yield gives that up early, and may be called again.
	Ask(yield func())
	// Finish runs after it, without one.
	Finish()
}

// Options configure a [Feeder].
type Options struct {
	Plan func(lane string) Plan
	// Start returns a task's work, or nil if it has dealt with the task on the spot.
	Start func(*storage.Task) Work
	// Fail is told if the frontier cannot be read.
	Fail func(error)

	// MaxOpen bounds the lanes that are fed at once, and MaxYielded the tasks that go on without a turn.
	MaxOpen, MaxYielded int
	// Growing says that [Feeder.Added] may bring more tasks.
	Growing bool
	// ByDepth finishes a lane's tasks of one depth before it starts a deeper one.
	ByDepth bool
}

// A Feeder works a frontier off. It is safe for concurrent use.
type Feeder struct {
	opts     Options
	frontier *storage.Frontier
	yielded  chan struct{}
	running  sync.WaitGroup

	mu sync.Mutex
	// lanes holds those that have tasks, and busy those that have some under way.
	lanes map[string]*lane
	busy  map[*lane]bool
	// ready holds the lanes that are in line to be fed.
	ready []*lane
	open  int
	// resume holds where each finished lane of a growing frontier left off.
	resume      map[string]*storage.Task
	done, total int
}

// New returns a feeder for the tasks that wait in a frontier.
func New(frontier *storage.Frontier, opts Options) (*Feeder, error) {
	waiting, err := frontier.Lanes()
	if err != nil {
		return nil, err
	}
	f := &Feeder{opts: opts, frontier: frontier, yielded: make(chan struct{}, opts.MaxYielded),
		lanes: make(map[string]*lane, len(waiting)), busy: map[*lane]bool{}, resume: map[string]*storage.Task{}}
	ahead := make(map[*lane]time.Duration, len(waiting))
	for name, n := range waiting {
		l := f.lane(name)
		l.waiting, l.lined = n, true
		f.total += n
		ahead[l] = opts.Plan(name).Ahead(n)
	}
	// A run takes as long as its slowest lane, so that starts first.
	f.ready = slices.SortedFunc(maps.Keys(ahead), func(a, b *lane) int {
		return cmp.Or(cmp.Compare(ahead[b], ahead[a]), b.waiting-a.waiting, strings.Compare(a.name, b.name))
	})
	return f, nil
}

// Total returns the number of tasks so far.
func (f *Feeder) Total() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.total
}

// Run returns when every task has finished. It may be called again for tasks that are added later.
func (f *Feeder) Run() {
	f.mu.Lock()
	f.openLanes()
	f.mu.Unlock()
	f.running.Wait()
}

// Added tells of tasks that the frontier has gained.
func (f *Feeder) Added(tasks []*storage.Task) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, task := range tasks {
		l := f.lane(task.Lane)
		l.waiting++
		f.total++
		l.changed.Signal()
		if !l.lined {
			l.lined = true
			f.ready = append(f.ready, l)
		}
	}
	f.openLanes()
}

// lane returns the lane of a name. The caller holds the mutex.
func (f *Feeder) lane(name string) *lane {
	l := f.lanes[name]
	if l == nil {
		l = &lane{name: name, last: f.resume[name]}
		l.changed.L = &f.mu
		f.lanes[name] = l
	}
	return l
}

// openLanes starts lanes while there is room. The caller holds the mutex.
func (f *Feeder) openLanes() {
	for len(f.ready) > 0 && f.open < f.opts.MaxOpen {
		l := f.ready[0]
		f.ready[0], f.ready = nil, f.ready[1:]
		f.open++
		f.running.Go(func() { f.feed(l) })
	}
}

// retire forgets a lane if it has nothing more to do. The caller holds the mutex.
func (f *Feeder) retire(l *lane) {
	if l.lined || l.underWay > 0 {
		return
	}
	delete(f.lanes, l.name)
	if f.opts.Growing {
		f.resume[l.name] = l.last
	}
}
