package schedule

import (
	"math"
	"slices"
	"time"

	"github.com/holdfast/holdfast/link"
)

// A learned delay stands for a while and then fades, since limits are lifted too.
const (
	leastLearned    = 100 * time.Millisecond
	mostLearned     = 2 * time.Minute
	learnedStands   = 3 * 24 * time.Hour
	learnedHalfLife = 2 * 24 * time.Hour
)

// State is what is remembered of a key across runs.
type State struct {
	// Delay, InFlight and Why are the pace of the last request, which began at LastStart.
	Delay     time.Duration `json:"delay,omitempty"`
	InFlight  int           `json:"in_flight,omitempty"`
	Why       string        `json:"why,omitempty"`
	LastStart time.Time     `json:"last_start,omitzero"`

	Ledgers []Ledger `json:"ledgers,omitempty"`
	Standing
}

// Standing is what a host's answers have said of its limits.
type Standing struct {
	Quota Quota `json:"quota,omitzero"`

	// Refusal is the host's last word, until it answers well again.
	Refusal   string    `json:"refusal,omitempty"`
	WaitUntil time.Time `json:"wait_until,omitzero"`
	// OnProbation is set by a refusal with no stated wait: the next run sends one
	// request, and goes on only if that is answered.
	OnProbation bool `json:"on_probation,omitempty"`

	// Learned is a delay slower than the one at which the host last pushed back.
	Learned   time.Duration `json:"learned,omitempty"`
	LearnedAt time.Time     `json:"learned_at,omitzero"`
}

// A Quota is what a host says is left of its allowance.
type Quota struct {
	Limit int       `json:"limit,omitempty"`
	Left  int       `json:"left"`
	Reset time.Time `json:"reset"`
}

// LearnedDelay returns what is left of the learned delay at now.
func (s Standing) LearnedDelay(now time.Time) time.Duration {
	if s.Learned == 0 {
		return 0
	}
	fading := max(now.Sub(s.LearnedAt)-learnedStands, 0)
	delay := time.Duration(float64(s.Learned) * math.Exp2(-float64(fading)/float64(learnedHalfLife)))
	if delay < leastLearned {
		return 0
	}
	return delay
}

// A Ledger counts the requests that a budget's window still covers.
type Ledger struct {
	link.Budget
	Spent []Spending `json:"spent"`
}

// A Spending is requests made close together, all dated as the last of them. That
// keeps a ledger to about sixty entries and errs only on the slow side.
type Spending struct {
	At       time.Time `json:"at"`
	Requests int       `json:"n"`
}

// Left returns how many requests the budget allows at now.
func (l Ledger) Left(now time.Time) int {
	left := l.Requests
	for _, s := range l.Spent {
		if now.Sub(s.At) < l.Per {
			left -= s.Requests
		}
	}
	return max(left, 0)
}

// freeAt returns when there is room for one request besides those in flight.
func (l Ledger) freeAt(flying int) time.Time {
	room := l.Requests - flying
	for _, s := range slices.Backward(l.Spent) {
		if room -= s.Requests; room < 1 {
			return s.At.Add(l.Per)
		}
	}
	return time.Time{}
}

func (l *Ledger) spend(now time.Time) {
	l.Spent = slices.DeleteFunc(l.Spent, func(s Spending) bool { return now.Sub(s.At) >= l.Per })
	grain := l.Per / 60
	if last := len(l.Spent) - 1; last >= 0 && l.Spent[last].At.Truncate(grain).Equal(now.Truncate(grain)) {
		l.Spent[last] = Spending{now, l.Spent[last].Requests + 1}
		return
	}
	l.Spent = append(l.Spent, Spending{now, 1})
}
