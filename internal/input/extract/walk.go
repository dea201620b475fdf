package extract

import (
	"errors"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/holdfast/holdfast/internal/input/extract/format"
)

// A source is one thing to read: a file, standard input or a URL.
type source struct {
	path  string
	under string // its path under the input folder, with slashes
	input string // the input folder, or the folder of a named file
	found bool   // in a folder, not named
	// protected says that it may be a program or its data, which nobody asked to have changed.
	protected bool
	url       string
	err       error
	note      string // why it is not read
}

// sources expands the inputs. A file that two of them hold comes once.
func sources(inputs, excluded []string) iter.Seq[source] {
	return func(yield func(source) bool) {
		w := walker{yield: yield, seen: map[string]bool{}, named: map[string]bool{}, excluded: newExclusion(excluded)}
		for _, input := range inputs {
			if abs, err := filepath.Abs(input); err == nil {
				w.named[abs] = true
			}
		}
		for _, input := range inputs {
			if !w.input(input) {
				return
			}
		}
	}
}

// A walker's methods return false once no more is wanted.
type walker struct {
	yield    func(source) bool
	seen     map[string]bool // by absolute path
	named    map[string]bool // the inputs, likewise
	excluded exclusion
	glob     string // that the files of the folder being walked must match, if any
	matched  bool
	// symlinks wait for the end of their folder's walk, so that a file goes by its own name.
	symlinks []source
}

func (w *walker) input(input string) bool {
	if input == StdinName {
		return w.once(input, source{path: input})
	}
	info, err := os.Stat(input)
	if err != nil {
		if doi, ok := format.DOI(input); ok {
			return w.yield(source{url: doi})
		} else if isURL(input) {
			return w.yield(source{url: input})
		} else if strings.ContainsAny(input, "*?[{") {
			return w.matches(input)
		} else if errors.Is(err, fs.ErrNotExist) {
			err = errors.New("no such file or folder, and not a URL that starts with https:// or http://")
		}
		return w.yield(source{path: input, err: err})
	}
	abs, err := filepath.Abs(input)
	named := source{path: input, under: filepath.Base(input), input: filepath.Dir(input), err: err}
	switch {
	case w.excluded.matches(abs, "", info.IsDir()):
		return true
	case err != nil || !info.IsDir():
		return w.once(abs, named)
	}
	w.symlinks = nil
	return w.folder(source{path: input, input: input}, abs, inheritedRules(abs)) &&
		!slices.ContainsFunc(w.symlinks, func(src source) bool { return !w.symlink(src, abs) })
}

// matches reads the files that a glob names, of those that a walk of its folder finds.
func (w *walker) matches(glob string) bool {
	folder, pattern := doublestar.SplitPattern(filepath.ToSlash(glob))
	if !doublestar.ValidatePattern(pattern) {
		return w.yield(source{path: glob, err: errors.New("no such file or folder, and not a valid glob")})
	}
	w.glob, w.matched = pattern, false
	defer func() { w.glob = "" }()
	if info, err := os.Stat(folder); err == nil && info.IsDir() && !w.input(filepath.FromSlash(folder)) {
		return false
	}
	return w.matched || w.yield(source{path: glob, err: errors.New("no file matches")})
}

// isWanted reports whether the glob, if there is one, matches a file or a folder above it.
func (w *walker) isWanted(under string) bool {
	if w.glob == "" {
		return true
	}
	for ; under != "."; under = path.Dir(under) {
		if doublestar.MatchUnvalidated(w.glob, under) {
			w.matched = true
			return true
		}
	}
	return false
}

// symlink reads the file that a symbolic link leads to, if that is in the input
// folder: a stranger's link must not bring other files into a report.
func (w *walker) symlink(src source, folder string) bool {
	passOver := func(why string) bool {
		src.note = src.path + " is not read: it is a symbolic link " + why
		return w.yield(src)
	}
	target, err := filepath.EvalSymlinks(filepath.Join(folder, filepath.FromSlash(src.under)))
	info, statErr := os.Stat(target)
	if err != nil || statErr != nil {
		return passOver("that leads nowhere")
	}
	realFolder, _ := filepath.EvalSymlinks(folder)
	under, err := filepath.Rel(realFolder, target)
	switch {
	case err != nil || !filepath.IsLocal(under) || slices.Contains(segments(under), ".git"):
		return passOver("that leads out of the input folder; name it as an input to read it")
	case !info.Mode().IsRegular():
		return true // a folder in the input is walked under its own name
	}
	return w.once(filepath.Join(folder, under), src)
}

// isURL tells a URL from a mistyped path with a colon, such as "post.md:12".
func isURL(input string) bool {
	scheme, rest, _ := strings.Cut(strings.ToLower(input), ":")
	return hasScheme(input) && (strings.HasPrefix(rest, "//") || slices.Contains([]string{"http", "https", "mailto", "tel"}, scheme))
}

func (w *walker) once(abs string, src source) bool {
	if w.seen[abs] {
		return true
	}
	w.seen[abs] = true
	src.protected = src.found && !w.named[abs] && !format.Named(abs).IsProse()
	return w.yield(src)
}

// folder follows no symbolic link and opens only regular files, so it cannot
// loop, wait on a FIFO or leave the folder.
func (w *walker) folder(dir source, abs string, rules []gitignore.Pattern) bool {
	entries, err := os.ReadDir(dir.path)
	if err != nil {
		dir.err = err
		return w.yield(dir)
	}
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	}
	if has("index.db") && has("warc") { // a store
		return true
	}
	if has(".git") {
		rules = nil // those of an outer repository end here
	}
	if has(gitIgnore) || has(ownIgnore) {
		rules = slices.Concat(rules, readRules(abs, gitIgnore, ownIgnore))
	}
	ignored := gitignore.NewMatcher(rules)
	isSphinxOutput := has("searchindex.js") && has("_static")
	for _, entry := range entries {
		name := entry.Name()
		child := source{path: filepath.Join(dir.path, name), under: path.Join(dir.under, name), input: dir.input, found: true}
		if child.path == StdinName {
			child.path = "./" + StdinName
		}
		childAbs, more := filepath.Join(abs, name), true
		switch {
		case isMachinery(name), isSphinxOutput && name == "_sources":
		case len(rules) > 0 && ignored.Match(segments(childAbs), entry.IsDir()), w.excluded.matches(childAbs, child.under, entry.IsDir()):
		case entry.IsDir():
			more = w.folder(child, childAbs, rules)
		case !w.isWanted(child.under):
		case entry.Type()&fs.ModeSymlink != 0:
			w.symlinks = append(w.symlinks, child)
		case entry.Type().IsRegular():
			more = w.once(childAbs, child)
		}
		if !more {
			return false
		}
	}
	return true
}

func segments(abs string) []string {
	return strings.FieldsFunc(abs, func(r rune) bool { return r == filepath.Separator })
}

// ancestors yields an absolute path and each folder above it.
func ancestors(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(path) && filepath.Dir(path) != path {
			path = filepath.Dir(path)
		}
	}
}
