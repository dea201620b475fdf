package schedule

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/holdfast/holdfast/link"
)

// A host is one key's state during a run. The Scheduler's mutex guards it.
type host struct {
	key string
	State
	// confirmed, if set, is the standing to save: the one before a refusal of unknown origin.
	confirmed *Standing

	// saving keeps an older state from being saved over a newer one.
	saving sync.Mutex

	queue     []*waiter
	timer     *time.Timer
	blockedAt *gate

	flying    int
	unwritten int // spaced slots whose request is not yet on the wire
	serial    int // of the newest slot
	// width is how many may be in flight. It starts at one and grows with good answers.
	width int
	// imposed says that the state's pace is a lasting one, met in this run.
	imposed bool
	// published is the pace that the host's own headers ask for.
	published  Published
	answerTime time.Duration

	quotaSerial int // the newest slot when the quota was last learned
	// slowedAt is the newest slot at the last slowdown. Refusals of slots up to it tell nothing new.
	slowedAt int
	answered bool // there was a good answer since the last slowdown
	backoffs int

	// wasted is the time lost to waits and silence since the last answer, counted up to wastedUntil.
	wasted      time.Duration
	wastedUntil time.Time
	// parked says why the host is left alone for the rest of the run.
	parked string
}

// newHost pulls stored times back to what can be true now: the clock may have
// been reset, and a killed run dates its last requests ahead.
func newHost(key string, state State, now time.Time) *host {
	state.LastStart = earlier(state.LastStart, now)
	state.LearnedAt = earlier(state.LearnedAt, now)
	state.WaitUntil = earlier(state.WaitUntil, now.Add(link.LongestWait))
	state.Quota.Reset = earlier(state.Quota.Reset, now.Add(link.LongestWait))
	for _, ledger := range state.Ledgers {
		for i := range ledger.Spent {
			ledger.Spent[i].At = earlier(ledger.Spent[i].At, now)
		}
	}
	return &host{key: key, State: state, width: 1}
}

// sendingTime bounds how long after its grant a request reaches the server.
const sendingTime = time.Minute

// snapshot returns the state to save, with the requests in flight counted as made.
func (h *host) snapshot(now time.Time) State {
	state := h.State
	if h.confirmed != nil {
		state.Standing = *h.confirmed
	}
	if h.unwritten > 0 {
		state.LastStart = now.Add(sendingTime)
	}
	state.Ledgers = slices.Clone(h.Ledgers)
	for i, ledger := range state.Ledgers {
		state.Ledgers[i].Spent = slices.Clone(ledger.Spent)
		if h.flying > 0 {
			state.Ledgers[i].Spent = append(state.Ledgers[i].Spent, Spending{now.Add(sendingTime), h.flying})
		}
	}
	return state
}

// gap returns the least time between two starts at the given pace.
func (h *host) gap(pace Pace, now time.Time) time.Duration {
	return max(pace.Delay, h.published.Delay, h.LearnedDelay(now))
}

// readyAt returns the earliest start for a request, and a failure if that is not worth waiting for.
func (h *host) readyAt(pace Pace, now time.Time, maxWait time.Duration) (time.Time, *link.Failure) {
	ready := now
	var failure *link.Failure
	waitFor := func(t time.Time, patient bool, reason link.Reason, why func() string) {
		ready = later(ready, t)
		if failure == nil && !patient && t.Sub(now) > maxWait {
			failure = h.fail(reason, why()+", until "+t.UTC().Format("2006-01-02 15:04:05 UTC"))
		}
	}
	if h.parked != "" {
		return now, h.fail(link.HostParked, h.parked)
	}
	waitFor(h.WaitUntil, false, link.HostParked, func() string { return h.Refusal })
	if h.Quota.Left <= 0 {
		waitFor(h.Quota.Reset, pace.Patient, link.OverBudget, func() string { return "its quota is spent" })
	}
	for _, budget := range pace.Budgets {
		waitFor(h.ledger(budget).freeAt(h.flying), pace.Patient, link.OverBudget,
			func() string { return "its budget of " + budget.String() + " is spent" })
	}
	if !pace.Unspaced && !h.LastStart.IsZero() {
		// Hosts that share a key may differ in their delay; the last one's holds too, as far as that is worth waiting.
		gap := max(h.gap(pace, now), min(h.Delay, maxWait))
		// Only a delay that the host imposes can be too long to wait for.
		imposed := pace.Lasting && pace.Delay > maxWait || h.published.Delay > maxWait
		waitFor(h.LastStart.Add(gap), !imposed, link.HostParked,
			func() string { return fmt.Sprintf("it asks for %v between requests", gap) })
	}
	return ready, failure
}

func (h *host) fail(reason link.Reason, detail string) *link.Failure {
	failure := link.Fail(reason, detail)
	failure.Host = h.key
	return failure
}

// ledger returns the count for a budget's period, which outlasts a change of its size.
func (h *host) ledger(budget link.Budget) *Ledger {
	i := slices.IndexFunc(h.Ledgers, func(l Ledger) bool { return l.Per == budget.Per })
	if i < 0 {
		i, h.Ledgers = len(h.Ledgers), append(h.Ledgers, Ledger{})
	}
	h.Ledgers[i].Budget = budget
	return &h.Ledgers[i]
}

func (h *host) hasRoom(pace Pace, now time.Time) bool {
	if h.flying == 0 {
		return true
	}
	room := min(h.width, pace.InFlight)
	for _, limit := range []int{h.InFlight, h.published.InFlight} {
		if limit > 0 {
			room = min(room, limit)
		}
	}
	for _, budget := range pace.Budgets {
		room = min(room, budget.Requests)
	}
	// Those in flight may not have been counted yet. After a spent window, one answer must tell how the next stands.
	if !h.Quota.Reset.IsZero() {
		room = min(room, h.Quota.Left)
	}
	gapNotBegun := h.unwritten > 0 && !pace.Unspaced && max(h.gap(pace, now), h.Delay) > 0
	return h.flying < room && !gapNotBegun
}

func (h *host) admit(slot *Slot, now time.Time) {
	h.flying++
	h.serial++
	slot.serial = h.serial
	if !slot.pace.Unspaced {
		h.unwritten++
		h.LastStart = now
		// A delay that one of the key's hosts imposes holds for its twins too.
		if slot.pace.Delay >= h.Delay || !h.imposed {
			h.Delay, h.InFlight, h.Why, h.imposed = slot.pace.Delay, slot.pace.InFlight, slot.pace.Why, slot.pace.Lasting
		}
	}
}

func (h *host) started(slot *Slot, now time.Time) {
	if !slot.written && !slot.pace.Unspaced {
		h.unwritten--
		h.LastStart = now
	}
	slot.written = true
}
