package storage

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"time"

	fastjson "github.com/segmentio/encoding/json"
	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// The index's buckets. docs/store.md describes their keys and values.
const (
	metaBucket      = "meta"
	filesBucket     = "files"
	recordsBucket   = "records"
	payloadsBucket  = "payloads"
	capturesBucket  = "captures"
	linksBucket     = "links"
	citationsBucket = "citations"
	citedBucket     = "cited"
	runsBucket      = "runs"
	notesBucket     = "notes"
	frontiersBucket = "frontiers"
)

var buckets = []string{metaBucket, filesBucket, recordsBucket, payloadsBucket, capturesBucket,
	linksBucket, citationsBucket, citedBucket, runsBucket, notesBucket, frontiersBucket}

var versionKey = []byte("version")

// lockWait is how long a writer waits for readers to let go of the index.
const lockWait = 5 * time.Second

// A database is the index, open in this process.
type database struct {
	bolt *bbolt.DB
	mapping
}

// openReadOnly refuses a truncated file, which would fault inside bbolt, and a newer format.
func openReadOnly(path string, wait time.Duration) (*database, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	truncated := fmt.Errorf("%w: %s is truncated", ErrBadIndex, indexName)
	if info.Size() == 0 {
		return nil, truncated
	}
	db, err := openBolt(path, &bbolt.Options{ReadOnly: true, Timeout: wait})
	if err != nil {
		return nil, err
	}
	err = db.view(func(tx *bbolt.Tx) error {
		// A writer may have grown the file while we waited for the lock.
		if info, err := os.Stat(path); err != nil || info.Size() < tx.Size() {
			return truncated
		}
		meta := tx.Bucket([]byte(metaBucket))
		if meta == nil {
			return fmt.Errorf("%w: %s is not holdfast's", ErrBadIndex, indexName)
		}
		return checkVersion(string(meta.Get(versionKey)))
	})
	if err != nil {
		db.close()
		return nil, err
	}
	return db, nil
}

// A versionError is a format that this release does not know. Nothing may touch such a store.
type versionError struct{ version string }

func (e *versionError) Error() string {
	return fmt.Sprintf("it has format version %s, from a newer holdfast; this one reads version %d", e.version, FormatVersion)
}

func checkVersion(version string) error {
	if version != strconv.Itoa(FormatVersion) {
		return &versionError{version}
	}
	return nil
}

func openWritable(path string) (*database, error) {
	db, err := openReadOnly(path, lockWait)
	if errors.Is(err, fs.ErrNotExist) {
		err = createIndex(path)
	} else if err == nil {
		err = db.close()
	}
	if err != nil {
		return nil, err
	}
	return openBolt(path, &bbolt.Options{Timeout: lockWait})
}

// createIndex puts an empty index at path in one step, so that a kill or a full
// disk cannot leave half of one.
func createIndex(path string) error {
	draft := path + ".new"
	os.Remove(draft)
	defer os.Remove(draft)
	db, err := openBolt(draft, nil)
	if err != nil {
		return err
	}
	err = db.bolt.Update(func(tx *bbolt.Tx) error {
		for _, name := range buckets {
			if _, err := tx.CreateBucket([]byte(name)); err != nil {
				return err
			}
		}
		return tx.Bucket([]byte(metaBucket)).Put(versionKey, []byte(strconv.Itoa(FormatVersion)))
	})
	if err = errors.Join(err, db.close()); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

// openBolt cannot let go of a file on whose free list bbolt panics, so repairing that takes a new process.
func openBolt(path string, opts *bbolt.Options) (_ *database, err error) {
	defer contain(&err, debug.SetPanicOnFault(true))
	bolt, err := bbolt.Open(path, fileMode, opts)
	var systemError *fs.PathError
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, ErrInUse
	case errors.As(err, &systemError):
		return nil, err
	case err != nil:
		return nil, fmt.Errorf("%w: %s: %v", ErrBadIndex, indexName, err)
	}
	return &database{bolt: bolt}, nil
}

// contain turns into an error the panic or memory fault with which bbolt meets a corrupt page.
func contain(err *error, panicOnFault bool) {
	debug.SetPanicOnFault(panicOnFault)
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%w: %s: %v", ErrBadIndex, indexName, cause)
	}
}

func (db *database) view(read func(*bbolt.Tx) error) (err error) {
	defer contain(&err, debug.SetPanicOnFault(true))
	return db.bolt.View(func(tx *bbolt.Tx) error {
		db.shed(tx)
		return read(tx)
	})
}

func (db *database) update(write func(*txn) error) (err error) {
	defer contain(&err, debug.SetPanicOnFault(true))
	return db.bolt.Update(func(tx *bbolt.Tx) error {
		db.shed(tx)
		t := &txn{tx: tx}
		if err := write(t); err != nil {
			return err
		}
		return t.flush()
	})
}

func (db *database) close() error { return db.bolt.Close() }

// An index answers the one question that reading needs, here or in another process.
type index interface {
	scan(scanQuery) ([]pair, error)
}

// A scanQuery asks for the keys of a bucket that start with Prefix. It is an
// alias of an unnamed type because net/rpc passes no unexported named one.
type scanQuery = struct {
	Bucket string
	Prefix string
	// From is where to start, inclusive; empty for the prefix's start, or its end if Reverse.
	From    string
	Reverse bool
	Limit   int
}

type pair = struct{ Key, Value []byte }

func (db *database) scan(q scanQuery) (pairs []pair, err error) {
	err = db.view(func(tx *bbolt.Tx) error {
		bucket := tx.Bucket([]byte(q.Bucket))
		if bucket == nil {
			return fmt.Errorf("%w: it has no %s", ErrBadIndex, q.Bucket)
		}
		cursor, prefix, from := bucket.Cursor(), []byte(q.Prefix), []byte(max(q.From, q.Prefix))
		step := cursor.Next
		if q.Reverse {
			if step = cursor.Prev; q.From == "" {
				from = append(from, 0xff)
			}
		}
		key, value := cursor.Seek(from)
		if q.Reverse && key == nil {
			key, value = cursor.Last()
		} else if q.Reverse && !bytes.Equal(key, from) {
			key, value = cursor.Prev()
		}
		for ; key != nil && bytes.HasPrefix(key, prefix); key, value = step() {
			if pairs = append(pairs, pair{slices.Clone(key), slices.Clone(value)}); len(pairs) == q.Limit {
				break
			}
		}
		return nil
	})
	return pairs, err
}

// encode panics on an error, which only a bug in one of our types could cause.
func encode[T any](value T) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

// decode is a fifth of most commands' time with the standard library.
func decode[T any](data []byte) (value T, err error) {
	if err := fastjson.Unmarshal(data, &value); err != nil {
		return value, fmt.Errorf("%w: %v", ErrBadIndex, err)
	}
	return value, nil
}
