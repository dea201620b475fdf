package lanes

import (
	"cmp"

	"github.com/holdfast/holdfast/internal/storage"
)

// sharedTurns is how many turns the open lanes have between them, though none has less than one.
const sharedTurns = 1000

// A lane is one queue while it has tasks. The Feeder's mutex guards it, but for
// plan, round and last, which belong to the worker that feeds it.
type lane struct {
	name  string
	state state

	waiting  int  // tasks that have not started
	underWay int  // tasks that have started and not finished
	turns    int  // those of them that hold a turn
	begun    bool // a task has had its turn

	plan *Plan // nil until the lane is first fed
	// round holds the waiting tasks that have been read from the frontier, and last is the one before them.
	round []*storage.Task
	last  *storage.Task
}

// A state says where a lane stands.
type state int

const (
	closed  state = iota // no task waits, and none holds a turn
	inLine               // to be opened
	resting              // it is open, and can start no task just now
	due                  // a worker feeds it, or is about to
)

func (l *lane) batches() bool { return l.plan != nil && l.plan.Expect != nil }

func (l *lane) expect(change int) {
	if l.batches() {
		l.plan.Expect(change)
	}
}

// share returns the turns that fall to a lane, by the work that it has left as against
// the average. With many lanes open, more tasks would only cost memory and connections.
func (f *Feeder) share(l *lane) int {
	weight := float64(l.waiting+l.underWay) * float64(len(f.lanes)) / float64(f.total-f.done)
	return max(int(weight*sharedTurns/float64(f.open)), 1)
}

// mayStart reports whether the lane's next task may start. The caller holds the mutex.
func (f *Feeder) mayStart(l *lane) bool {
	switch {
	case l.waiting == 0:
		return false
	case l.batches():
		return len(l.round) > 0 || l.turns <= l.plan.Turns-l.plan.Round
	case f.opts.ByDepth && l.underWay > 0 && len(l.round) > 0 && l.round[0].Depth > l.last.Depth:
		return false
	case !l.begun:
		return l.turns == 0 // so that a host that allows one request gets the most pressing
	}
	return l.turns < min(f.share(l), l.plan.Turns)
}

// feed takes tasks off a due lane until one has work, and gives that a turn.
// It returns nil if none may start.
func (f *Feeder) feed(l *lane) *turn {
	if l.plan == nil {
		l.plan = new(f.opts.Plan(l.name))
	}
	for {
		f.mu.Lock()
		f.dropUnread(l)
		mayStart, waiting := f.mayStart(l), l.waiting
		f.mu.Unlock()
		if !mayStart {
			return nil
		}
		if len(l.round) == 0 {
			f.readRound(l, min(waiting, l.plan.Round))
			continue
		}
		t := f.start(l)
		if t != nil {
			return t
		}
	}
}

func (f *Feeder) readRound(l *lane, n int) {
	tasks, err := f.frontier.Next(l.name, l.last, n)
	if len(tasks) < n {
		f.opts.Fail(cmp.Or(err, storage.ErrBadIndex))
		f.mu.Lock()
		l.waiting -= n - len(tasks)
		f.mu.Unlock()
	}
	l.round = tasks
	if len(tasks) > 0 {
		l.expect(1) // no batch leaves before the whole round has started
	}
}

// start takes the first task of the round, and returns its turn if it has work.
func (f *Feeder) start(l *lane) *turn {
	l.last = l.round[0]
	l.round[0], l.round = nil, l.round[1:]
	if len(l.round) == 0 {
		defer l.expect(-1)
	}
	work := f.opts.Start(l.last)
	if work != nil {
		l.expect(1)
	}

	f.mu.Lock()
	defer f.mu.Unlock()
	l.waiting--
	if work == nil {
		f.done++
		return nil
	}
	l.turns++
	l.underWay++
	f.busy[l] = true
	return &turn{feeder: f, lane: l, work: work}
}
