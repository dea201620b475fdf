package backup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/storage/volume"
)

// A Job is one backup. The zero value sends what is new, and deletes nothing.
type Job struct {
	// Delete removes the files that the store's own have taken the place of.
	Delete bool
	// Repair reads the backup's files too, and sends again those that are damaged.
	Repair bool
	// Quick reads only the files that it sends, unless there are some to delete.
	Quick bool
}

// A Summary tells what a backup did.
type Summary struct {
	// Sent and Deleted are this backup's doing, and Held is all that is there now.
	Sent, Deleted, Held Amount
	// Superseded is the part of Held that [Job.Delete] would remove.
	Superseded Amount
	// Unknown names the files of the backup that the store has never had, nor merged.
	Unknown []string
	// Damage is the store's, which was not sent, and the backup's, which the store cannot mend.
	Damage []storage.Damage
}

// An Amount is a number of files and their size.
type Amount struct {
	Files int
	Bytes int64
}

func (a *Amount) add(size int64) {
	a.Files++
	a.Bytes += size
}

// attempts is how often a backup starts, if prunes replace the files that it was about to send.
const attempts = 3

// Run brings a backup up to date with a store, which a run may be writing to.
// An error or a kill leaves the backup with all that it had.
func (j Job) Run(ctx context.Context, store *storage.Reader, to *Backup) (Summary, error) {
	if !IsBucket(to.Name) && storage.HasIndex(to.Name) {
		return Summary{}, fmt.Errorf("%s is a store, and a backup needs a folder of its own", to.Name)
	}
	unlock, err := store.LockForBackup(ctx)
	if err != nil {
		return Summary{}, err
	}
	defer unlock()
	var sent Amount
	for attempt := 1; ; attempt++ {
		r := &run{Job: j, Summary: Summary{Sent: sent}, store: store, to: to}
		err := r.run(ctx)
		if !errors.Is(err, volume.ErrAbsent) || attempt == attempts {
			return r.Summary, err
		}
		sent = r.Sent
	}
}

type run struct {
	Job
	Summary
	store *storage.Reader
	to    *Backup

	// files are the store's, and superseded the sizes of those that they stand for.
	files      []storage.File
	superseded map[string]int64
	// there is the backup as it was found, and held the size of each file that it has by now.
	there Contents
	held  map[string]int64
}

func (r *run) run(ctx context.Context) (err error) {
	// The files are listed last, so that they have all that the rest speaks of.
	var state bytes.Buffer
	if err := r.store.WriteState(ctx, &state); err != nil {
		return err
	}
	if r.superseded, err = r.store.Superseded(); err != nil {
		return err
	}
	if r.files, err = r.store.Files(); err != nil {
		return err
	}
	for _, file := range r.files {
		delete(r.superseded, file.Name) // a prune that was killed has left it
	}
	if err := r.survey(ctx); err != nil {
		return err
	}
	if err := r.sendFiles(ctx); err != nil {
		return err
	}
	if err := r.to.update(stateName, state.Bytes()); err != nil {
		return err
	}
	next := r.nextManifest()
	if err := r.to.writeManifest(next); err != nil {
		return err
	}
	return r.to.finishRemoving(next)
}

// survey finds what the backup holds, and ends what an interrupted one left.
func (r *run) survey(ctx context.Context) (err error) {
	if r.there, err = r.to.list(); err != nil {
		return err
	}
	r.held = maps.Clone(r.there.present)
	if err := r.to.warcs.Sweep(); err != nil && !isAbsent(err) {
		return err
	}
	if err := r.to.finishRemoving(r.there.manifest); err != nil || !r.Repair {
		return err
	}
	v, err := storage.VerifyFiles(ctx, r.there.Files)
	for _, d := range v.Damage {
		name := filepath.Base(d.File)
		_, isOurs := r.file(name)
		switch {
		case isOurs:
			delete(r.held, name)
		case !r.isSuperseded(name):
			r.Damage = append(r.Damage, r.inBackup(name, d))
		}
	}
	return err
}

func (r *run) file(name string) (storage.File, bool) {
	i, found := slices.BinarySearchFunc(r.files, name, func(f storage.File, name string) int { return strings.Compare(f.Name, name) })
	if !found {
		return storage.File{}, false
	}
	return r.files[i], true
}

func (r *run) isSuperseded(name string) bool {
	size, found := r.superseded[name]
	return found && r.held[name] <= size
}

func (r *run) inBackup(name string, d storage.Damage) storage.Damage {
	d.File = r.to.warcs.Path(name)
	return d
}

// sendFiles sends the sound files that the backup lacks, or has only the start of.
func (r *run) sendFiles(ctx context.Context) error {
	due := slices.DeleteFunc(slices.Clone(r.files), func(f storage.File) bool { return f.Committed() <= r.held[f.Name] })
	v, err := r.verify(ctx, due)
	if err != nil {
		return err
	}
	r.Damage = append(r.Damage, v.Damage...)
	damaged := map[string]bool{}
	for _, d := range v.Damage {
		damaged[filepath.Base(d.File)] = true
	}
	for _, file := range r.files {
		if !damaged[file.Name] && !file.Unsealed && !file.Missing && r.held[file.Name] > file.Size {
			r.Damage = append(r.Damage, r.inBackup(file.Name, storage.Damage{Cause: "it is longer than the store's file, and was left as it is"}))
		}
	}
	// Captures go after their content, so that half a backup can be restored.
	for _, withCaptures := range []bool{false, true} {
		for _, file := range due {
			if damaged[file.Name] || v.HasCaptures[file.Name] != withCaptures {
				continue
			}
			if err := file.CopyTo(ctx, r.to.warcs); err != nil {
				return err
			}
			r.held[file.Name] = file.Committed()
			r.Sent.add(file.Committed())
		}
	}
	return nil
}

func (r *run) verify(ctx context.Context, due []storage.File) (storage.Verification, error) {
	deletes := r.Delete && slices.ContainsFunc(r.there.Files, func(f storage.File) bool { return r.isSuperseded(f.Name) })
	if !r.Quick || deletes {
		return r.store.VerifyListed(ctx, r.files)
	}
	// A file that is cut or gone shows without being read.
	suspect := slices.DeleteFunc(slices.Clone(r.files), func(f storage.File) bool { return !f.IsCut() || f.Committed() > r.held[f.Name] })
	return storage.VerifyFiles(ctx, append(suspect, due...))
}

// nextManifest names all that the backup should have, and sums it up.
func (r *run) nextManifest() manifest {
	next := manifest{Files: map[string]int64{}}
	for _, file := range r.files {
		// One that was too damaged to send is to show as missing.
		if size := max(file.Committed(), r.there.manifest.Files[file.Name]); size > 0 {
			next.Files[file.Name] = size
		}
	}
	for _, file := range r.there.Files {
		_, isOurs := r.file(file.Name)
		if file.Missing && !isOurs && !r.isSuperseded(file.Name) && !r.Repair {
			next.Files[file.Name] = r.there.manifest.Files[file.Name]
			r.Damage = append(r.Damage, r.inBackup(file.Name, storage.Damage{Cause: "the file is missing, and the store does not have it; --repair gives it up"}))
		}
	}
	deletes := r.Delete && len(r.Damage) == 0
	for _, name := range slices.Sorted(maps.Keys(r.held)) {
		size := r.held[name]
		_, isOurs := r.file(name)
		switch {
		case isOurs:
			r.Held.add(size)
			continue
		case !r.isSuperseded(name):
			r.Unknown = append(r.Unknown, name)
		case deletes:
			next.Removed = append(next.Removed, name)
			r.Deleted.add(size)
			continue
		default:
			r.Superseded.add(size)
		}
		r.Held.add(size)
		next.Files[name] = max(size, r.there.manifest.Files[name])
	}
	return next
}
