// Package scratch has the sets, lists and sorts of a job that goes through a whole
// store. Each keeps a few megabytes in memory and the rest in a file that has no
// name, so that memory does not follow the store's size and a kill leaves nothing.
//
// Files are read with system calls, since a memory map's pages would count as ours.
// Values are kept as JSON, so only their exported fields last. All types are safe
// for concurrent use.
package scratch

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/segmentio/encoding/json"
)

// A Space is where one job's collections are. It remembers their first failure,
// after which what they say is not to be trusted. Loops over them yield that
// failure; after any other use, the caller must ask [Space.Err].
type Space struct {
	dir string
	// held is how many bytes a collection keeps in memory.
	held    int
	failure atomic.Pointer[error]

	mu    sync.Mutex
	files []*os.File
}

// In returns a space in a folder, or in the system's temporary one if dir is empty.
// If no file can be made there, everything stays in memory.
func In(dir string) *Space { return &Space{dir: cmp.Or(dir, os.TempDir()), held: 4 << 20} }

// Err returns the first failure.
func (s *Space) Err() error {
	if err := s.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// Close frees the disk at once. Otherwise the garbage collector does.
func (s *Space) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, file := range s.files {
		file.Close()
	}
	s.files = nil
}

func (s *Space) note(err error) {
	if err != nil {
		s.failure.CompareAndSwap(nil, new(fmt.Errorf("scratch file in %s: %w", s.dir, err)))
	}
}

// newFile returns nil if there can be none.
func (s *Space) newFile() *os.File {
	file, err := createNameless(filepath.Join(s.dir, ".holdfast-"+rand.Text()+".tmp"))
	if err != nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files = append(s.files, file)
	return file
}

// encode leaves a string as it is, which may then hold any bytes.
func encode[V any](s *Space, value V) []byte {
	if text, ok := any(&value).(*string); ok {
		return []byte(*text)
	}
	data, err := json.Marshal(&value)
	s.note(err)
	return data
}

func decode[V any](s *Space, data []byte) (value V) {
	if text, ok := any(&value).(*string); ok {
		*text = string(data)
		return value
	}
	s.note(json.Unmarshal(data, &value))
	return value
}
