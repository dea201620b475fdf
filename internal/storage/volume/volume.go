// Package volume is where a store's WARC files live. No other code lists, opens,
// creates or seals one. It knows names and bytes, and nothing of records.
//
// Reading needs only a [Volume], which object storage can be. A run writes to a [Folder].
package volume

import (
	"errors"
	"fmt"
	"io"
	"strings"
)

// Suffix ends the name of every WARC file of a store.
const Suffix = ".warc.gz"

// FolderName is where the WARC files are in a store, and in a backup.
const FolderName = "warc"

// IsName reports whether a WARC file of a volume can have this name.
func IsName(name string) bool {
	return strings.HasSuffix(name, Suffix) && !strings.ContainsAny(name, `/\`)
}

// ErrAbsent is returned by [Volume.Open] only if the volume is there and the
// file is not. Any other failure says nothing about the file.
var ErrAbsent = errors.New("the file is missing")

// A Volume is a flat set of WARC files. It is safe for concurrent use.
type Volume interface {
	// List returns the files in the order of their names. The error is
	// [io/fs.ErrNotExist] if there is no such volume.
	List() ([]Info, error)
	Open(name string) (File, error)
	// Path says where a file is, for messages.
	Path(name string) string
}

// Info describes a file.
type Info struct {
	Name string
	Size int64
	// Unsealed says that a run was writing the file, and Writer names that run.
	Unsealed bool
	Writer   string
}

// A File is a file open for reading. Size is as it was then.
type File interface {
	// ReadAt fails with [io.EOF] or a [*ReadError].
	io.ReaderAt
	// Close may repeat the failure of a read, if that was the network's.
	io.Closer
	Size() int64
}

// A ReadError is a failure of the disk or the network. The bytes may yet be sound.
type ReadError struct{ Err error }

func (e *ReadError) Error() string { return fmt.Sprint(e.Err) }

func (e *ReadError) Unwrap() error { return e.Err }
