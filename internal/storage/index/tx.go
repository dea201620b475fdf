package index

import (
	"cmp"
	"iter"
	"maps"
	"runtime/debug"
	"slices"

	"go.etcd.io/bbolt"
)

// Fill is how full pages are left when they split. Most keys arrive in order,
// where bbolt's default of a half would double the index.
const Fill = 0.85

// A Tx is a write transaction. It holds writes back and makes them in key
// order, since bbolt is quadratic in keys that land unsorted on one page.
// If it reads a damaged value, the transaction fails.
type Tx struct {
	bolt   *bbolt.Tx
	writes map[Bucket]map[string][]byte
	err    error
}

// Update runs write, and commits unless that fails.
func (db *DB) Update(write func(*Tx) error) (err error) {
	defer contain(&err, debug.SetPanicOnFault(true))
	return db.bolt.Update(func(bolt *bbolt.Tx) error {
		db.shed(bolt)
		tx := &Tx{bolt: bolt, writes: map[Bucket]map[string][]byte{}}
		if err := cmp.Or(write(tx), tx.err); err != nil {
			return err
		}
		return tx.flush()
	})
}

// Bolt returns the transaction underneath, for [Frontiers].
func (tx *Tx) Bolt() *bbolt.Tx { return tx.bolt }

// Get returns the value under a key, or nil. It is valid until the transaction ends.
func (tx *Tx) Get(bucket Bucket, key string) []byte {
	if value, ok := tx.writes[bucket][key]; ok {
		return value
	}
	stored := tx.bolt.Bucket([]byte(bucket)).Get([]byte(key))
	if stored == nil || !bucket.hasChecksums() {
		return stored
	}
	value, err := unwrap(bucket, []byte(key), stored)
	tx.err = cmp.Or(tx.err, err)
	return value
}

// Stored yields the pairs that q asks for as they were when the transaction began. They are valid until it ends.
func (tx *Tx) Stored(q Query) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		for key, stored := range q.in(tx.bolt.Bucket([]byte(q.Bucket))) {
			value, err := unwrap(q.Bucket, key, stored)
			tx.err = cmp.Or(tx.err, err)
			if err != nil || !yield(key, value) {
				return
			}
		}
	}
}

// Put sets the value of a key, or deletes the key if value is nil.
func (tx *Tx) Put(bucket Bucket, key string, value []byte) {
	if tx.writes[bucket] == nil {
		tx.writes[bucket] = map[string][]byte{}
	}
	tx.writes[bucket][key] = value
}

func (tx *Tx) flush() error {
	for name, writes := range tx.writes {
		bucket := tx.bolt.Bucket([]byte(name))
		bucket.FillPercent = Fill
		for _, key := range slices.Sorted(maps.Keys(writes)) {
			if err := write(name, bucket, []byte(key), writes[key]); err != nil {
				return err
			}
		}
	}
	return nil
}

func write(name Bucket, bucket *bbolt.Bucket, key, value []byte) error {
	if name.hasChecksums() {
		if value != nil {
			value = wrap(key, value)
		}
		total := bucket.Sequence() - checksumOf(bucket.Get(key)) + checksumOf(value)
		if err := bucket.SetSequence(total); err != nil {
			return err
		}
	}
	if value == nil {
		return bucket.Delete(key)
	}
	return bucket.Put(key, value)
}
