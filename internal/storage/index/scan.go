package index

import (
	"bytes"
	"fmt"
	"iter"
	"slices"

	"go.etcd.io/bbolt"
)

// A Reader is an index as readers see it, in this process or in another.
type Reader interface {
	Scan(Query) ([]Pair, error)
	// Check reads the whole index, and returns [ErrDamaged] unless it holds just what was written.
	Check() error
}

// A Query asks for the keys of a bucket that start with Prefix.
type Query struct {
	Bucket Bucket
	Prefix string
	// From is where to start, inclusive; empty for the prefix's start, or its end if Reverse.
	From    string
	Reverse bool
	Limit   int
}

// A Pair is a key with its value.
type Pair struct{ Key, Value []byte }

// Scan returns the pairs that q asks for.
func (db *DB) Scan(q Query) (pairs []Pair, err error) {
	err = db.View(func(tx *bbolt.Tx) error {
		bucket := tx.Bucket([]byte(q.Bucket))
		if bucket == nil && db.version < Version {
			return nil
		} else if bucket == nil {
			return fmt.Errorf("%w: it has no %s", ErrDamaged, q.Bucket)
		}
		for key, value := range q.in(bucket) {
			if db.hasChecksums(q.Bucket) {
				if value, err = unwrap(q.Bucket, key, value); err != nil {
					return err
				}
			}
			pairs = append(pairs, Pair{slices.Clone(key), slices.Clone(value)})
			if len(pairs) == q.Limit {
				break
			}
		}
		return nil
	})
	return pairs, err
}

func (q Query) in(bucket *bbolt.Bucket) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		cursor, prefix, from := bucket.Cursor(), []byte(q.Prefix), []byte(max(q.From, q.Prefix))
		step := cursor.Next
		if q.Reverse {
			step = cursor.Prev
		}
		if q.Reverse && q.From == "" {
			from = append(from, 0xff)
		}
		key, value := cursor.Seek(from)
		if q.Reverse && key == nil {
			key, value = cursor.Last()
		} else if q.Reverse && !bytes.Equal(key, from) {
			key, value = cursor.Prev()
		}
		for key != nil && bytes.HasPrefix(key, prefix) && yield(key, value) {
			key, value = step()
		}
	}
}

// Get returns the value under a key, or nil.
func Get(r Reader, bucket Bucket, key string) ([]byte, error) {
	pairs, err := r.Scan(Query{Bucket: bucket, Prefix: key, Limit: 1})
	if len(pairs) == 0 || len(pairs[0].Key) != len(key) {
		return nil, err
	}
	return pairs[0].Value, nil
}

// Each yields what read makes of each pair that q asks for. It scans in growing
// pages, so that no transaction is open while the caller works and a short read stays cheap.
func Each[T any](r Reader, q Query, read func(Pair) (T, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		q := q
		for q.Limit = 2; ; q.Limit = min(8*q.Limit, 1024) {
			pairs, err := r.Scan(q)
			if err != nil {
				yield(*new(T), err)
				return
			}
			more := len(pairs) == q.Limit
			if more {
				// The last pair starts the next page.
				q.From, pairs = string(pairs[len(pairs)-1].Key), pairs[:len(pairs)-1]
			}
			for _, p := range pairs {
				value, err := read(p)
				if !yield(value, err) || err != nil {
					return
				}
			}
			if !more {
				return
			}
		}
	}
}

// Pairs yields all the pairs of a bucket.
func Pairs(r Reader, bucket Bucket) iter.Seq2[Pair, error] {
	return Each(r, Query{Bucket: bucket}, func(p Pair) (Pair, error) { return p, nil })
}
