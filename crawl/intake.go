package crawl

import (
	"crypto/sha256"
	"fmt"
	"iter"
	"strings"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
)

// intakeBatch is how many links go to the frontier in one commit. Each may dirty a page of its own.
const intakeBatch = 5000

// A lane is named for its host's pace key, but for these.
const (
	unaskedLane = " "
	sourceMark  = " "
)

func sourceLane(source, group string) string { return source + sourceMark + group }

// takeIn moves links to the frontier, reading the next batch while one is committed.
func (r *run) takeIn(links iter.Seq[link.Mention]) error {
	var batch []*storage.Task
	wait := func() error { return nil }
	for mention := range links {
		task, err := r.intakeTask(mention)
		if err != nil {
			return err
		}
		if task != nil {
			batch = append(batch, task)
		}
		if len(batch) == intakeBatch {
			if err := wait(); err != nil {
				return err
			}
			batch, wait = nil, r.frontier.Add(batch)
		}
	}
	return r.frontier.Add(batch)()
}

// intakeTask returns nil for a link that is another shard's.
func (r *run) intakeTask(mention link.Mention) (*storage.Task, error) {
	cited := mention.URL
	mention.URL = link.Redact(cited)
	ref, err := link.Parse(cited)
	if err != nil || r.opts.Exclude != nil && r.unaskable(mention.URL).Reason != "" {
		if r.opts.Shard.Index > 0 {
			return nil, nil
		}
		key := fmt.Sprintf("%x", sha256.Sum256([]byte(mention.URL)))
		return &storage.Task{Key: key, Lane: unaskedLane, Mentions: []link.Mention{mention}}, nil
	}
	r.noteCited(ref)
	// To some sites' APIs, a fragment names a thing of its own.
	if ref.Fragment != "" {
		_, part := r.opts.Sources.Match(ref)
		if _, whole := r.opts.Sources.Match(link.Ref{URL: ref.URL}); part.Key != whole.Key && part.Key != "" {
			ref.URL = part.Key
		}
	}
	task := r.newTask(ref.URL, mention)
	if task == nil {
		return nil, nil
	}
	if ref.User != nil {
		r.users[ref.URL] = ref.User
	}
	// What the store settles goes first, then what was never asked, then the longest unchecked.
	prior, err := r.store.Link(ref.URL)
	switch {
	case prior.Last.At.IsZero():
		task.Rank = 1
	case r.keep || !r.trusts(prior):
		task.Rank = uint64(max(prior.Last.At.UnixMilli(), 2))
	}
	return task, err
}

// newTask puts a URL in its lane, unless it is another shard's.
func (r *run) newTask(u link.URL, mention link.Mention) *storage.Task {
	if mention.URL == string(u) {
		mention.URL = ""
	}
	task := &storage.Task{Key: string(u), Lane: u.PaceKey(), Mentions: []link.Mention{mention}}
	owner := ""
	if source, target := r.opts.Sources.Match(link.Ref{URL: u}); source != nil {
		info := source.Info()
		task.Lane, task.BatchKey = sourceLane(info.Name, target.Group), string(target.Key)
		if len(info.APIs) > 0 {
			owner = info.Name
		}
	}
	if !r.opts.Shard.owns(u, owner) {
		return nil
	}
	// No real name is this long, and the frontier's keys are bounded.
	const longestLane = 300
	task.Lane = strings.ReplaceAll(task.Lane[:min(len(task.Lane), longestLane)], "\x00", "")
	return task
}
