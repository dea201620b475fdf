package merge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/web/schedule"
)

// stricter returns the state that keeps every wait of the two.
func stricter(a, b schedule.State) schedule.State {
	greater := func(compare func(x, y schedule.State) int) schedule.State {
		return slices.MaxFunc([]schedule.State{a, b}, compare)
	}
	s := greater(func(x, y schedule.State) int {
		return cmp.Or(x.LastStart.Compare(y.LastStart), cmp.Compare(x.Delay, y.Delay))
	})
	waiting := greater(func(x, y schedule.State) int {
		return cmp.Or(x.WaitUntil.Compare(y.WaitUntil), strings.Compare(x.Refusal, y.Refusal))
	})
	s.WaitUntil, s.Refusal, s.OnProbation = waiting.WaitUntil, waiting.Refusal, a.OnProbation || b.OnProbation
	s.Quota = greater(func(x, y schedule.State) int {
		return cmp.Or(x.Quota.Reset.Compare(y.Quota.Reset), y.Quota.Left-x.Quota.Left)
	}).Quota
	// Learned delays fade, so they are compared at the later one's time.
	then := greater(func(x, y schedule.State) int { return x.LearnedAt.Compare(y.LearnedAt) }).LearnedAt
	slowed := greater(func(x, y schedule.State) int {
		return cmp.Or(cmp.Compare(x.LearnedDelay(then), y.LearnedDelay(then)), x.LearnedAt.Compare(y.LearnedAt))
	})
	s.Learned, s.LearnedAt = slowed.Learned, slowed.LearnedAt
	s.Ledgers = joinLedgers(slices.Concat(a.Ledgers, b.Ledgers))
	return s
}

// joinLedgers makes one ledger for each period, with the smaller budget and the requests of both.
func joinLedgers(ledgers []schedule.Ledger) (joined []schedule.Ledger) {
	slices.SortFunc(ledgers, func(a, b schedule.Ledger) int { return cmp.Or(cmp.Compare(a.Per, b.Per), a.Requests-b.Requests) })
	for _, l := range ledgers {
		if len(joined) == 0 || joined[len(joined)-1].Per != l.Per {
			joined = append(joined, schedule.Ledger{Budget: l.Budget})
		}
		last := &joined[len(joined)-1]
		spent := append(last.Spent, l.Spent...)
		slices.SortFunc(spent, func(a, b schedule.Spending) int { return cmp.Or(a.At.Compare(b.At), b.Requests-a.Requests) })
		last.Spent = slices.CompactFunc(spent, func(a, b schedule.Spending) bool { return a.At.Equal(b.At) })
	}
	return joined
}
