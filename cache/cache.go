// Package cache opens holdfast's store: a folder of WARC files, which are the
// truth, and an index that is a fold over them.
//
// One process at a time opens a [Store], which it hands to an engine of package
// crawl. Any number may use a [Reader] meanwhile.
package cache

import (
	"context"

	"github.com/holdfast/holdfast/internal/storage"
)

// FormatVersion is the version of the store's format that this release writes.
const FormatVersion = storage.FormatVersion

var (
	// ErrInUse is returned when another process is writing to the store.
	ErrInUse = storage.ErrInUse
	// ErrNoStore is returned for a folder that no run has written to.
	ErrNoStore = storage.ErrNoStore
	// ErrBadIndex is returned when the index cannot be read. [Repair] rebuilds it.
	ErrBadIndex = storage.ErrBadIndex
	// ErrDamaged is returned for a record that is missing or fails its digest.
	ErrDamaged = storage.ErrDamaged
)

// Options configure [Open]. The zero value is right for most programs.
type Options struct {
	// Software names the program in the WARC files.
	Software string
	// Unshared does without the socket through which other processes read.
	Unshared bool
}

// A Store is a store open for writing. It is safe for concurrent use.
type Store struct {
	*Reader
	handle
}

type handle = storage.Handle

// Open opens the store in dir, creating it if needed, and indexes whatever a
// killed run left behind. The caller must call [Store.Close].
func Open(dir string, opts Options) (*Store, error) {
	store, err := storage.Open(dir, storage.Options{Software: opts.Software, Unshared: opts.Unshared})
	if err != nil {
		return nil, err
	}
	return &Store{&Reader{store.Reader}, store.Handle()}, nil
}

// Sync returns once everything written so far is on disk, and shows to readers.
func (s *Store) Sync() error { return storage.Of(s).Sync() }

// Close commits what is queued, seals this run's WARC files and unlocks the store.
func (s *Store) Close() error { return storage.Of(s).Close() }

// Repair rebuilds the index of the store in dir from its WARC files, and returns
// the damage that they have.
func Repair(ctx context.Context, dir string) ([]Damage, error) { return storage.Repair(ctx, dir) }
