package dataset

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
	"github.com/holdfast/holdfast/sources/hackernews"
)

const (
	lookEvery = 10 * time.Second
	// maxLooks is how often a late item is asked for before it is a gap: for about an hour.
	maxLooks = 360
	// An author can have a comment held back, with a placeholder for its text, for ten minutes at most.
	delayedText = "[delayed]"
	maxDelay    = 15 * time.Minute
	// An engine never goes back to a host that it has parked, so a follower changes engines this often.
	engineLife = 10 * time.Minute
)

// A cursor is how far a selection has been followed.
type cursor struct {
	// Next is the first id that has not been asked for.
	Next hackernews.ID `json:"next"`
	// Late holds the ids before Next that are still to come, with the looks that each has had.
	Late map[hackernews.ID]int `json:"late"`
	// Articles are the pages that are still to be archived.
	Articles []string `json:"articles,omitempty"`
}

const cursors storage.Table[cursor] = "hn cursor"

// A follower takes new items as they come.
type follower struct {
	*collector
	cursor
	engine *crawl.Engine
	// newest is the highest id that has been seen.
	newest hackernews.ID
	// outage is why the last look failed, if it did.
	outage error
}

// Follow collects new items until ctx ends. It goes on from where the last run of
// the selection stopped, and a first run starts after the newest item. An outage
// is sat out, and is a gap only if the run ends in it.
func (j Job) Follow(ctx context.Context, newEngine func() *crawl.Engine, store *storage.Store) (Summary, error) {
	f := &follower{collector: newCollector(j, store)}
	f.Progress = nil
	key := shelfKey(f.summary.Command)
	var err error
	f.cursor, _, err = cursors.Get(store.Reader, key)
	if err != nil {
		return f.summary, err
	}
	if f.Late == nil {
		f.Late = map[hackernews.ID]int{}
	}
	if f.Job.Articles {
		f.article = func(page link.Mention) bool {
			f.cursor.Articles = append(f.cursor.Articles, page.URL)
			return true
		}
	}
	for err == nil && ctx.Err() == nil {
		f.engine = newEngine()
		f.use(f.engine)
		err = f.lookUntil(ctx, time.Now().Add(engineLife))
		f.engine.Close()
	}
	f.summary.Finished = err == nil
	if f.outage != nil {
		f.cutShort("the newest items", f.outage)
	}
	if left := len(f.Late) + int(max(f.newest+1-f.Next, 0)); left > 0 && f.newest > 0 {
		f.note(counted(left, "item is", "items are") + " left for the next run")
	}
	Collections.Put(store, key, f.summary.Collection)
	return f.summary, errors.Join(err, store.Sync())
}

func (f *follower) lookUntil(ctx context.Context, end time.Time) error {
	ticker := time.NewTicker(lookEvery)
	defer ticker.Stop()
	for time.Now().Before(end) {
		err := f.look(ctx)
		stopped, failed := errors.AsType[stop](err)
		switch {
		case err != nil && !failed:
			return err
		case !failed:
			f.outage = nil
		case ctx.Err() == nil && sources.Reason(stopped.cause) != link.OutOfTime:
			if f.outage == nil {
				f.note(fmt.Sprintf("%v; still following, and nothing will be skipped", stopped))
			}
			f.outage = stopped
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return nil
		}
	}
	return nil
}

// look takes the items that were late, and then all that are new.
func (f *follower) look(ctx context.Context) error {
	newest, err := f.client.MaxItem(ctx)
	if err != nil {
		return stop{err}
	}
	f.newest = newest
	if f.Next == 0 {
		f.Next = newest + 1
		f.note(fmt.Sprintf("this store has not followed that before, so it starts at item %d", f.Next))
		return f.save()
	}
	for late := range slices.Chunk(slices.Sorted(maps.Keys(f.Late)), batchItems) {
		if err := f.takeIDs(ctx, late); err != nil {
			return err
		}
	}
	for f.Next <= newest {
		if err := f.takeIDs(ctx, IDRange{f.Next, newest}.firstBatch()); err != nil {
			return err
		}
	}
	return f.archiveArticles(ctx)
}

// takeIDs hands on the items that are there, and leaves the others for the next look.
func (f *follower) takeIDs(ctx context.Context, ids []hackernews.ID) error {
	items, failure := f.client.Items(ctx, ids)
	var entries []*entry
	for i, id := range ids {
		e := f.arrival(ctx, id, items[i])
		if e == nil {
			f.Late[id]++
			continue
		}
		delete(f.Late, id)
		if e.known {
			entries = append(entries, e)
		} else {
			f.miss(fmt.Sprint("item ", id), e.err)
		}
	}
	f.Next = max(f.Next, slices.Max(ids)+1)
	// The entries need no further request, and must all be printed before the cursor passes them.
	if err := f.take(context.WithoutCancel(ctx), entries); err != nil {
		return err
	}
	if err := f.save(); err != nil {
		return err
	}
	if failure != nil && len(entries) == 0 && len(ids) >= inFlight || ctx.Err() != nil {
		return stop{errors.Join(failure, ctx.Err())}
	}
	return nil
}

// arrival returns nil for an item that is worth waiting for. Firebase counts an
// id before it has the item, and Algolia is asked only once the wait is over.
func (f *follower) arrival(ctx context.Context, id hackernews.ID, it *hackernews.Item) *entry {
	if it != nil {
		if it.Text == delayedText && it.Live() && time.Since(time.Unix(it.Time, 0)).Abs() < maxDelay {
			return nil
		}
		return &entry{Hit: asHit(*it), known: true}
	}
	if f.Late[id] < maxLooks {
		return nil
	}
	e := entriesOf([]hackernews.ID{id})[0]
	f.askItem(ctx, e)
	if !e.known && e.err != errNoItem {
		return nil
	}
	return e
}

func (f *follower) archiveArticles(ctx context.Context) error {
	if len(f.cursor.Articles) == 0 {
		return nil
	}
	var unasked []string
	err := f.engine.Archive(ctx, crawl.URLs(f.cursor.Articles...), func(result link.Result) error {
		if wasCutOff(result) {
			unasked = append(unasked, result.URL)
		} else {
			f.summary.Articles.addResult(result)
		}
		return nil
	})
	if errors.Is(err, crawl.ErrNoNetwork) {
		return stop{err}
	} else if err != nil {
		return err
	}
	f.cursor.Articles = unasked
	return f.save()
}

func (f *follower) save() error {
	cursors.Put(f.store, shelfKey(f.summary.Command), f.cursor)
	return f.store.Sync()
}

func (f *follower) note(text string) {
	if f.Note != nil {
		f.Note(text)
	}
}
