package web

import (
	"maps"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/web/robots"
	"github.com/holdfast/holdfast/internal/web/schedule"
	"github.com/holdfast/holdfast/link"
)

// HostStates holds what the scheduler remembers, by its key.
const HostStates storage.Table[schedule.State] = "hosts"

// A Host is what is known of one host's limits, or of one API's.
type Host struct {
	Name     string
	Delay    time.Duration
	InFlight int
	Why      string // the reason for that pace
	// Budgets and Quota are what is left of ours and of the one that the host announces.
	Budgets []Allowance
	Quota   *schedule.Quota
	// Parked says why the host is left alone, if it is: until ParkedUntil or, if
	// that is zero, until one request of a later run is answered.
	Parked      string
	ParkedUntil time.Time
	// Slowed says that the host, and not the options, sets the pace.
	Slowed bool
}

// An Allowance is a budget and what is left of it.
type Allowance struct {
	link.Budget
	Left int
}

// Hosts returns, by name, every host that has been asked, as a run with these terms would find it.
func Hosts(store *storage.Reader, terms Terms) ([]Host, error) {
	now, hosts := time.Now(), map[string]Host{}
	for note, err := range robotsCopies.All(store) {
		if err != nil {
			return nil, err
		}
		u := link.URL(note.Key + "/")
		crawlDelay := robots.Parse(note.Value.Body, Agent).CrawlDelay
		if !terms.obeysRobots(u) {
			crawlDelay = 0
		}
		key, pace := terms.pace(u, "", nil, crawlDelay)
		if known, ok := hosts[key]; !ok || pace.Delay > known.Delay {
			hosts[key] = Host{Name: key, Delay: pace.Delay, InFlight: pace.InFlight, Why: pace.Why, Slowed: crawlDelay > terms.Delay}
		}
	}
	for note, err := range HostStates.All(store) {
		if err != nil {
			return nil, err
		}
		state := note.Value
		h, ok := hosts[note.Key]
		if !ok {
			h = Host{Name: note.Key, Delay: state.Delay, InFlight: max(state.InFlight, 1), Why: state.Why}
		}
		if learned := state.LearnedDelay(now); learned > h.Delay {
			h.Delay, h.Slowed = learned.Round(time.Millisecond), true
			h.Why = "learned when it pushed back on " + state.LearnedAt.UTC().Format(time.DateOnly)
		}
		for _, ledger := range state.Ledgers {
			h.Budgets = append(h.Budgets, Allowance{ledger.Budget, ledger.Left(now)})
		}
		if quota := state.Quota; quota.Reset.After(now) {
			quota.Left = max(quota.Left, 0)
			h.Quota = &quota
		}
		if state.WaitUntil.After(now) {
			h.Parked, h.ParkedUntil = state.Refusal, state.WaitUntil
		} else if state.OnProbation {
			h.Parked = state.Refusal + " with no wait stated"
		}
		hosts[note.Key] = h
	}
	var sorted []Host
	for _, name := range slices.Sorted(maps.Keys(hosts)) {
		sorted = append(sorted, hosts[name])
	}
	return sorted, nil
}

// Forget drops what the store knows of a host's limits and robots.txt, and reports whether it knew any.
func Forget(store *storage.Store, host string) (known bool, err error) {
	key := link.PaceKey(host)
	for note, err := range HostStates.All(store.Reader) {
		if err != nil {
			return false, err
		}
		if link.PaceKey(note.Key) == key {
			HostStates.Delete(store, note.Key)
			known = true
		}
	}
	for note, err := range robotsCopies.All(store.Reader) {
		if err != nil {
			return false, err
		}
		if link.URL(note.Key+"/").PaceKey() == key {
			robotsCopies.Delete(store, note.Key)
			known = true
		}
	}
	return known, store.Sync()
}
