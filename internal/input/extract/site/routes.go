package site

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/input/extract/format"
	"github.com/holdfast/holdfast/internal/memo"
)

// routes holds the addresses of pages as far as their paths and front matter
// state them. One that is not here may still exist.
type routes struct {
	pages     map[string]*node // by address, less "index.html" and a final slash
	addresses map[*node]string
}

func routeKey(address string) string {
	return strings.TrimSuffix(strings.TrimSuffix(address, "/index.html"), "/")
}

// find returns the page or the file that is served at a path from the site's root.
func (r *routes) find(s *source, name string) *node {
	if page := cmp.Or(r.pages[routeKey(name)], r.pages[name+".html"]); page != nil {
		return page
	}
	return s.asset(name)
}

// asset returns the file that the generator copies to a path from the site's root.
func (s *source) asset(name string) *node {
	for _, folder := range s.copied {
		if found := (&built{root: folder}).file(name); found != nil {
			return found
		}
	}
	for _, folder := range s.pages {
		if rest, ok := strings.CutPrefix(name, cmp.Or(folder.route, "/")); ok && !isPageSource(rest) {
			if found := cmp.Or(folder.find(rest), sourceOf(folder.node, rest)); found.isFile() {
				return found
			}
		}
	}
	return nil
}

func isPageSource(name string) bool {
	return slices.Contains(pageExtensions, path.Ext(name)) || format.Named(name) == format.HTML
}

// addressOf returns the path from the site's root at which a file is served, if that is known.
func (s *source) addressOf(file *node) (string, bool) {
	for _, folder := range s.copied {
		if name, ok := file.under(folder); ok && s.layout != unknownLayout {
			return "/" + name, true
		}
	}
	if folder := s.mountOf(file); folder.route != "" && !isPageSource(file.name) {
		name, _ := file.under(folder.node)
		return folder.route + name, s.layout != unknownLayout
	}
	address, ok := s.routes().addresses[file]
	return address, ok
}

var routingKey = memo.Regexp(`(?m)^["']?(slug|url|permalink|path|id|aliases|redirect_from|draft|published)\b`)

func (s *source) indexRoutes() *routes {
	r := &routes{pages: map[string]*node{}, addresses: map[*node]string{}}
	for _, folder := range s.pages {
		folder.walk(func(file *node) {
			if isPageSource(file.name) && s.mountOf(file).node == folder.node && s.holds(file) {
				s.addRoutes(r, folder, file)
			}
		})
	}
	return r
}

func (s *source) addRoutes(r *routes, folder mount, file *node) {
	header, isTOML := format.FrontMatter(file.read())
	front := settings{}
	if routingKey().MatchString(header) {
		front.read("", header, isTOML)
	}
	if front.first("published") == "false" || front.first("draft") == "true" {
		return
	}
	add := func(address string) {
		if key := routeKey(address); r.pages[key] == nil {
			r.pages[key] = file
		}
	}
	for _, alias := range slices.Concat(front["aliases"], front["redirect_from"]) {
		if strings.HasPrefix(alias, "/") {
			add(alias)
		}
	}
	address := s.routeOf(folder, file, front)
	if address == "" {
		return
	}
	add(address)
	r.addresses[file] = address
}

// routeOf returns "" for a page whose address takes more to tell than its path and a line of its front matter.
func (s *source) routeOf(folder mount, file *node, front settings) string {
	if stated := front.first("permalink", "url"); strings.HasPrefix(stated, "/") && !strings.ContainsAny(stated, ":{") {
		return stated
	}
	name, _ := file.under(folder.node)
	top, _, isDeep := strings.Cut(name, "/")
	layout := cmp.Or(s.layouts[folder.node], s.layout)
	slug := front.first("slug", "id")
	switch {
	case folder.route == "", layout == unknownLayout, front.first("permalink", "path") != "", strings.Contains(slug, "/"):
		return ""
	case isDeep && (s.rerouted[strings.ToLower(top)] || strings.Contains("/"+path.Dir(name), "/_")):
		return ""
	}
	parent, stem := path.Dir(folder.route+name), file.stem()
	isIndex := stem == "index" || stem == "_index" || strings.EqualFold(stem, "README") && s.readmeIsIndex
	switch {
	case isIndex && slug != "" && stem == "index" && isDeep:
		return path.Join(path.Dir(parent), slug) + "/"
	case isIndex:
		return asFolder(parent)
	case layout == asFolders:
		return s.spell(path.Join(parent, cmp.Or(slug, stem)) + "/")
	}
	return s.spell(path.Join(parent, cmp.Or(slug, stem)) + ".html")
}

func (s *source) spell(address string) string {
	if !s.lowerCase {
		return address
	}
	return strings.ToLower(strings.ReplaceAll(address, " ", "-"))
}
