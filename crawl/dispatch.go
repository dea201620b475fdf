package crawl

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/holdfast/holdfast/crawl/internal/lanes"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
)

const (
	// maxWorkers bounds the tasks that hold a turn in an ordinary lane, and maxYielded those that hold none.
	maxWorkers, maxYielded = 1000, 1000
	// maxUnproven is how many links may fail with no proof of a network before the run gives up.
	maxUnproven = 20_000

	// After a signal, a run of more than longRun tasks reports those that are left for no longer than closingGrace.
	longRun, closingGrace = 10_000, 500 * time.Millisecond

	progressEvery = 200 * time.Millisecond
)

// A dispatcher makes a visit of each task in a frontier, and reports it even if the run is cut short.
type dispatcher struct {
	*run
	policy   policy
	feeder   *lanes.Feeder
	reporter reporter
	// cutShort says that the context ended before the frontier did.
	cutShort bool

	mu sync.Mutex
	// postponed holds the visits that wait for the end of the run.
	postponed []*visit
}

func newDispatcher(r *run, p policy, report Report) *dispatcher {
	return &dispatcher{run: r, policy: p, reporter: reporter{report: report}}
}

// drain works a frontier off. The caller has set the options that say how it grows.
func (d *dispatcher) drain(frontier storage.Queue, opts lanes.Options) (err error) {
	opts.Plan, opts.Start, opts.Fail = d.plan, d.start, d.fail
	opts.MaxOpen, opts.MaxWorkers, opts.MaxYielded = d.policy.openLanes(d.web.OpenHosts()), maxWorkers, maxYielded
	d.feeder, err = lanes.New(frontier, opts)
	if err != nil {
		return err
	}
	if deadline, ok := d.ctx.Deadline(); ok {
		var cancel context.CancelFunc
		d.ctx, cancel = context.WithDeadline(d.ctx, deadline.Add(-closingTime(time.Until(deadline), d.feeder.Total())))
		defer cancel()
	}
	stopProgress := d.showProgress()
	defer stopProgress()
	stopWatching := context.AfterFunc(d.ctx, d.hurry)
	defer stopWatching()

	d.feeder.Run()
	for len(d.postponed) > 0 {
		d.takeUpPostponed()
		d.feeder.Run()
	}
	d.fail(d.store.Sync())
	d.cutShort = d.ctx.Err() != nil
	if n := d.feeder.Dropped(); n > 0 {
		d.opts.Note(fmt.Sprintf("stopped with %d more links never asked, which the report leaves out", n))
	}
	return d.conclusion()
}

// hurry bounds the time that a long run takes to end, if it was the caller that stopped it.
func (d *dispatcher) hurry() {
	if errors.Is(d.ctx.Err(), context.Canceled) && d.failure() == nil && d.feeder.Total() > longRun {
		time.AfterFunc(closingGrace, d.feeder.Abandon)
	}
}

// closingTime is what a run sets aside to commit, and to report the tasks that it never got to.
func closingTime(left time.Duration, tasks int) time.Duration {
	return min(left/10, 2*time.Second) + min(time.Duration(tasks)*30*time.Microsecond, left/2)
}

// conclusion returns the error of a run that has ended, if it has one.
func (d *dispatcher) conclusion() error {
	switch {
	case d.failure() != nil:
		return d.failure()
	case errors.Is(d.ctx.Err(), context.Canceled):
		return nil
	case d.reporter.noNetwork != "":
		return noNetwork(d.reporter.noNetwork)
	}
	if line := d.reporter.silence(); line != "" {
		d.opts.Note(line)
	}
	return nil
}

// plan says how the lane of a host or a source is fed.
func (d *dispatcher) plan(lane string) lanes.Plan {
	b := d.policy.batcher(lane)
	if b == nil {
		route := d.web.HostRoute(lane)
		// One task is always waiting at the scheduler, and the rest stay on disk.
		return lanes.Plan{Turns: max(route.InFlight+route.InFlight/4, 2), Round: 16,
			Ahead: route.Ahead, WaitsFor: route.Key, Idle: func() { d.web.Release(lane) }}
	}
	round := max(4*b.size(), 32)
	plan := lanes.Plan{Turns: 2 * round, Round: round, Expect: b.expect, WaitsFor: lane, Ahead: func(int) time.Duration { return 0 }}
	if len(b.info.APIs) > 0 {
		route := d.web.APIRoute(b.info.Name, &b.info.APIs[0])
		plan.WaitsFor = route.Key
		plan.Ahead = func(n int) time.Duration { return route.Ahead((n + b.size() - 1) / b.size()) }
	}
	return plan
}

// start returns a task's work, or nil if it needs no request and has been reported.
func (d *dispatcher) start(task *storage.Task) lanes.Work {
	v := d.newVisit(d.policy, task)
	settled := v.fillFromCache()
	if !settled && d.ctx.Err() == nil {
		return func(yield func()) { d.work(v, yield) }
	}
	if !settled {
		v.endWith(d.finding(d.ctx.Err()))
	}
	d.finish(v)
	return nil
}

// work takes a visit from its turn in the lane to its end.
func (d *dispatcher) work(v *visit, yield func()) {
	admission := d.policy.admit(v)
	if admission == atOnce {
		v.ask(yield)
	}
	if d.policy.lingers() || v.outcome.source != nil {
		yield()
	}
	switch {
	case admission == notAtAll:
		v.save()
	case admission == atTheEnd, v.check.Reason == link.NoNetwork: // another host may yet prove the network
		d.postpone(v)
	default:
		v.complete()
		d.finish(v)
	}
}

func (d *dispatcher) finish(v *visit) {
	v.save()
	d.fail(d.reporter.add(v.results()))
}

func (d *dispatcher) postpone(v *visit) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.postponed = append(d.postponed, v)
	if len(d.postponed) >= maxUnproven && v.check.Reason == link.NoNetwork {
		d.fail(noNetwork(v.check.Detail))
	}
}

// takeUpPostponed gives the postponed visits their last try.
func (d *dispatcher) takeUpPostponed() {
	d.mu.Lock()
	visits := d.postponed
	d.postponed = nil
	d.mu.Unlock()

	var group errgroup.Group
	group.SetLimit(min(d.web.OpenHosts(), maxWorkers))
	for _, v := range visits {
		group.Go(func() error {
			if v.check.Reason != link.NoNetwork || d.web.Verified() {
				v.ask(nil)
				v.complete()
			}
			d.finish(v)
			return nil
		})
	}
	group.Wait()
}

// showProgress reports progress until the function that it returns is called.
func (d *dispatcher) showProgress() (stop func()) {
	if d.opts.Progress == nil {
		return func() {}
	}
	began, quit := time.Now(), make(chan struct{})
	go func() {
		for {
			select {
			case <-quit:
				return
			case <-time.After(progressEvery):
			}
			p := d.feeder.Progress(time.Since(began))
			if deadline, ok := d.ctx.Deadline(); ok {
				p.Left = min(p.Left, time.Until(deadline))
			}
			d.opts.Progress(p)
		}
	}()
	return func() { quit <- struct{}{} }
}
