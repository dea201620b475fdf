// Package storage is holdfast's store: a folder of WARC files, which are the
// truth, and a bbolt index that is a fold over them.
//
// One process at a time opens a [Store] to write. Any number may use a [Reader]
// meanwhile. Writes are queued and committed in groups; [Store.Sync] waits until
// they are on disk.
package storage

import (
	"context"
	"crypto/rand"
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
	"github.com/holdfast/holdfast/internal/storage/frontier"
	"github.com/holdfast/holdfast/internal/storage/index"
	"github.com/holdfast/holdfast/internal/storage/volume"
)

// FormatVersion is the version of the store's format that this release writes.
const FormatVersion = index.Version

const (
	lockName    = "writer.lock"
	damagedName = "damaged.txt"
	warcFolder  = volume.FolderName
	spoolFolder = "spool"

	folderMode = 0o750
	fileMode   = 0o640
)

var (
	// ErrInUse is returned when another process is writing to the store.
	ErrInUse = index.ErrInUse
	// ErrBadIndex is returned when the index cannot be read. [Repair] rebuilds it.
	ErrBadIndex = index.ErrDamaged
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
	// Damage lists what opening found: files that are missing or cut, and what is broken in those that it had to index.
	Damage []Damage

	db       *index.DB
	lock     *flock.Flock
	server   *index.Server
	appender *appender
	commits  *committer
	opened   time.Time

	closing  sync.Once
	closeErr error

	// compressing bounds the memory that records take on their way to disk.
	compressing chan struct{}
	// payloadLocks make two copies of a payload that arrive together take turns.
	payloadLocks keyLocks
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
		s.server = index.Listen(dir)
	}
	if s.db, err = index.Open(dir); err != nil {
		return err
	}
	if s.Reader, err = newReader(dir, s.db); err != nil {
		return err
	}
	s.server.Serve(s.db)
	files, err := s.Files()
	if err != nil {
		return err
	}
	if s.Damage, err = catchUp(context.Background(), volume.Of(dir), s.db, files); err != nil {
		return err
	}
	s.appender = &appender{folder: volume.Of(dir), software: opts.Software, writer: rand.Text()}
	s.commits = startCommitter(s.db, s.appender)
	s.commits.Queue(func(tx *index.Tx) error {
		tx.Put(index.Meta, writerKey, []byte(s.appender.writer))
		return frontier.DropTransient(tx)
	})
	return nil
}

// claim creates the store's folders and takes the writer's lock.
func claim(dir string) (*flock.Flock, error) {
	_, err := os.Stat(dir)
	isNew := errors.Is(err, fs.ErrNotExist)
	if err := volume.Of(dir).Make(); err != nil {
		return nil, err
	}
	if isNew {
		// The default store lies in a blog's work tree, and may hold private pages.
		if err := os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), fileMode); err != nil {
			return nil, err
		}
	}
	lock := flock.New(filepath.Join(dir, lockName), flock.SetPermissions(fileMode))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !locked {
		return nil, ErrInUse
	}
	if err := errors.Join(clearSpool(filepath.Join(dir, spoolFolder)), volume.Of(dir).Sweep()); err != nil {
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
			os.RemoveAll(filepath.Join(dir, entry.Name()))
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
		err = s.db.Close()
	}
	s.server.Close()
	if s.lock != nil {
		err = errors.Join(err, s.lock.Unlock())
	}
	return err
}
