// Package storetest opens stores for tests.
package storetest

import (
	"testing"

	"github.com/holdfast/holdfast/cache"
)

// Open opens the store in dir until the test ends. It has no socket, which simulated time could not wait for.
func Open(t testing.TB, dir string) *cache.Store {
	t.Helper()
	store, err := cache.Open(dir, cache.Options{Unshared: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := store.Close(); err != nil {
			t.Error(err)
		}
	})
	return store
}

// With opens the store in dir for the length of use, as one run of the program would.
func With(t testing.TB, dir string, use func(*cache.Store)) {
	t.Helper()
	store := Open(t, dir)
	use(store)
	if err := store.Close(); err != nil {
		t.Fatal(err)
	}
}
