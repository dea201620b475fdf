package lanes

import "sync"

// A lane has no goroutine of its own. One that can start a task is due, and a
// worker takes it. When the task ends, the worker goes on to the next lane that is
// due, with a stack that has already grown to what a task needs.

// review moves a resting lane on, if it can start a task or has none left. The caller holds the mutex.
func (f *Feeder) review(l *lane) {
	switch {
	case l.state != resting:
	case l.waiting == 0 && l.turns == 0:
		l.state = closed
		f.retire(l)
		f.open--
		f.openLanes()
	case !f.mayStart(l):
	case l.batches() || f.share(l) > 1:
		l.state, f.pressing = due, append(f.pressing, l)
	default:
		l.state, f.due = due, append(f.due, l)
	}
}

// takeDue returns a lane for one more worker, or nil. The caller holds the mutex.
func (f *Feeder) takeDue() *lane {
	queue := &f.pressing
	if len(*queue) == 0 && f.workers < f.opts.MaxWorkers {
		queue = &f.due
	}
	if len(*queue) == 0 {
		return nil
	}
	f.workers++
	return shift(queue)
}

func shift(queue *[]*lane) *lane {
	l := (*queue)[0]
	(*queue)[0], *queue = nil, (*queue)[1:]
	return l
}

// hire starts workers for the lanes that are due. The caller holds the mutex.
func (f *Feeder) hire() {
	for l := f.takeDue(); l != nil; l = f.takeDue() {
		f.running.Go(func() { f.work(l) })
	}
}

// work runs one task after another, while a lane is due for it.
func (f *Feeder) work(l *lane) {
	for l != nil {
		t := f.feed(l)
		f.mu.Lock()
		l.state = resting
		f.review(l)
		f.hire()
		f.mu.Unlock()
		if t != nil {
			t.run()
		}
		l = f.moveOn(t)
	}
}

// moveOn ends a worker's task, if it had one, and returns its next lane, or nil.
func (f *Feeder) moveOn(t *turn) *lane {
	f.mu.Lock()
	if t == nil || !t.yielded {
		f.workers--
	}
	idle := false
	if t != nil {
		idle = t.end()
	}
	next := f.takeDue()
	f.hire()
	f.mu.Unlock()
	if idle && t.lane.plan.Idle != nil {
		t.lane.plan.Idle()
	}
	return next
}

// A turn is one task's place in its lane.
type turn struct {
	feeder *Feeder
	lane   *lane
	work   Work
	once   sync.Once
	// yielded says that the task no longer counts as a worker's, and gaveUp that its turn has gone to another task.
	yielded, gaveUp bool
}

func (t *turn) run() {
	t.work(func() { t.once.Do(t.yield) })
	t.once.Do(func() { t.lane.expect(-1) })
}

func (t *turn) yield() {
	f, l := t.feeder, t.lane
	l.expect(-1)
	f.mu.Lock()
	defer f.mu.Unlock()
	t.yielded = true
	f.workers--
	// With too many tasks going on already, this one keeps its turn, which holds up its own lane alone.
	if !l.batches() && f.givenUp < f.opts.MaxYielded {
		t.gaveUp = true
		f.givenUp++
		l.turns--
		l.begun = true
		f.review(l)
	}
	f.hire()
}

// end takes a finished task off its lane, and reports whether it was the last. The caller holds the mutex.
func (t *turn) end() (idle bool) {
	f, l := t.feeder, t.lane
	if t.gaveUp {
		f.givenUp--
	} else {
		l.turns--
		l.begun = true
	}
	l.underWay--
	f.done++
	if l.underWay == 0 {
		delete(f.busy, l)
		f.retire(l)
	}
	f.review(l)
	return l.underWay == 0 && l.waiting == 0
}
