package cache

import (
	"iter"
	"strings"
)

// A Shelf is a named set of notes of one type, kept in the index alone. Other
// packages own what they mean: a host's state, a copy of robots.txt.
type Shelf[T any] string

// A Note is a shelf's value with its key.
type Note[T any] struct {
	Key   string
	Value T
}

func (sh Shelf[T]) prefix() string { return string(sh) + separator }

// Get returns the note under key. It shows committed writes only.
func (sh Shelf[T]) Get(r *Reader, key string) (value T, found bool, err error) {
	data, err := r.get(notesBucket, sh.prefix()+key)
	if data == nil {
		return value, false, err
	}
	value, err = decode[T](data)
	return value, err == nil, err
}

// All yields the notes in the order of their keys.
func (sh Shelf[T]) All(r *Reader) iter.Seq2[Note[T], error] {
	return each(r, scanQuery{Bucket: notesBucket, Prefix: sh.prefix()}, func(p pair) (Note[T], error) {
		value, err := decode[T](p.Value)
		return Note[T]{strings.TrimPrefix(string(p.Key), sh.prefix()), value}, err
	})
}

// Put queues a note for the next commit.
func (sh Shelf[T]) Put(s *Store, key string, value T) { sh.write(s, key, encode(value)) }

// Delete queues a note's removal.
func (sh Shelf[T]) Delete(s *Store, key string) { sh.write(s, key, nil) }

func (sh Shelf[T]) write(s *Store, key string, data []byte) {
	s.commits.add(func(t *txn) error {
		t.put(notesBucket, sh.prefix()+key, data)
		return nil
	})
}
