package dataset

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/sources/hackernews"
)

// A span is everything that a search finds in a stretch of time. The spans of
// one search never overlap, and serve any range of it.
type span struct {
	From  int64     `json:"from"` // seconds; included
	To    int64     `json:"to"`   // excluded
	Asked time.Time `json:"asked"`
	// Items holds an id and a time for each, newest first.
	Items [][2]int64 `json:"items"`
}

const (
	// endOfTime is the end of a range that has none.
	endOfTime = 1 << 40
	// founded is the time of the first item.
	founded = 1160418111
	// maxFormer bounds the items that wait to be found again.
	maxFormer = 20_000
)

// A searcher goes through a range from its end to its start. It reads the spans
// that stand, and searches the stretches between them.
type searcher struct {
	*collector
	spans storage.Table[span]
	// The part of the range that is left.
	from, to int64
	// former holds the items of discarded spans that have not been found again.
	former map[hackernews.ID]bool
}

func (c *collector) search(ctx context.Context) (left string, err error) {
	timeless := c.Selection
	timeless.Since, timeless.Until, timeless.Comments = time.Time{}, time.Time{}, false
	s := &searcher{collector: c, spans: storage.Table[span]("hn " + shelfKey(timeless.String())),
		from: max(c.Since.Unix(), 0), to: endOfTime, former: map[hackernews.ID]bool{}}
	if !c.Until.IsZero() {
		s.to = c.Until.Unix()
	}
	start, end := cmp.Or(s.from, founded), min(s.to, c.began.Unix())
	c.share = func(it hackernews.Item) float64 { return float64(end-it.Time) / float64(end-start) }

	err = s.walk(ctx)
	left = "items posted"
	if s.from > 0 {
		left += " from " + stamp(s.from)
	}
	return left + " until " + stamp(min(s.to, c.began.Unix())), err
}

func (s *searcher) walk(ctx context.Context) error {
	// New spans sort before the one in hand, so the loop never meets them.
	for note, err := range s.spans.All(s.store.Reader) {
		if err != nil {
			return err
		}
		known := note.Value
		from, to := max(known.From, s.from), min(known.To, s.to)
		if from >= to {
			continue
		}
		var ids []hackernews.ID
		for _, item := range known.Items {
			if from <= item[1] && item[1] < to {
				ids = append(ids, hackernews.ID(item[0]))
			}
		}
		if s.stands(known.Asked, known.To) {
			if err = s.searchBackTo(ctx, to); err == nil {
				err = s.take(ctx, entriesOf(ids))
			}
			if err != nil {
				return err
			}
			s.to = from
			continue
		}
		s.spans.Delete(s.store, note.Key)
		for _, id := range ids {
			s.former[id] = true
		}
		if len(s.former) >= maxFormer {
			if err := s.searchBackTo(ctx, from); err != nil {
				return err
			}
		}
	}
	return s.searchBackTo(ctx, s.from)
}

// searchBackTo takes what is left of the range after a time.
func (s *searcher) searchBackTo(ctx context.Context, from int64) error {
	// No span reaches across the horizon, so that the settled part is never searched again.
	horizon := s.began.Add(-settles).Unix()
	for _, from := range []int64{max(from, horizon), from} {
		for s.to > from {
			if err := s.searchOnce(ctx, from); err != nil {
				return err
			}
		}
	}
	err := s.noteRemovals(ctx, slices.Sorted(maps.Keys(s.former)))
	clear(s.former)
	return err
}

// searchOnce takes the newest span that one request for each query can prove complete.
func (s *searcher) searchOnce(ctx context.Context, from int64) error {
	asked := time.Now()
	var hits []hackernews.Hit
	crowded := false
	for _, q := range s.queries() {
		q.Since = time.Unix(from, 0)
		if s.to < endOfTime {
			q.Until = time.Unix(s.to, 0)
		}
		page, err := s.client.Search(ctx, q)
		if err != nil {
			return stop{err}
		}
		if len(page) >= hackernews.MaxHits {
			// The page may end in the middle of its oldest second, which is left to the next.
			oldest := slices.MaxFunc(page, newestFirst).Time
			crowded = crowded || oldest+1 == s.to
			from = max(from, min(oldest+1, s.to-1))
		}
		hits = append(hits, page...)
	}
	slices.SortFunc(hits, newestFirst)

	found := span{From: from, To: min(s.to, asked.Unix()), Asked: asked}
	var entries []*entry
	for _, hit := range slices.CompactFunc(hits, func(a, b hackernews.Hit) bool { return a.ID == b.ID }) {
		if hit.Time >= from && s.admits(hit.Item) {
			delete(s.former, hit.ID)
			found.Items = append(found.Items, [2]int64{int64(hit.ID), hit.Time})
			entries = append(entries, &entry{Hit: hit, known: true})
		}
	}
	if err := s.take(ctx, entries); err != nil {
		return err
	}
	if len(entries) == 0 && len(hits) > 0 {
		s.showProgress(hits[len(hits)-1].Item)
	}
	if crowded {
		s.miss("items posted at "+stamp(from), fmt.Errorf("search gives only %d for one second; --ids can take them", hackernews.MaxHits))
	} else if found.From < found.To {
		s.spans.Put(s.store, fmt.Sprintf("%016x", math.MaxInt64-found.To), found)
	}
	s.to = from
	return nil
}

func newestFirst(a, b hackernews.Hit) int {
	return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(b.ID, a.ID))
}

// noteRemovals asks why search has lost some items, so that exports can leave out the deleted.
func (c *collector) noteRemovals(ctx context.Context, ids []hackernews.ID) error {
	for batch := range slices.Chunk(ids, batchItems) {
		at := time.Now()
		// The range is complete without the answers, so a failure is no gap in it.
		items, _ := c.client.Items(ctx, batch)
		for _, it := range items {
			if it != nil && !it.Live() {
				if err := c.keep(ctx, &entry{Hit: asHit(*it)}, at); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
