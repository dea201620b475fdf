package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"go.etcd.io/bbolt"
	"golang.org/x/sync/errgroup"
)

// A Verification is what checking a store found.
type Verification struct {
	Files, Records int
	Bytes          int64
	Damage         []Damage
}

// Verify reads every record against its digest, and the index against the files.
// The captures that it finds damaged are fetched anew by the next run.
func (r *Reader) Verify(ctx context.Context) (Verification, error) {
	// The index is read first, so that a run that is writing only adds to what is expected.
	indexed, err := indexedSizes(r.index)
	if err != nil {
		return Verification{}, err
	}
	files, err := r.Files()
	if err != nil {
		return Verification{}, err
	}
	v := Verification{Files: len(files)}
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, file := range files {
		want := indexed[file.Name]
		delete(indexed, file.Name)
		group.Go(func() error {
			one, err := verifyFile(ctx, file, want)
			mu.Lock()
			defer mu.Unlock()
			v.Records, v.Bytes, v.Damage = v.Records+one.Records, v.Bytes+one.Bytes, append(v.Damage, one.Damage...)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return Verification{}, err
	}
	for name := range indexed {
		v.Damage = append(v.Damage, Damage{File: filepath.Join(warcFolder, name), Cause: "the file is missing"})
	}
	slices.SortStableFunc(v.Damage, func(a, b Damage) int { return strings.Compare(a.File, b.File) })
	if err := r.markDamaged(v.Damage); err != nil {
		return v, err
	}
	return v, r.readIndex()
}

func verifyFile(ctx context.Context, file File, indexed int64) (v Verification, err error) {
	f, err := os.Open(file.Path)
	if file.Unsealed && indexed == 0 && errors.Is(err, os.ErrNotExist) {
		return v, nil // a large body that its run gave up on
	} else if err != nil {
		return v, err
	}
	defer f.Close()
	v.Damage, v.Bytes, err = readFile(f, file.Name, 0, func(*fileRecord) error {
		v.Records++
		return ctx.Err()
	})
	if sound, end := withoutTornTail(v.Damage, v.Bytes); file.Unsealed && end >= indexed {
		v.Damage = sound
	}
	if v.Bytes < indexed {
		v.Damage = append(v.Damage, Damage{File: filepath.Join(warcFolder, file.Name), Offset: v.Bytes, End: indexed, Cause: "the file has been cut short"})
	}
	return v, err
}

// markDamaged replaces the list of damaged records with those that lie in damage.
func (r *Reader) markDamaged(damage []Damage) error {
	byFile := map[string][]Damage{}
	for _, d := range damage {
		byFile[filepath.Base(d.File)] = append(byFile[filepath.Base(d.File)], d)
	}
	r.damaged.clear()
	for record, err := range r.Records() {
		if err != nil {
			return err
		}
		if slices.ContainsFunc(byFile[record.File], func(d Damage) bool {
			return d.End == 0 || record.Offset < d.End && d.Offset < record.Offset+record.Length
		}) {
			r.damaged.add(record.ID)
		}
	}
	return nil
}

// readIndex reads the other facts of the index, for the error that a corrupt page gives.
func (r *Reader) readIndex() error {
	return errors.Join(drain(r.Links()), drain(r.Captures("")), drain(r.cited("")), drain(r.Runs()))
}

func drain[T any](values func(func(T, error) bool)) error {
	for _, err := range values {
		if err != nil {
			return err
		}
	}
	return nil
}

// Repair rebuilds the index of the store in dir from its WARC files, and returns
// the damage that they have. What only the old index held, such as the hosts'
// states, is carried over as far as it can be read. Interrupted crawls start afresh.
func Repair(ctx context.Context, dir string) (damage []Damage, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("repair store %s: %w", dir, err)
		}
	}()
	if _, err := os.Stat(filepath.Join(dir, warcFolder)); err != nil {
		return nil, ErrNoStore
	}
	lock, err := claim(dir)
	if err != nil {
		return nil, err
	}
	defer lock.Unlock()

	path := filepath.Join(dir, indexName)
	old, err := openReadOnly(path, lockWait)
	if newer := (*versionError)(nil); errors.As(err, &newer) || errors.Is(err, ErrInUse) {
		return nil, err
	}
	rebuilt := path + ".rebuilt"
	defer os.Remove(rebuilt)
	damage, err = rebuild(ctx, dir, rebuilt, old)
	if old != nil {
		old.close()
	}
	if err == nil {
		err = os.Rename(rebuilt, path)
	}
	if err == nil {
		os.Remove(filepath.Join(dir, damagedName))
	}
	return damage, err
}

func rebuild(ctx context.Context, dir, path string, old *database) (_ []Damage, err error) {
	if err := createIndex(path); err != nil {
		return nil, err
	}
	db, err := openBolt(path, &bbolt.Options{NoSync: true})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, db.bolt.Sync(), db.close()) }()
	damage, err := catchUp(ctx, dir, db)
	if err != nil || old == nil {
		return damage, err
	}
	from := &Reader{index: old}
	if len(damage) > 0 {
		err = rescue(db, from)
	}
	if err = cmp.Or(err, carryOver(db, from)); err != nil {
		return nil, err
	}
	return damage, nil
}

// rescue takes from the old index what damaged journal records held, so that no sound capture is lost with them.
func rescue(db *database, from *Reader) error {
	return cmp.Or(
		inBatches(db, from.Captures(""), func(t *txn, c Capture) error { return t.applyEntry(entry{Capture: &c}) }),
		inBatches(db, from.cited(""), func(t *txn, c citationEntry) error { return t.applyEntry(entry{Citation: &c}) }),
		inBatches(db, from.Runs(), func(t *txn, r Run) error { return t.applyEntry(entry{Run: &r}) }),
		inBatches(db, from.Links(), func(t *txn, l Link) error {
			err := t.applyEntry(entry{Accept: &acceptEntry{l.URL, l.Accepted}})
			for _, change := range l.History {
				err = cmp.Or(err, t.applyEntry(entry{Verdict: &verdictEntry{l.URL, change}}))
			}
			return err
		}))
}

// carryOver copies what only an index holds: the notes that db lacks, and the checks that are as new as its own.
func carryOver(db *database, from *Reader) error {
	return errors.Join(
		inBatches(db, from.notes(), func(t *txn, note pair) error {
			if t.get(notesBucket, string(note.Key)) == nil {
				t.put(notesBucket, string(note.Key), note.Value)
			}
			return nil
		}),
		inBatches(db, from.Links(), func(t *txn, theirs Link) error {
			if t.get(linksBucket, string(theirs.URL)) == nil {
				return nil
			}
			return t.editLink(theirs.URL, func(ours *Link) {
				if !theirs.Last.At.Before(ours.Last.At) && !Differs(theirs.Last.Finding, ours.Last.Finding) {
					ours.Last = theirs.Last
				}
			})
		}))
}

// inBatches writes values in transactions of a bounded size, up to the first that cannot be read.
func inBatches[T any](db *database, values func(func(T, error) bool), write func(*txn, T) error) error {
	var batch []T
	commit := func() error {
		defer func() { batch = nil }()
		return db.update(func(t *txn) error {
			for _, value := range batch {
				if err := write(t, value); err != nil {
					return err
				}
			}
			return nil
		})
	}
	for value, err := range values {
		if err != nil {
			break
		}
		if batch = append(batch, value); len(batch) == factsPerFold {
			if err := commit(); err != nil {
				return err
			}
		}
	}
	return commit()
}
