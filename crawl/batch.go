package crawl

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/holdfast/holdfast/internal/memo"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// A sourceWant is what a run asks of its sources.
type sourceWant bool

const (
	verdictsOnly  sourceWant = false
	withDocuments sourceWant = true
)

// A resolver has the sources answer a run's keys, each once and in batches.
type resolver struct {
	owner    *run
	want     sourceWant
	outcomes memo.Memo[link.URL, outcome]
	batchers sync.Map // by lane
}

func newResolver(r *run, want sourceWant) *resolver {
	s := &resolver{owner: r, want: want}
	s.outcomes.Size = remembered
	return s
}

// resolve puts a key in a batch, unless it has been in one.
func (s *resolver) resolve(source sources.Source, target sources.Target) *memo.Promise[outcome] {
	promise, isNew := s.outcomes.Claim(target.Key)
	if isNew {
		s.batcherOf(source, target.Group).add(target.Key)
	}
	return promise
}

// batcher returns the batcher of a source's lane, or nil for any other lane.
func (s *resolver) batcher(lane string) *batcher {
	name, group, isSource := strings.Cut(lane, sourceMark)
	if !isSource {
		return nil
	}
	source := s.owner.opts.Sources.Named(name)
	if source == nil {
		return nil
	}
	return s.batcherOf(source, group)
}

func (s *resolver) batcherOf(source sources.Source, group string) *batcher {
	info := source.Info()
	b, _ := s.batchers.LoadOrStore(sourceLane(info.Name, group), &batcher{resolver: s, source: source, info: info, group: group})
	return b.(*batcher)
}

// A batcher gathers the keys of one source and group. A batch leaves when it is
// full, or when no more keys are on their way.
type batcher struct {
	resolver *resolver
	source   sources.Source
	info     sources.Info
	group    string

	mu       sync.Mutex
	keys     []link.URL
	expected int // the lane and those of its tasks that may yet bring a key
	running  int
}

func (b *batcher) size() int { return max(b.info.BatchSize, 1) }

func (b *batcher) add(key link.URL) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.keys = append(b.keys, key)
	b.pump()
}

// expect changes the count of those who may yet bring a key.
func (b *batcher) expect(change int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.expected += change
	b.pump()
}

// pump sends the batch if it is full, or if there is nothing to wait for. The caller holds the mutex.
func (b *batcher) pump() {
	due := len(b.keys) == b.size() || len(b.keys) > 0 && b.expected == 0 && b.running == 0
	if !due {
		return
	}
	keys := b.keys
	b.keys = nil
	b.running++
	// Every key has a task that waits for it, so this does not outlive the run.
	go func() {
		outcomes := b.ask(keys)
		b.mu.Lock()
		defer b.mu.Unlock()
		for i, o := range outcomes {
			b.resolver.outcomes.Fulfil(keys[i], o, o.askAgain())
		}
		b.running--
		b.pump()
	}()
}

// ask has the source answer a batch.
func (b *batcher) ask(keys []link.URL) []outcome {
	r, at := b.resolver.owner, time.Now()
	fetcher := &apiFetcher{web: r.web, source: b.info, fatal: r.fail}
	answers, err := b.source.Resolve(r.ctx, fetcher, sources.Batch{Group: b.group, Keys: keys, Keep: b.resolver.want == withDocuments})
	ended := r.ctx.Err() // which the source may have taken for an outage
	if err == nil && len(answers) != len(keys) {
		err = link.Fail(link.APIUnclear, fmt.Sprintf("%d answers for %d links", len(answers), len(keys)))
	}
	outcomes := make([]outcome, len(keys))
	for i, key := range keys {
		var o outcome
		switch {
		case ended != nil:
			o.Finding = r.finding(ended)
		case err != nil:
			o.Finding = sources.Failed(err).Finding
		default:
			o = b.outcomeOf(key, answers[i])
		}
		o.at, o.Via, o.source, o.key = at, b.info.Name, b.source, key
		if r.opts.PageFallback && (o.Reason == link.APIDown || o.Reason == link.APIUnclear) {
			o.declined = true
		}
		outcomes[i] = o
	}
	return outcomes
}

// outcomeOf takes in one answer, and stores its document if that is wanted.
func (b *batcher) outcomeOf(key link.URL, answer sources.Answer) outcome {
	if b.resolver.want != withDocuments || answer.Document == nil {
		return outcome{Finding: answer.Finding, declined: answer.Decline}
	}
	r := b.resolver.owner
	record, err := r.store.KeepDocument(r.ctx, key, answer.Document, answer.Private)
	if err != nil {
		return outcome{Finding: r.finding(err)}
	}
	o := outcome{Finding: answer.Finding, record: &record}
	if answer.Partial {
		o.warning = link.WarnTruncated
	}
	return o
}
