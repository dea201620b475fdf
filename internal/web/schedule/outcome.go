package schedule

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/holdfast/holdfast/link"
)

// An Outcome is what one exchange showed of its host's limits.
type Outcome struct {
	Kind Kind
	// Refusal describes a refusal in a few words, such as "answered 429".
	Refusal string
	// Unconfirmed says that the refusal may be a proxy's. It is obeyed, but not remembered.
	Unconfirmed bool
	// Repeated says that the same request was refused before. Some addresses always are, whatever the pace.
	Repeated bool
	// Wait is how long the host asks to be left alone, refused or not.
	Wait time.Duration
	// Quota is zero if the host announced none.
	Quota     Quota
	Published Published
}

// A Kind sorts exchanges by what they say of the host.
type Kind int

const (
	Unsent   Kind = iota // nothing was learned: the fault was ours, or the run ended
	Failed               // no answer, found out quickly
	Silent               // no answer in time
	Faulty               // an answer that says the server is in trouble
	Answered             // any other answer
	Refused              // turned away because of its rate
)

// Published is a pace that a host states in its headers.
type Published struct {
	Delay    time.Duration
	InFlight int
}

const maxBackoffs = 3

// finish applies an outcome, and reports whether the stored state changed.
func (h *host) finish(slot *Slot, o Outcome, now time.Time, maxWait time.Duration) (changed bool) {
	h.flying--
	if o.Unconfirmed && h.confirmed == nil {
		h.confirmed = new(h.Standing)
	}
	// The server counted the request at some time before now, so this is on the safe side.
	for _, budget := range slot.pace.Budgets {
		h.ledger(budget).spend(now)
	}
	if o.Published != (Published{}) {
		h.published = o.Published
	}
	changed = h.noteQuota(slot, o, now)
	o.Wait = min(o.Wait, link.LongestWait)
	if o.Wait > 0 {
		h.WaitUntil, changed = later(h.WaitUntil, now.Add(o.Wait)), true
	}

	switch o.Kind {
	case Refused:
		h.refused(slot, o, now, maxWait)
		return true
	case Failed, Silent:
		if o.Kind == Silent {
			h.waste(slot.granted, now, maxWait, "it has not answered")
		}
		if h.OnProbation {
			h.park(h.Refusal + " before, and does not answer now")
		}
	case Faulty:
		h.wasted, h.width = 0, max(h.width/2, 1)
		if h.OnProbation {
			h.park(h.Refusal + " before, and answers with an error now")
		}
	case Answered:
		// robots.txt is often served from outside the limits, so it proves nothing.
		if slot.pace.Unspaced || slot.serial <= h.slowedAt {
			break
		}
		changed = changed || h.Refusal != ""
		h.Refusal, h.OnProbation, h.answered, h.backoffs, h.wasted = "", false, true, 0, 0
		h.width = min(h.width+1, slot.pace.InFlight)
		h.answerTime += (now.Sub(slot.granted) - h.answerTime) / time.Duration(min(slot.serial, 8))
	}
	if o.Wait > 0 {
		h.Refusal = "it asked for a pause"
	}
	return changed
}

func (h *host) noteQuota(slot *Slot, o Outcome, now time.Time) (changed bool) {
	switch {
	case !o.Quota.Reset.IsZero():
		// Requests in flight together reach the server in any order, so only one
		// that began after the last news can bring better news.
		if slot.serial <= h.quotaSerial && o.Quota.Left >= h.Quota.Left {
			return false
		}
		o.Quota.Reset = earlier(o.Quota.Reset, now.Add(link.LongestWait))
		h.Quota, h.quotaSerial = o.Quota, h.serial
	case h.Quota.Reset.IsZero() || o.Kind == Unsent || slot.pace.Unspaced:
		return false
	case o.Kind == Answered && now.After(h.Quota.Reset):
		h.Quota = Quota{}
	default:
		h.Quota.Left--
	}
	return true
}

func (h *host) refused(slot *Slot, o Outcome, now time.Time, maxWait time.Duration) {
	h.Refusal = o.Refusal
	news := slot.serial > h.slowedAt
	if news {
		h.slowDown(slot.pace, o, now)
	}
	switch {
	case o.Wait > maxWait:
		// WaitUntil turns requests away until then.
	case o.Wait > 0:
		h.waste(now, h.WaitUntil, maxWait, "it has kept refusing")
	case !news && slot.pace.Backoff:
	case slot.pace.Backoff && !h.OnProbation && h.backoffs < maxBackoffs:
		wait := time.Second << h.backoffs
		h.WaitUntil = later(h.WaitUntil, now.Add(wait+rand.N(wait/4)))
		h.backoffs++
	default:
		h.OnProbation = true
		h.park(o.Refusal + " with no wait stated; left alone until the next run")
	}
}

// slowDown narrows the host, and learns a pace slower than the one that was refused.
func (h *host) slowDown(pace Pace, o Outcome, now time.Time) {
	// A refusal with no answer before it is the old block, and says nothing of the pace.
	if h.answered && !o.Repeated {
		refusedGap := max(h.gap(pace, now), h.answerTime/time.Duration(h.width), leastLearned)
		// A refusal that parks the host costs a whole run, so it earns the longer step.
		step := time.Duration(4)
		if o.Wait > 0 || pace.Backoff {
			step = 2
		}
		h.Learned, h.LearnedAt = min(step*refusedGap, mostLearned), now
	}
	h.width, h.slowedAt, h.answered = 1, h.serial, false
}

// waste counts a stretch of time without an answer, and parks the host past maxWait.
func (h *host) waste(from, to time.Time, maxWait time.Duration, why string) {
	h.wasted += max(to.Sub(later(from, h.wastedUntil)), 0)
	h.wastedUntil = later(h.wastedUntil, to)
	if h.wasted > maxWait {
		h.park(fmt.Sprintf("%s for over %v; left alone until the next run", why, maxWait))
	}
}

func (h *host) park(why string) {
	if h.parked == "" {
		h.parked = why
	}
}
