package volume

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

const (
	// A marker with this suffix stands beside a file until that is sealed, and names its writer.
	unsealedSuffix = ".unsealed"
	// A file has this suffix until it is published. Nothing refers to it before.
	partialSuffix = ".partial"

	folderMode = 0o750
	fileMode   = 0o640
)

// A Folder is a [Volume] on a local disk. Only the holder of the store's lock may change it.
type Folder string

// Of returns the volume of the store in dir.
func Of(dir string) Folder { return Folder(filepath.Join(dir, FolderName)) }

// Path implements [Volume].
func (f Folder) Path(name string) string { return filepath.Join(string(f), name) }

// Exists reports whether the folder is there.
func (f Folder) Exists() bool {
	info, err := os.Stat(string(f))
	return err == nil && info.IsDir()
}

// Make creates the folder, and those above it, if need be.
func (f Folder) Make() error { return os.MkdirAll(string(f), folderMode) }

// List implements [Volume].
func (f Folder) List() ([]Info, error) {
	removed, err := f.removed()
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(string(f))
	if err != nil {
		return nil, err
	}
	var files []Info
	for _, entry := range entries {
		name := entry.Name()
		if last := len(files) - 1; last >= 0 && name == files[last].Name+unsealedSuffix {
			// A marker that has gone since was that of a file with a whole tail.
			writer, _ := os.ReadFile(f.Path(name))
			files[last].Unsealed, files[last].Writer = true, string(writer)
		}
		if !strings.HasSuffix(name, Suffix) || removed[name] {
			continue
		}
		info, err := os.Stat(f.Path(name))
		if f.lacks(name, err) {
			continue
		} else if err != nil {
			return nil, err
		}
		files = append(files, Info{Name: name, Size: info.Size()})
	}
	return files, nil
}

// lacks tells a file that is absent from a folder that is not mounted, and from a link to a disk that is not.
func (f Folder) lacks(name string, err error) bool {
	if !errors.Is(err, fs.ErrNotExist) || !f.Exists() {
		return false
	}
	_, err = os.Lstat(f.Path(name))
	return errors.Is(err, fs.ErrNotExist)
}

// Open implements [Volume].
func (f Folder) Open(name string) (File, error) {
	file, err := os.Open(f.Path(name))
	if f.lacks(name, err) {
		return nil, ErrAbsent
	} else if err != nil {
		return nil, err
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		file.Close()
		return nil, err
	}
	return localFile{file, size}, nil
}

type localFile struct {
	file *os.File
	size int64
}

func (f localFile) Size() int64  { return f.size }
func (f localFile) Close() error { return f.file.Close() }

func (f localFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.file.ReadAt(p, offset)
	if err != nil && err != io.EOF {
		err = &ReadError{err}
	}
	return n, err
}

// Sync puts on disk what a killed run wrote to a file.
func (f Folder) Sync(name string) error {
	file, err := os.OpenFile(f.Path(name), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// Trim cuts the torn tail off an unsealed file, and removes one that has nothing else.
func (f Folder) Trim(name string, size int64) error {
	if size == 0 {
		return os.Remove(f.Path(name))
	}
	if err := os.Truncate(f.Path(name), size); err != nil {
		return err
	}
	return f.Sync(name)
}

// Seal removes a file's marker. The file is never changed again.
func (f Folder) Seal(name string) error { return os.Remove(f.Path(name + unsealedSuffix)) }

// Sweep removes what a killed process left that is no part of the volume.
func (f Folder) Sweep() error {
	entries, err := os.ReadDir(string(f))
	for _, entry := range entries {
		name := entry.Name()
		marked, isMarker := strings.CutSuffix(name, unsealedSuffix)
		if strings.HasSuffix(name, Suffix+partialSuffix) || isMarker && f.lacks(marked, fs.ErrNotExist) {
			os.Remove(f.Path(name))
		}
	}
	return cmp.Or(err, f.finishRemoving())
}

// SyncDir puts the names in a directory on disk.
func SyncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil // a folder cannot be opened for syncing there
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
