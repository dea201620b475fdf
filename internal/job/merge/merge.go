// Package merge joins stores, and WARC and WACZ files, into one store.
package merge

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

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
	ours    []storage.File
	foreign []string
}

// Find tells stores from WARC and WACZ files, and refuses what is neither or is the destination.
func Find(paths []string, destination string) (*Sources, error) {
	s := new(Sources)
	self, _ := os.Stat(destination)
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		info, err := os.Stat(path)
		switch {
		case err != nil:
		case self != nil && os.SameFile(info, self):
			err = fmt.Errorf("%s is the store that is merged into; name another with --store", path)
		case info.IsDir():
			var files []storage.File
			files, err = storage.StoreFiles(path)
			s.stores, s.ours = append(s.stores, path), append(s.ours, files...)
		case !info.Mode().IsRegular():
			err = fmt.Errorf("%s is neither a store nor a file", path)
		default:
			err = s.addFile(path)
		}
		if err == nil {
			path, err = filepath.Abs(path)
		}
		if err != nil {
			return nil, err
		}
		s.paths = append(s.paths, path)
	}
	return s, nil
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
	var warnings []string
	for _, dir := range s.stores {
		if err := addIndex(ctx, m, store, dir); errors.Is(err, storage.ErrBadIndex) {
			warnings = append(warnings, fmt.Sprintf("%v; the hosts' waits and the times of the last checks in %s are not merged", err, dir))
		} else if err != nil {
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
	return Summary{m.Tally, in.private, m.Damage, warnings}, err
}

func addIndex(ctx context.Context, m *storage.Merger, store *storage.Store, dir string) error {
	from, err := storage.OpenReader(dir)
	if err != nil {
		return err
	}
	defer from.Close()
	if err := m.AddIndex(ctx, from); err != nil {
		return err
	}
	return web.HostStates.Join(store, from, stricter)
}
