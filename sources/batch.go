package sources

import (
	"errors"
	"slices"
	"sync"

	"github.com/holdfast/holdfast/link"
)

// Each answers a batch key by key. One key's error does not touch the others.
func Each(batch Batch, ask func(key link.URL) (Answer, error)) []Answer {
	answers := make([]Answer, len(batch.Keys))
	for i, key := range batch.Keys {
		answer, err := ask(key)
		if err != nil {
			answer = Failed(err)
		}
		answers[i] = answer
	}
	return answers
}

// ErrRejected tells [Isolate] that the API refused a whole call, perhaps for one bad id.
var ErrRejected = errors.New("the API rejected the request")

// maxIsolateCalls is enough to find two bad ids among a hundred, and bounds the
// cost of an API that rejects everything.
const maxIsolateCalls = 30

// Isolate answers ids with one call to ask if it can. A call that fails with
// [ErrRejected] is halved, so that a bad id costs only its own answer.
func Isolate[T any](ids []T, ask func(ids []T) ([]Answer, error)) []Answer {
	calls := 0
	var try func(ids []T) []Answer
	try = func(ids []T) []Answer {
		if len(ids) == 0 {
			return nil
		}
		calls++
		answers, err := ask(ids)
		switch {
		case err == nil:
			return answers
		case errors.Is(err, ErrRejected) && len(ids) > 1 && calls < maxIsolateCalls:
			half := len(ids) / 2
			return append(try(ids[:half]), try(ids[half:])...)
		}
		return slices.Repeat([]Answer{Failed(err)}, len(ids))
	}
	return try(ids)
}

// Rejected returns the error with which a call to [Isolate]'s function reports r as a refusal.
func (r *Response) Rejected() error { return errors.Join(ErrRejected, r.Unexpected()) }

// memoSize bounds a [Memo], so that memory does not follow the length of a run.
const memoSize = 1 << 14

// A Memo remembers lookups that many links share. The zero value is ready to use.
type Memo[K comparable, V any] struct {
	mu      sync.Mutex
	lookups map[K]*outcome[V]
}

type outcome[V any] struct {
	done  chan struct{}
	value V
	err   error
}

// Get returns what lookup gave for key. Callers that arrive meanwhile share one
// call, and an error is not remembered.
func (m *Memo[K, V]) Get(key K, lookup func() (V, error)) (V, error) {
	m.mu.Lock()
	o, started := m.lookups[key]
	if !started {
		if m.lookups == nil || len(m.lookups) >= memoSize {
			m.lookups = map[K]*outcome[V]{}
		}
		o = &outcome[V]{done: make(chan struct{})}
		m.lookups[key] = o
	}
	m.mu.Unlock()

	if !started {
		if o.value, o.err = lookup(); o.err != nil {
			m.mu.Lock()
			delete(m.lookups, key)
			m.mu.Unlock()
		}
		close(o.done)
	}
	<-o.done
	return o.value, o.err
}
