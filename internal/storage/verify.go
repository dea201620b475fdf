package storage

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/holdfast/holdfast/internal/storage/index"
	"github.com/holdfast/holdfast/link"
)

// A Verification is what checking a store found.
type Verification struct {
	Files, Records int
	Bytes          int64
	Damage         []Damage
	// HasCaptures has the names of the files whose journals name records, which may be in other files.
	HasCaptures map[string]bool
}

// Verify reads every record against its digest, and the index against its checksums and the files.
// The captures that it finds damaged are fetched anew by the next run.
func (r *Reader) Verify(ctx context.Context) (Verification, error) {
	files, err := r.Files()
	if err != nil {
		return Verification{}, err
	}
	return r.VerifyListed(ctx, files)
}

// VerifyListed is [Reader.Verify] for a caller that has the result of [Reader.Files].
func (r *Reader) VerifyListed(ctx context.Context, files []File) (Verification, error) {
	v, err := VerifyFiles(ctx, files)
	if err != nil {
		return Verification{}, err
	}
	if v.Damage, err = r.stillDamaged(v.Damage); err != nil {
		return v, err
	}
	if err := r.index.Check(); err != nil {
		return v, err
	}
	if err := r.markDamaged(v.Damage); err != nil {
		return v, err
	}
	incomplete, err := r.incompleteness(ctx)
	v.Damage = append(v.Damage, incomplete...)
	return v, err
}

// stillDamaged leaves out the files that a prune has replaced since they were listed.
func (r *Reader) stillDamaged(damage []Damage) ([]Damage, error) {
	if len(damage) == 0 {
		return nil, nil
	}
	files, err := r.Files()
	if err != nil {
		return damage, err
	}
	present := names(files)
	return slices.DeleteFunc(damage, func(d Damage) bool {
		_, found := slices.BinarySearch(present, filepath.Base(d.File))
		return !found
	}), nil
}

// VerifyFiles reads every record of some files against its digest.
func VerifyFiles(ctx context.Context, files []File) (Verification, error) {
	scans, records, hasCaptures := make([]scan, len(files)), make([]int, len(files)), make([]bool, len(files))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range files {
		group.Go(func() (err error) {
			scans[i], err = file.scan(0, func(p *fileRecord) error {
				records[i]++
				hasCaptures[i] = hasCaptures[i] || slices.ContainsFunc(p.entries, func(e entry) bool { return e.Capture != nil })
				return ctx.Err()
			})
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return Verification{}, err
	}
	v := Verification{HasCaptures: map[string]bool{}}
	for i, found := range scans {
		v.HasCaptures[files[i].Name] = hasCaptures[i]
		if !files[i].Missing {
			v.Files++
		}
		v.Records += records[i]
		v.Bytes += found.size
		v.Damage = append(v.Damage, found.damage...)
	}
	return v, nil
}

// incompleteness finds what sound files do not show: that a merge broke off, or that a whole file is gone.
func (r *Reader) incompleteness(ctx context.Context) ([]Damage, error) {
	damage, err := unfinishedMerge(r.dir)
	if err != nil {
		return nil, err
	}
	var lost losses
	checked := ""
	for capture, err := range r.Captures("") {
		if err != nil {
			return nil, err
		}
		if capture.RecordID == checked && capture.Drawing == (Drawing{}) {
			continue
		}
		found, err := r.hasContentOf(capture)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if found {
			checked = capture.RecordID
		} else {
			lost.add(capture.URL)
		}
	}
	return append(damage, lost.damage(warcFolder)...), nil
}

// hasPayload reports whether the index has a record and its original, sound or not.
func (r *Reader) hasPayload(id string) (bool, error) {
	record, found, err := r.indexedRecord(id)
	if !found || record.RefersTo == "" {
		return found, err
	}
	_, found, err = r.indexedRecord(record.RefersTo)
	if found || err != nil {
		return found, err
	}
	twin, err := r.get(index.Payloads, record.payloadKey())
	return twin != nil, err
}

// losses counts the captures whose content is in none of a store's files.
type losses struct {
	count int
	first link.URL
}

func (l *losses) add(u link.URL) {
	l.count++
	l.first = cmp.Or(l.first, u)
}

func (l losses) damage(folder string) []Damage {
	if l.count == 0 {
		return nil
	}
	return []Damage{{File: folder, Cause: fmt.Sprintf("captures whose content is in no file: %d, such as one of %s", l.count, l.first)}}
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
