package crawl

import (
	"context"
	"errors"
	"iter"
	"net/url"
	"sync"
	"time"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/web/fetch"
	"github.com/holdfast/holdfast/link"
)

// Report receives results, one at a time and in no set order. An error ends the run.
type Report func(link.Result) error

// Check gives a verdict on each distinct link. The sequence is read to its end
// first, so that a result has all its citations.
//
// If ctx ends or has a deadline, the links that were not reached in time are
// reported as unknown, and that is no error.
func (e *Engine) Check(ctx context.Context, links iter.Seq[link.Mention], report Report) error {
	return e.newRun(ctx, report).list(links)
}

// Archive is [Engine.Check], and keeps each page with its assets and each
// source's document. A result is reported once its capture is on disk.
func (e *Engine) Archive(ctx context.Context, links iter.Seq[link.Mention], report Report) error {
	r := e.newRun(ctx, report)
	r.keep = true
	return r.list(links)
}

// URLs turns bare URLs into the links that [Engine.Check] takes.
func URLs(urls ...string) iter.Seq[link.Mention] {
	return func(yield func(link.Mention) bool) {
		for _, u := range urls {
			if !yield(link.Mention{URL: u}) {
				return
			}
		}
	}
}

const (
	// maxAside bounds the tasks in memory besides those that hold a turn in their lane.
	maxAside = maxOpenHosts
	// remembered is how many answers a run holds, so as not to ask twice. Past it the store has most of them.
	remembered = 20_000
	// maxDoubted is how many links may fail to connect before the run concludes that there is no network.
	maxDoubted = 20_000
)

// A run is one pass of the engine over a frontier.
type run struct {
	*Engine
	// ctx ends early enough before the caller's deadline to finish the report.
	ctx   context.Context
	abort context.CancelFunc
	// cutShort says that ctx ended before the frontier did.
	cutShort bool

	keep bool
	// hasCaptures spares a store that is only used for checking two look-ups a link.
	hasCaptures bool
	scope       *scope // of a run that follows links
	// reader gets each page of a site that is walked.
	reader func(Content)

	frontier *storage.Frontier
	// users holds the credentials in cited URLs, which must not reach the frontier.
	users    map[link.URL]*url.Userinfo
	loads    *memo[loadKey, loaded]
	assets   *memo[link.URL, asset]
	resolved *memo[link.URL, resolved]
	batchers sync.Map // by lane
	aside    chan struct{}
	work     sync.WaitGroup

	mu          sync.Mutex
	lanes       map[string]*lane
	ready       []*lane
	active      int
	doubted     []*visit
	done, total int
	err         error

	reportMu sync.Mutex
	emit     Report
}

func (e *Engine) newRun(ctx context.Context, report Report) *run {
	r := &run{
		Engine: e, emit: report,
		users:    map[link.URL]*url.Userinfo{},
		loads:    newMemo[loadKey, loaded](remembered / 4),
		assets:   newMemo[link.URL, asset](remembered),
		resolved: newMemo[link.URL, resolved](remembered),
		aside:    make(chan struct{}, maxAside),
		lanes:    map[string]*lane{},
	}
	for range e.store.Captures("") {
		r.hasCaptures = true
		break
	}
	r.ctx, r.abort = context.WithCancel(ctx)
	return r
}

func (r *run) list(links iter.Seq[link.Mention]) (err error) {
	defer r.abort()
	if r.frontier, err = r.store.Frontier(""); err != nil {
		return err
	}
	if err := r.takeIn(links); err != nil {
		return err
	}
	err = r.drain()
	// After a signal there is no time for this, and the next run sees to it.
	if !r.cutShort {
		r.frontier.Drop()
	}
	return err
}

// drain works the frontier off, and reports every task in it whatever happens.
func (r *run) drain() error {
	waiting, err := r.frontier.Lanes()
	if err != nil {
		return err
	}
	lanes := r.planLanes(waiting)
	if deadline, ok := r.ctx.Deadline(); ok {
		var cancel context.CancelFunc
		r.ctx, cancel = context.WithDeadline(r.ctx, deadline.Add(-closingTime(time.Until(deadline), r.total)))
		defer cancel()
	}
	stopProgress := r.showProgress()
	defer stopProgress()
	r.mu.Lock()
	r.ready = lanes
	r.openLanes()
	r.mu.Unlock()
	r.work.Wait()

	offline := r.inDoubt(r.ctx)
	for _, v := range r.doubted {
		if offline {
			v.check, v.learned, v.found = storage.Check{At: time.Now(), Finding: link.Because(link.NoNetwork, "")}, false, nil
		}
		r.work.Go(v.finish)
	}
	r.work.Wait()
	if err := r.store.Sync(); r.err == nil {
		r.err = err
	}
	if r.cutShort = r.ctx.Err() != nil; r.err == nil && offline && !errors.Is(r.ctx.Err(), context.Canceled) {
		return ErrNoNetwork
	}
	return r.err
}

// closingTime is what a run sets aside to commit, and to report the tasks that it never got to.
func closingTime(left time.Duration, tasks int) time.Duration {
	return min(left/10, 2*time.Second) + min(time.Duration(tasks)*30*time.Microsecond, left/2)
}

// conclude finishes a visit, unless its failure may be our own network's.
func (r *run) conclude(v *visit) {
	if !v.learned || !mayBeOurNetwork(v.check.Reason) || v.url.IsLoopback() || !r.inDoubt(r.ctx) {
		v.finish()
		return
	}
	// Another host may yet answer, so the verdict waits for the end of the run.
	r.mu.Lock()
	r.doubted = append(r.doubted, v)
	hopeless := len(r.doubted) == maxDoubted
	r.mu.Unlock()
	if hopeless {
		r.fail(ErrNoNetwork)
	}
}

func (r *run) report(results []link.Result) {
	r.reportMu.Lock()
	defer r.reportMu.Unlock()
	for _, result := range results {
		if r.emit == nil {
			break
		}
		if err := r.emit(result); err != nil {
			r.emit = nil
			r.fail(err)
		}
	}
}

// fail ends the run. The first error is the one that it returns.
func (r *run) fail(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err == nil {
		r.err = err
	}
	r.abort()
}

// finding returns what an error means for a link. One that is not about the link ends the run.
func (r *run) finding(err error) link.Finding {
	var failure *link.Failure
	if errors.As(err, &failure) {
		return failure.Finding
	}
	if !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded) {
		r.fail(err)
	}
	r.mu.Lock()
	cause := r.err
	r.mu.Unlock()
	var proxy *fetch.ProxyError
	switch {
	case errors.As(cause, &proxy):
		return link.Because(link.ProxyError, cause.Error())
	case cause == ErrNoNetwork:
		return link.Because(link.NoNetwork, "")
	case cause != nil:
		return link.Because(link.LocalFault, cause.Error())
	case errors.Is(err, context.DeadlineExceeded):
		return link.Because(link.OutOfTime, "")
	}
	return link.Because(link.Interrupted, "")
}
