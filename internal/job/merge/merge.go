// Package merge joins stores, backups, and WARC and WACZ files, into one store.
package merge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/job/backup"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/web"
	"github.com/holdfast/holdfast/sources"
)

// Sources are the things to merge, by kind.
type Sources struct {
	// Public takes other tools' answers as public, even if their requests had cookies or credentials.
	Public bool
	// Registry tells which source a document in a WACZ file is from.
	Registry sources.Registry

	paths   []string // of all, absolute
	stores  []string
	backups []*backup.Backup
	ours    []storage.File
	foreign []string
	// found has the damage and the warnings that listing the sources gave.
	found Summary
}

// FindOptions configure [Find].
type FindOptions struct {
	// Destination is the store that is merged into, which can be no source.
	Destination string
	// SkipMissing passes over a place that has nothing, with a warning.
	SkipMissing bool
}

// Find tells stores and backups from WARC and WACZ files, and refuses what is none of them. The sources are of use until ctx ends.
func Find(ctx context.Context, paths []string, opts FindOptions) (*Sources, error) {
	s := new(Sources)
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		err := s.add(ctx, path, opts.Destination)
		if opts.SkipMissing && isMissing(path, err) {
			s.found.Warnings = append(s.found.Warnings, "nothing is at "+path)
		} else if err != nil {
			return nil, err
		}
	}
	return s, nil
}

// isMissing is false for a bucket whose credentials are in a file that is not there.
func isMissing(path string, err error) bool {
	return errors.Is(err, backup.ErrNoBackup) || !backup.IsBucket(path) && errors.Is(err, fs.ErrNotExist)
}

func (s *Sources) add(ctx context.Context, path, destination string) error {
	if backup.IsBucket(path) {
		s.paths = append(s.paths, strings.TrimRight(path, "/"))
		return s.addBackup(ctx, path)
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	s.paths = append(s.paths, absolute)
	self, _ := os.Stat(destination)
	switch {
	case self != nil && os.SameFile(info, self):
		return fmt.Errorf("%s is the store that is merged into; name another with --store", path)
	case info.IsDir() && storage.HasIndex(path):
		return s.addStore(path)
	case info.IsDir():
		return s.addBackup(ctx, absolute)
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is neither a store nor a file", path)
	}
	return s.addFile(path)
}

func (s *Sources) addStore(dir string) error {
	files, err := storage.StoreFiles(dir)
	s.stores, s.ours = append(s.stores, dir), append(s.ours, files...)
	return err
}

// addBackup also takes a store that has lost its index, and a plain copy of a store's files.
func (s *Sources) addBackup(ctx context.Context, place string) error {
	b, err := backup.At(ctx, place)
	if err != nil {
		return err
	}
	contents, err := b.Contents()
	if err != nil {
		return err
	}
	s.ours = append(s.ours, contents.Files...)
	for _, d := range contents.Damage {
		d.File = place + "/" + d.File
		s.found.Damage = append(s.found.Damage, d)
	}
	if contents.Finished {
		s.backups = append(s.backups, b)
	} else {
		s.found.Warnings = append(s.found.Warnings, place+" has no index and no finished backup, so files may be missing; the hosts' waits and the times of the last checks are not merged")
	}
	return nil
}

func (s *Sources) addFile(path string) error {
	if isZIP(path) {
		packed, _, err := warcsIn(path)
		if err != nil {
			return err
		}
		s.foreign = append(s.foreign, path)
		return packed.Close()
	}
	file, ours, err := storage.StoreFile(path)
	switch {
	case err != nil:
		return err
	case ours:
		s.ours = append(s.ours, file)
	default:
		s.foreign = append(s.foreign, path)
	}
	return nil
}

// A Summary tells what a merge did.
type Summary struct {
	storage.Tally
	// Private counts the captures of other tools' files that were taken as private.
	Private int
	// Damage is what could not be read of the sources.
	Damage []storage.Damage
	// Warnings tell of what was passed over, a sentence each.
	Warnings []string
}

// Into adds to store what it lacks of the sources, less the URLs that exclude matches if it is set.
func (s *Sources) Into(ctx context.Context, store *storage.Store, exclude func(url string) bool) (Summary, error) {
	m, err := store.NewMerger(ctx, exclude)
	if err != nil {
		return Summary{}, err
	}
	if err := m.Begin(s.paths); err != nil {
		return Summary{}, err
	}
	if err := m.AddFiles(ctx, s.ours); err != nil {
		return Summary{}, err
	}
	warnings := s.found.Warnings
	addIndex := func(from *storage.Reader) error {
		if err := m.AddIndex(ctx, from); err != nil {
			return err
		}
		return web.HostStates.Join(store, from, stricter)
	}
	passOverBadIndex := func(place string, err error) error {
		if !errors.Is(err, storage.ErrBadIndex) {
			return err
		}
		warnings = append(warnings, fmt.Sprintf("%v; the hosts' waits and the times of the last checks in %s are not merged", err, place))
		return nil
	}
	for _, dir := range s.stores {
		if err := passOverBadIndex(dir, withReader(dir, addIndex)); err != nil {
			return Summary{}, err
		}
	}
	for _, b := range s.backups {
		err := b.ReadState(func(state io.Reader) error { return store.WithState(ctx, state, addIndex) })
		if err := passOverBadIndex(b.Name, err); err != nil {
			return Summary{}, err
		}
	}
	in := &importer{merger: m, store: store, public: s.Public, sources: s.Registry}
	if err := in.run(ctx, s.foreign); err != nil {
		return Summary{}, err
	}
	if in.orphans > 0 {
		warnings = append(warnings, fmt.Sprintf("%d revisit records were left out; merge them again with the file that has their originals", in.orphans))
	}
	err = m.Finish(ctx)
	return Summary{m.Tally, in.private, append(s.found.Damage, m.Damage...), warnings}, err
}

func withReader(dir string, use func(*storage.Reader) error) error {
	from, err := storage.OpenReader(dir)
	if err != nil {
		return err
	}
	defer from.Close()
	return use(from)
}
