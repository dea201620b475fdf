// Package storage is holdfast's store: a folder of WARC files, which are the
// truth, and a bbolt index that is a fold over them.
//
// One process at a time opens a [Store] to write. Any number may use a [Reader]
// meanwhile. Writes are queued and committed in groups; [Store.Sync] waits until
// they are on disk.
package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/holdfast/holdfast/cache/warc"
)

// FormatVersion is the version of the store's format that this release writes.
const FormatVersion = 1

const (
	indexName   = "index.db"
	lockName    = "writer.lock"
	socketName  = "writer.sock"
	damagedName = "damaged.txt"
	warcFolder  = "warc"
	spoolFolder = "spool"

	folderMode = 0o750
	fileMode   = 0o640
)

var (
	// ErrInUse is returned when another process is writing to the store.
	ErrInUse = errors.New("in use by another process")
	// ErrBadIndex is returned when the index cannot be read. [Repair] rebuilds it.
	ErrBadIndex = errors.New("the index is damaged")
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
	// Damage lists what was found broken in files left over from a killed run.
	Damage []Damage

	db       *database
	lock     *flock.Flock
	server   *server
	appender *appender
	commits  *committer
	opened   time.Time

	closing  sync.Once
	closeErr error

	// compressing bounds the memory that records take on their way to disk.
	compressing chan struct{}
	// payloadLocks make two copies of a payload that arrive together take turns.
	payloadLocks [256]sync.Mutex
}

// Open opens the store in dir, creating it if needed, and indexes whatever a
// killed run left behind. The caller must call [Store.Close].
func Open(dir string, opts Options) (*Store, error) {
	s := &Store{opened: stamp(time.Now()), compressing: make(chan struct{}, runtime.GOMAXPROCS(0)+1)}
	if err := s.open(dir, opts); err != nil {
		s.release()
		return nil, fmt.Errorf("open store %s: %w", dir, err)
	}
	return s, nil
}

func (s *Store) open(dir string, opts Options) (err error) {
	if s.lock, err = claim(dir); err != nil {
		return err
	}
	// Readers let go of the index once they see the socket, so it comes first.
	if !opts.Unshared {
		s.server = listen(dir)
	}
	if s.db, err = openWritable(filepath.Join(dir, indexName)); err != nil {
		return err
	}
	if s.Reader, err = newReader(dir, s.db); err != nil {
		return err
	}
	s.server.serve(s.db)
	if s.Damage, err = catchUp(context.Background(), dir, s.db); err != nil {
		return err
	}
	s.appender = &appender{dir: filepath.Join(dir, warcFolder), software: opts.Software}
	s.commits = startCommitter(s.db, s.appender)
	s.commits.add(dropTransientFrontiers)
	return nil
}

// claim creates the store's folders and takes the writer's lock.
func claim(dir string) (*flock.Flock, error) {
	_, err := os.Stat(dir)
	isNew := errors.Is(err, fs.ErrNotExist)
	if err := os.MkdirAll(filepath.Join(dir, warcFolder), folderMode); err != nil {
		return nil, err
	}
	if isNew {
		// The default store lies in a blog's work tree, and may hold private pages.
		if err := os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), fileMode); err != nil {
			return nil, err
		}
	}
	lock := flock.New(filepath.Join(dir, lockName), flock.SetPermissions(fileMode))
	if locked, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, ErrInUse
	}
	if err := clearSpool(filepath.Join(dir, spoolFolder)); err != nil {
		lock.Unlock()
		return nil, err
	}
	return lock, nil
}

// clearSpool removes what a killed run left. The folder may be older than the store, and hold others' files.
func clearSpool(dir string) error {
	err := os.MkdirAll(dir, folderMode)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), warc.SpoolPrefix) {
			os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	return err
}

// SpoolDir returns a folder for large bodies on their way in. Unlike the
// system's temporary folder, it is on the disk that has to hold them anyway.
func (s *Store) SpoolDir() string { return filepath.Join(s.dir, spoolFolder) }

// Sync returns once everything written so far is on disk and indexed. After one
// failed write, such as to a full disk, it always returns that error.
func (s *Store) Sync() error { return s.commits.sync() }

// Close commits what is queued, seals this run's WARC files and unlocks the store.
// Closing again does nothing, and returns the same error.
func (s *Store) Close() error {
	s.closing.Do(func() { s.closeErr = errors.Join(s.commits.stop(), s.release()) })
	return s.closeErr
}

func (s *Store) release() (err error) {
	if s.db != nil {
		err = s.db.close()
	}
	s.server.close()
	if s.lock != nil {
		err = errors.Join(err, s.lock.Unlock())
	}
	return err
}
