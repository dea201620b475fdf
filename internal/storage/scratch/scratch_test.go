package scratch

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// small returns a space that goes to disk early.
func small(t *testing.T, dir string) *Space {
	space := In(dir)
	space.held = 2000
	t.Cleanup(space.Close)
	return space
}

func collect[V any](t *testing.T, values iter.Seq2[V, error]) (all []V) {
	t.Helper()
	for value, err := range values {
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, value)
	}
	return all
}

func TestCollectionsAgreeWithThoseInMemory(t *testing.T) {
	dir := t.TempDir()
	for _, folder := range []string{dir, filepath.Join(dir, "missing")} {
		space, rng := small(t, folder), rand.New(rand.NewPCG(1, 2))
		set, values, list, sorter := NewSet[string](space), NewMap[string, int](space), NewList[string](space), NewSorter[int](space)
		model, positions := map[string]int{}, map[Position]string{}
		var pairs []Keyed[int]
		var keys []string
		for i := range 6000 {
			key := strings.Repeat(fmt.Sprint("\xff", rng.IntN(1000)), []int{0, 1, 2, 3, 200}[rng.IntN(5)])
			want, had := model[key]
			if got, found := values.Get(key); got != want || found != had || set.Has(key) != had || set.Add(key) == had {
				t.Fatalf("step %d: got %d, %v; want %d, %v", i, got, found, want, had)
			}
			values.Put(key, i)
			sorter.Add(key, i)
			model[key], positions[list.Add(key)] = i, key
			pairs, keys = append(pairs, Keyed[int]{key, i}), append(keys, key)
		}
		slices.SortStableFunc(pairs, func(a, b Keyed[int]) int { return strings.Compare(a.Key, b.Key) })
		if !slices.Equal(collect(t, sorter.All(t.Context())), pairs) || !slices.Equal(collect(t, list.All(t.Context())), keys) {
			t.Error("the sorter or the list has other values")
		}
		groups := collect(t, sorter.Groups(t.Context()))
		for _, group := range groups {
			if last := group.Value[len(group.Value)-1]; last != model[group.Key] {
				t.Errorf("the group of %q ends with %d, want %d", group.Key, last, model[group.Key])
			}
		}
		for at, want := range positions {
			if got := list.At(at); got != want {
				t.Fatalf("at %d: %q, want %q", at, got, want)
			}
		}
		if len(groups) != len(model) || set.Len() != len(model) || space.Err() != nil || (len(space.files) > 0) != (folder == dir) {
			t.Errorf("%d groups and %d keys of %d, in %d files: %v", len(groups), set.Len(), len(model), len(space.files), space.Err())
		}
		space.Close()
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("%s is left", left[0].Name())
	}
}

func lastError[V any](values iter.Seq2[V, error]) (last error) {
	for _, last = range values {
	}
	return last
}

func TestFailuresAreReported(t *testing.T) {
	space := small(t, t.TempDir())
	set, list, sorter := NewSet[string](space), NewList[int](space), NewSorter[int](space)
	fill := func(from int) {
		for i := range 1000 {
			set.Add(fmt.Sprint(from + i))
			list.Add(i)
			sorter.Add("", i)
		}
	}
	fill(0)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if a, b := lastError(list.All(ended)), lastError(sorter.Groups(ended)); a != context.Canceled || b != context.Canceled {
		t.Errorf("after the context's end: %v and %v", a, b)
	}
	space.Close()
	fill(1000)
	for _, err := range []error{space.Err(), lastError(list.All(t.Context())), lastError(sorter.All(t.Context()))} {
		if !errors.Is(err, os.ErrClosed) {
			t.Errorf("with files that fail: %v", err)
		}
	}
}

func TestMemoryIsFlat(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	space := small(t, t.TempDir())
	space.held = 32 << 10
	before, values, sorter := heap(), NewMap[string, string](space), NewSorter[string](space)
	for i := range 50_000 {
		key := fmt.Sprintf("%0100d", i)
		values.Put(key, key)
		sorter.Add(key, key)
	}
	if grown := heap() - before; grown > 1<<20 {
		t.Errorf("15 MB take %d bytes of memory", grown)
	}
	runtime.KeepAlive(values)
	runtime.KeepAlive(sorter)
}
