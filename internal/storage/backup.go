package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/holdfast/holdfast/internal/storage/index"
	"github.com/holdfast/holdfast/internal/storage/volume"
)

const (
	backupLockName = "backup.lock"
	backupLockPoll = 100 * time.Millisecond
)

// HasIndex tells a store from a backup, or another copy of its files alone.
func HasIndex(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, index.Name))
	return err == nil
}

// LockForBackup waits for any other backup of the store. A slow one could
// otherwise put the start of a file in the place of the whole.
func (r *Reader) LockForBackup(ctx context.Context) (unlock func(), _ error) {
	lock := flock.New(filepath.Join(r.dir, backupLockName), flock.SetPermissions(fileMode))
	_, err := lock.TryLockContext(ctx, backupLockPoll)
	// A store that is read-only or on a full disk needs its backup all the more.
	if failure, ok := errors.AsType[*fs.PathError](err); ok && failure.Op == "open" {
		err = nil
	}
	return func() { lock.Unlock() }, err
}

// Committed returns how much of the file will never change: of one that a run is writing, what is on disk and indexed.
func (f File) Committed() int64 {
	if f.Unsealed {
		return f.indexed
	}
	return max(f.Size, f.indexed)
}

// IsCut reports whether the file is shorter than it was, or gone.
func (f File) IsCut() bool { return f.Size < f.indexed }

// CopyTo puts the committed part of the file in a target. The error is [volume.ErrAbsent] if a prune has replaced it.
func (f File) CopyTo(ctx context.Context, target volume.Target) error {
	src, err := f.Volume.Open(f.Name)
	if err != nil {
		return fmt.Errorf("%s: %w", f.Path, err)
	}
	defer src.Close()
	size := f.Committed()
	return target.Put(f.Name, io.NewSectionReader(interruptible{ctx, io.NewSectionReader(src, 0, size)}, 0, size))
}
