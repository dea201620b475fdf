package site

import (
	"errors"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/holdfast/holdfast/internal/input/extract/format"
)

// Files are what links are looked up in. Paths are absolute.
type Files interface {
	// List gives the type of each name in a folder: zero for a file, or [fs.ModeDir],
	// with [fs.ModeSymlink] added if a symbolic link leads to it.
	List(folder string) (map[string]fs.FileMode, error)
	Read(file string) ([]byte, error)
}

// Disk is the files as they are now.
type Disk struct{}

func (Disk) List(folder string) (map[string]fs.FileMode, error) {
	entries, err := os.ReadDir(folder)
	types := make(map[string]fs.FileMode, len(entries))
	for _, entry := range entries {
		mode := entry.Type()
		if mode&fs.ModeSymlink != 0 {
			info, err := os.Stat(filepath.Join(folder, entry.Name()))
			if err != nil {
				continue
			}
			mode |= info.Mode().Type()
		}
		if mode&^(fs.ModeDir|fs.ModeSymlink) == 0 {
			types[entry.Name()] = mode
		}
	}
	return types, err
}

func (Disk) Read(file string) ([]byte, error) {
	info, err := os.Stat(file)
	if err != nil {
		return nil, err
	} else if info.Size() > format.MaxMarkupSize {
		return nil, format.TooLarge(format.MaxMarkupSize)
	}
	return os.ReadFile(file)
}

// A tree remembers what has been seen of the files. It goes by folders'
// listings, so a name in the wrong case is missing on every system.
type tree struct {
	files   Files
	workDir string
	folders sync.Map // of *node, by path
}

// A node is a file or a folder. A nil one is what does not exist, and has nothing in it.
type node struct {
	tree   *tree
	parent *node // nil at the top of the disk
	name   string
	path   string
	shown  string // the path as reports give it
	isDir  bool

	listing  sync.Once
	children map[string]*node
	linked   map[string]bool // the children that are symbolic links
	denied   bool

	outlining sync.Once
	outline   *outline
	examining sync.Once
	template  bool

	// isRead says that its links were followed, and isLinked that another page leads to it.
	isRead, isLinked atomic.Bool
}

func (t *tree) newNode(parent *node, path string, isDir bool) *node {
	n := &node{tree: t, parent: parent, name: filepath.Base(path), path: path, isDir: isDir}
	switch {
	case path == t.workDir:
		n.shown = "."
	case parent == nil:
		n.shown = filepath.ToSlash(path)
	default:
		n.shown = parent.show(n.name)
	}
	return n
}

// show returns the path for reports of a name under n, which need not exist.
func (n *node) show(name string) string {
	return filepath.ToSlash(filepath.Join(n.shown, name))
}

func (t *tree) folder(path string) *node {
	if known, ok := t.folders.Load(path); ok {
		return known.(*node)
	}
	var parent *node
	if above := filepath.Dir(path); above != path {
		parent = t.folder(above)
	}
	n, _ := t.folders.LoadOrStore(path, t.newNode(parent, path, true))
	return n.(*node)
}

func (n *node) list() map[string]*node {
	if n == nil || !n.isDir {
		return nil
	}
	n.listing.Do(func() {
		types, err := n.tree.files.List(n.path)
		n.denied = errors.Is(err, fs.ErrPermission)
		n.children, n.linked = make(map[string]*node, len(types)), map[string]bool{}
		for name, mode := range types {
			if path := filepath.Join(n.path, name); mode.IsDir() {
				n.children[name] = n.tree.folder(path)
			} else {
				n.children[name] = n.tree.newNode(n, path, false)
			}
			if mode&fs.ModeSymlink != 0 {
				n.linked[name] = true
			}
		}
	})
	return n.children
}

func (n *node) isFile() bool { return n != nil && !n.isDir }

func (n *node) isFolder() bool { return n != nil && n.isDir }

// find follows a path with slashes from the folder n.
func (n *node) find(path string) *node {
	return n.follow(path, func(folder *node, name string) *node { return folder.list()[name] })
}

// findInAnyCase is find as macOS and Windows do it.
func (n *node) findInAnyCase(path string) *node {
	return n.follow(path, func(folder *node, name string) *node {
		if exact := folder.list()[name]; exact != nil {
			return exact
		}
		var first *node
		for other, child := range folder.list() {
			if strings.EqualFold(name, other) && (first == nil || other < first.name) {
				first = child
			}
		}
		return first
	})
}

func (n *node) follow(path string, step func(folder *node, name string) *node) *node {
	for name := range strings.SplitSeq(path, "/") {
		switch {
		case n == nil:
			return nil
		case name == "..":
			n = n.parent
		case name != "" && name != ".":
			n = step(n, name)
		}
	}
	return n
}

// deepest returns the last thing that exists along a path.
func (n *node) deepest(path string) *node {
	last := n
	n.follow(path, func(folder *node, name string) *node {
		last = folder
		return folder.list()[name]
	})
	return last
}

// first returns the first of the paths that exists under n.
func (n *node) first(paths ...string) *node {
	for _, path := range paths {
		if found := n.find(path); found != nil {
			return found
		}
	}
	return nil
}

// upward yields n and each folder above it.
func (n *node) upward() iter.Seq[*node] {
	return func(yield func(*node) bool) {
		for at := n; at != nil && yield(at); at = at.parent {
		}
	}
}

// under returns n's path from a folder, with slashes, if the folder holds it.
func (n *node) under(folder *node) (string, bool) {
	for above := range n.upward() {
		if above == folder {
			return strings.TrimPrefix(filepath.ToSlash(n.path[len(folder.path):]), "/"), true
		}
	}
	return "", false
}

func (n *node) isUnder(folder *node) bool {
	_, ok := n.under(folder)
	return ok
}

// walk calls visit for each file under n, in order of name, but for those in hidden folders and packages.
func (n *node) walk(visit func(*node)) {
	children := n.list()
	for _, name := range slices.Sorted(maps.Keys(children)) {
		switch child := children[name]; {
		case !child.isDir:
			visit(child)
		case !n.linked[name] && name[0] != '.' && name != "node_modules":
			child.walk(visit)
		}
	}
}

// read returns nothing of a file that is missing or cannot be read.
func (n *node) read() []byte {
	if !n.isFile() {
		return nil
	}
	data, _ := n.tree.files.Read(n.path)
	return data
}

// stem is the name without its extension.
func (n *node) stem() string { return strings.TrimSuffix(n.name, filepath.Ext(n.name)) }
