package extract

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/holdfast/holdfast/internal/input/extract/format"
	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/link"
)

// A disk remembers what relative links lead to. It is safe for concurrent use.
type disk struct{ targets sync.Map }

type target struct {
	stat    func() (fs.FileInfo, error)
	anchors func() map[string]bool // nil for a file whose fragments are not checked
}

func (d *disk) target(path string) *target {
	t, ok := d.targets.Load(path)
	if !ok {
		t, _ = d.targets.LoadOrStore(path, &target{
			stat:    sync.OnceValues(func() (fs.FileInfo, error) { return os.Stat(path) }),
			anchors: sync.OnceValue(func() map[string]bool { return anchorsOf(path) }),
		})
	}
	return t.(*target)
}

func (d *disk) has(path string) bool {
	_, err := d.target(path).stat()
	return err == nil
}

func (d *disk) isFile(path string) bool {
	info, err := d.target(path).stat()
	return err == nil && info.Mode().IsRegular()
}

func anchorsOf(path string) map[string]bool {
	if named := format.Named(path); named != format.HTML && !isMarkdown(named) {
		return nil
	}
	kind, data, err := load(path)
	if err != nil {
		return nil
	}
	names, ok := format.Anchors(kind, data)
	if !ok {
		return nil
	}
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

func isMarkdown(kind format.Kind) bool {
	return kind == format.Markdown || kind == format.IndentedMarkdown
}

func onDisk(reason link.Reason, detail string) *link.Finding {
	f := finding(reason, detail)
	f.Via = link.ViaDisk
	return f
}

var present = onDisk(link.OK, "")

// check settles a relative link of the file at from.
func (r *reader) check(from string, doc *format.Doc, l *Link) {
	name, fragment, hasFragment := strings.Cut(l.URL, "#")
	name, _, _ = strings.Cut(name, "?")
	name = link.Unescape(name)
	switch {
	case from == StdinName, !r.disk.isFile(from), doc.Kind == format.XML, doc.Kind == format.PDF, doc.Kind == format.Office, doc.Base != "":
		l.Finding = onDisk(link.Unresolved, "it is relative to an address that is not known")
		return
	case strings.HasPrefix(name, "/"), strings.HasPrefix(name, `\`):
		l.Finding = onDisk(link.Unresolved, "it starts at the site's root")
		return
	}
	path := from
	if name != "" {
		path = filepath.Join(filepath.Dir(from), filepath.FromSlash(strings.ReplaceAll(name, `\`, "/")))
	}
	if l.Target = filepath.ToSlash(path); hasFragment {
		l.Target += "#" + fragment
	}
	info, err := r.disk.target(path).stat()
	switch {
	case errors.Is(err, fs.ErrPermission):
		l.Finding = onDisk(link.Unresolved, err.Error())
	case err != nil && r.disk.mayBeGenerated(from, doc, name, path):
		l.Finding = onDisk(link.Unresolved, "no such file, but a site generator may make it")
	case err != nil:
		l.Finding = onDisk(link.FileMissing, filepath.ToSlash(path))
	default:
		if info.IsDir() {
			path = filepath.Join(path, "index.html")
		}
		l.Finding = present
		if fragment == "" || name == "" && doc.Template || r.disk.hasFragment(path, fragment) {
			return
		}
		if r.Fragments {
			l.Finding = onDisk(link.FragmentMissing, l.Target)
		} else {
			l.Warning = link.WarnFragmentMissing
		}
	}
}

func (d *disk) hasFragment(path, fragment string) bool {
	names, always := document.FragmentNames(fragment)
	if always || !d.isFile(path) {
		return true
	}
	anchors := d.target(path).anchors()
	if isMarkdown(format.Named(path)) {
		// GitHub also takes another case, its own prefix, and a line's number.
		slug := strings.TrimPrefix(strings.ToLower(link.Unescape(fragment)), "user-content-")
		if names = append(names, slug); strings.HasPrefix(fragment, "L") && strings.Trim(fragment, "L0123456789-") == "" {
			return true
		}
	}
	return anchors == nil || slices.ContainsFunc(names, func(name string) bool { return anchors[name] })
}

// builtFrom lists, by extension, the sources from which generators make a file.
var builtFrom = map[string][]string{
	".html": {".md", ".markdown", ".mdx", ".rst", ".adoc", ".ipynb", ".qmd", ".Rmd"},
	".css":  {".scss", ".sass", ".less"},
	".js":   {".ts", ".tsx", ".jsx"},
	".pdf":  {".tex"},
}

// mayBeGenerated reports whether a link to name, which is not at path, may
// still work on the site that is built from the file at from.
func (d *disk) mayBeGenerated(from string, doc *format.Doc, name, path string) bool {
	ext := strings.ToLower(filepath.Ext(name))
	isPage := ext == ".html" || ext == ".htm" || ext == ".php" || ext == ".xml"
	switch {
	case strings.Trim(ext, ".0123456789") == "", // a route, such as "about" or "v1.2"
		strings.ContainsAny(name[:1], "@~$"), strings.ContainsAny(name, "{:"), // an alias or a variable
		d.has(path + ".gz"), doc.Template, isPage && doc.Kind != format.HTML,
		doc.Kind == format.LaTeX, doc.Kind == format.BibTeX:
		return true
	case slices.ContainsFunc(builtFrom[ext], func(source string) bool { return d.has(strings.TrimSuffix(path, filepath.Ext(path)) + source) }):
		return true
	case !doc.FrontMatter:
		return false
	}
	// A post is published at another depth than its source, and its files may be kept apart.
	for strings.HasPrefix(name, "../") {
		name = name[len("../"):]
	}
	post, err := filepath.Abs(strings.TrimSuffix(from, filepath.Ext(from)))
	if err != nil || isMarkdown(format.Named(name)) {
		return false
	}
	for dir := range ancestors(post) {
		if slices.ContainsFunc([]string{"", "static", "public"}, func(folder string) bool { return d.has(filepath.Join(dir, folder, name)) }) {
			return true
		}
	}
	return false
}
