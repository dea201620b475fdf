// Package gather collects a job's links from files, fetched pages and whole
// sites. It hands the engine those that need a request, settles the rest, and
// tells the store where each is cited.
package gather

import (
	"context"
	"errors"
	"iter"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/input/extract"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/storage/cited"
	"github.com/holdfast/holdfast/link"
)

// A Job names where links come from.
type Job struct {
	// Inputs are files, folders, "-" and URLs.
	Inputs []string
	// From are pages, feeds and sitemaps to take the links of; Sites are walked for those of every page.
	From, Sites []string
	Extract     extract.Options
	// Keep, if set, picks the links that count.
	Keep func(extract.Link) bool

	// Exclude, if set, picks links to skip.
	Exclude func(url string) bool
	// Shard says whether the links that need no request are this worker's to report.
	Shard crawl.Shard
	// Repair says that the run acts on what an earlier one found, and is not to take its place as the store's last.
	Repair bool

	// Failed is told of each input that cannot be read. The others still are.
	Failed func(error)
	Note   func(string)

	engine  *crawl.Engine
	record  *cited.Recorder // nil if the job has no store
	failed  bool
	found   int
	read    []string // the names of the files and pages
	settled settled
}

// piece is how many links of a long list are in hand at once.
const piece = 50_000

// Use gives the job the engine that From and Sites need.
func (j *Job) Use(engine *crawl.Engine) { j.engine = engine }

// files yields each input with all its links, until late is done.
func (j *Job) files(ctx, late context.Context) iter.Seq[extract.File] {
	return func(yield func(extract.File) bool) {
		take := func(file extract.File, err error) bool {
			if late.Err() != nil {
				return false
			}
			if err != nil {
				j.failed = true
				j.Failed(err)
				return true
			}
			j.found += len(file.Links)
			if file.Name != "" && !file.More {
				j.read = append(j.read, file.Name)
			}
			return yield(file)
		}
		opts := j.Extract
		opts.Done = late.Done()
		if opts.Stdin != nil && slices.Contains(j.Inputs, extract.StdinName) {
			opts.Stdin = interruptible(ctx, opts.Stdin)
		}
		for file, err := range extract.Inputs(j.Inputs, opts) {
			if !take(file, err) {
				return
			}
		}
		for _, address := range j.From {
			if !j.from(ctx, address, take) {
				return
			}
		}
		for _, address := range j.Sites {
			if !j.site(ctx, address, take) {
				return
			}
		}
	}
}

// counted returns the links of a file that count.
func (j *Job) counted(file extract.File) []extract.Link {
	if j.Keep == nil {
		return file.Links
	}
	return slices.DeleteFunc(file.Links, func(l extract.Link) bool { return !j.Keep(l) })
}

func (j *Job) excludes(l extract.Link) bool { return j.Exclude != nil && j.Exclude(l.URL) }

// Mentions yields the job's links, less those that are excluded.
func (j *Job) Mentions(ctx context.Context) iter.Seq[link.Mention] {
	j.Extract.Piece = piece
	return func(yield func(link.Mention) bool) {
		late, stop := afterSignal(ctx, 0)
		defer stop()
		for file := range j.files(ctx, late) {
			for _, l := range j.counted(file) {
				ignored := l.Finding != nil && l.Finding.Reason == link.Excluded
				if ctx.Err() != nil || !ignored && !j.excludes(l) && !yield(l.Mention) {
					return
				}
			}
		}
	}
}

// Found counts the links in the files yielded so far.
func (j *Job) Found() int { return j.found }

// Covered names the files and pages of which the job has reported on every link.
func (j *Job) Covered() []string {
	if j.Keep != nil || j.Shard.Count > 1 {
		return nil
	}
	return j.read
}

// A Pass is [crawl.Engine.Check] or [crawl.Engine.Archive].
type Pass func(context.Context, iter.Seq[link.Mention], crawl.Report) error

// Run reports on every link of the job. If set, saw gets each file first.
func (j *Job) Run(ctx context.Context, store *storage.Store, pass Pass, saw func(extract.File), report crawl.Report) error {
	j.settled, j.record = settled{}, cited.NewRecorder(store)
	// In the order of their URLs, a million links touch each page of the index once.
	if saw == nil {
		j.Extract.Piece, j.Extract.SortPieces = piece, true
	}
	var saving errgroup.Group
	mentions := func(yield func(link.Mention) bool) {
		defer func() {
			// The requests need not wait for the citations to be saved, unless both together would take much memory.
			saving.Go(func() error { return j.saveCitations(ctx) })
			if j.found > piece {
				saving.Wait()
			}
		}()
		late, stop := afterSignal(ctx, grace)
		defer stop()
		defer j.noteIfLate(late, unread)
		for file := range j.files(ctx, late) {
			if err := j.recordFile(file); err != nil {
				saving.Go(func() error { return err })
				return
			}
			if file.Links = j.counted(file); saw != nil {
				saw(file)
			}
			for _, l := range file.Links {
				if l.Finding != nil {
					j.settle(l)
				} else if late.Err() != nil || !yield(l.Mention) {
					return
				}
			}
		}
		if !j.failed && ctx.Err() == nil {
			j.recordFolders()
		}
	}
	err := pass(ctx, mentions, func(result link.Result) error {
		// A link that is ignored in one place and checked in another has one result.
		j.settled.drop(result.URL)
		j.record.Add(&result, "")
		return report(result)
	})
	if saveErr := saving.Wait(); err == nil {
		err = saveErr
	}
	reportErr := j.reportSettled(ctx, func(result link.Result) error {
		j.record.Add(&result, result.Target)
		return report(result)
	})
	if reportErr != nil {
		return reportErr
	}
	if err == nil && !errors.Is(ctx.Err(), context.Canceled) {
		j.record.SaveReports(j.Keep != nil)
		if !j.Repair {
			j.record.SaveAsLastRun()
		}
	}
	return err
}
