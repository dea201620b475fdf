package crawl

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/holdfast/holdfast/crawl/internal/lanes"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
)

// A lane is named for its host's pace key, but for these.
const (
	unaskedLane = " "
	sourceMark  = " "
)

func sourceLane(source, group string) string { return source + sourceMark + group }

// workList visits each distinct link of a list.
func (d *dispatcher) workList(links iter.Seq[link.Mention]) error {
	list := d.store.List()
	for mention := range links {
		task := d.citedTask(mention)
		if task != nil {
			d.fail(list.Add(task))
		}
		if err := d.failure(); err != nil {
			return err
		}
	}
	queue, err := list.Queue()
	if err != nil {
		return err
	}
	err = d.drain(queue, lanes.Options{})
	// After a signal there is no time for this, and the next run sees to it.
	if !d.cutShort {
		list.Drop()
	}
	return err
}

// citedTask returns nil for a link that is another shard's.
func (d *dispatcher) citedTask(mention link.Mention) *storage.Task {
	ref, err := link.Parse(mention.URL)
	mention.URL = link.Redact(mention.URL)
	if err != nil || d.opts.excludes(mention.URL) || d.opts.excludes(string(ref.URL)) {
		if d.opts.Shard.Index > 0 {
			return nil
		}
		key := fmt.Sprintf("%x", sha256.Sum256([]byte(mention.URL)))
		return &storage.Task{Key: key, Lane: unaskedLane, Mentions: []link.Mention{mention}}
	}
	d.web.Cite(ref)
	// To some sites' APIs, a fragment names a thing of its own.
	if ref.Fragment != "" {
		_, part := d.opts.Sources.Match(ref)
		if _, whole := d.opts.Sources.Match(link.Ref{URL: ref.URL}); part.Key != whole.Key && part.Key != "" {
			ref.URL = part.Key
		}
	}
	task := d.newTask(d.keyOf(ref), mention)
	if task == nil {
		return nil
	}
	if ref.User != nil {
		d.users[ref.URL] = ref.User
	}
	task.Rank = d.rank(task)
	return task
}

// keyOf returns the key of a link's task. A route is a page of its own, unless a source answers for the link.
func (r *run) keyOf(ref link.Ref) link.URL {
	if ref.Route() == "" {
		return ref.URL
	}
	if source, _ := r.opts.Sources.Match(ref); source != nil {
		return ref.URL
	}
	return ref.Page()
}

// rank puts first what the store settles, then what was never asked, then the longest unchecked.
func (d *dispatcher) rank(task *storage.Task) uint64 {
	if !d.hasLinks {
		return 1
	}
	v := d.newVisit(d.policy, task)
	at := v.prior.Last.At
	if at.IsZero() {
		return 1
	}
	settled := v.fillFromCache()
	if settled {
		return 0
	}
	return uint64(max(at.UnixMilli(), 2))
}

// unaskable says why a link needs no request, or returns a zero Finding.
func (r *run) unaskable(cited string) link.Finding {
	ref, err := link.Parse(cited)
	switch {
	case r.opts.excludes(cited), err == nil && r.opts.excludes(string(ref.URL)):
		return link.Because(link.Excluded, "")
	case errors.Is(err, link.ErrNotHTTP):
		return link.Because(link.NotHTTP, "")
	case err != nil:
		return link.Because(link.Malformed, err.Error())
	}
	return link.Finding{}
}

// newTask puts a URL in its lane, unless it is another shard's.
func (r *run) newTask(u link.URL, mention link.Mention) *storage.Task {
	if mention.URL == string(u) {
		mention.URL = ""
	}
	task := &storage.Task{Key: string(u), Lane: u.PaceKey(), Mentions: []link.Mention{mention}}
	owner := ""
	if source, target := r.match(link.Ref{URL: u}); source != nil {
		task.Lane, task.BatchKey = sourceLane(source.Info().Name, target.Group), string(target.Key)
		owner = apiOwner(source)
	}
	if !r.opts.Shard.Owns(u, owner) {
		return nil
	}
	// No real name is this long, and the frontier's keys are bounded.
	const longestLane = 300
	task.Lane = strings.ReplaceAll(task.Lane[:min(len(task.Lane), longestLane)], "\x00", "")
	return task
}
