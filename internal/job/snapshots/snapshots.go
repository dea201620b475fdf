// Package snapshots has the Wayback Machine save cited pages while they still
// work, so that fix has a snapshot to point at once they do not.
//
// The service takes a few pages a minute, so a long list takes many runs. The
// store remembers which links are done, and when to try a failed one again.
package snapshots

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/input/extract"
	"github.com/holdfast/holdfast/internal/input/gather"
	"github.com/holdfast/holdfast/internal/input/gitref"
	"github.com/holdfast/holdfast/internal/job/confidential"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
	"github.com/holdfast/holdfast/sources/wayback"
)

const (
	// near is how far from the day of its citation a link's snapshot may be.
	near = 90 * 24 * time.Hour
	// runFor is how long one run goes on taking links, so that a nightly job ends.
	runFor = time.Hour
	// A failed link waits firstRetry, and twice as long after each further failure, up to maxDoublings times.
	firstRetry   = 20 * time.Hour
	maxDoublings = 6
)

// A standing is how far a link has got.
type standing struct {
	// Snapshot is the time of one that will do. The link is then done.
	Snapshot time.Time `json:"snapshot,omitzero"`
	// Tries counts the captures that were asked for, the last of them at Tried.
	Tries int       `json:"tries,omitempty"`
	Tried time.Time `json:"tried,omitzero"`
}

const standings storage.Table[standing] = "wayback"

func (s standing) isWaiting() bool {
	return s.Tries > 0 && time.Since(s.Tried).Abs() < firstRetry<<min(s.Tries-1, maxDoublings)
}

// A Job gathers the links of one run of archive, and then has them saved.
type Job struct {
	Engine *crawl.Engine
	Store  *storage.Store
	Guard  *confidential.Guard
	Keys   wayback.Keys
	// Note is told of each link that the service could not save.
	Note func(string)
	// Progress, if set, counts the links that were due.
	Progress func(link.Progress)

	citations map[string]citation // by URL as a result has it
	seen      map[link.URL]bool
	due       []*candidate
	fetcher   sources.Fetcher
	pending   []capture
	summary   Summary
}

// A citation is the first place where a link is written.
type citation struct {
	extract.Link
	date time.Time // from the front matter
}

// A candidate is a link that may need a snapshot.
type candidate struct {
	url    link.URL
	result link.Result
	standing
}

// A Summary counts the links by what became of them.
type Summary struct {
	// Had counts those with a snapshot from before, and Saved those with a new one.
	Had, Saved int
	// Failed counts those that the service could not save, now or lately.
	Failed int
	// Withheld counts those that it was not told of.
	Withheld int
	// Left counts those for a later run, and Why says what ended this one.
	Left int
	Why  error
}

func (s Summary) String() string {
	line := fmt.Sprintf("the Wayback Machine saved %s, and had %d already", english.Plural(s.Saved, "link", ""), s.Had)
	if s.Failed > 0 {
		line += fmt.Sprintf("; %d could not be saved, and will be tried again", s.Failed)
	}
	if s.Withheld > 0 {
		line += fmt.Sprintf("; %d not sent, as private or not checked", s.Withheld)
	}
	if s.Left > 0 {
		line += fmt.Sprintf("; %d left for the next run, as %v", s.Left, s.Why)
	}
	return line
}

// Saw takes in an input, for the days on which its links were cited.
func (j *Job) Saw(file extract.File) {
	for _, l := range file.Links {
		cited := link.Redact(l.URL)
		if _, has := j.citations[cited]; !has && l.Finding == nil {
			j.citations[cited] = citation{l, file.Date}
		}
	}
}

// Watch returns a pass that also hands its results to the job. It must be called first.
func (j *Job) Watch(pass gather.Pass) gather.Pass {
	j.citations, j.seen = map[string]citation{}, map[link.URL]bool{}
	return func(ctx context.Context, links iter.Seq[link.Mention], report crawl.Report) error {
		return pass(ctx, links, func(result link.Result) error { return cmp.Or(report(result), j.add(result)) })
	}
}

func (j *Job) add(result link.Result) error {
	ref, err := link.Parse(result.URL)
	if err != nil || !isWorthSaving(ref.URL, result) {
		return nil
	}
	if j.seen[ref.URL] {
		return nil // the same page, cited with another fragment
	}
	j.seen[ref.URL] = true
	known, _, err := standings.Get(j.Store.Reader, string(ref.URL))
	switch {
	case err != nil:
		return err
	case !known.Snapshot.IsZero():
		j.summary.Had++
	case known.isWaiting():
		j.summary.Failed++
	default:
		j.due = append(j.due, &candidate{ref.URL, result, known})
	}
	return nil
}

// isWorthSaving leaves out what is gone or taken over, what may not be fetched, and the Archive itself.
func isWorthSaving(u link.URL, result link.Result) bool {
	return result.Verdict != link.Dead && result.Verdict != link.Skipped && result.Reason != link.Login &&
		!slices.Contains(result.Warnings, link.WarnDrifted) && u.Domain() != "archive.org"
}

// Run asks for the snapshots that are lacking, as far as time and the service
// allow. Its error is the store's, or [wayback.ErrKeys].
func (j *Job) Run(ctx context.Context) (Summary, error) {
	j.fetcher = j.Engine.Fetcher(sources.Info{Name: "wayback", APIs: append(wayback.SaveAPIs(j.Keys), wayback.APIs()...)})
	queue := j.due
	slices.SortFunc(queue, func(a, b *candidate) int { return cmp.Or(a.Tried.Compare(b.Tried), cmp.Compare(a.url, b.url)) })

	before := j.summary.settled()
	err := j.work(ctx, queue)
	j.summary.Left = len(queue) - (j.summary.settled() - before)
	j.summary.Why = err
	if ctx.Err() != nil || sources.Reason(err) == link.OutOfTime {
		j.summary.Why = errors.New("this one has ended")
	}
	if errors.Is(err, wayback.ErrKeys) {
		return j.summary, err
	}
	return j.summary, j.Store.Sync()
}

func (s Summary) settled() int { return s.Had + s.Saved + s.Failed + s.Withheld }

// day returns the day on which a link was cited. A link without one is being cited now.
func (j *Job) day(ctx context.Context, c *candidate) time.Time {
	cited := j.citations[c.result.URL]
	if !cited.date.IsZero() {
		return cited.date
	}
	if cited.Line > 0 {
		if date, err := gitref.LinkDate(ctx, cited.File, cited.Link); err == nil {
			return date
		}
	}
	return time.Now()
}
