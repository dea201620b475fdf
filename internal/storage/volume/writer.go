package volume

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"
)

// NewName returns a name that no file of any store has, so that stores can be merged.
func NewName(now time.Time) string {
	now = now.UTC()
	return fmt.Sprintf("holdfast-%s%03d-%s%s", now.Format("20060102150405"), now.Nanosecond()/1e6, strings.ToLower(rand.Text()[:10]), Suffix)
}

// A Writer appends to a new file. Only Sync may be called while another method runs.
type Writer struct {
	folder Folder
	name   string
	file   *os.File
	size   int64
}

// Create starts a file that is no part of the volume until [Writer.Publish], so
// that a kill meanwhile leaves none of it.
func (f Folder) Create(name string) (*Writer, error) {
	file, err := os.OpenFile(f.Path(name+partialSuffix), os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
	if err != nil {
		return nil, err
	}
	return &Writer{folder: f, name: name, file: file}, nil
}

// Name returns the file's name.
func (w *Writer) Name() string { return w.name }

// Size returns how much has been written.
func (w *Writer) Size() int64 { return w.size }

// Write appends all of p or, as on a full disk, none of it.
func (w *Writer) Write(p []byte) (int, error) {
	if _, err := w.file.WriteAt(p, w.size); err != nil {
		w.file.Truncate(w.size)
		return 0, err
	}
	w.size += int64(len(p))
	return len(p), nil
}

// Sync puts what was written on disk.
func (w *Writer) Sync() error { return w.file.Sync() }

// Close closes the file, and leaves it as it is.
func (w *Writer) Close() error { return w.file.Close() }

// Discard removes a file that has not been published.
func (w *Writer) Discard() {
	w.file.Close()
	os.Remove(w.folder.Path(w.name + partialSuffix))
}

// Publish closes the file and makes it part of the volume, sealed.
func (w *Writer) Publish() error {
	if err := errors.Join(w.file.Sync(), w.file.Close()); err != nil {
		return err
	}
	if err := os.Rename(w.folder.Path(w.name+partialSuffix), w.folder.Path(w.name)); err != nil {
		return err
	}
	return SyncDir(string(w.folder))
}

// PublishUnsealed makes the file part of the volume, under a marker that names
// its writer, who goes on appending and ends with [Folder.Seal].
func (w *Writer) PublishUnsealed(writer string) (err error) {
	marker, err := os.OpenFile(w.folder.Path(w.name+unsealedSuffix), os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
	if err != nil {
		return err
	}
	_, err = marker.WriteString(writer)
	if err := errors.Join(err, marker.Sync(), marker.Close()); err != nil {
		return err
	}
	// Windows renames no file that is open.
	if err := w.Publish(); err != nil {
		return err
	}
	w.file, err = os.OpenFile(w.folder.Path(w.name), os.O_WRONLY, 0)
	return err
}
