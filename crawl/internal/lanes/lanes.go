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

// Work is what a task does. It holds a turn in its lane until it ends or calls yield, which it may do again.
type Work func(yield func())

// Options configure a [Feeder].
type Options struct {
	Plan func(lane string) Plan
	// Start returns a task's work, or nil if it has dealt with the task on the spot.
	Start func(*storage.Task) Work
	// Fail is told if the frontier cannot be read.
	Fail func(error)

	// MaxOpen bounds the lanes that are fed at once, and MaxYielded the tasks that go on without a turn.
	MaxOpen, MaxYielded int
	// MaxWorkers bounds the tasks that have not yielded, except in lanes that a run is likely to wait for.
	MaxWorkers int
	// Growing says that [Feeder.Added] may bring more tasks.
	Growing bool
	// ByDepth finishes a lane's tasks of one depth before it starts a deeper one.
	ByDepth bool
}

// A Feeder works a frontier off. It is safe for concurrent use.
type Feeder struct {
	opts     Options
	frontier storage.Queue
	running  sync.WaitGroup

	mu sync.Mutex
	// lanes holds those that have tasks, and busy those that have some under way.
	lanes map[string]*lane
	busy  map[*lane]bool
	// inLine holds the lanes that are still to be opened, and due those that wait for a
	// worker. Pressing ones have more than their share of the work, and get one at once.
	inLine, due, pressing []*lane
	// open counts lanes, workers the tasks that have not yielded, and givenUp those that go on without a turn.
	open, workers, givenUp int
	// resume holds where each finished lane of a growing frontier left off.
	resume      map[string]*storage.Task
	done, total int
	// abandoned says that no more tasks are to be read, and dropped counts those that were not.
	abandoned bool
	dropped   int
}

// New returns a feeder for the tasks that wait in a frontier.
func New(frontier storage.Queue, opts Options) (*Feeder, error) {
	waiting, err := frontier.Lanes()
	if err != nil {
		return nil, err
	}
	f := &Feeder{opts: opts, frontier: frontier,
		lanes: make(map[string]*lane, len(waiting)), busy: map[*lane]bool{}, resume: map[string]*storage.Task{}}
	ahead := make(map[*lane]time.Duration, len(waiting))
	for name, n := range waiting {
		l := f.lane(name)
		l.waiting, l.state = n, inLine
		f.total += n
		ahead[l] = opts.Plan(name).Ahead(n)
	}
	// A run takes as long as its slowest lane, so that starts first.
	f.inLine = slices.SortedFunc(maps.Keys(ahead), func(a, b *lane) int {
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
	f.hire()
	f.mu.Unlock()
	f.running.Wait()
}

// Abandon lets Run return without the tasks that have not been read from the frontier.
func (f *Feeder) Abandon() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.abandoned = true
	for _, l := range f.inLine {
		f.dropUnread(l)
		l.state = closed
	}
	f.inLine = nil
}

// Dropped returns the number of tasks that were abandoned.
func (f *Feeder) Dropped() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.dropped
}

// dropUnread empties a lane that has no round in hand, if the feeder is abandoned. The caller holds the mutex.
func (f *Feeder) dropUnread(l *lane) {
	if f.abandoned && len(l.round) == 0 {
		f.dropped += l.waiting
		l.waiting = 0
	}
}

// Added tells of tasks that the frontier has gained.
func (f *Feeder) Added(tasks []*storage.Task) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, task := range tasks {
		l := f.lane(task.Lane)
		l.waiting++
		f.total++
		if l.state == closed {
			l.state, f.inLine = inLine, append(f.inLine, l)
		}
		f.review(l)
	}
	f.openLanes()
	f.hire()
}

// lane returns the lane of a name. The caller holds the mutex.
func (f *Feeder) lane(name string) *lane {
	l := f.lanes[name]
	if l == nil {
		l = &lane{name: name, last: f.resume[name]}
		f.lanes[name] = l
	}
	return l
}

// openLanes opens lanes while there is room. The caller holds the mutex.
func (f *Feeder) openLanes() {
	n := min(len(f.inLine), f.opts.MaxOpen-f.open)
	f.open += n
	for range n {
		l := shift(&f.inLine)
		l.state = resting
		f.review(l)
	}
}

// retire forgets a lane if it has nothing more to do. The caller holds the mutex.
func (f *Feeder) retire(l *lane) {
	if l.state != closed || l.underWay > 0 {
		return
	}
	delete(f.lanes, l.name)
	if f.opts.Growing {
		f.resume[l.name] = l.last
	}
}
