package volume

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
)

// removedName lists the files that are no longer part of the volume, until they are gone.
const removedName = "removed.txt"

// Remove removes files in one step, as far as [Folder.List] shows: some of them
// without the others might refer to what is no longer there.
func (f Folder) Remove(names []string) error {
	list := strings.NewReader(strings.Join(names, "\n"))
	if err := f.Put(removedName, io.NewSectionReader(list, 0, list.Size())); err != nil {
		return err
	}
	return f.finishRemoving()
}

func (f Folder) removed() (map[string]bool, error) {
	data, err := os.ReadFile(f.Path(removedName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	names := map[string]bool{}
	for name := range strings.SplitSeq(string(data), "\n") {
		if IsName(name) {
			names[name] = true
		}
	}
	return names, err
}

func (f Folder) finishRemoving() error {
	names, err := f.removed()
	if names == nil || err != nil {
		return err
	}
	for name := range names {
		if err := f.Delete(name); err != nil {
			return err
		}
	}
	if err := SyncDir(string(f)); err != nil {
		return err
	}
	return os.Remove(f.Path(removedName))
}
