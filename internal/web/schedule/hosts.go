package schedule

import (
	"cmp"
	"maps"
	"time"
)

// leastSweep is how many hosts are held before any idle one is dropped.
const leastSweep = 4096

// lockHost returns key's host with the Scheduler's mutex held.
func (s *Scheduler) lockHost(key string) *host {
	s.mu.Lock()
	if h := s.hosts[key]; h != nil {
		return h
	}
	s.mu.Unlock()
	stored, now := s.opts.Load(key), time.Now()
	loaded := newHost(key, stored, now)
	// Unless a correction is saved, every run would make it anew and the wait would never end.
	corrected := !loaded.WaitUntil.Equal(stored.WaitUntil) || !loaded.Quota.Reset.Equal(stored.Quota.Reset) || !loaded.LastStart.Equal(stored.LastStart)

	s.mu.Lock()
	if h := s.hosts[key]; h != nil {
		return h // another caller was quicker
	}
	s.sweep(now)
	s.hosts[key] = loaded
	if corrected {
		s.mu.Unlock()
		s.save(loaded)
		s.mu.Lock()
		s.hosts[key] = cmp.Or(s.hosts[key], loaded)
	}
	return s.hosts[key]
}

// sweep drops the idle hosts whenever there are twice as many as the last sweep
// left, so that memory follows the hosts in use and not the length of a run.
func (s *Scheduler) sweep(now time.Time) {
	if len(s.hosts) < s.sweepAt {
		return
	}
	maps.DeleteFunc(s.hosts, func(_ string, h *host) bool { return h.isIdle(now) })
	s.sweepAt = max(2*len(s.hosts), leastSweep)
}

// isIdle reports whether nothing would be lost with h: it has no work, has set no limit, and its gap is over.
func (h *host) isIdle(now time.Time) bool {
	busy := h.flying > 0 || len(h.queue) > 0
	limited := h.parked != "" || h.wasted > 0 || h.published != Published{} || h.Standing != Standing{} || len(h.Ledgers) > 0
	// An imposed delay holds for the key's twins, whose own pace does not tell of it.
	return !busy && !limited && !h.imposed && now.Sub(h.LastStart) >= h.Delay
}

// save hands h's state to the store. The caller must not hold the Scheduler's mutex.
func (s *Scheduler) save(h *host) {
	h.saving.Lock()
	defer h.saving.Unlock()
	s.mu.Lock()
	state := h.snapshot(time.Now())
	s.mu.Unlock()
	s.opts.Save(h.key, state)
}
