// Package discussions archives links together with the Hacker News threads that discuss them.
package discussions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/job/confidential"
	"github.com/holdfast/holdfast/internal/job/dataset"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources/hackernews"
)

const (
	// searchEvery is how long a search stands.
	searchEvery = 7 * 24 * time.Hour
	// maxWaiting bounds the results that are held back for a search. Later runs take the other links.
	maxWaiting = 50_000
)

// searched holds the time of each article's last search, under the address of that search.
const searched storage.Table[time.Time] = "hn searched"

// A Job is one run of archive.
type Job struct {
	Engine *crawl.Engine
	Store  *storage.Store
	Guard  *confidential.Guard
	// MaxAge is how long the copy of a thread that is still open stands.
	MaxAge time.Duration

	// waiting are the results whose links are due for a search.
	waiting []link.Result
	// stories are those of all the links. Only one that search has just given is more than an id.
	stories map[hackernews.ID]hackernews.Hit
	summary Summary
}

// A Summary is what a run found, and what it did not get to.
type Summary struct {
	// Threads is how many stories discuss how many Links.
	Threads, Links int
	// Withheld counts the links that Algolia was not told of.
	Withheld int
	// Missing says what is left for a later run.
	Missing []string
}

func (s Summary) String() string {
	line := fmt.Sprintf("Hacker News has %s on %s", english.Plural(s.Threads, "thread", ""), english.Plural(s.Links, "link", ""))
	if s.Withheld > 0 {
		line += fmt.Sprintf("; %s not searched, as private or not checked", english.Plural(s.Withheld, "link was", "links were"))
	}
	return line
}

// Summary tells of the run once [Job.Archive] has returned.
func (j *Job) Summary() Summary { return j.summary }

// Archive is [crawl.Engine.Archive], with each result's Discussions found and kept.
// Only a link's check shows whether it is private, so the searches come after
// all the checks, and the results that wait for one come last.
func (j *Job) Archive(ctx context.Context, links iter.Seq[link.Mention], report crawl.Report) error {
	began := time.Now()
	j.stories = map[hackernews.ID]hackernews.Hit{}
	later := 0
	err := j.Engine.Archive(ctx, links, func(result link.Result) error {
		due, err := j.due(result)
		switch {
		case err != nil:
			return err
		case len(due) > 0 && len(j.waiting) < maxWaiting:
			j.waiting = append(j.waiting, result)
			return nil
		case len(due) > 0:
			later++
		}
		return j.report(result, report)
	})
	if later > 0 {
		j.miss(later, fmt.Errorf("one run searches for %d at most", maxWaiting))
	}
	if err == nil {
		err = j.search(ctx)
	}
	for _, result := range j.waiting {
		if reportErr := j.report(result, report); reportErr != nil {
			return cmp.Or(err, reportErr)
		}
	}
	if err != nil {
		return err
	}
	return j.keepThreads(ctx, j.MaxAge+time.Since(began))
}

func (j *Job) pages() saved.Pages { return saved.Pages{Store: j.Store.Reader} }

// due returns those of a link's addresses that have not been searched for lately.
func (j *Job) due(result link.Result) ([]link.Ref, error) {
	ref, err := link.Parse(result.URL)
	if err != nil || result.Via == hackernews.Name || result.Reason == link.Excluded {
		return nil, nil
	}
	addresses, err := j.pages().Addresses(ref)
	if err != nil {
		return nil, err
	}
	var due []link.Ref
	for _, address := range addresses {
		last, _, err := searched.Get(j.Store.Reader, string(hackernews.ArticleOf(address).SearchURL()))
		if err != nil {
			return nil, err
		}
		if time.Since(last).Abs() >= searchEvery {
			due = append(due, address)
		}
	}
	return due, nil
}

// report hands a result on with the discussions that the store knows.
func (j *Job) report(result link.Result, report crawl.Report) error {
	ref, err := link.Parse(result.URL)
	if err != nil {
		return report(result)
	}
	stories, err := j.pages().Discussions(ref)
	if err != nil {
		return err
	}
	for _, story := range stories {
		result.Discussions = append(result.Discussions, story.ID.URL())
		if _, has := j.stories[story.ID]; !has {
			j.stories[story.ID] = hackernews.Hit{Item: hackernews.Item{ID: story.ID}}
		}
	}
	if len(stories) > 0 {
		j.summary.Links++
	}
	return report(result)
}

func (j *Job) keepThreads(ctx context.Context, maxAge time.Duration) error {
	j.summary.Threads = len(j.stories)
	stories := slices.SortedFunc(maps.Values(j.stories), func(a, b hackernews.Hit) int { return cmp.Compare(a.ID, b.ID) })
	kept, err := dataset.KeepThreads(ctx, j.Engine, j.Store, stories, maxAge)
	j.summary.Missing = append(j.summary.Missing, kept.Missing...)
	return err
}

func (j *Job) miss(links int, why error) {
	if errors.Is(why, context.Canceled) || errors.Is(why, context.DeadlineExceeded) {
		why = errors.New("the run ended first")
	}
	j.summary.Missing = append(j.summary.Missing, fmt.Sprintf("the discussions of %s: %v", english.Plural(links, "link", ""), why))
}
