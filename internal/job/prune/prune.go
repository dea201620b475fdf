// Package prune chooses what a store keeps of its past.
//
// Whatever the policy, a URL keeps its first and its newest capture, its cited
// and accepted ones, and the first of each version: of a page, each text that
// differs from the one before; of any other file, and so of every asset, each body that does.
package prune

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/storage/recorded"
	"github.com/holdfast/holdfast/internal/storage/scratch"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/link"
)

// A Policy keeps each URL's last capture of so many days, months and years, in
// UTC. It counts only those in which the URL was captured, from the newest back.
type Policy struct{ Daily, Monthly, Yearly uint }

// mark sets keep for the captures that the policy picks, which are oldest first.
func (p Policy) mark(captures []storage.Capture, keep []bool) {
	for layout, left := range map[string]uint{time.DateOnly: p.Daily, "2006-01": p.Monthly, "2006": p.Yearly} {
		later := ""
		for i := len(captures) - 1; i >= 0 && left > 0; i-- {
			if period := captures[i].At.UTC().Format(layout); period != later {
				keep[i], later = true, period
				left--
			}
		}
	}
}

// A retention is a policy as it falls on one store. It is a [storage.Retention].
type retention struct {
	pages   saved.Pages
	policy  Policy
	privacy *recorded.Privacy

	mu       sync.Mutex
	captures map[captureKey]bool
	// records says of each record that a capture names whether it stays. Any other stays unless it is here.
	records map[string]bool
	// expiring has the records that stay only for being recent or the last of a period.
	expiring map[string]bool
	// texts has the new rows of [textSums], by standing and URL.
	texts map[storage.Standing]map[link.URL]sumsByDigest
}

type captureKey struct {
	url      link.URL
	standing storage.Standing
	at       int64
}

func keyOf(c storage.Capture) captureKey { return captureKey{c.URL, c.Standing, c.At.UnixMilli()} }

// KeepsCapture implements [storage.Retention].
func (r *retention) KeepsCapture(c storage.Capture) bool { return r.captures[keyOf(c)] }

// KeepsRecord implements [storage.Retention].
func (r *retention) KeepsRecord(record storage.Record) bool {
	stays, decided := r.records[record.ID]
	return stays || !decided
}

// Expires implements [storage.Retention].
func (r *retention) Expires(id string) bool { return r.expiring[id] }

// apply works out what the policy keeps of a store, which nobody may write to meanwhile.
func (p Policy) apply(ctx context.Context, pages saved.Pages) (*retention, error) {
	privacy, err := recorded.Survey(ctx, pages.Store, scratch.In(pages.Store.Dir()))
	if err != nil {
		return nil, err
	}
	r := &retention{pages: pages, policy: p, privacy: privacy, captures: map[captureKey]bool{}, records: map[string]bool{}, expiring: map[string]bool{},
		texts: map[storage.Standing]map[link.URL]sumsByDigest{}}
	if err := r.chooseCaptures(ctx); err != nil {
		return nil, err
	}
	return r, r.dropRepeats(ctx)
}

func (r *retention) chooseCaptures(ctx context.Context) error {
	group, working := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	var series []storage.Capture
	start := func() {
		captures := series
		series = nil
		group.Go(func() error { return r.choose(working, captures) })
	}
	for c, err := range r.pages.Store.Captures("") {
		if err := cmp.Or(err, working.Err()); err != nil {
			return cmp.Or(group.Wait(), err)
		}
		if len(series) > 0 && (c.URL != series[0].URL || c.Standing != series[0].Standing) {
			start()
		}
		series = append(series, c)
	}
	if len(series) > 0 {
		start()
	}
	return group.Wait()
}

// choose decides on the captures of one URL and standing.
func (r *retention) choose(ctx context.Context, captures []storage.Capture) error {
	keep := make([]bool, len(captures))
	keep[0], keep[len(keep)-1] = true, true
	r.policy.mark(captures, keep)
	if len(captures) > 2 {
		if err := r.markVersions(ctx, captures, keep); err != nil {
			return err
		}
	}
	needs := make([][]string, len(captures))
	for i, c := range captures {
		var err error
		if needs[i], err = r.pages.Store.Needs(c); err != nil && !errors.Is(err, storage.ErrDamaged) {
			return err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for i, c := range captures {
		for _, id := range needs[i] {
			r.records[id] = r.records[id] || keep[i]
		}
		if keep[i] {
			r.captures[keyOf(c)] = true
		}
	}
	return nil
}

// markAccepted keeps the captures that drift is or was measured from.
func (r *retention) markAccepted(captures []storage.Capture, keep []bool) error {
	l, err := r.pages.Store.Link(captures[0].URL)
	for _, at := range l.Acceptances {
		markFrom(at, captures, keep)
	}
	return err
}

// markCited keeps the copy that readers are given, and the one that it is chosen by.
func (r *retention) markCited(captures []storage.Capture, keep []bool) error {
	store, u := r.pages.Store, captures[0].URL
	newest, found, err := store.Newest(u, storage.Good, time.Time{})
	if !found {
		return err
	}
	l, err := store.Link(u)
	if err != nil {
		return err
	}
	cited, citedErr := recorded.Cited(store, newest)
	baseline, _, baselineErr := recorded.Baseline(store, l)
	for _, at := range []time.Time{newest.At, cited.At, baseline.At} {
		markFrom(at, captures, keep)
	}
	return cmp.Or(citedErr, baselineErr)
}

// markFrom keeps the first capture from a time on.
func markFrom(at time.Time, captures []storage.Capture, keep []bool) {
	i, _ := slices.BinarySearchFunc(captures, at, func(c storage.Capture, at time.Time) int { return c.At.Compare(at) })
	if i < len(captures) {
		keep[i] = true
	}
}
