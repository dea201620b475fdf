package export

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources/hackernews"
)

// A rankRow is an item's place on one of Hacker News's lists at one time.
type rankRow struct {
	List        hackernews.List `parquet:"list,dict"`
	Rank        int             `parquet:"rank"`
	ID          hackernews.ID   `parquet:"id"`
	Score       int64           `parquet:"score,optional"`
	Descendants *int            `parquet:"descendants,optional"`
	CapturedAt  time.Time       `parquet:"captured_at,timestamp(millisecond)"`
}

// maxRanking bounds a list's document as it is read. One has 500 ids, and 30 items in full at most.
const maxRanking = 16 << 20

func (x *exporter) rankRows(ctx context.Context, emit func(*rankRow) error) error {
	captures, err := x.listCaptures()
	if err != nil {
		return err
	}
	for _, c := range captures {
		ranking, err := x.ranking(c)
		if errors.Is(err, storage.ErrDamaged) {
			x.manifest.omit(leftDamaged, 1)
			continue
		} else if errors.Is(err, hackernews.ErrNotRanking) {
			continue
		} else if err != nil {
			return err
		}
		x.manifest.Counts["rankings"]++
		for i, id := range ranking.IDs {
			row := &rankRow{List: ranking.List, Rank: i + 1, ID: id, CapturedAt: c.At}
			if i < len(ranking.Items) && ranking.Items[i] != nil {
				row.Score, row.Descendants = int64(ranking.Items[i].Score), ranking.Items[i].Descendants
			}
			if err := emit(row); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// listCaptures returns what hn has kept of the lists, and archive of their pages, in order of time.
func (x *exporter) listCaptures() ([]storage.Capture, error) {
	var captures []storage.Capture
	for _, list := range hackernews.Lists() {
		for _, u := range []link.URL{list.APIURL(), list.URL()} {
			all, err := x.pages.Store.CapturesOf(u)
			if err != nil {
				return nil, err
			}
			captures = append(captures, slices.DeleteFunc(all, func(c storage.Capture) bool {
				return c.Via != hackernews.Name || !c.Verdict.Works() || !x.Filter.Time(c.At)
			})...)
		}
	}
	slices.SortFunc(captures, func(a, b storage.Capture) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.URL, b.URL)) })
	return captures, nil
}

func (x *exporter) ranking(c storage.Capture) (hackernews.Ranking, error) {
	record, err := x.pages.Store.Record(c.RecordID)
	if err != nil {
		return hackernews.Ranking{}, err
	}
	document, err := x.pages.Store.Content(record, maxRanking)
	if err != nil {
		return hackernews.Ranking{}, err
	}
	return hackernews.ParseRanking(document)
}
