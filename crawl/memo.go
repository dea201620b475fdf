package crawl

import (
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// A promise is a value that someone is working out.
type promise[V any] struct {
	done  chan struct{}
	value V
}

func (p *promise[V]) wait() V {
	<-p.done
	return p.value
}

// A memo works each key's value out once, and remembers the most recent.
type memo[K comparable, V any] struct {
	mu      sync.Mutex
	pending map[K]*promise[V]
	kept    *simplelru.LRU[K, *promise[V]]
}

func newMemo[K comparable, V any](size int) *memo[K, V] {
	kept, _ := simplelru.NewLRU[K, *promise[V]](size, nil)
	return &memo[K, V]{pending: map[K]*promise[V]{}, kept: kept}
}

// claim returns key's promise. If it is new, the caller must fulfil it.
func (m *memo[K, V]) claim(key K) (p *promise[V], isNew bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if p, ok := m.kept.Get(key); ok {
		return p, false
	}
	if p, ok := m.pending[key]; ok {
		return p, false
	}
	m.pending[key] = &promise[V]{done: make(chan struct{})}
	return m.pending[key], true
}

func (m *memo[K, V]) fulfil(key K, value V) {
	m.mu.Lock()
	defer m.mu.Unlock()
	p := m.pending[key]
	delete(m.pending, key)
	m.kept.Add(key, p)
	p.value = value
	close(p.done)
}

func (m *memo[K, V]) do(key K, work func() V) V {
	p, isNew := m.claim(key)
	if isNew {
		m.fulfil(key, work())
	}
	return p.wait()
}

func (m *memo[K, V]) forget(key K) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.kept.Remove(key)
}

// peek returns key's value if that takes no waiting.
func (m *memo[K, V]) peek(key K) (value V, ok bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if p, ok := m.kept.Get(key); ok {
		return p.value, true
	}
	return value, false
}
