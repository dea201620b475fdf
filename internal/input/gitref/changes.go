package gitref

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/holdfast/holdfast/internal/input/extract"
)

// Changes tells the links that a work tree adds from those that it had.
// It is safe for concurrent use.
type Changes struct {
	// Paths are absolute, with symbolic links resolved.
	unchanged map[string]bool
	added     map[string]bool
	before    map[string]linkSet                // of the files that changed
	removed   map[string][]string               // the files that lost each link, which has perhaps moved to another
	contents  map[string]string                 // of the files that changed, as they were
	listings  map[string]map[string]fs.FileMode // those files, by folder
	resolved  sync.Map
}

// A linkSet holds links as they are written.
type linkSet map[string]bool

// Since compares the work tree that holds dir, untracked files included, with
// the merge base of its HEAD and ref.
func Since(ctx context.Context, dir, ref string) (*Changes, error) {
	root, err := gitLine(ctx, dir, "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, fmt.Errorf("compare with %q: %w", ref, err)
	}
	root = realPath(root)
	base, err := mergeBase(ctx, root, ref)
	if err != nil {
		return nil, err
	}
	c := &Changes{unchanged: map[string]bool{}, added: map[string]bool{}, before: map[string]linkSet{}, removed: map[string][]string{},
		contents: map[string]string{}, listings: map[string]map[string]fs.FileMode{}}
	untracked, err := git(ctx, root, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	for name := range strings.SplitSeq(untracked, "\x00") {
		c.added[filepath.Join(root, name)] = name != ""
	}
	tracked, err := git(ctx, root, "ls-files", "-z", "--recurse-submodules")
	if err != nil {
		return nil, err
	}
	for name := range strings.SplitSeq(tracked, "\x00") {
		c.unchanged[filepath.Join(root, name)] = true
	}
	diff, err := git(ctx, root, "diff", "--raw", "-z", "--no-renames", "--no-abbrev", base, "--")
	if err != nil {
		return nil, err
	}
	// Each change is ":oldmode newmode oldblob newblob status", then its path.
	for fields := strings.Split(diff, "\x00"); len(fields) >= 2; fields = fields[2:] {
		change, path := strings.Fields(fields[0]), filepath.Join(root, fields[1])
		delete(c.unchanged, path)
		c.added[path] = change[len(change)-1] == "A"
		if wasFile := strings.HasPrefix(change[0], ":100"); wasFile {
			old, err := git(ctx, root, "cat-file", "blob", change[2])
			if err != nil {
				return nil, err
			}
			c.compare(path, old)
			c.remember(root, path, old)
		}
	}
	return c, nil
}

func mergeBase(ctx context.Context, root, ref string) (string, error) {
	commit, err := gitLine(ctx, root, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	var base string
	if err == nil {
		base, err = gitLine(ctx, root, "merge-base", "--end-of-options", commit, "HEAD")
	}
	switch {
	case err == nil || ctx.Err() != nil:
		return base, ctx.Err()
	case isShallow(ctx, root):
		return "", fmt.Errorf("this shallow clone lacks %q or the history that leads to it; %s", ref, deepen)
	case commit == "":
		return "", fmt.Errorf("git knows no commit %q; fetch it, or name a remote branch as in origin/main", ref)
	}
	return "", fmt.Errorf("HEAD and %q share no history; name the branch that this one was made from", ref)
}

// compare records what a file had, and what it has lost.
func (c *Changes) compare(path, old string) {
	c.before[path] = linksIn(path, strings.NewReader(old))
	var now linkSet
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
		if f, err := os.Open(path); err == nil {
			defer f.Close()
			now = linksIn(path, f)
		}
	}
	for url := range c.before[path] {
		if !now[url] {
			c.removed[url] = append(c.removed[url], path)
		}
	}
}

// linksIn finds none in a file that cannot be read, so all that it has later count as added.
func linksIn(path string, content io.Reader) linkSet {
	file, _ := extract.Parse(path, content)
	links := make(linkSet, len(file.Links))
	for _, l := range file.Links {
		links[strings.Clone(l.Written)] = true // so that the file's text can be freed
	}
	return links
}

// Adds reports whether l is new: its file did not have it, and it did not come
// from another file. An argument is always new.
func (c *Changes) Adds(l extract.Link) bool {
	return l.File == "" || len(c.Places(l.File, l.Written)) == 0
}

func (c *Changes) real(file string) string {
	path, ok := c.resolved.Load(file)
	if !ok {
		path, _ = c.resolved.LoadOrStore(file, realPath(file))
	}
	return path.(string)
}

// realPath resolves the symbolic links in as much of a path as exists.
func realPath(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if folder := filepath.Dir(path); folder != path {
		return filepath.Join(realPath(folder), filepath.Base(path))
	}
	return path
}
