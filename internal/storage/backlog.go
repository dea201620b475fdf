package storage

import (
	"bytes"
	"iter"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/storage/index"
)

// An entry that is no news, such as that a page is unchanged, is not worth a WARC
// record of its own, nor a file. It waits in the index, in the backlog, until
// there are enough to compress well or a run that has something to write ends.

// backlog yields the rows of the backlog, each of which is some journal lines.
func backlog(from index.Reader) iter.Seq2[backlogRow, error] {
	return index.Each(from, index.Query{Bucket: index.Backlog}, func(p index.Pair) (backlogRow, error) {
		entries, err := decodeFields(bytes.NewReader(p.Value))
		return backlogRow{string(p.Key), entries}, err
	})
}

type backlogRow struct {
	key     string
	entries []entry
}

// postpone returns the change that applies entries and puts them in the backlog.
func postpone(entries []entry) change {
	return func(t *txn) error {
		t.Put(index.Backlog, warc.NewID(), encodeJournal(entries))
		return t.applyEntries(entries)
	}
}

// takeBacklog returns the entries that wait, and the change that forgets them once they are in a file.
func takeBacklog(db *index.DB) (entries []entry, forget change, _ error) {
	var keys []string
	for row, err := range backlog(db) {
		if err != nil {
			return nil, nil, err
		}
		keys, entries = append(keys, row.key), append(entries, row.entries...)
	}
	return entries, func(t *txn) error {
		for _, key := range keys {
			t.Put(index.Backlog, key, nil)
		}
		return nil
	}, nil
}
