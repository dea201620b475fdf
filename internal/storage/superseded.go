package storage

import (
	"strings"

	"github.com/holdfast/holdfast/internal/storage/index"
)

// superseded has the size of each file, by name, of which the store has all that
// it is meant to have: one that a prune replaced, or that a merge took in. A backup
// may let go of those and of no others, so the wrong store cannot empty it.
//
// The rows speak of this store's files, and hold only while those are sound. So
// no merge takes them over, and giving up any damage forgets them.
const superseded Table[int64] = "superseded"

// Superseded returns the sizes of the files that the store's own have taken the place of, by name.
func (r *Reader) Superseded() (map[string]int64, error) {
	sizes := map[string]int64{}
	for row, err := range superseded.All(r) {
		if err != nil {
			return nil, err
		}
		sizes[row.Key] = row.Value
	}
	return sizes, nil
}

func isSuperseded(note index.Pair) bool {
	return strings.HasPrefix(string(note.Key), superseded.prefix())
}

func supersede(name string, size int64) change {
	return func(t *txn) error {
		key := superseded.prefix() + name
		// A copy that was made during a run has only the start of its file.
		known, _ := index.Decode[int64](t.Get(index.Notes, key))
		t.Put(index.Notes, key, index.Encode(max(size, known)))
		return nil
	}
}

// carryOverSuperseded gives a new index the old one's superseded files, and some more.
func carryOverSuperseded(db *index.DB, from *Reader, more []File) error {
	err := inBatches(db, superseded.All(from), func(t *txn, row Row[int64]) error { return supersede(row.Key, row.Value)(t) })
	if err != nil {
		return err
	}
	b := batch{db: db}
	for _, file := range more {
		if err := b.add(1, supersede(file.Name, file.Size)); err != nil {
			return err
		}
	}
	return b.commit()
}
