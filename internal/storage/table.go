package storage

import (
	"iter"
	"strings"

	"github.com/holdfast/holdfast/internal/storage/index"
)

// A Table is a named set of values of one type, kept in the index alone. Other
// packages own what they mean: a host's state, a copy of robots.txt.
type Table[T any] string

// A Row is a table's value with its key.
type Row[T any] struct {
	Key   string
	Value T
}

func (tb Table[T]) prefix() string { return string(tb) + separator }

// Get returns the value under key. It shows committed writes only.
func (tb Table[T]) Get(r *Reader, key string) (value T, found bool, err error) {
	data, err := r.get(index.Notes, tb.prefix()+key)
	if data == nil {
		return value, false, err
	}
	value, err = index.Decode[T](data)
	return value, err == nil, err
}

// All yields the rows in the order of their keys.
func (tb Table[T]) All(r *Reader) iter.Seq2[Row[T], error] {
	return index.Each(r.index, index.Query{Bucket: index.Notes, Prefix: tb.prefix()}, func(p index.Pair) (Row[T], error) {
		value, err := index.Decode[T](p.Value)
		return Row[T]{strings.TrimPrefix(string(p.Key), tb.prefix()), value}, err
	})
}

// Put queues a row for the next commit.
func (tb Table[T]) Put(s *Store, key string, value T) { s.putRow(tb.prefix()+key, index.Encode(value)) }

// Delete queues a row's removal.
func (tb Table[T]) Delete(s *Store, key string) { s.putRow(tb.prefix()+key, nil) }

// Join makes one row of two wherever s and another store have the same key.
// The result of join must not depend on the order, or change when repeated.
func (tb Table[T]) Join(s *Store, from *Reader, join func(ours, theirs T) T) error {
	for note, err := range tb.All(from) {
		if err != nil {
			return err
		}
		ours, found, err := tb.Get(s.Reader, note.Key)
		if err != nil {
			return err
		}
		if found {
			tb.Put(s, note.Key, join(ours, note.Value))
		}
	}
	return s.Sync()
}

func (s *Store) putRow(key string, data []byte) {
	s.commits.add(func(t *txn) error {
		t.Put(index.Notes, key, data)
		return nil
	})
}

// notes yields the rows of every table that another store can use.
func (r *Reader) notes() iter.Seq2[index.Pair, error] {
	return func(yield func(index.Pair, error) bool) {
		for note, err := range index.Pairs(r.index, index.Notes) {
			if !isSuperseded(note) && !yield(note, err) {
				return
			}
		}
	}
}
