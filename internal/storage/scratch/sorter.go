package scratch

import (
	"bytes"
	"cmp"
	"container/heap"
	"context"
	"iter"
	"slices"
	"strings"
	"sync"
)

// A Sorter gives values back in the order of their keys, and those of one key in the order in which they came.
type Sorter[V any] struct {
	space *Space

	mu       sync.Mutex
	held     []pair
	heldSize int
	count    int
	// runs has keys and values in turn. Each of ends closes a stretch that is sorted.
	runs *Log
	ends []Position
}

type pair struct {
	key   string
	value []byte
	// arrival keeps the sort stable.
	arrival int
}

// NewSorter returns an empty sorter.
func NewSorter[V any](space *Space) *Sorter[V] { return &Sorter[V]{space: space, runs: NewLog(space)} }

// Len returns the number of values.
func (s *Sorter[V]) Len() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.count
}

// Add takes one more value.
func (s *Sorter[V]) Add(key string, value V) {
	const pairSize = 48
	data := encode(s.space, value)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held = append(s.held, pair{key, data, s.count})
	s.heldSize += pairSize + len(key) + len(data)
	s.count++
	if s.heldSize >= 2*s.space.held {
		s.endRun()
	}
}

func (s *Sorter[V]) endRun() {
	if len(s.held) == 0 {
		return
	}
	slices.SortFunc(s.held, func(a, b pair) int { return cmp.Or(strings.Compare(a.key, b.key), a.arrival-b.arrival) })
	for _, p := range s.held {
		s.runs.Add([]byte(p.key))
		s.runs.Add(p.value)
	}
	s.ends = append(s.ends, s.runs.end())
	s.held, s.heldSize = nil, 0
}

// A Keyed is a value with its key.
type Keyed[V any] struct {
	Key   string
	Value V
}

// All yields what is there when it starts.
func (s *Sorter[V]) All(ctx context.Context) iter.Seq2[Keyed[V], error] {
	return func(yield func(Keyed[V], error) bool) {
		for runs := s.openRuns(); ; {
			var next Keyed[V]
			found := len(runs) > 0
			if found {
				data, _ := runs[0].next()
				next = Keyed[V]{string(runs[0].key), decode[V](s.space, data)}
				runs.advance()
			}
			if err := cmp.Or(s.space.Err(), ctx.Err()); err != nil {
				yield(Keyed[V]{}, err)
				return
			}
			if !found || !yield(next, nil) {
				return
			}
		}
	}
}

// Groups is [Sorter.All] with the values of each key together.
func (s *Sorter[V]) Groups(ctx context.Context) iter.Seq2[Keyed[[]V], error] {
	return func(yield func(Keyed[[]V], error) bool) {
		var group Keyed[[]V]
		for next, err := range s.All(ctx) {
			if err != nil {
				yield(Keyed[[]V]{}, err)
				return
			}
			if next.Key != group.Key && group.Value != nil {
				if !yield(group, nil) {
					return
				}
				group.Value = nil
			}
			group.Key, group.Value = next.Key, append(group.Value, next.Value)
		}
		if group.Value != nil {
			yield(group, nil)
		}
	}
}

func (s *Sorter[V]) openRuns() (runs runHeap) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.endRun()
	start := Position(0)
	for _, end := range s.ends {
		r := &run{logReader: s.runs.reader(start, end, 16<<10), start: start}
		if r.readKey() {
			runs = append(runs, r)
		}
		start = end
	}
	heap.Init(&runs)
	return runs
}

// A run is a sorted stretch, which has been read up to a key's value.
type run struct {
	*logReader
	start Position
	key   []byte
}

func (r *run) readKey() bool {
	key, found := r.next()
	r.key = append(r.key[:0], key...)
	return found
}

// A runHeap has the run with the least key first.
type runHeap []*run

// advance moves the first run on to its next key.
func (h *runHeap) advance() {
	if (*h)[0].readKey() {
		heap.Fix(h, 0)
	} else {
		heap.Pop(h)
	}
}

func (h runHeap) Len() int      { return len(h) }
func (h runHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *runHeap) Push(r any)   { *h = append(*h, r.(*run)) }

func (h runHeap) Less(i, j int) bool {
	return cmp.Or(bytes.Compare(h[i].key, h[j].key), cmp.Compare(h[i].start, h[j].start)) < 0
}

func (h *runHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
