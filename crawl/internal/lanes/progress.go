package lanes

import (
	"time"

	"github.com/holdfast/holdfast/link"
)

// Progress returns how far the feeder has come in the time elapsed.
func (f *Feeder) Progress(elapsed time.Duration) link.Progress {
	f.mu.Lock()
	p := link.Progress{Done: f.done, Total: f.total}
	backlog := len(f.inLine) > 0
	left := make(map[*Plan]int, len(f.busy))
	for l := range f.busy {
		left[l.plan] = l.waiting + l.underWay
	}
	f.mu.Unlock()

	for plan, n := range left {
		if ahead := plan.Ahead(n); ahead > p.Left || p.WaitingFor == "" {
			p.Left, p.WaitingFor = ahead, plan.WaitsFor
		}
	}
	// With more lanes than can be open at once, the rate so far says more than any one of them.
	if backlog && p.Done > 0 {
		p.Left = max(p.Left, elapsed/time.Duration(p.Done)*time.Duration(p.Total-p.Done))
	}
	return p
}
