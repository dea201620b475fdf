package crawl

import (
	"time"

	"github.com/holdfast/holdfast/link"
)

const progressEvery = 200 * time.Millisecond

// showProgress reports progress until the function that it returns is called.
func (r *run) showProgress() (stop func()) {
	if r.opts.Progress == nil {
		return func() {}
	}
	began, quit := time.Now(), make(chan struct{})
	go func() {
		for {
			select {
			case <-quit:
				return
			case <-time.After(progressEvery):
				r.opts.Progress(r.progress(time.Since(began)))
			}
		}
	}()
	return func() { quit <- struct{}{} }
}

func (r *run) progress(elapsed time.Duration) link.Progress {
	r.mu.Lock()
	p, backlog := link.Progress{Done: r.done, Total: r.total}, len(r.ready) > 0
	left := map[*lane]int{}
	for _, l := range r.lanes {
		if l.underWay > 0 {
			left[l] = l.waiting + l.underWay
		}
	}
	r.mu.Unlock()

	for l, n := range left {
		if ahead := r.ahead(l, n); ahead > p.Left || p.WaitingFor == "" {
			p.Left, p.WaitingFor = ahead, l.key
		}
	}
	// With more hosts than can be open at once, the rate so far says more than any one host.
	if backlog && p.Done > 0 {
		p.Left = max(p.Left, elapsed/time.Duration(p.Done)*time.Duration(p.Total-p.Done))
	}
	if deadline, ok := r.ctx.Deadline(); ok {
		p.Left = min(p.Left, time.Until(deadline))
	}
	return p
}
