// Package dataset collects a slice of Hacker News into the store: completely, or
// with an account of what is missing.
//
// The store is what a run resumes from. An item that was kept once it had
// settled is read back, not asked for again, and so are the results of a search.
package dataset

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
	"github.com/holdfast/holdfast/sources/hackernews"
)

const (
	// settles is the age at which the site closes a thread to comments.
	settles = 14 * 24 * time.Hour
	// resumeWithin is how long a run that was cut short vouches for its unsettled items.
	resumeWithin = 12 * time.Hour
	// maxMissing is how many gaps are named. The rest are counted.
	maxMissing = 20
)

// A Job is one collection.
type Job struct {
	Selection
	// Articles archives the pages that the stories link to.
	Articles bool
	// Refresh asks again for what has settled.
	Refresh bool

	// Print, if set, gets the items once they are on disk, each once and a thread at a time.
	Print func([]hackernews.Hit) error
	// Progress, if set, counts the selected items. For a search its total is an estimate.
	Progress func(link.Progress)
	// Note, if set, gets a line on anything else that is worth knowing.
	Note func(string)
}

// A Collection is how the last run of one selection went.
type Collection struct {
	Command string    `json:"command"`
	Started time.Time `json:"started"`
	// Finished is false if the run was stopped or is still going.
	Finished bool `json:"finished"`
	// Missing names the first gaps, and Gaps counts them all.
	Missing []string `json:"missing,omitempty"`
	Gaps    int      `json:"gaps"`
	Refresh bool     `json:"refresh,omitempty"`
}

// Collections holds a note for each selection that has been run.
const Collections storage.Table[Collection] = "hn"

// A collector is a job under way.
type collector struct {
	Job
	store  *storage.Store
	client *hackernews.Client
	// began is this run's start. The summary's is that of the run which it resumes.
	began   time.Time
	summary Summary
	// article, if set, takes a page to be archived.
	article func(link.Mention) bool
	// share estimates how much of the job is done once it has come to an item.
	share func(hackernews.Item) float64
	done  int
}

// A stop is an API's failure, or the end of ctx. It leaves a gap, where any other error is the job's.
type stop struct{ cause error }

func (s stop) Error() string {
	switch {
	case errors.Is(s.cause, context.Canceled):
		return "the run was interrupted"
	case errors.Is(s.cause, context.DeadlineExceeded), sources.Reason(s.cause) == link.OutOfTime:
		return "the deadline came first"
	}
	return s.cause.Error()
}

// Run collects the selection. What cannot be had, also because ctx ends, is no
// error but a gap in the summary. The engine should wait out budgets.
func (j Job) Run(ctx context.Context, engine *crawl.Engine, store *storage.Store) (Summary, error) {
	c := newCollector(j, store)
	c.use(engine)
	note := &c.summary.Collection
	key := shelfKey(note.Command)
	last, found, err := Collections.Get(store.Reader, key)
	if err != nil {
		return c.summary, err
	}
	if age := c.began.Sub(last.Started); found && !last.Finished && (last.Refresh || !j.Refresh) && age >= 0 && age < resumeWithin {
		note.Started = last.Started
	}
	Collections.Put(store, key, *note)

	note.Finished = true
	if j.Articles {
		err = c.collectWithArticles(ctx, engine)
	} else {
		err = c.collect(ctx)
	}
	note.Finished = note.Finished && err == nil
	Collections.Put(store, key, *note)
	return c.summary, cmp.Or(err, store.Sync())
}

func newCollector(j Job, store *storage.Store) *collector {
	c := &collector{Job: j, store: store, began: time.Now().UTC().Truncate(time.Millisecond)}
	c.summary.Collection = Collection{Command: j.Selection.String(), Started: c.began, Refresh: j.Refresh}
	return c
}

func (c *collector) use(engine *crawl.Engine) {
	c.client = hackernews.NewClient(engine.Fetcher(hackernews.New().Info()))
}

// KeepThreads keeps the whole threads of some stories, as search gave them or by
// their id alone. A copy stands if it has settled or is younger than maxAge.
func KeepThreads(ctx context.Context, engine *crawl.Engine, store *storage.Store, stories []hackernews.Hit, maxAge time.Duration) (Summary, error) {
	c := newCollector(Job{Selection: Selection{Comments: true}}, store)
	c.use(engine)
	c.summary.Started = c.began.Add(-maxAge)
	entries := make([]*entry, len(stories))
	for i, story := range stories {
		entries[i] = &entry{Hit: story, known: story.Type != ""}
	}
	err := c.take(ctx, entries)
	if _, stopped := errors.AsType[stop](err); stopped {
		c.cutShort("some threads", err)
		err = nil
	}
	return c.summary, err
}

// shelfKey bounds a key's length.
func shelfKey(text string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(text))) }

func (c *collector) collect(ctx context.Context) error {
	from := c.search
	if c.List != "" {
		from = c.list
	} else if !c.searches() {
		from = c.idRange
	}
	left, err := from(ctx)
	if _, stopped := errors.AsType[stop](err); stopped {
		c.cutShort(left, err)
		return nil
	}
	return err
}

func (c *collector) idRange(ctx context.Context) (left string, _ error) {
	newest, err := c.client.MaxItem(ctx)
	if err != nil {
		return "items " + c.IDs.String(), stop{err}
	}
	if c.IDs.First > newest {
		return "", fmt.Errorf("--ids %s: the newest item is %d", c.IDs, newest)
	}
	rest := IDRange{c.IDs.First, min(c.IDs.Last, newest)}
	total := float64(rest.Last - rest.First + 1)
	c.share = func(hackernews.Item) float64 { return float64(c.done) / total }
	for ; rest.First <= rest.Last; rest.First += batchItems {
		if err := c.take(ctx, entriesOf(rest.firstBatch())); err != nil {
			return "items among " + rest.String(), err
		}
	}
	return "", nil
}

// stands reports whether what was learned at one time, of something posted at another, needs no new request.
func (c *collector) stands(learned time.Time, posted int64) bool {
	return !learned.Before(c.summary.Started) || !c.Refresh && learned.Sub(time.Unix(posted, 0)) >= settles
}

func (c *collector) miss(what string, why error) {
	if c.summary.Gaps++; len(c.summary.Missing) < maxMissing {
		c.summary.Missing = append(c.summary.Missing, what+": "+why.Error())
	}
}

// cutShort records the gap that ends a run, which is named however many came before.
func (c *collector) cutShort(what string, why error) {
	c.summary.Missing = c.summary.Missing[:min(len(c.summary.Missing), maxMissing-1)]
	c.summary.Finished = false
	c.miss(what, why)
}

func (c *collector) showProgress(at hackernews.Item) {
	if c.Progress == nil {
		return
	}
	now := link.Progress{Done: c.done, Total: c.done}
	if share := c.share(at); share > 0 && share < 1 {
		now.Total = int(float64(c.done)/share + 0.5)
		now.Left = time.Duration(time.Since(c.began).Seconds()*(1-share)/share) * time.Second
	}
	c.Progress(now)
}
