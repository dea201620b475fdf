package storage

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
func (sh Shelf[T]) Put(s *Store, key string, value T) { s.putNote(sh.prefix()+key, encode(value)) }

// Delete queues a note's removal.
func (sh Shelf[T]) Delete(s *Store, key string) { s.putNote(sh.prefix()+key, nil) }

// Join makes one note of two wherever s and another store have the same key.
// The result of join must not depend on the order, or change when repeated.
func (sh Shelf[T]) Join(s *Store, from *Reader, join func(ours, theirs T) T) error {
	for note, err := range sh.All(from) {
		if err != nil {
			return err
		}
		ours, found, err := sh.Get(s.Reader, note.Key)
		if err != nil {
			return err
		}
		if found {
			sh.Put(s, note.Key, join(ours, note.Value))
		}
	}
	return s.Sync()
}

func (s *Store) putNote(key string, data []byte) {
	s.commits.add(func(t *txn) error {
		t.put(notesBucket, key, data)
		return nil
	})
}

// notes yields those of every shelf.
func (r *Reader) notes() iter.Seq2[pair, error] {
	return each(r, scanQuery{Bucket: notesBucket}, func(p pair) (pair, error) { return p, nil })
}
