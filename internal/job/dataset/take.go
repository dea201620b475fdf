package dataset

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/holdfast/holdfast/sources/hackernews"
)

const (
	// A batch is what is in memory at once, and the most that a kill loses.
	batchItems    = 400
	batchComments = 20_000
	// groupStories is how many stories one search asks the comments of. Its URL is then about 2 KB.
	groupStories = 100
	// inFlight is how many items or threads are asked for at once, before the APIs' own pace.
	inFlight = 8
)

var (
	errNoItem  = errors.New("neither API has it")
	errPartial = errors.New("neither API gave them all")
)

// An entry is a selected item on its way to the store and the output.
type entry struct {
	hackernews.Hit
	// known says that Hit is more than an id, and stored that it came from the store.
	known, stored bool
	thread        *hackernews.Thread
	// err is why the item is not known, or its thread not whole.
	err error
}

func entriesOf(ids []hackernews.ID) []*entry {
	entries := make([]*entry, len(ids))
	for i, id := range ids {
		entries[i] = new(entry)
		entries[i].ID = id
	}
	return entries
}

func asHit(it hackernews.Item) hackernews.Hit {
	if slices.Contains(storyTypes, it.Type) {
		return hackernews.Hit{Item: it, Story: it.ID}
	}
	return hackernews.Hit{Item: it, Story: it.Poll}
}

// selects reports whether an entry belongs in the output. Search has judged its own finds.
func (c *collector) selects(e *entry) bool {
	if c.searches() {
		return e.known && e.Live()
	}
	return e.known && c.admits(e.Item)
}

func (c *collector) wantsThread(e *entry) bool {
	return c.Comments && c.selects(e) && e.Live() && slices.Contains(storyTypes, e.Type)
}

// take completes, keeps and prints entries, in their order. It empties the slice as it goes.
func (c *collector) take(ctx context.Context, entries []*entry) error {
	for len(entries) > 0 {
		size := 0
		for comments := 0; size < min(len(entries), batchItems) && comments < batchComments; size++ {
			e := entries[size]
			if err := c.recall(e); err != nil {
				return err
			}
			if c.Comments && e.Descendants != nil {
				comments += *e.Descendants
			}
		}
		if err := c.takeBatch(ctx, entries[:size]); err != nil {
			return err
		}
		clear(entries[:size])
		entries = entries[size:]
	}
	return nil
}

func (c *collector) takeBatch(ctx context.Context, batch []*entry) error {
	at := time.Now()
	unknown := those(batch, func(e *entry) bool { return !e.known })
	inParallel(unknown, func(e *entry) { c.askItem(ctx, e) })
	threadless := those(batch, func(e *entry) bool { return c.wantsThread(e) && e.thread == nil })
	inParallel(slices.Collect(slices.Chunk(threadless, groupStories)), func(group []*entry) { c.askThreads(ctx, group) })

	// What the end of the run cut off is no news of the items, and is not kept.
	ended := ctx.Err()
	if ended != nil {
		batch = those(batch, func(e *entry) bool { return e.err == nil })
	}
	for _, e := range batch {
		if e.known && !e.stored {
			if err := c.keep(ctx, e, at); err != nil {
				return err
			}
		}
	}
	if err := c.store.Sync(); err != nil {
		return err
	}
	failed := those(unknown, func(e *entry) bool { return !e.known && e.err != errNoItem })
	if ended == nil && len(failed) >= inFlight && len(failed) == len(unknown) {
		return stop{failed[0].err}
	}
	for _, e := range batch {
		if err := c.hand(e); err != nil {
			return err
		}
	}
	if ended != nil {
		return stop{ended}
	}
	c.done += len(batch)
	c.showProgress(batch[len(batch)-1].Item)
	return nil
}

func those(entries []*entry, test func(*entry) bool) []*entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool { return !test(e) })
}

func inParallel[T any](values []T, work func(T)) {
	var group errgroup.Group
	group.SetLimit(inFlight)
	for _, value := range values {
		group.Go(func() error {
			work(value)
			return nil
		})
	}
	group.Wait()
}

func (c *collector) askItem(ctx context.Context, e *entry) {
	it, err := c.client.Item(ctx, e.ID)
	if it == nil && err == nil {
		it, err = c.client.IndexedItem(ctx, e.ID)
	}
	switch {
	case err != nil:
		e.err = err
	case it == nil:
		e.err = errNoItem
	default:
		e.Hit, e.known = asHit(*it), true
	}
}

// askThreads gets the comments of many stories with one search. It has no bound
// in time, so it finds the late ones and those of no other story.
func (c *collector) askThreads(ctx context.Context, stories []*entry) {
	q := hackernews.Query{Tags: []hackernews.Tag{hackernews.Tag(hackernews.Comment)}}
	for _, e := range stories {
		q.Stories = append(q.Stories, e.ID)
	}
	comments, searched := map[hackernews.ID][]hackernews.Hit{}, true
	for hits, err := range c.client.SearchAll(ctx, q) {
		searched = err == nil
		for _, hit := range hits {
			comments[hit.Story] = append(comments[hit.Story], hit)
		}
	}
	inParallel(stories, func(e *entry) {
		e.thread, e.stored = hackernews.Assemble(e.Item, comments[e.ID]), false
		if !addsUp(e.thread, searched) {
			c.mend(ctx, e, comments[e.ID], searched)
		}
	})
}

// addsUp reports whether a thread made of search's hits is whole. Only Firebase has a poll's options.
func addsUp(t *hackernews.Thread, searched bool) bool {
	if t.Descendants == nil {
		return searched && t.Type != hackernews.Poll
	}
	return t.Count() >= *t.Descendants && t.Type != hackernews.Poll
}

// mend turns to Firebase for a thread that search left short. Often only search's count was out of date.
func (c *collector) mend(ctx context.Context, e *entry, comments []hackernews.Hit, searched bool) {
	root, err := c.client.Item(ctx, e.ID)
	if root == nil {
		if e.err = err; err == nil {
			e.err = errPartial
		}
		return
	}
	if e.Hit, e.thread = asHit(*root), nil; !root.Live() {
		return
	}
	if e.thread = hackernews.Assemble(*root, comments); addsUp(e.thread, searched) {
		return
	}
	thread, whole := c.client.Thread(ctx, *root)
	if whole || thread.Count() > e.thread.Count() {
		e.thread = thread
	}
	if !whole {
		e.err = errPartial
	}
}

// hand passes a kept entry to the summary, the output and the queue of articles.
func (c *collector) hand(e *entry) error {
	if !e.known {
		c.miss(fmt.Sprint("item ", e.ID), e.err)
	} else if e.err != nil {
		c.miss(fmt.Sprint("comments of story ", e.ID), e.err)
	}
	if !c.selects(e) {
		return nil
	}
	items := []hackernews.Hit{e.Hit}
	if e.thread != nil {
		items[0].Item = e.thread.Item
		for _, it := range e.thread.Items() {
			// An id range comes to the items within it by itself.
			inRange := c.IDs.First <= it.ID && it.ID <= c.IDs.Last && c.admits(it)
			if it.ID != e.ID && it.Live() && !inRange {
				items = append(items, hackernews.Hit{Item: it, Story: e.ID})
			}
		}
	}
	c.summary.add(items, e.stored)
	if c.Print != nil {
		if err := c.Print(items); err != nil {
			return err
		}
	}
	return c.queueArticle(e.Item)
}
