package extract

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/holdfast/holdfast/internal/input/extract/format"
)

// This file says what a folder's walk leaves out.

const (
	gitIgnore = ".gitignore"
	ownIgnore = ".holdfastignore"
)

var (
	machineryNames = []string{".git", "node_modules", gitIgnore, ownIgnore, ".holdfast-baseline", ".lycheeignore", ".lycheecache",
		"go.sum", "go.work.sum", "npm-shrinkwrap.json", "Package.resolved", "pylock.toml", "search_index.json", "searchindex.json"}
	machinerySuffixes = []string{".lock", ".lockfile", "-lock.json", ".lock.json", "-lock.yaml", "-lock.yml", ".lock.hcl",
		".min.js", ".min.mjs", ".js.map", ".mjs.map", ".css.map"}
)

// isMachinery reports whether programs write a file or folder for programs, so that its URLs are nobody's links.
func isMachinery(name string) bool {
	return slices.Contains(machineryNames, name) ||
		slices.ContainsFunc(machinerySuffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

// isMinified reports a style sheet that matters only where it is served, for its fonts and images.
func isMinified(name string) bool { return strings.HasSuffix(name, ".min.css") }

// isBundle reports a script that is minified whatever its name: nobody writes such long lines.
func isBundle(name string, data []byte) bool {
	const longLine = 500
	ext := filepath.Ext(name)
	return (ext == ".js" || ext == ".mjs" || ext == ".cjs") && len(data) > longLine*(1+bytes.Count(data, []byte("\n")))
}

// inheritedRules returns the rules from above dir, up to its repository's root or, with
// no repository, those of the working folder. If they ignore dir itself, which was asked
// for by name, git's do not apply; if holdfast's own do too, none does.
func inheritedRules(dir string) []gitignore.Pattern {
	var above []string
	inRepository := false
	for folder := range ancestors(filepath.Dir(dir)) {
		above = append(above, folder)
		if _, err := os.Lstat(filepath.Join(folder, ".git")); err == nil {
			inRepository = true
			break
		}
	}
	choices := [][]string{{gitIgnore, ownIgnore}, {ownIgnore}}
	if !inRepository {
		workDir, _ := os.Getwd()
		above, choices = above[:slices.Index(above, workDir)+1], choices[1:]
	}
	for _, names := range choices {
		var rules []gitignore.Pattern
		for _, folder := range slices.Backward(above) {
			rules = append(rules, readRules(folder, names...)...)
		}
		if !gitignore.NewMatcher(rules).Match(segments(dir), true) {
			return rules
		}
	}
	return nil
}

func readRules(dir string, names ...string) (rules []gitignore.Pattern) {
	for _, name := range names {
		name = filepath.Join(dir, name)
		if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() {
			continue
		}
		data, _ := os.ReadFile(name) // git, too, goes on without one that it cannot read
		for line := range strings.Lines(format.ToText(data)) {
			if line = strings.TrimRight(line, "\r\n"); strings.TrimSpace(line) != "" && line[0] != '#' {
				rules = append(rules, gitignore.ParsePattern(line, segments(dir)))
			}
		}
	}
	return rules
}

// An exclusion is patterns for paths from the working folder or from an input folder.
type exclusion struct {
	matcher gitignore.Matcher // nil without any
	workDir string
	whole   []string // the patterns that may be paths, made absolute
}

func newExclusion(patterns []string) (e exclusion) {
	if len(patterns) == 0 {
		return e
	}
	e.workDir, _ = os.Getwd()
	var rules []gitignore.Pattern
	for _, pattern := range patterns {
		if abs, err := filepath.Abs(pattern); err == nil {
			e.whole = append(e.whole, abs)
		}
		pattern = filepath.ToSlash(pattern)
		if strings.HasPrefix(pattern, "./") {
			pattern = pattern[len("."):]
		}
		rules = append(rules, gitignore.ParsePattern(pattern, nil))
	}
	e.matcher = gitignore.NewMatcher(rules)
	return e
}

func (e exclusion) matches(abs, under string, isDir bool) bool {
	if e.matcher == nil {
		return false
	}
	if slices.Contains(e.whole, abs) || under != "" && e.matcher.Match(strings.Split(under, "/"), isDir) {
		return true
	}
	local, err := filepath.Rel(e.workDir, abs)
	return err == nil && local != "." && filepath.IsLocal(local) && e.matcher.Match(segments(local), isDir)
}
