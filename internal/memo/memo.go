// Package memo works a value out once for everyone who asks for it at about the same time.
package memo

import (
	"cmp"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const defaultSize = 1 << 14

// A Memo remembers the values of its most recently used keys. The zero value is
// ready to use, and it is safe for concurrent use.
type Memo[K comparable, V any] struct {
	// Size is how many values are remembered, so that memory does not follow the
	// length of a run. The default is 16,384.
	Size int

	mu      sync.Mutex
	pending map[K]*Promise[V]
	done    *simplelru.LRU[K, *Promise[V]]
}

// A Promise is a value that someone is working out.
type Promise[V any] struct {
	ready chan struct{}
	value V
	err   error
}

// Wait returns the value once it is there.
func (p *Promise[V]) Wait() (V, error) {
	<-p.ready
	return p.value, p.err
}

// Get returns what work gave for key. Callers that arrive meanwhile share one
// call. They share its error too, but an error is not remembered.
func (m *Memo[K, V]) Get(key K, work func() (V, error)) (V, error) {
	p, isNew := m.Claim(key)
	if isNew {
		value, err := work()
		m.Fulfil(key, value, err)
	}
	return p.Wait()
}

// Claim returns key's promise. If that is new, the caller must call [Memo.Fulfil].
func (m *Memo[K, V]) Claim(key K) (p *Promise[V], isNew bool) {
	m.lock()
	defer m.mu.Unlock()
	if p, ok := m.done.Get(key); ok {
		return p, false
	}
	if p, ok := m.pending[key]; ok {
		return p, false
	}
	p = &Promise[V]{ready: make(chan struct{})}
	m.pending[key] = p
	return p, true
}

// Fulfil keeps the promise that the caller claimed.
func (m *Memo[K, V]) Fulfil(key K, value V, err error) {
	m.lock()
	defer m.mu.Unlock()
	p := m.pending[key]
	delete(m.pending, key)
	if err == nil {
		m.done.Add(key, p)
	}
	p.value, p.err = value, err
	close(p.ready)
}

// Peek returns key's value if that takes no waiting.
func (m *Memo[K, V]) Peek(key K) (value V, ok bool) {
	m.lock()
	defer m.mu.Unlock()
	if p, ok := m.done.Get(key); ok {
		return p.value, true
	}
	return value, false
}

// Forget has key's value worked out anew when it is next asked for.
func (m *Memo[K, V]) Forget(key K) {
	m.lock()
	defer m.mu.Unlock()
	m.done.Remove(key)
}

// lock also makes the zero value usable.
func (m *Memo[K, V]) lock() {
	m.mu.Lock()
	if m.done == nil {
		m.done, _ = simplelru.NewLRU[K, *Promise[V]](cmp.Or(m.Size, defaultSize), nil)
		m.pending = map[K]*Promise[V]{}
	}
}
