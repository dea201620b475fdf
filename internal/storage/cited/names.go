// Package cited knows what a store's files cite now, with the verdicts that the
// last run over each gave. A run tells it through a [Recorder], and [Each] reads it back.
//
// The journal has the web links that each file cites, and each link has its own
// verdict. What else a report said is in a table of the index: see [report].
package cited

import (
	"path/filepath"
	"strings"
)

// Names gives each file one name in a store, however its path is written: from
// the folder that the store is in, so that both can move together, or else absolute.
// A page on the web is named by its URL. It is not safe for concurrent use.
type Names struct {
	root    string
	folders map[string]string // real, by their paths as written
}

// NamesIn returns the names of the store in dir.
func NamesIn(dir string) *Names {
	n := &Names{folders: map[string]string{}}
	store, _ := filepath.Abs(dir)
	n.root = n.real(filepath.Dir(store))
	return n
}

// IsPage reports whether a name is that of a page on the web.
func IsPage(name string) bool {
	return strings.HasPrefix(name, "https://") || strings.HasPrefix(name, "http://")
}

// Of returns the name of the file or folder at a path, which need not exist.
func (n *Names) Of(path string) string {
	if IsPage(path) {
		return path
	}
	folder, file := filepath.Split(filepath.FromSlash(path))
	return n.name(filepath.Join(n.real(folder), file))
}

func (n *Names) name(real string) string {
	if inside, err := filepath.Rel(n.root, real); err == nil && filepath.IsLocal(inside) {
		return filepath.ToSlash(inside)
	}
	return filepath.ToSlash(real)
}

// Path returns the absolute path of the file with a name.
func (n *Names) Path(name string) string {
	path := filepath.FromSlash(name)
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(n.root, path)
}

// Typed returns a name as the user would write it in the working folder. If the
// file is not beside the store, as when that came from another machine, it is the name itself.
func (n *Names) Typed(name string) string {
	path := n.Path(name)
	if IsPage(name) || !exists(path) {
		return name
	}
	if inside, err := filepath.Rel(n.real("."), path); err == nil && filepath.IsLocal(inside) {
		path = inside
	}
	return filepath.ToSlash(path)
}

// real returns a folder's absolute path, with the symbolic links resolved as far as it exists.
func (n *Names) real(folder string) string {
	if real, ok := n.folders[folder]; ok {
		return real
	}
	abs, _ := filepath.Abs(folder)
	real, err := filepath.EvalSymlinks(abs)
	if err != nil {
		real = abs
		if parent := filepath.Dir(abs); parent != abs {
			real = filepath.Join(n.real(parent), filepath.Base(abs))
		}
	}
	n.folders[folder] = real
	return real
}
