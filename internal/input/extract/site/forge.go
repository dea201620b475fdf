package site

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/input/extract/format"
)

// isOnForge reports whether the page is one that GitHub and its kin show.
// Front matter is the sign of a generator, even of one that is not known.
func (p *Page) isOnForge() bool {
	kind := p.doc.Kind
	isShown := kind.IsMarkdown() || kind == format.RST || kind == format.AsciiDoc || kind == format.Notebook
	return p.repository != nil && isShown && !p.doc.FrontMatter
}

// followOnForge takes a path as it stands, from the file's folder or the repository's root.
func (p *Page) followOnForge(to reference) Lead {
	from := p.file.parent
	if to.fromRoot() {
		from = p.repository
	}
	folder, _ := from.under(p.repository)
	name := path.Join(folder, strings.TrimLeft(to.path, "/"))
	if climbs(name) {
		return outside("the repository")
	}
	if found := p.repository.find(name); found != nil {
		return p.arrive(found, to)
	}
	last := p.repository.deepest(name)
	if lastPath, _ := last.under(p.repository); len(last.list()) == 0 && p.isSubmodule(lastPath) {
		return outside("the repository, into a submodule that is not checked out")
	}
	if folder == ".github" && p.repository.find(path.Clean(to.path)) != nil {
		return unresolved("GitHub also shows this file as if it were at the top of the repository")
	}
	if strings.HasSuffix(p.repository.name, ".wiki") {
		return p.followWiki(to.target(to.path))
	}
	return missing(from, to)
}

func (p *Page) isSubmodule(path string) bool {
	return path != "" && bytes.Contains(p.repository.find(".gitmodules").read(), []byte("= "+path))
}

// climbs reports whether a clean path leaves the folder that it starts in.
func climbs(path string) bool { return path == ".." || strings.HasPrefix(path, "../") }

// followLoosely is for a file of which it is not known how it is published.
func (p *Page) followLoosely(to reference) Lead {
	if to.fromRoot() {
		return unresolved("it starts at the site's root")
	}
	if found := p.file.parent.find(path.Clean(to.path)); found != nil {
		return p.arrive(found, to)
	}
	if !lacksScheme(to.path) && p.mayBeGenerated(to.path) {
		return notYetMade
	}
	return missing(p.file.parent, to)
}

var notYetMade = unresolved("no such file, but a site generator may make it")

// builtFrom lists, by extension, the sources from which generators make a file.
var builtFrom = map[string][]string{
	".html": pageExtensions,
	".css":  {".scss", ".sass", ".less"},
	".js":   {".ts", ".tsx", ".jsx"},
	".pdf":  {".tex"},
}

var pageExtensions = []string{".md", ".markdown", ".mdx", ".rst", ".adoc", ".ipynb", ".qmd", ".Rmd"}

// sourceOf returns the file under folder from which a generator makes the one at name.
func sourceOf(folder *node, name string) *node {
	ext := path.Ext(name)
	return withExtension(folder, strings.TrimSuffix(name, ext), builtFrom[strings.ToLower(ext)])
}

func withExtension(folder *node, stem string, extensions []string) *node {
	for _, ext := range extensions {
		if found := folder.find(stem + ext); found.isFile() {
			return found
		}
	}
	return nil
}

// isRoute reports whether a path has no file's extension, as with "about/" or "v1.2".
func isRoute(name string) bool { return strings.Trim(path.Ext(name), ".0123456789") == "" }

// isVariable reports whether a path has an alias or a placeholder in it.
func isVariable(name string) bool {
	return strings.ContainsAny(name[:1], "@~$") || strings.ContainsAny(name, "{:")
}

// mayBeGenerated reports whether a link to name, which is not beside the page,
// may still work on a site that is built from it.
func (p *Page) mayBeGenerated(name string) bool {
	folder, kind := p.file.parent, p.doc.Kind
	isPage := slices.Contains([]string{".html", ".htm", ".php", ".xml"}, strings.ToLower(path.Ext(name)))
	switch {
	case isRoute(name), isVariable(name), isPage && kind != format.HTML, p.doc.Template, kind == format.LaTeX, kind == format.BibTeX:
		return true
	case folder.find(name+".gz") != nil, sourceOf(folder, name) != nil:
		return true
	}
	return p.doc.FrontMatter && !format.Named(name).IsMarkdown() && p.isNearby(name, "", "static", "public")
}

// isNearby reports whether a file is in one of the named folders, in or above the
// page's own. A post is published at another depth than its source, and its files may be kept apart.
func (p *Page) isNearby(name string, folders ...string) bool {
	name = strings.TrimLeft(path.Clean("/"+name), "/")
	has := func(above *node) bool {
		return slices.ContainsFunc(folders, func(folder string) bool { return above.find(folder).find(name) != nil })
	}
	for above := range p.file.parent.upward() {
		if has(above) {
			return true
		}
		if above == p.repository {
			break
		}
	}
	return has(p.file.parent.find(p.file.stem()))
}
