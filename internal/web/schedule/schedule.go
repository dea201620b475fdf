// Package schedule decides when each request may start. It knows only keys and
// times: a key is whatever shares a pace, usually a host.
//
// A caller takes a [Slot] for one HTTP exchange and gives it back with the
// [Outcome]. Waiting happens before the slot is granted, so a slow host costs
// nothing but the goroutines that are queued for it.
package schedule

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/holdfast/holdfast/link"
)

// GroupLimit is the most requests in flight to one group, unless a [Pace] sets its own.
const GroupLimit = 8

// A Pace is the terms on which one request may start.
type Pace struct {
	Delay    time.Duration // the least time between two starts
	InFlight int
	Budgets  []link.Budget
	// Group names keys that share [GroupLimit]. It may be empty.
	Group string
	// Why says where the pace comes from, for the stored [State].
	Why string
	// Lasting makes the delay hold across runs, as budgets always do.
	Lasting bool
	// Backoff answers a refusal that states no wait with 1, 2 and 4 seconds before parking.
	Backoff bool
	// Patient waits for budgets however long it takes.
	Patient bool
	// Unspaced goes first and does not count toward the delay, as for robots.txt.
	Unspaced bool
}

// Options configure a [Scheduler].
type Options struct {
	// MaxWait is the most time spent on one key between two answers.
	MaxWait time.Duration
	// MaxInFlight bounds the slots held over all keys.
	MaxInFlight int
	// Load and Save carry a key's state across runs. They may wait for a disk, which
	// holds up no other key, but must not call the Scheduler.
	Load func(key string) State
	Save func(key string, state State)
}

// A Scheduler hands out slots. It is safe for concurrent use.
type Scheduler struct {
	opts Options

	mu          sync.Mutex
	hosts       map[string]*host
	groups      map[string]*gate
	all         gate
	pausedUntil time.Time
	// sweepAt is the number of hosts at which the idle ones are next dropped.
	sweepAt int
}

// A gate counts the slots of several hosts, and lines up the hosts that it holds back.
type gate struct {
	flying  int
	blocked []*host
}

type waiter struct {
	pace     Pace
	deadline time.Time
	reply    chan reply
}

type reply struct {
	slot *Slot
	err  error
}

// New returns a Scheduler with no requests in flight.
func New(opts Options) *Scheduler {
	return &Scheduler{opts: opts, hosts: map[string]*host{}, groups: map[string]*gate{}, sweepAt: leastSweep}
}

// Acquire waits until a request for key may start. If that is too far off, for
// MaxWait or for ctx's deadline, it returns a [*link.Failure] at once.
// The caller must call [Slot.Done].
func (s *Scheduler) Acquire(ctx context.Context, key string, pace Pace) (*Slot, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	w := &waiter{pace: pace, reply: make(chan reply, 1)}
	w.deadline, _ = ctx.Deadline()

	h := s.lockHost(key)
	if pace.Unspaced {
		h.queue = slices.Insert(h.queue, 0, w)
	} else {
		h.queue = append(h.queue, w)
	}
	s.pump(h)
	s.mu.Unlock()

	select {
	case r := <-w.reply:
		if r.slot != nil && r.slot.Saved() {
			s.save(h)
		}
		return r.slot, r.err
	case <-ctx.Done():
	}
	s.mu.Lock()
	i := slices.Index(h.queue, w)
	if i >= 0 {
		h.queue = slices.Delete(h.queue, i, i+1)
		s.pump(h)
	}
	s.mu.Unlock()
	if i < 0 {
		if r := <-w.reply; r.slot != nil {
			r.slot.Done(Outcome{})
		}
	}
	return nil, ctx.Err()
}

// Pause starts nothing, for any key, for d.
func (s *Scheduler) Pause(d time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pausedUntil = later(s.pausedUntil, time.Now().Add(d))
}

// Ahead estimates how long n more requests for key will take at least.
func (s *Scheduler) Ahead(key string, pace Pace, n int) time.Duration {
	h, now := s.lockHost(key), time.Now()
	defer s.mu.Unlock()
	wait := max(h.WaitUntil.Sub(now), 0)
	if h.parked != "" || wait > s.opts.MaxWait {
		return 0
	}
	gap := max(h.gap(pace, now), h.Delay, h.answerTime/time.Duration(max(pace.InFlight, 1)))
	ahead := time.Duration(n) * gap
	for _, budget := range pace.Budgets {
		if pace.Patient || budget.Per <= s.opts.MaxWait {
			ahead = max(ahead, time.Duration(n/budget.Requests)*budget.Per)
		}
	}
	return wait + ahead
}

// pump answers every waiter of h that can be answered now.
func (s *Scheduler) pump(h *host) {
	for len(h.queue) > 0 {
		w, now := h.queue[0], time.Now()
		ready, failure := h.readyAt(w.pace, now, s.opts.MaxWait)
		ready = later(ready, s.pausedUntil)
		if failure == nil && !w.deadline.IsZero() && ready.After(w.deadline) {
			failure = link.Fail(link.OutOfTime, "")
		}
		switch {
		case failure != nil && (h.flying == 0 || failure.Reason == link.HostParked):
			h.queue = h.queue[1:]
			w.reply <- reply{err: failure}
		case failure != nil:
			return // an answer on its way may bring better news
		case ready.After(now):
			s.wakeIn(h, ready.Sub(now))
			return
		case !h.hasRoom(w.pace, now) || s.heldBack(h, w.pace):
			return
		default:
			h.queue = h.queue[1:]
			w.reply <- reply{slot: s.grant(h, w.pace, now)}
		}
	}
	h.queue = nil
	if h.timer != nil {
		h.timer.Stop()
		h.timer = nil
	}
}

func (s *Scheduler) wakeIn(h *host, d time.Duration) {
	if h.timer != nil {
		h.timer.Reset(d)
		return
	}
	h.timer = time.AfterFunc(d, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.pump(h)
	})
}

// heldBack reports whether a gate is full, and if so lines h up at it.
func (s *Scheduler) heldBack(h *host, pace Pace) bool {
	full := s.groups[pace.Group]
	if full == nil || full.flying < GroupLimit {
		full = &s.all
		if full.flying < s.opts.MaxInFlight {
			return false
		}
	}
	if h.blockedAt != full {
		h.blockedAt, full.blocked = full, append(full.blocked, h)
	}
	return true
}

// reopen gives a gate's free room to the hosts that it held back, in turn.
func (s *Scheduler) reopen(g *gate, limit int) {
	for len(g.blocked) > 0 && g.flying < limit {
		h := g.blocked[0]
		g.blocked = g.blocked[1:]
		if h.blockedAt == g {
			h.blockedAt = nil
			s.pump(h)
		}
	}
}

func (s *Scheduler) grant(h *host, pace Pace, now time.Time) *Slot {
	slot := &Slot{scheduler: s, host: h, pace: pace, granted: now}
	h.admit(slot, now)
	s.all.flying++
	if pace.Group != "" {
		if s.groups[pace.Group] == nil {
			s.groups[pace.Group] = new(gate)
		}
		s.groups[pace.Group].flying++
	}
	return slot
}

// A Slot is the right to one HTTP exchange.
type Slot struct {
	scheduler *Scheduler
	host      *host
	pace      Pace
	granted   time.Time
	serial    int
	written   bool
}

// Saved reports whether the slot was entered in the saved state. If so, the
// caller should make that durable before it sends, so that a kill forgets nothing.
func (slot *Slot) Saved() bool { return slot.pace.Lasting || len(slot.pace.Budgets) > 0 }

// Written says that the request is on the wire. The delay runs from here, since
// a slow handshake would otherwise bring two requests close together.
func (slot *Slot) Written() {
	s := slot.scheduler
	s.mu.Lock()
	defer s.mu.Unlock()
	slot.host.started(slot, time.Now())
	s.pump(slot.host)
}

// Done gives the slot back.
func (slot *Slot) Done(outcome Outcome) {
	s, h, now := slot.scheduler, slot.host, time.Now()
	s.mu.Lock()
	h.started(slot, now)
	changed := h.finish(slot, outcome, now, s.opts.MaxWait)
	s.all.flying--
	if group := s.groups[slot.pace.Group]; group != nil {
		group.flying--
		s.reopen(group, GroupLimit)
		if group.flying == 0 {
			delete(s.groups, slot.pace.Group)
		}
	}
	s.reopen(&s.all, s.opts.MaxInFlight)
	s.pump(h)
	s.mu.Unlock()
	if changed || slot.Saved() {
		s.save(h)
	}
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
