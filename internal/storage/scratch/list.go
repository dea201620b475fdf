package scratch

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"iter"
	"slices"
	"sync/atomic"
)

// A Position is where an item is in its [Log] or [List]. Later items have greater ones.
type Position int64

// A Log holds byte strings in the order in which they were added.
type Log struct {
	spool spool
	count atomic.Int64
}

// NewLog returns an empty log.
func NewLog(space *Space) *Log { return &Log{spool: spool{space: space}} }

// Len returns the number of items.
func (l *Log) Len() int { return int(l.count.Load()) }

// lengthSize is the size of the length that comes before each item.
const lengthSize = 4

// Add appends an item.
func (l *Log) Add(item []byte) Position {
	var length [lengthSize]byte
	binary.LittleEndian.PutUint32(length[:], uint32(len(item)))
	l.count.Add(1)
	return Position(l.spool.append(length[:], item))
}

// All yields the items that are there when it starts. Each is valid until the next.
func (l *Log) All(ctx context.Context) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		r := l.reader(0, l.end(), 64<<10)
		for {
			item, found := r.next()
			if err := cmp.Or(l.spool.space.Err(), ctx.Err()); err != nil {
				yield(nil, err)
				return
			}
			if !found || !yield(item, nil) {
				return
			}
		}
	}
}

func (l *Log) end() Position { return Position(l.spool.size()) }

// A logReader reads a stretch of a log.
type logReader struct {
	space  *Space
	buffer *bufio.Reader
	item   []byte
}

func (l *Log) reader(from, to Position, bufferSize int) *logReader {
	size := int64(to - from)
	stretch := io.NewSectionReader(&l.spool, int64(from), size)
	return &logReader{space: l.spool.space, buffer: bufio.NewReaderSize(stretch, int(min(size, int64(bufferSize))))}
}

func (r *logReader) next() (item []byte, found bool) {
	length, err := r.buffer.Peek(lengthSize)
	if err != nil || r.space.Err() != nil {
		return nil, false // the end, or a failure that the space knows of
	}
	size := int(binary.LittleEndian.Uint32(length))
	r.buffer.Discard(lengthSize)
	r.item = slices.Grow(r.item[:0], size)[:size]
	_, err = io.ReadFull(r.buffer, r.item)
	r.space.note(err)
	return r.item, err == nil
}

// A List holds values in the order in which they were added.
type List[V any] struct {
	space *Space
	log   *Log
}

// NewList returns an empty list.
func NewList[V any](space *Space) *List[V] { return &List[V]{space, NewLog(space)} }

// Len returns the number of values.
func (l *List[V]) Len() int { return l.log.Len() }

// Add appends a value.
func (l *List[V]) Add(value V) Position { return l.log.Add(encode(l.space, value)) }

// End returns the position that the next value will have.
func (l *List[V]) End() Position { return l.log.end() }

// At returns the value at a position.
func (l *List[V]) At(at Position) (value V) {
	if item, found := l.log.reader(at, l.log.end(), 512).next(); found {
		value = decode[V](l.space, item)
	}
	return value
}

// All yields the values that are there when it starts.
func (l *List[V]) All(ctx context.Context) iter.Seq2[V, error] {
	return func(yield func(V, error) bool) {
		for item, err := range l.log.All(ctx) {
			var value V
			if err == nil {
				value = decode[V](l.space, item)
				err = l.space.Err()
			}
			if !yield(value, err) || err != nil {
				return
			}
		}
	}
}
