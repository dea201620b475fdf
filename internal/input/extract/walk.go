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

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/holdfast/holdfast/internal/input/extract/format"
)

// A source is one thing to read: a file, standard input or a URL.
type source struct {
	path  string
	under string // its path under the input folder, with slashes
	found bool   // in a folder, not named
	// protected says that it may be a program or its data, which nobody asked to have changed.
	protected bool
	url       string
	err       error
	note      string // why it is not read
}

// sources expands the inputs. A file that two of them hold comes once.
func sources(inputs []string) iter.Seq[source] {
	return func(yield func(source) bool) {
		w := walker{yield: yield, seen: map[string]bool{}, named: map[string]bool{}}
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
	yield func(source) bool
	seen  map[string]bool // by absolute path
	named map[string]bool // the inputs, likewise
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
		} else if errors.Is(err, fs.ErrNotExist) {
			err = errors.New("no such file or folder, and not a URL that starts with https:// or http://")
		}
		return w.yield(source{path: input, err: err})
	}
	abs, err := filepath.Abs(input)
	if err != nil || !info.IsDir() {
		return w.once(abs, source{path: input, under: filepath.Base(input), err: err})
	}
	w.symlinks = nil
	return w.folder(source{path: input}, abs, inheritedRules(abs)) &&
		!slices.ContainsFunc(w.symlinks, func(src source) bool { return !w.symlink(src, abs) })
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
	if has(".gitignore") {
		rules = slices.Concat(rules, readRules(abs))
	}
	ignored := gitignore.NewMatcher(rules)
	for _, entry := range entries {
		name := entry.Name()
		child := source{path: filepath.Join(dir.path, name), under: path.Join(dir.under, name), found: true}
		if child.path == StdinName {
			child.path = "./" + StdinName
		}
		childAbs, more := filepath.Join(abs, name), true
		switch {
		case name == ".git" || name == ".gitignore" || name == "node_modules" || ignored.Match(segments(childAbs), entry.IsDir()):
		case entry.IsDir():
			more = w.folder(child, childAbs, rules)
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

// inheritedRules returns the rules from above dir, up to its repository's root.
// If they ignore dir itself, which was asked for by name, none applies.
func inheritedRules(dir string) []gitignore.Pattern {
	var rules []gitignore.Pattern
	for above := range ancestors(filepath.Dir(dir)) {
		rules = slices.Concat(readRules(above), rules)
		if _, err := os.Lstat(filepath.Join(above, ".git")); err == nil {
			if gitignore.NewMatcher(rules).Match(segments(dir), true) {
				return nil
			}
			return rules
		}
	}
	return nil
}

func readRules(dir string) []gitignore.Pattern {
	name := filepath.Join(dir, ".gitignore")
	if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	data, _ := os.ReadFile(name) // git, too, goes on without one that it cannot read
	var rules []gitignore.Pattern
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\ufeff")) {
		if line = strings.TrimRight(line, "\r\n"); strings.TrimSpace(line) != "" && line[0] != '#' {
			rules = append(rules, gitignore.ParsePattern(line, segments(dir)))
		}
	}
	return rules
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
