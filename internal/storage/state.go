package storage

import (
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/storage/index"
)

// A store's state is what its files cannot give back: when each link was last
// checked, the notes, and the backlog. It travels as gzipped lines of JSON.
var stateBuckets = []index.Bucket{index.Backlog, index.Links, index.Notes}

type stateRow struct {
	Bucket index.Bucket `json:"bucket"`
	Key    string       `json:"key"`
	Value  string       `json:"value"`
}

// WriteState writes the store's state to w. The same state gives the same bytes.
func (r *Reader) WriteState(ctx context.Context, w io.Writer) error {
	packed := gzip.NewWriter(w)
	lines := json.NewEncoder(packed)
	for _, bucket := range stateBuckets {
		pairs := index.Pairs(r.index, bucket)
		if bucket == index.Notes {
			pairs = r.notes()
		}
		for p, err := range pairs {
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			if err := lines.Encode(stateRow{bucket, string(p.Key), string(p.Value)}); err != nil {
				return err
			}
		}
	}
	return packed.Close()
}

// stateRows yields the rows of a state, and ends with [ErrBadIndex] if it is not as it was written.
func stateRows(state io.Reader) iter.Seq2[stateRow, error] {
	return func(yield func(stateRow, error) bool) {
		fail := func(err error) {
			if !isReadError(err) {
				err = fmt.Errorf("%w: %v", ErrBadIndex, err)
			}
			yield(stateRow{}, err)
		}
		unpacked, err := gzip.NewReader(state)
		if err != nil {
			fail(err)
			return
		}
		for lines := json.NewDecoder(unpacked); ; {
			var row stateRow
			err := lines.Decode(&row)
			switch {
			case err == io.EOF:
				return
			case err != nil:
				fail(err)
				return
			case slices.Contains(stateBuckets, row.Bucket) && row.Key != "" && !yield(row, nil):
				return
			}
		}
	}
}

// CheckState reads a state to its end. The error is [ErrBadIndex] if it is damaged.
func CheckState(ctx context.Context, state io.Reader) error {
	for _, err := range stateRows(state) {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// WithState runs use with another store's state, as a reader that has no files.
// The error is [ErrBadIndex] if the state is damaged, and use has then not run.
func (s *Store) WithState(ctx context.Context, state io.Reader, use func(*Reader) error) error {
	dir, err := os.MkdirTemp(s.SpoolDir(), warc.SpoolPrefix)
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	return index.Replace(dir, nil, func(db *index.DB) error {
		b := batch{db: db}
		for row, err := range stateRows(state) {
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			if err := b.add(1, row.put); err != nil {
				return err
			}
		}
		if err := b.commit(); err != nil {
			return err
		}
		return use(&Reader{index: db})
	})
}

func (row stateRow) put(t *txn) error {
	t.Put(row.Bucket, row.Key, []byte(row.Value))
	return nil
}
