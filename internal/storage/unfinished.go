package storage

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// unfinishedName lists the sources of merges that have begun and not ended. Half
// a merge is sound record by record, and must not pass for the whole.
const unfinishedName = "unfinished-merge.txt"

// Begin notes the merge's sources, so that the store does not verify until
// [Merger.Finish] has ended a merge of each.
func (m *Merger) Begin(sources []string) error {
	unfinished, _, err := readUnfinished(m.store.dir)
	if err != nil {
		return err
	}
	m.sources = sources
	return writeUnfinished(m.store.dir, slices.Concat(unfinished, sources))
}

func (m *Merger) end() error {
	unfinished, _, err := readUnfinished(m.store.dir)
	if err != nil {
		return err
	}
	return writeUnfinished(m.store.dir, slices.DeleteFunc(unfinished, func(source string) bool { return slices.Contains(m.sources, source) }))
}

func readUnfinished(dir string) (sources []string, found bool, _ error) {
	data, err := os.ReadFile(filepath.Join(dir, unfinishedName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	}
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' }), err == nil, err
}

// writeUnfinished writes in place, since on a full disk even an empty file tells enough.
func writeUnfinished(dir string, sources []string) error {
	path := filepath.Join(dir, unfinishedName)
	if len(sources) == 0 {
		return removeIfThere(path)
	}
	slices.Sort(sources)
	return os.WriteFile(path, []byte(strings.Join(slices.Compact(sources), "\n")+"\n"), fileMode)
}

func removeIfThere(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func unfinishedMerge(dir string) ([]Damage, error) {
	sources, found, err := readUnfinished(dir)
	if !found {
		return nil, err
	}
	return []Damage{{File: unfinishedName, Cause: strings.TrimSpace("a merge into this store did not finish; run it again " + strings.Join(sources, " "))}}, nil
}
