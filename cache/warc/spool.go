package warc

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"os"
)

// SpoolPrefix starts the name of a spool's file.
const SpoolPrefix = "holdfast-spool-"

const spoolInMemory = 1 << 20

// A Spool is a [Block] that holds what was read from a stream.
type Spool struct {
	Block
	Sum  [sha256.Size]byte
	file *os.File
}

// NewSpool reads r to its end, into a file in dir if it is long. An empty dir
// is the system's temporary folder. The caller must close the spool.
func NewSpool(dir string, r io.Reader) (*Spool, error) {
	start, err := io.ReadAll(io.LimitReader(r, spoolInMemory))
	if err != nil {
		return nil, err
	}
	if len(start) < spoolInMemory {
		return &Spool{Block: bytes.NewReader(start), Sum: sha256.Sum256(start)}, nil
	}
	s, sum := new(Spool), sha256.New()
	if s.file, err = os.CreateTemp(dir, SpoolPrefix); err != nil {
		return nil, err
	}
	size, err := io.Copy(io.MultiWriter(s.file, sum), io.MultiReader(bytes.NewReader(start), r))
	if err != nil {
		s.Close()
		return nil, err
	}
	s.Block, s.Sum = io.NewSectionReader(s.file, 0, size), [sha256.Size]byte(sum.Sum(nil))
	return s, nil
}

// Close removes the spool's file.
func (s *Spool) Close() error {
	if s.file == nil {
		return nil
	}
	return errors.Join(s.file.Close(), os.Remove(s.file.Name()))
}
