// Package draft gives a job a place for files that are not ready, beside where
// they are to go. What a killed job leaves there, the next one removes.
package draft

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/gofrs/flock"
)

const lockName = ".lock"

// draftName also matches the single files that the first release left.
var draftName = regexp.MustCompile(`^\.holdfast-([A-Z2-7]{26}\.tmp|\d{6,10})$`)

// A Folder is hidden, and is locked for as long as its job lives.
type Folder struct {
	path string
	lock *flock.Flock
}

// NewFolder makes a folder for drafts in dir, from which they can be renamed into place. The caller must call [Folder.Remove].
func NewFolder(dir string) (*Folder, error) {
	const attempts = 5
	for range attempts {
		f := &Folder{path: filepath.Join(dir, ".holdfast-"+rand.Text()+".tmp")}
		if err := os.Mkdir(f.path, 0o700); err != nil {
			return nil, errors.Unwrap(err) // without the folder's name, which would tell the user nothing
		}
		// On a file system without locks, no sweep gets one either.
		f.lock = flock.New(f.Path(lockName))
		locked, noLocks := f.lock.TryLock()
		_, gone := os.Stat(f.Path(lockName))
		if gone == nil && (locked || noLocks != nil) {
			return f, nil
		}
		f.Remove() // another job's sweep came between the folder and its lock
	}
	return nil, errors.New("a folder for drafts cannot be locked")
}

// Path returns the path of a draft.
func (f *Folder) Path(name string) string { return filepath.Join(f.path, name) }

// Create makes a new draft.
func (f *Folder) Create(name string, mode fs.FileMode) (*os.File, error) {
	return os.OpenFile(f.Path(name), os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
}

// Remove removes the folder, with the drafts that are still in it.
func (f *Folder) Remove() {
	// Windows removes no file that is open.
	os.RemoveAll(f.path)
	f.lock.Close()
	os.RemoveAll(f.path)
}

// Sweep removes from dir the drafts of jobs that have ended, as far as it may.
func Sweep(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !draftName.MatchString(entry.Name()) {
			continue
		}
		f := &Folder{path: filepath.Join(dir, entry.Name())}
		if !entry.IsDir() {
			os.Remove(f.path)
			continue
		}
		f.lock = flock.New(f.Path(lockName))
		if abandoned, _ := f.lock.TryLock(); abandoned {
			f.Remove()
		}
	}
}
