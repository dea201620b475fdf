package crawl

import (
	"fmt"
	"sync"
	"time"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// A resolved is a source's answer, with its document in the store.
type resolved struct {
	link.Finding
	at       time.Time
	record   *storage.Record
	partial  bool
	declined bool
}

// A batcher gathers the keys of one source and group. A batch leaves when it is
// full, or when no more keys are on their way.
type batcher struct {
	run    *run
	source sources.Source
	info   sources.Info
	group  string

	mu      sync.Mutex
	keys    []link.URL
	coming  int // the lane and those of its tasks that may yet bring a key
	running int
}

func (b *batcher) size() int { return max(b.info.BatchSize, 1) }

func (r *run) batcher(source sources.Source, group string) *batcher {
	info := source.Info()
	name := sourceLane(info.Name, group)
	b, _ := r.batchers.LoadOrStore(name, &batcher{run: r, source: source, info: info, group: group})
	return b.(*batcher)
}

// join puts key in a batch, unless it has been in one.
func (b *batcher) join(key link.URL) *promise[resolved] {
	b.mu.Lock()
	defer b.mu.Unlock()
	p, isNew := b.run.resolved.claim(key)
	if !isNew {
		return p
	}
	if b.keys = append(b.keys, key); len(b.keys) == b.size() {
		b.send()
	} else {
		b.pump()
	}
	return p
}

// expect changes the count of those who may yet bring a key. A nil batcher expects nothing.
func (b *batcher) expect(n int) {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.coming += n
	b.pump()
}

// pump sends a batch that is not full, if there is nothing to wait for.
func (b *batcher) pump() {
	if len(b.keys) > 0 && b.coming == 0 && b.running == 0 {
		b.send()
	}
}

func (b *batcher) send() {
	keys := b.keys
	b.keys = nil
	b.running++
	b.run.work.Go(func() {
		for i, answer := range b.resolve(keys) {
			b.run.resolved.fulfil(keys[i], answer)
		}
		b.mu.Lock()
		defer b.mu.Unlock()
		b.running--
		b.pump()
	})
}

func (b *batcher) resolve(keys []link.URL) []resolved {
	r, at := b.run, time.Now()
	answers, err := b.source.Resolve(r.ctx, &apiFetcher{r.Engine, b.info, r.fail}, sources.Batch{Group: b.group, Keys: keys, Keep: r.keep})
	ended := r.ctx.Err() != nil
	if ended {
		err = r.ctx.Err() // the source may have taken the end of the run for an outage
	} else if err == nil && len(answers) != len(keys) {
		err = link.Fail(link.APIUnclear, fmt.Sprintf("%d answers for %d links", len(answers), len(keys)))
	}
	results := make([]resolved, len(keys))
	for i, key := range keys {
		result := &results[i]
		if ended {
			result.Finding = r.finding(err)
		} else if err != nil {
			result.Finding = sources.Failed(err).Finding
		} else if answer := answers[i]; r.keep && answer.Document != nil {
			record, err := r.store.KeepDocument(r.ctx, key, answer.Document, answer.Private)
			if *result = (resolved{Finding: answer.Finding, record: &record, partial: answer.Partial}); err != nil {
				*result = resolved{Finding: r.finding(err)}
			}
		} else {
			result.Finding, result.declined = answer.Finding, answer.Decline
		}
		result.at, result.Via = at, b.info.Name
		if r.opts.PageFallback && (result.Reason == link.APIDown || result.Reason == link.APIUnclear) {
			result.declined = true
		}
	}
	return results
}
