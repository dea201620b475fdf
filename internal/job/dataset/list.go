package dataset

import (
	"context"
	"time"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/sources/hackernews"
)

// list asks for every item anew, whatever the store has, so that a ranking's scores are those of its moment.
func (c *collector) list(ctx context.Context) (left string, _ error) {
	at := time.Now()
	ids, err := c.client.List(ctx, c.List)
	if err != nil {
		return "the list", stop{err}
	}
	// An item that fails here gets another try from take.
	items, _ := c.client.Items(ctx, ids)
	ranking := hackernews.Ranking{List: c.List, IDs: ids, Items: make([]*hackernews.Item, len(ids))}
	entries := entriesOf(ids)
	for i, it := range items {
		if it != nil {
			ranking.Items[i] = &hackernews.Item{ID: it.ID, Score: it.Score, Descendants: it.Descendants}
			entries[i].Hit, entries[i].known = asHit(*it), true
		}
	}
	if err := KeepDocument(ctx, c.store, c.List.APIURL(), ranking.Document(), at, storage.Good); err != nil {
		return "", err
	}
	c.share = func(hackernews.Item) float64 { return float64(c.done) / float64(len(ids)) }
	return "the rest of the list", c.take(ctx, entries)
}
