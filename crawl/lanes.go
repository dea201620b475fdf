package crawl

import (
	"cmp"
	"context"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/web/schedule"
	"github.com/holdfast/holdfast/link"
)

// A lane feeds the tasks of one host or source from the frontier to the
// scheduler, a few at a time. The run's mutex guards its counts.
type lane struct {
	name string
	// key and pace are what the scheduler will be asked with, as far as can be told beforehand.
	key  string
	pace schedule.Pace
	// batcher is set for a source's lane.
	batcher *batcher

	waiting  int // in the frontier
	underWay int
	turns    int  // the tasks under way that have not stepped aside
	open     bool // it is being fed, or in line to be
	begun    bool // a task has had its turn
	changed  sync.Cond
	last     *storage.Task
}

func (r *run) newLane(name string) *lane {
	l := &lane{name: name, key: name}
	l.changed.L = &r.mu
	sourceName, group, isSource := strings.Cut(name, sourceMark)
	if !isSource {
		_, l.pace = r.opts.pace(link.URL("http://"+net.JoinHostPort(name, "80")+"/"), route{}, 0)
	} else if source := r.opts.Sources.Named(sourceName); source != nil {
		l.batcher = r.batcher(source, group)
		if info := source.Info(); len(info.APIs) > 0 {
			l.key, l.pace = r.opts.pace(link.URL(info.APIs[0].Prefix), route{info.Name, &info.APIs[0]}, 0)
		}
	}
	return l
}

// ahead estimates the time that n of a lane's tasks take.
func (r *run) ahead(l *lane, n int) time.Duration {
	if l.batcher != nil {
		n = (n + l.batcher.size() - 1) / l.batcher.size()
	}
	return r.pacer.Ahead(l.key, l.pace, n)
}

// planLanes returns the lanes in the order to start them: the most time ahead first.
func (r *run) planLanes(waiting map[string]int) []*lane {
	lanes := make([]*lane, 0, len(waiting))
	ahead := make(map[*lane]time.Duration, len(waiting))
	for name, n := range waiting {
		l := r.newLane(name)
		l.waiting, l.open, r.lanes[name] = n, true, l
		r.total += n
		lanes, ahead[l] = append(lanes, l), r.ahead(l, n)
	}
	slices.SortFunc(lanes, func(a, b *lane) int {
		return cmp.Or(cmp.Compare(ahead[b], ahead[a]), b.waiting-a.waiting, strings.Compare(a.name, b.name))
	})
	return lanes
}

// queueFound finishes a task of a run that follows links, and wakes the lanes of those that it found.
func (r *run) queueFound(done *storage.Task, found []*storage.Task) error {
	added, full, err := r.frontier.Finish(done, found, r.scope.MaxPages)
	if full {
		r.scope.full.Store(true)
	}
	for _, task := range added {
		r.mu.Lock()
		if r.lanes[task.Lane] == nil {
			r.lanes[task.Lane] = r.newLane(task.Lane)
		}
		l := r.lanes[task.Lane]
		l.waiting++
		r.total++
		l.changed.Signal()
		if !l.open {
			l.open, r.ready = true, append(r.ready, l)
			r.openLanes()
		}
		r.mu.Unlock()
	}
	return err
}

// openLanes starts lanes while there is room. The caller holds the mutex.
func (r *run) openLanes() {
	most := r.openHosts
	if r.keep {
		most -= most / 4 // a task that keeps its page takes twice the memory
	}
	for ; len(r.ready) > 0 && r.active < most; r.ready = r.ready[1:] {
		l := r.ready[0]
		r.active++
		r.work.Go(func() { r.feed(l) })
	}
}

// window is how many of a lane's tasks may hold a turn: enough that one is
// always waiting at the scheduler, and few enough that the rest stay on disk.
func (l *lane) window() int {
	switch {
	case l.batcher != nil:
		return 2 * l.round()
	case !l.begun:
		return 1 // so that a host that allows one request gets the most pressing
	}
	return max(l.pace.InFlight+l.pace.InFlight/4, 2)
}

// round is how many tasks a lane reads at once. A source's lane also starts them
// together, so that its batches leave full.
func (l *lane) round() int {
	if l.batcher != nil {
		return max(4*l.batcher.size(), 32)
	}
	return 16
}

// feed starts a lane's tasks until it has none waiting, and all have had their turn.
func (r *run) feed(l *lane) {
	for {
		r.mu.Lock()
		for l.waiting == 0 && l.turns > 0 || l.batcher != nil && l.turns > l.round() {
			l.changed.Wait()
		}
		n := min(l.waiting, l.round())
		if n == 0 {
			l.open = false
			r.active--
			r.openLanes()
			r.mu.Unlock()
			return
		}
		r.mu.Unlock()

		tasks, err := r.frontier.Next(l.name, l.last, n)
		if len(tasks) < n {
			r.fail(cmp.Or(err, storage.ErrBadIndex))
			r.mu.Lock()
			l.waiting -= n - len(tasks)
			r.mu.Unlock()
		}
		l.batcher.expect(1)
		for _, task := range tasks {
			r.start(l, task)
		}
		l.batcher.expect(-1)
	}
}

// start waits for a turn in the lane, and sets a task going.
func (r *run) start(l *lane, task *storage.Task) {
	// A page's depth is its least only if all the shallower pages are done first.
	deeper := r.scope != nil && r.scope.Depth >= 0 && l.batcher == nil && l.last != nil && task.Depth > l.last.Depth
	l.last = task
	v := r.newVisit(task)
	recalled := v.recall()
	if recalled && r.scope == nil {
		v.finish()
		r.mu.Lock()
		l.waiting--
		r.done++
		r.mu.Unlock()
		return
	}
	r.mu.Lock()
	for l.turns >= l.window() || deeper && l.underWay > 0 {
		l.changed.Wait()
	}
	l.waiting--
	l.turns++
	l.underWay++
	r.mu.Unlock()

	aside := false
	t := &turn{key: l.key, leave: func() {
		// With too many tasks aside already, this one keeps its turn, which holds up its own lane alone.
		select {
		case r.aside <- struct{}{}:
			aside = true
			r.release(l, 1, 0)
		default:
		}
	}}
	if l.batcher != nil {
		// A source's task keeps its turn to the end, and only tells that it will bring no more keys.
		l.batcher.expect(1)
		t.leave = func() { l.batcher.expect(-1) }
	}
	work := func() {
		ctx := context.WithValue(r.ctx, turnKey{}, t)
		if !recalled {
			v.look(ctx)
		}
		stepAside(ctx)
		r.conclude(v)
		if aside {
			<-r.aside
			r.release(l, 0, 1)
		} else {
			r.release(l, 1, 1)
		}
	}
	if r.ctx.Err() != nil {
		work() // nothing is left to wait for
	} else {
		r.work.Go(work)
	}
}

func (r *run) release(l *lane, turns, tasks int) {
	r.mu.Lock()
	l.turns -= turns
	l.begun = true
	l.underWay -= tasks
	r.done += tasks
	finished := l.waiting == 0 && l.underWay == 0
	l.changed.Signal()
	r.mu.Unlock()
	if finished && l.batcher == nil {
		r.client.Release(l.key)
	}
}

// A turn is a task's place in its lane's window. It travels in the context, as
// whatever is about to wait for something other than the lane's host gives it up.
type turn struct {
	key   string
	once  sync.Once
	leave func()
}

type turnKey struct{}

// stepAside lets the next task of the lane start.
func stepAside(ctx context.Context) { stepAsideFor(ctx, "") }

// stepAsideFor steps aside unless the task is about to wait for its lane's own host.
func stepAsideFor(ctx context.Context, key string) {
	if t, ok := ctx.Value(turnKey{}).(*turn); ok && t.key != key {
		t.once.Do(t.leave)
	}
}
