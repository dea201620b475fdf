package fix

import (
	"crypto/sha256"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/input/extract"
	"github.com/holdfast/holdfast/internal/job/draft"
)

// A file is an input as it was when its links were taken.
type file struct {
	extract.File
	path     string // absolute, with symbolic links resolved; "" if no link can be rewritten
	sum      [sha256.Size]byte
	modified time.Time
	err      error // why it cannot be rewritten
}

func newFile(found extract.File) *file {
	f := &file{File: found}
	if slices.ContainsFunc(found.Links, func(l extract.Link) bool { return l.NoRewrite == "" }) {
		f.err = f.remember()
	}
	return f
}

func (f *file) remember() (err error) {
	if f.path, err = realPath(f.Name); err != nil {
		return errNotRegular
	}
	data, info, err := readRegular(f.path)
	if err == nil {
		f.sum, f.modified = sha256.Sum256(data), info.ModTime()
	}
	return err
}

func realPath(name string) (string, error) {
	abs, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(abs)
}

var (
	errNotRegular = errors.New("it is not in a regular file")
	errChanged    = errors.New("it changed while its links were checked; run fix again")
)

func readRegular(path string) ([]byte, fs.FileInfo, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return nil, nil, err
	} else if !info.Mode().IsRegular() {
		return nil, nil, errNotRegular
	}
	data, err := os.ReadFile(path)
	return data, info, err
}

// content returns the file's bytes, if they are still the same.
func (f *file) content() ([]byte, error) {
	data, _, err := readRegular(f.path)
	if err == errNotRegular || err == nil && sha256.Sum256(data) != f.sum {
		return nil, errChanged
	}
	return data, err
}

// sweepDrafts removes what a killed run has left beside the files.
func sweepDrafts(files []*file) {
	swept := map[string]bool{}
	for _, f := range files {
		if dir := filepath.Dir(f.path); f.path != "" && !swept[dir] {
			swept[dir] = true
			draft.Sweep(dir)
		}
	}
}

// replace gives the file new content in one step, unless it has changed.
func (f *file) replace(content []byte) error {
	info, err := os.Lstat(f.path)
	if err != nil {
		return err
	}
	drafts, err := draft.NewFolder(filepath.Dir(f.path))
	if err != nil {
		return err
	}
	defer drafts.Remove()
	temp, err := drafts.Create("draft", 0o600)
	if err != nil {
		return err
	}
	_, err = temp.Write(content)
	keepOwner(temp, info) // first, since a change of owner clears some bits of the mode
	if err = errors.Join(err, temp.Chmod(info.Mode()), temp.Sync(), temp.Close()); err != nil {
		return err
	}
	if _, err := f.content(); err != nil {
		return err
	}
	return os.Rename(temp.Name(), f.path)
}
