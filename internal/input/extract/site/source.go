package site

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/holdfast/holdfast/internal/input/extract/format"
	"github.com/holdfast/holdfast/internal/memo"
	"github.com/holdfast/holdfast/link"
)

// A source is the folder from which a generator builds a site.
type source struct {
	generator
	root       *node
	configText string
	settings   settings
	prefix     string // the folder under which the site is published, with both slashes

	pages    []mount // the innermost first
	copied   []*node
	layouts  map[*node]layout // of the mounts that have their own
	rerouted map[string]bool  // the top folders of the content whose pages are served elsewhere
	// linksAreRefs says that a Markdown link is first taken for the name of a page, in the same language.
	linksAreRefs bool
	extra        []string // pages that have no source, in lower case
	rules        redirects
	routes       func() *routes
}

// A mount is a folder of pages, and the path at which they are served, or "" if that is not known.
type mount struct {
	*node
	route string
}

// newSource returns nil for a folder that is not the top of a site's sources.
func newSource(root *node) *source {
	i := slices.IndexFunc(generators, func(g generator) bool {
		return root.first(g.config...) != nil && (g.beside == nil || root.first(g.beside...) != nil)
	})
	isTheme := root.parent != nil && root.parent.name == "themes" // which has the files of a site
	if i < 0 || isTheme {
		return nil
	}
	s := &source{generator: generators[i], root: root, settings: settings{}, layouts: map[*node]layout{}, rerouted: map[string]bool{}}
	s.configure()
	s.prefix = "/"
	if address, err := link.URL("http://site/").Resolve(s.settings.first(s.addressKey)); err == nil {
		s.prefix = asFolder(link.Unescape(address.URL.Path()))
	}
	content := s.content
	if folder := s.settings.first(s.contentKey); folder != "" {
		content = []string{folder}
	}
	for _, folder := range s.folders(content...) {
		s.pages = append(s.pages, mount{folder, "/"})
	}
	s.copied = s.folders(s.static...)
	if s.adjust != nil {
		s.adjust(s)
	}
	s.pages = slices.DeleteFunc(s.pages, func(m mount) bool { return !m.isFolder() })
	s.rules = readRedirects(root.first("_redirects", "static/_redirects", "public/_redirects", "docs/_redirects"))
	s.rules.addNetlify(root.find("netlify.toml"))
	s.routes = sync.OnceValue(s.indexRoutes)
	return s
}

// configure reads the generator's files. In Hugo's folder of them, a file's name is the key of its values.
func (s *source) configure() {
	read := func(key string, file *node) {
		text := format.ToText(file.read())
		s.configText += text
		switch ext := path.Ext(file.name); ext {
		case ".toml", ".yaml", ".yml", ".json":
			s.settings.read(key, text, ext == ".toml")
		case ".js", ".mjs", ".cjs", ".ts", ".mts":
			s.settings.readScript(text)
		}
	}
	for _, name := range s.config {
		found := s.root.find(name)
		if found.isFile() {
			read("", found)
		}
		if name != "config/_default" {
			continue
		}
		for _, file := range found.list() {
			if key := file.stem(); key == "hugo" || key == "config" {
				read("", file)
			} else {
				read(strings.ToLower(key), file)
			}
		}
	}
}

func (s *source) mentions(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(s.configText, word) })
}

// folders returns those that exist. A path may have one star for a name.
func (s *source) folders(paths ...string) (found []*node) {
	for _, name := range paths {
		before, after, hasStar := strings.Cut(name, "*")
		folder := s.root.find(before)
		if !hasStar {
			found = append(found, folder)
			continue
		}
		for _, child := range slices.Sorted(maps.Keys(folder.list())) {
			found = append(found, folder.find(child+after))
		}
	}
	return slices.DeleteFunc(found, func(n *node) bool { return !n.isFolder() })
}

// holds reports whether the generator reads or copies a file.
func (s *source) holds(file *node) bool {
	if name, ok := file.under(s.root); ok {
		top, _, _ := strings.Cut(name, "/")
		isOutput := s.output != "" && strings.HasPrefix(name, s.output+"/") || slices.Contains([]string{"_site", "_build", "build", "dist", "out"}, top)
		if isOutput || top == ".github" {
			return false
		}
	}
	return s.mountOf(file).node != nil || slices.ContainsFunc(s.copied, file.isUnder)
}

func (s *source) mountOf(file *node) mount {
	if i := slices.IndexFunc(s.pages, func(m mount) bool { return file.isUnder(m.node) }); i >= 0 {
		return s.pages[i]
	}
	return mount{}
}

var partialFolder = memo.Regexp(`(^|/)(_?(includes|partials|snippets)|_layouts|_templates)/`)

// isPartial reports whether the page is put into others, so that its own address means nothing.
func (p *Page) isPartial() bool {
	if !p.isSource() {
		return false
	}
	name, _ := p.file.under(p.source.root)
	return !p.source.holds(p.file) || !p.doc.FrontMatter && (p.doc.Template || partialFolder().MatchString(name))
}

// follow looks for a file beside the page's source, and then from the page's own address.
func (s *source) follow(p *Page, to reference) Lead {
	for alias, folder := range s.aliases {
		if rest, ok := strings.CutPrefix(to.path, alias); ok {
			return p.followExactly(cmp.Or(s.root.find(folder), s.root), reference{rest, to.fragment})
		}
	}
	if s.linksAreRefs && p.doc.Kind.IsMarkdown() && (isRoute(to.path) || isPageSource(to.path)) {
		if lead := p.followRef(to); lead.Reason != link.FileMissing && lead.Target != "" {
			return lead
		}
	}
	if to.fromRoot() {
		return s.followRoute(p, to)
	}
	folder := p.file.parent
	beside := folder.find(path.Clean(to.path))
	if beside.isFile() {
		return p.arrive(beside, to)
	}
	address, isKnown := s.addressOf(p.file)
	route := join(strings.TrimPrefix(address, "/"), to.path)
	if found := s.routes().find(s, "/"+route); isKnown && !climbs(route) && found != nil {
		return p.arrive(found, to)
	}
	if twin := sourceOf(folder, path.Clean(to.path)); twin != nil && (s.layout != asFolders || !strings.HasSuffix(to.path, ".html")) {
		return p.arrive(twin, to)
	}
	if found := s.byPathOrName(p, to.path); found != nil {
		return p.arrive(found, to)
	}
	switch isPage := slices.Contains(pageExtensions, path.Ext(to.path)); {
	case lacksScheme(to.path):
	case beside != nil && p.repository != nil && !p.doc.FrontMatter && !s.closed:
		return p.arrive(beside, to) // a folder, which the forge lists
	case p.isPartial(), isVariable(to.path):
		return notYetMade
	case isKnown && climbs(route) && (s.prefix != "/" || s.closed && !isPage):
		return outside("the site")
	case isKnown && s.isExtra("/"+route):
		return Lead{Reason: link.OK, Target: to.target(folder.show(to.path))}
	case s.mayMake(folder, to.path):
		return notYetMade
	case isPage:
	case isKnown && s.asset(path.Clean("/"+route)) != nil:
		return p.arrive(s.asset(path.Clean("/"+route)), to) // a browser climbs no higher than the root
	case !isKnown && (s.asset(path.Clean("/"+to.path)) != nil || p.isNearby(to.path, "")):
		return unresolved("it depends on the page's address")
	}
	if from, ok := folder.under(p.repository); ok && climbs(path.Join(from, to.path)) {
		return outside("the repository")
	}
	return missing(folder, to)
}

// byPathOrName finds a source that a link names from the top of the content, or in a wiki by its name alone.
func (s *source) byPathOrName(p *Page, name string) *node {
	isExplicit := strings.HasPrefix(name, ".")
	switch {
	case s.wiki && !isExplicit:
		return p.sites.nameIndex(s.root).find(name)
	case s.aliases["@site/"] != "" && !isExplicit && !isRoute(name):
		return s.mountOf(p.file).find(name)
	}
	return nil
}

// followRoute follows a path from the site's root.
func (s *source) followRoute(p *Page, to reference) Lead {
	name := join("/", to.path)
	if rest, ok := strings.CutPrefix(name, s.prefix); ok {
		name = "/" + rest
	}
	found := s.routes().find(s, name)
	if found == nil && slices.Contains(pageExtensions, path.Ext(name)) {
		found = cmp.Or(s.mountOf(p.file).find(name), s.root.find(name))
	}
	if found == nil && !isRoute(name) && p.repository != nil && !p.doc.FrontMatter && s.root.find(p.file.name) == p.file {
		found = p.repository.find(name) // a README is read on the forge too
	}
	if found != nil {
		return p.arrive(found, to)
	}
	home := s.home(p)
	rule, next := s.rules.match(name, false)
	switch {
	case rule != nil && rule.status < 400 && rule.status != 200:
		return Lead{Reason: link.OK, Detail: "redirected to " + link.Redact(next), Target: home.show(name)}
	case s.isExtra(name):
		return Lead{Reason: link.OK, Target: to.target(home.show(name))}
	case s.prefix != "/" && !strings.HasPrefix(to.path, s.prefix) && isRoute(name), s.closed && s.prefix == "/" && home.deepest(name) == home && strings.Count(name, "/") > 1 && path.Ext(name) == ".html":
		return outside("the site")
	case rule != nil && rule.status == 200, !s.holds(p.file), p.isPartial(), s.mayMake(home, name):
		return notYetMade
	case s.layout == unknownLayout || len(s.rerouted) > 0:
		if p.sites.nameIndex(s.root).find(path.Base(name)) != nil {
			return unresolved("the build may put the file of that name there")
		}
	}
	return missing(home, reference{name, to.fragment})
}

// home returns the folder in which a file is expected that a link names from the root.
func (s *source) home(p *Page) *node {
	if static := s.root.first("static", "public"); slices.Contains(s.copied, static) {
		return static
	}
	return cmp.Or(s.mountOf(p.file).node, s.root)
}

func (s *source) isExtra(name string) bool {
	if strings.HasSuffix(name, "/") {
		name += "index.html"
	}
	return slices.Contains(s.extra, strings.ToLower(path.Clean(name)))
}

// made lists the extensions of what a build or a theme adds with no source of that name.
var made = []string{".html", ".htm", ".php", ".xml", ".rss", ".atom", ".json", ".txt", ".css", ".js", ".webmanifest", ".ics", ".ico"}

// mayMake reports whether the build may write something at a path from folder, where there is no file.
func (s *source) mayMake(folder *node, name string) bool {
	ext := strings.ToLower(path.Ext(name))
	switch {
	case s.mentions(s.plugins...) && folder.find(path.Dir(name)) == nil:
		return true
	case s.closed:
		return ext == ".css" || ext == ".js"
	}
	return isRoute(name) || slices.Contains(made, ext) || sourceOf(folder, name) != nil
}

// suggest remembers the command that checks what only the build can tell.
func (s *Sites) suggest(src *source) {
	if src.build == "" {
		return
	}
	command := src.build
	if src.root.shown != "." {
		command = "(cd " + shellWord(src.root.shown) + " && " + command + ")"
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.commands[command+" && holdfast check "+shellWord(src.root.show(src.output))]++
}

var plainWord = memo.Regexp(`^[\w./][\w./-]*$`)

func shellWord(path string) string {
	if plainWord().MatchString(path) {
		return path
	}
	if !strings.HasPrefix(path, "/") {
		path = "./" + path
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}

// BuildCommand returns the command that would check the most of the links left unresolved, or "" if none is known.
func (s *Sites) BuildCommand() (best string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, command := range slices.Sorted(maps.Keys(s.commands)) {
		if s.commands[command] > s.commands[best] {
			best = command
		}
	}
	return best
}
