package volume

import (
	"errors"
	"io"
	"io/fs"
	"os"
)

// A Target is a [Volume] that takes whole files, as a backup does.
type Target interface {
	Volume
	// Put makes or replaces a file in one step. After an error or a kill, the old one stands.
	Put(name string, content *io.SectionReader) error
	// Delete removes a file, if it is there.
	Delete(name string) error
	// Sweep removes what an interrupted Put left.
	Sweep() error
}

// Put implements [Target].
func (f Folder) Put(name string, content *io.SectionReader) error {
	if err := f.Make(); err != nil {
		return err
	}
	os.Remove(f.Path(name + partialSuffix))
	file, err := f.Create(name)
	if err != nil {
		return err
	}
	_, err = io.CopyN(file, content, content.Size())
	if err == nil {
		err = file.Publish()
	}
	if err != nil {
		file.Discard()
	}
	return err
}

// Delete implements [Target].
func (f Folder) Delete(name string) error {
	if err := os.Remove(f.Path(name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
