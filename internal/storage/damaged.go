package storage

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
)

// A damagedSet is the records known to be damaged, so that their pages are
// fetched anew. It is a file of its own because readers find damage too, and
// cannot write to the index.
type damagedSet struct {
	path string
	mu   sync.RWMutex
	ids  map[string]bool
}

func loadDamaged(path string) (*damagedSet, error) {
	set := &damagedSet{path: path, ids: map[string]bool{}}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return set, nil
	}
	for id := range strings.FieldsSeq(string(data)) {
		set.ids[id] = true
	}
	return set, err
}

func (s *damagedSet) has(id string) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.ids[id]
}

// add ignores a failure to write: the store may be read-only, and the damage will be found again.
func (s *damagedSet) add(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ids[id] {
		return
	}
	s.ids[id] = true
	if file, err := os.OpenFile(s.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, fileMode); err == nil {
		file.WriteString(id + "\n")
		file.Close()
	}
}

// remove forgets a record, of which the store now has a sound copy.
func (s *damagedSet) remove(id string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.ids, id)
	return os.WriteFile(s.path, []byte(strings.Join(slices.Collect(maps.Keys(s.ids)), "\n")+"\n"), fileMode)
}

// clear forgets all damage, as before a check that will find whatever is left.
func (s *damagedSet) clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.ids)
	os.Remove(s.path)
}
