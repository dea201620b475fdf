package scratch

import (
	"io"
	"os"
	"slices"
	"sync"
)

// A spool is bytes of which the first are in a file, and the last in memory.
type spool struct {
	space *Space

	mu     sync.RWMutex
	file   *os.File
	inFile int64
	tail   []byte
	// noFile says that none could be made.
	noFile bool
}

func (s *spool) size() int64 {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.inFile + int64(len(s.tail))
}

// append returns where the first part starts. No part is split between the file and memory.
func (s *spool) append(parts ...[]byte) (at int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.tail) >= s.space.held && !s.noFile {
		s.flush()
	}
	at = s.inFile + int64(len(s.tail))
	for _, part := range parts {
		s.tail = append(s.tail, part...)
	}
	return at
}

func (s *spool) flush() {
	if s.file == nil {
		s.file = s.space.newFile()
		s.noFile = s.file == nil
	}
	if s.noFile {
		return
	}
	// Linux caches a file in blocks as large as the writes that made it, and a small change to a large block is slow.
	const writeSize = 16 << 10
	for piece := range slices.Chunk(s.tail, writeSize) {
		_, err := s.file.WriteAt(piece, s.inFile)
		s.space.note(err)
		s.inFile += int64(len(piece))
	}
	s.tail = s.tail[:0]
}

// ReadAt implements [io.ReaderAt].
func (s *spool) ReadAt(p []byte, at int64) (n int, err error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if at < s.inFile {
		n, err = s.file.ReadAt(p[:min(int64(len(p)), s.inFile-at)], at)
		s.space.note(err)
	}
	if err != nil || n == len(p) {
		return n, err
	}
	n += copy(p[n:], s.tail[min(at+int64(n)-s.inFile, int64(len(s.tail))):])
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

// overwrite changes bytes within one appended part.
func (s *spool) overwrite(p []byte, at int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if at >= s.inFile {
		copy(s.tail[at-s.inFile:], p)
		return
	}
	_, err := s.file.WriteAt(p, at)
	s.space.note(err)
}

func (s *spool) discard() {
	if s.file != nil {
		s.file.Close()
	}
}
