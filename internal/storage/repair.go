package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"path/filepath"

	"github.com/holdfast/holdfast/internal/storage/index"
	"github.com/holdfast/holdfast/internal/storage/volume"
)

// Repair rebuilds the index of the store in dir from its WARC files, and returns
// the damage that they have. What only the old index held, such as the hosts'
// states, is carried over as far as it can be read. Interrupted crawls start afresh.
func Repair(ctx context.Context, dir string) ([]Damage, error) {
	damage, err := repair(ctx, dir)
	if err != nil {
		return nil, fmt.Errorf("repair store %s: %w", dir, err)
	}
	return damage, nil
}

func repair(ctx context.Context, dir string) (damage []Damage, _ error) {
	if !volume.Of(dir).Exists() {
		return nil, ErrNoStore
	}
	lock, err := claim(dir)
	if err != nil {
		return nil, err
	}
	defer lock.Unlock()

	old, err := index.OpenReadOnly(dir)
	if _, newer := errors.AsType[*index.VersionError](err); newer || errors.Is(err, ErrInUse) {
		return nil, err
	}
	err = index.Replace(dir, old, func(next *index.DB) (err error) {
		damage, err = rebuild(ctx, dir, next, old)
		return err
	})
	if err != nil {
		return nil, err
	}
	return damage, removeIfThere(filepath.Join(dir, damagedName))
}

// rebuild fills db from the files, and from the old index unless that is nil.
func rebuild(ctx context.Context, dir string, db, old *index.DB) (damage []Damage, _ error) {
	var known index.Reader
	if old != nil {
		known = old
	}
	files, err := listFilesDespite(volume.Of(dir), known)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		found, err := recoverFile(ctx, volume.Of(dir), db, file, 0)
		if err != nil {
			return nil, err
		}
		damage = append(damage, found...)
	}
	if old != nil {
		from := &Reader{index: old}
		if len(damage) > 0 {
			err = rescue(db, from)
		} else {
			err = carryOverSuperseded(db, from, nil)
		}
		if err := cmp.Or(err, carryOverBacklog(db, from), carryOver(db, from, nil)); err != nil {
			return nil, err
		}
	}
	incomplete, err := (&Reader{dir: dir, index: db}).incompleteness(ctx)
	return append(damage, incomplete...), err
}

// rescue takes from the old index what damaged journal records held, so that no sound capture is lost with them.
func rescue(db *index.DB, from *Reader) error {
	return cmp.Or(
		inBatches(db, from.entries(), (*txn).applyEntry),
		inBatches(db, from.Captures(""), func(t *txn, c Capture) error { return t.applyEntry(entry{Capture: &c}) }))
}

// entries yields the facts of the index, other than captures, as the journal has them.
func (r *Reader) entries() iter.Seq2[entry, error] {
	return func(yield func(entry, error) bool) {
		emit := func(e entry, err error) bool { return yield(e, err) && err == nil }
		for redate, err := range index.Each(r.index, index.Query{Bucket: index.Redated}, decodeRedate) {
			if !emit(entry{Redate: redate}, err) {
				return
			}
		}
		for citation, err := range r.cited("") {
			if !emit(entry{Citation: &citation}, err) {
				return
			}
		}
		for run, err := range r.Runs() {
			if !emit(entry{Run: &run}, err) {
				return
			}
		}
		for l, err := range r.Links() {
			if err != nil {
				emit(entry{}, err)
				return
			}
			for _, e := range l.entries() {
				if !emit(e, nil) {
					return
				}
			}
		}
	}
}

func (l Link) entries() (entries []entry) {
	for _, change := range l.History {
		entries = append(entries, entry{Verdict: &verdictEntry{l.URL, change}})
	}
	for _, at := range l.Acceptances {
		entries = append(entries, entry{Accept: &acceptEntry{l.URL, at}})
	}
	return entries
}

func carryOverBacklog(db *index.DB, from *Reader) error {
	return inBatches(db, backlog(from.index), func(t *txn, row backlogRow) error { return postpone(row.entries)(t) })
}

// carryOver copies what only an index holds and x does not match: the notes
// that db lacks, and the checks that are as new as its own.
func carryOver(db *index.DB, from *Reader, x exclusion) error {
	return errors.Join(
		inBatches(db, from.notes(), func(t *txn, note index.Pair) error {
			if t.Get(index.Notes, string(note.Key)) == nil && !x.note(note) {
				t.Put(index.Notes, string(note.Key), note.Value)
			}
			return nil
		}),
		inBatches(db, from.Links(), func(t *txn, theirs Link) error {
			check, allowed := x.check(theirs)
			if !allowed || t.Get(index.Links, string(theirs.URL)) == nil {
				return nil
			}
			return t.editLink(theirs.URL, func(ours *Link) {
				if !check.At.Before(ours.Last.At) && !Differs(check.Finding, ours.Last.Finding) {
					ours.Last = check
				}
			})
		}))
}

// inBatches writes values in transactions of a bounded size, up to the first that cannot be read.
func inBatches[T any](db *index.DB, values iter.Seq2[T, error], write func(*txn, T) error) error {
	b := batch{db: db}
	for value, err := range values {
		if err != nil {
			break
		}
		if err := b.add(1, func(t *txn) error { return write(t, value) }); err != nil {
			return err
		}
	}
	return b.commit()
}
