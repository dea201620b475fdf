package scratch

import (
	"encoding/binary"
	"hash/maphash"
	"sync"
)

// A table is a hash table from keys to positions. It has no keys, only 128 bits
// of their hashes. When a bucket is full, each is split in two, in one sweep.
type table struct {
	space *Space
	seeds [2]maphash.Seed

	mu      sync.Mutex
	buckets *spool
	// depth is how many leading bits of a hash choose its bucket.
	depth  int
	count  int
	bucket [bucketSize]byte
}

const (
	// A slot has the two halves of a hash, and a position. The second half of an empty one is zero.
	slotSize   = 24
	bucketSize = 64 * slotSize
)

var order = binary.LittleEndian

type hash [2]uint64

func hashIn(slot []byte) hash { return hash{order.Uint64(slot), order.Uint64(slot[8:])} }

func newTable(space *Space) *table {
	t := &table{space: space, seeds: [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}, buckets: &spool{space: space}}
	t.buckets.append(t.bucket[:])
	return t
}

func (t *table) hash(key string) hash {
	return hash{maphash.String(t.seeds[0], key), maphash.String(t.seeds[1], key) | 1}
}

func (t *table) len() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.count
}

// find returns the slot that has a hash or else is free for it, and where that is. It is nil in a full bucket.
func (t *table) find(h hash) (slot []byte, at int64) {
	start := int64(h[0]>>(64-t.depth)) * bucketSize
	t.buckets.ReadAt(t.bucket[:], start)
	for i := 0; i < bucketSize; i += slotSize {
		if other := hashIn(t.bucket[i:]); other == h || other[1] == 0 {
			return t.bucket[i : i+slotSize], start + int64(i)
		}
	}
	return nil, 0
}

func (t *table) get(key string) (_ Position, found bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.count == 0 {
		return 0, false
	}
	h := t.hash(key)
	slot, _ := t.find(h)
	if slot == nil || hashIn(slot) != h {
		return 0, false
	}
	return Position(order.Uint64(slot[16:])), true
}

func (t *table) put(key string, position Position) (isNew bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	h := t.hash(key)
	slot, at := t.find(h)
	for slot == nil && t.space.Err() == nil {
		t.split()
		slot, at = t.find(h)
	}
	if t.space.Err() != nil {
		return false
	}
	isNew = hashIn(slot) != h
	if isNew {
		t.count++
	} else if Position(order.Uint64(slot[16:])) == position {
		return false
	}
	order.PutUint64(slot, h[0])
	order.PutUint64(slot[8:], h[1])
	order.PutUint64(slot[16:], uint64(position))
	t.buckets.overwrite(slot, at)
	return isNew
}

func (t *table) split() {
	old := t.buckets
	defer old.discard()
	t.buckets = &spool{space: t.space}
	t.depth++
	for at := int64(0); at < old.size(); at += bucketSize {
		old.ReadAt(t.bucket[:], at)
		var halves [2][bucketSize]byte
		var filled [2]int
		for i := 0; i < bucketSize && hashIn(t.bucket[i:])[1] != 0; i += slotSize {
			half := hashIn(t.bucket[i:])[0] >> (64 - t.depth) & 1
			filled[half] += copy(halves[half][filled[half]:], t.bucket[i:i+slotSize])
		}
		t.buckets.append(halves[0][:], halves[1][:])
	}
}

// A Set holds keys. It cannot list them.
type Set[K ~string] struct{ table *table }

// NewSet returns an empty set.
func NewSet[K ~string](space *Space) *Set[K] { return &Set[K]{newTable(space)} }

// Add puts a key in the set.
func (s *Set[K]) Add(key K) (isNew bool) { return s.table.put(string(key), 0) }

// Has reports whether a key is in the set.
func (s *Set[K]) Has(key K) bool {
	_, found := s.table.get(string(key))
	return found
}

// Len returns the number of keys.
func (s *Set[K]) Len() int { return s.table.len() }

// A Map holds a value for each key. It cannot list them, and a value that is replaced keeps its room on disk.
type Map[K ~string, V any] struct {
	table  *table
	values *List[V]
}

// NewMap returns an empty map.
func NewMap[K ~string, V any](space *Space) *Map[K, V] {
	return &Map[K, V]{newTable(space), NewList[V](space)}
}

// Put sets a key's value.
func (m *Map[K, V]) Put(key K, value V) { m.table.put(string(key), m.values.Add(value)) }

// Get returns a key's value.
func (m *Map[K, V]) Get(key K) (value V, found bool) {
	at, found := m.table.get(string(key))
	if found {
		value = m.values.At(at)
	}
	return value, found
}
