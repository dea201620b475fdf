package export

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// A draft is a file on its way to a path, where it appears whole or not at all.
type draft struct {
	*bufio.Writer
	path string
	file *os.File
	sum  hash.Hash
	size counter
}

type counter int64

func (c *counter) Write(p []byte) (int, error) {
	*c += counter(len(p))
	return len(p), nil
}

// createBeside makes a hidden file in path's folder, whose disk has to hold the export anyway.
func createBeside(path string, mode fs.FileMode) (*os.File, error) {
	file, err := os.OpenFile(filepath.Join(filepath.Dir(path), ".holdfast-"+rand.Text()+".tmp"), os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, fmt.Errorf("write %s: %w", path, errors.Unwrap(err))
	}
	return file, nil
}

func newDraft(path string, private bool) (*draft, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("write %s: it is there, and is no ordinary file", path)
	}
	mode := fs.FileMode(0o666)
	if private {
		mode = 0o600
	}
	file, err := createBeside(path, mode)
	d := &draft{path: path, file: file, sum: sha256.New()}
	d.Writer = bufio.NewWriterSize(io.MultiWriter(file, d.sum, &d.size), 256<<10)
	return d, err
}

// describe returns what has been written. An error is left for [publish] to find.
func (d *draft) describe() File {
	d.Flush()
	return File{Name: filepath.Base(d.path), Bytes: int64(d.size), SHA256: hex.EncodeToString(d.sum.Sum(nil))}
}

// discard does nothing to a draft that is published.
func (d *draft) discard() {
	d.file.Close()
	os.Remove(d.file.Name())
}

// publish puts the drafts in place, once all of them are on disk.
func publish(drafts ...*draft) error {
	for _, d := range drafts {
		if err := cmp.Or(d.Flush(), d.file.Sync(), d.file.Close()); err != nil {
			return fmt.Errorf("write %s: %w", d.path, err)
		}
	}
	for _, d := range drafts {
		if err := os.Rename(d.file.Name(), d.path); err != nil {
			return err
		}
	}
	return nil
}
