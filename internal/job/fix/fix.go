// Package fix repairs the links in files: a moved one gets its permanent
// target, and a dead one a snapshot from the time when it was cited.
package fix

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/input/extract"
	"github.com/holdfast/holdfast/internal/input/gather"
	"github.com/holdfast/holdfast/internal/job/confidential"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
)

// A Fixer repairs the links of one job.
type Fixer struct {
	// Engine must have been made with Options, whose MaxAge must be zero: no
	// file is changed on the word of an earlier run.
	Engine  *crawl.Engine
	Options crawl.Options
	Store   *storage.Store
	// TrustAlive is how long a link that was alive is not asked about again.
	TrustAlive time.Duration
	// Copies, if set, is where the user publishes the exported site; see [ParseCopies].
	Copies link.URL
	// Only, if set, names the repairs to make in place of [Dead] and [Moved].
	Only []Kind
	// Write changes the files.
	Write bool

	// Diff gets each file's changes. An error ends the run.
	Diff func(string) error
	// Note is told what was left and why, and Failed of each file that could not be changed.
	Note   func(string)
	Failed func(error)

	results map[string]link.Result // by URL as cited
	targets map[link.URL]link.Result
	guard   *confidential.Guard
	site    *site // nil until a link needs it
	archive archive
	tally   Tally
}

// A Tally counts what became of the mentions of links.
type Tally struct {
	Replaced int
	Files    int // that those are in
	Left     int // moved, dead or drifted
	Passed   int // dead, in a run that leaves those alone
	Dead     int // in the files as they are after the run
	Unknown  int // distinct links
}

// Run checks the job's links and repairs those that it safely can.
func (f *Fixer) Run(ctx context.Context, job *gather.Job) (Tally, error) {
	f.results, f.targets, f.guard = map[string]link.Result{}, map[link.URL]link.Result{}, confidential.New(f.Options)
	var files []*file
	seen := map[string]bool{}
	job.Repair = true
	err := job.Run(ctx, f.Store, f.check, func(found extract.File) {
		if file := newFile(found); file.path == "" || !seen[file.path] {
			seen[file.path], files = true, append(files, file)
		}
	}, func(result link.Result) error {
		if ref, err := link.Parse(result.URL); err == nil {
			result.MovedTo = withoutTracking(ref.URL, result.MovedTo)
		}
		f.results[result.URL] = result
		if result.Verdict == link.Unknown {
			f.tally.Unknown++
		}
		return nil
	})
	if f.Write {
		sweepDrafts(files)
	}
	if err == nil {
		err = f.checkTargets(ctx)
	}
	for i := 0; i < len(files) && err == nil; i++ {
		err = f.repair(ctx, files[i], job.Exclude)
	}
	return f.tally, err
}

// check is the engine's, less the links that were alive a short while ago.
func (f *Fixer) check(ctx context.Context, links iter.Seq[link.Mention], report crawl.Report) error {
	return f.Engine.Check(ctx, func(yield func(link.Mention) bool) {
		for mention := range f.guard.Watch(links) {
			ref, err := link.Parse(mention.URL)
			if (err != nil || !f.wasAlive(ref.Page())) && !yield(mention) {
				return
			}
		}
	}, report)
}

func (f *Fixer) wasAlive(u link.URL) bool {
	if f.makes(Drifted) {
		return false // a page that has drifted is alive
	}
	known, err := f.Store.Link(u)
	return err == nil && known.Last.Verdict == link.Alive && time.Since(known.Last.At).Abs() < f.TrustAlive && !u.IsLoopback()
}

// A repair is what becomes of one mention of a link that needs one.
type repair struct {
	kind Kind
	extract.Edit
	link.Finding
}

func (f *Fixer) repair(ctx context.Context, file *file, exclude func(string) bool) error {
	var repairs []repair
	for _, l := range file.Links {
		result := f.results[link.Redact(l.URL)]
		if l.Finding != nil {
			result = link.Result{Finding: *l.Finding}
		}
		if exclude != nil && exclude(l.URL) {
			continue
		}
		r := repair{f.kindOf(result), extract.Edit{Link: l}, result.Finding}
		if r.kind == "" {
			if result.Verdict == link.Dead {
				f.tally.Dead++
				f.tally.Passed++
			}
			continue
		}
		to, why := f.replacement(ctx, file, l, r.kind, result)
		if errors.Is(ctx.Err(), context.Canceled) {
			return ctx.Err()
		} else if why != nil {
			f.leave(r, why)
			continue
		}
		if _, fragment, has := strings.Cut(l.URL, "#"); has {
			r.To = string(to) + "#" + fragment
		} else if result.MovedFragment != "" && r.kind != Drifted {
			r.To = string(to) + "#" + result.MovedFragment
		} else {
			r.To = string(to)
		}
		repairs = append(repairs, r)
	}
	if len(repairs) == 0 {
		return nil
	}
	return f.apply(file, repairs)
}

// replacement returns the address that a link should have, or why it stays.
func (f *Fixer) replacement(ctx context.Context, file *file, l extract.Link, kind Kind, result link.Result) (link.URL, error) {
	ref, err := link.Parse(l.URL)
	if err != nil {
		return "", errors.New("it is a relative link")
	}
	if err := f.untouchable(ref.URL); err != nil {
		return "", err
	}
	isMove := kind == Moved || kind == HTTPS
	if isMove {
		if err := f.unfitTarget(ref.URL, result); err != nil {
			return "", err
		}
	}
	switch {
	case l.NoRewrite != "":
		return "", errors.New(l.NoRewrite)
	case file.err != nil:
		return "", file.err
	case isMove:
		return result.MovedTo, nil
	}
	snapshot, err := f.snapshot(ctx, file, l, kind, ref.URL)
	if _, lacking := errors.AsType[noSnapshot](err); !lacking || f.Copies == "" {
		return snapshot, err
	}
	own, copyErr := f.ownCopy(ctx, ref.URL)
	if copyErr != nil {
		return "", fmt.Errorf("%w, and %w", err, copyErr)
	}
	return own, nil
}

// untouchable says why a link is never replaced, whatever became of it.
func (f *Fixer) untouchable(u link.URL) error {
	switch {
	case u.Domain() == "doi.org":
		return errors.New("a DOI is never replaced")
	case u.Domain() == "archive.org" && strings.HasPrefix(u.Path(), "/web/"):
		return errors.New("it points at the Wayback Machine already")
	case f.Copies != "" && strings.HasPrefix(string(u), string(f.Copies)+"pages/"):
		return errors.New("it points at one of your copies already")
	case f.guard.HasCredentials(u):
		return errors.New("it is cited with credentials")
	}
	return nil
}

func (f *Fixer) apply(file *file, repairs []repair) error {
	edits := make([]extract.Edit, len(repairs))
	for i, r := range repairs {
		edits[i] = r.Edit
	}
	leaveAll := func(why error) error {
		for _, r := range repairs {
			f.leave(r, why)
		}
		return nil
	}
	before, err := file.content()
	if err == nil {
		var after []byte
		if after, err = extract.Rewrite(file.Name, before, edits); err != nil {
			return leaveAll(errors.Unwrap(err))
		}
		if f.Write {
			err = file.replace(after)
		}
		if err == nil {
			return f.show(file, repairs, before, after)
		}
	}
	f.Failed(fmt.Errorf("%s is left alone: %w", file.Name, err))
	return leaveAll(errors.New("its file was left alone"))
}

// show tells of a file's changes, as a diff if there can be one.
func (f *Fixer) show(file *file, repairs []repair, before, after []byte) error {
	f.tally.Files++
	f.tally.Replaced += len(repairs)
	diff, why := unified(file.path, string(before), string(after))
	if why != nil {
		f.Note(fmt.Sprintf("%s is not in the diff: %v", file.Name, why))
	}
	for _, r := range repairs {
		if r.Verdict == link.Dead && !f.Write {
			f.tally.Dead++
		}
		if why != nil {
			f.Note(fmt.Sprintf("%s becomes %s", place(r.Link), r.To))
		}
	}
	return f.Diff(diff)
}

func (f *Fixer) leave(r repair, why error) {
	f.tally.Left++
	if r.kind == Drifted {
		f.Note(fmt.Sprintf("%s has drifted, and is left: %v", place(r.Link), why))
		return
	}
	if r.Verdict == link.Moved {
		f.Note(fmt.Sprintf("%s has moved to %s, and is left: %v", place(r.Link), r.MovedTo, why))
		return
	}
	f.tally.Dead++
	f.Note(fmt.Sprintf("%s is dead (%s), and is left: %v%s", place(r.Link), r.Reason, why, f.ownCapture(r.Link.URL)))
}

// place names a link and where it is cited.
func place(l extract.Link) string {
	switch url := link.Redact(l.URL); {
	case l.File == "":
		return url
	case l.Line == 0:
		return l.File + ": " + url
	default:
		return fmt.Sprintf("%s:%d: %s", l.File, l.Line, url)
	}
}

// Summary says in a line what a run did, or would do if it had written.
func (t Tally) Summary(written bool) string {
	text := "no link to replace"
	if t.Replaced > 0 {
		text = english.Plural(t.Replaced, "link", "") + " in " + english.Plural(t.Files, "file", "")
		if written {
			text = "replaced " + text
		} else {
			text = "--write would replace " + text
		}
	}
	if t.Left > 0 {
		text += fmt.Sprintf("; %d left for you", t.Left)
	}
	if t.Passed > 0 {
		text += fmt.Sprintf("; %d dead, which --only leaves out", t.Passed)
	}
	if t.Unknown > 0 {
		text += fmt.Sprintf("; %d unknown and not touched, which holdfast check explains", t.Unknown)
	}
	return text
}
