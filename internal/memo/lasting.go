package memo

import (
	"iter"
	"sync"
)

// A Lasting is a [Memo] for work that cannot fail, and whose values must never
// be made twice. It forgets nothing. The zero value is ready to use.
type Lasting[K comparable, V any] struct{ values sync.Map }

// Get returns what work gave for key.
func (m *Lasting[K, V]) Get(key K, work func() V) V {
	value, ok := m.values.Load(key)
	if !ok {
		value, _ = m.values.LoadOrStore(key, sync.OnceValue(work))
	}
	return value.(func() V)()
}

// Values yields every value, in no order.
func (m *Lasting[K, V]) Values() iter.Seq[V] {
	return func(yield func(V) bool) {
		m.values.Range(func(_, value any) bool { return yield(value.(func() V)()) })
	}
}
