// Package index is the store's bbolt database: buckets of keys and values, each
// pair under a checksum. It knows nothing of what they mean.
//
// One process writes through a [DB], and answers the scans of others on a socket.
package index

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// Version is the version of the store's format that this release writes.
const Version = 2

// Name is the index's name in the store's folder.
const Name = "index.db"

const (
	// nextName is an index that is being built to take the place of the present one.
	nextName = Name + ".new"
	fileMode = 0o640
	// lockWait is how long a process waits for another to let go of the index.
	lockWait = 5 * time.Second
)

var (
	// ErrInUse is returned when another process holds the index.
	ErrInUse = errors.New("in use by another process")
	// ErrDamaged is returned when the index cannot be read.
	ErrDamaged = errors.New("the index is damaged")
)

// A Bucket is a set of keys in order. docs/store.md describes the keys and values of each.
type Bucket string

const (
	Meta      Bucket = "meta"
	Files     Bucket = "files"
	Records   Bucket = "records"
	Payloads  Bucket = "payloads"
	Captures  Bucket = "captures"
	Links     Bucket = "links"
	Citations Bucket = "citations"
	Cited     Bucket = "cited"
	Runs      Bucket = "runs"
	Redated   Bucket = "redated"
	Latest    Bucket = "latest"
	Backlog   Bucket = "backlog"
	Notes     Bucket = "notes"
	// Frontiers holds buckets, which package frontier reaches through bbolt itself.
	Frontiers Bucket = "frontiers"
)

var buckets = []Bucket{Meta, Files, Records, Payloads, Captures, Links, Citations, Cited, Runs, Redated, Latest, Backlog, Notes, Frontiers}

// versionKey is in [Meta], which has no checksums, so that every release can read it.
const versionKey = "version"

// A VersionError is a format that this release does not know. Nothing may touch such a store.
type VersionError struct{ Version string }

func (e *VersionError) Error() string {
	return fmt.Sprintf("it has format version %s, from a newer holdfast; this one reads up to version %d", e.Version, Version)
}

// ParseVersion returns a format's version, or a [VersionError].
func ParseVersion(text string) (int, error) {
	version, err := strconv.Atoi(text)
	if err != nil || version < 1 || version > Version {
		return 0, &VersionError{text}
	}
	return version, nil
}

// A DB is the index, open in this process. It is safe for concurrent use.
type DB struct {
	bolt    *bbolt.DB
	version int
	mapping
}

// Open opens the index in dir for writing. It creates one that is missing, and
// migrates one of an older version. The caller holds the store's lock.
func Open(dir string) (*DB, error) {
	old, err := OpenReadOnly(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = Replace(dir, nil, func(*DB) error { return nil })
	case err != nil:
	case old.version < Version:
		err = Replace(dir, old, func(next *DB) error { return migrate(old, next) })
	default:
		err = old.Close()
		os.Remove(filepath.Join(dir, nextName))
	}
	if err != nil {
		return nil, err
	}
	return openBolt(filepath.Join(dir, Name), &bbolt.Options{Timeout: lockWait})
}

// OpenReadOnly opens the index in dir as it is. That keeps writers out, and lets readers in.
func OpenReadOnly(dir string) (*DB, error) { return openReadOnly(dir, lockWait) }

// openReadOnly refuses a truncated file, which would fault inside bbolt, and a newer format.
func openReadOnly(dir string, wait time.Duration) (*DB, error) {
	path := filepath.Join(dir, Name)
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	truncated := fmt.Errorf("%w: %s is truncated", ErrDamaged, Name)
	if info.Size() == 0 {
		return nil, truncated
	}
	db, err := openBolt(path, &bbolt.Options{ReadOnly: true, Timeout: wait})
	if err != nil {
		return nil, err
	}
	err = db.View(func(tx *bbolt.Tx) error {
		// A writer may have grown the file while we waited for the lock.
		info, err := os.Stat(path)
		if err != nil || info.Size() < tx.Size() {
			return truncated
		}
		db.version, err = storedVersion(tx)
		return err
	})
	if err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

func storedVersion(tx *bbolt.Tx) (int, error) {
	var text string
	if meta := tx.Bucket([]byte(Meta)); meta != nil {
		text = string(meta.Get([]byte(versionKey)))
	}
	if version, _ := strconv.Atoi(text); version < 1 {
		return 0, fmt.Errorf("%w: %s is not holdfast's", ErrDamaged, Name)
	}
	return ParseVersion(text)
}

// Replace has fill write a new index, and puts that in dir in one step, so that
// a kill or a full disk cannot leave half of one. It closes old, which may be nil.
func Replace(dir string, old *DB, fill func(next *DB) error) error {
	path := filepath.Join(dir, nextName)
	os.Remove(path)
	defer os.Remove(path)
	err := build(path, fill)
	if old != nil {
		old.Close()
	}
	if err != nil {
		return err
	}
	return os.Rename(path, filepath.Join(dir, Name))
}

func build(path string, fill func(*DB) error) error {
	db, err := openBolt(path, &bbolt.Options{NoSync: true})
	if err != nil {
		return err
	}
	err = db.bolt.Update(func(tx *bbolt.Tx) error {
		for _, name := range buckets {
			if _, err := tx.CreateBucket([]byte(name)); err != nil {
				return err
			}
		}
		return tx.Bucket([]byte(Meta)).Put([]byte(versionKey), []byte(strconv.Itoa(Version)))
	})
	if err == nil {
		err = fill(db)
	}
	if err == nil {
		err = db.bolt.Sync()
	}
	return errors.Join(err, db.Close())
}

// openBolt cannot let go of a file on whose free list bbolt panics, so repairing that takes a new process.
func openBolt(path string, opts *bbolt.Options) (_ *DB, err error) {
	defer contain(&err, debug.SetPanicOnFault(true))
	bolt, err := bbolt.Open(path, fileMode, opts)
	var systemError *fs.PathError
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, ErrInUse
	case errors.As(err, &systemError):
		return nil, err
	case err != nil:
		return nil, fmt.Errorf("%w: %s: %v", ErrDamaged, Name, err)
	}
	return &DB{bolt: bolt, version: Version}, nil
}

// contain turns into an error the panic or memory fault with which bbolt meets a corrupt page.
func contain(err *error, panicOnFault bool) {
	debug.SetPanicOnFault(panicOnFault)
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%w: %s: %v", ErrDamaged, Name, cause)
	}
}

// View runs read in one of bbolt's own transactions.
func (db *DB) View(read func(*bbolt.Tx) error) (err error) {
	defer contain(&err, debug.SetPanicOnFault(true))
	return db.bolt.View(func(tx *bbolt.Tx) error {
		db.shed(tx)
		return read(tx)
	})
}

// Close lets go of the index.
func (db *DB) Close() error { return db.bolt.Close() }
