package gitref

import (
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/holdfast/holdfast/internal/input/extract/format"
	"github.com/holdfast/holdfast/internal/input/extract/site"
)

// This file shows the work tree as it was, which makes [Changes] an extract.History.

// List returns the names that a folder had.
func (c *Changes) List(folder string) (map[string]fs.FileMode, error) {
	folder = realPath(folder)
	types, err := site.Disk{}.List(folder)
	for name := range types {
		if c.added[filepath.Join(folder, name)] {
			delete(types, name)
		}
	}
	for name, mode := range c.listings[folder] {
		types[name], err = mode, nil
	}
	return types, err
}

// Read returns what a file held.
func (c *Changes) Read(file string) ([]byte, error) {
	if old, changed := c.contents[realPath(file)]; changed {
		return []byte(old), nil
	}
	return site.Disk{}.Read(file)
}

// Places returns the file itself if it had the link, and otherwise the files that have lost it.
func (c *Changes) Places(file, written string) []string {
	path := c.real(file)
	if c.unchanged[path] || c.before[path][written] {
		return []string{file}
	}
	// A file that was only moved keeps its name.
	lost := c.removed[written]
	if i := slices.IndexFunc(lost, func(old string) bool { return filepath.Base(old) == filepath.Base(path) }); i >= 0 {
		return lost[i : i+1]
	}
	return lost
}

// remember puts a file that has changed or gone back in its folder, and that in those above.
func (c *Changes) remember(root, path, content string) {
	if len(content) > format.MaxMarkupSize {
		content = "" // it has no anchors to read
	}
	c.contents[path] = content
	for mode := fs.FileMode(0); path != root && path != filepath.Dir(path); path, mode = filepath.Dir(path), fs.ModeDir {
		folder := filepath.Dir(path)
		if c.listings[folder] == nil {
			c.listings[folder] = map[string]fs.FileMode{}
		}
		c.listings[folder][filepath.Base(path)] = mode
	}
}
