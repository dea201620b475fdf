package site

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/input/extract/format"
	"github.com/holdfast/holdfast/internal/memo"
	"github.com/holdfast/holdfast/link"
)

// This file follows the links that name a source file, and not an address.

// A nameIndex holds the files under a folder by [nameKey] of their names, pages also without their extension.
type nameIndex map[string][]*node

func nameKey(name string) string { return strings.ToLower(strings.ReplaceAll(name, " ", "-")) }

func (s *Sites) nameIndex(root *node) nameIndex {
	return s.names.Get(root, func() nameIndex {
		index := nameIndex{}
		root.walk(func(file *node) {
			names := []string{file.name}
			if isPageSource(file.name) {
				stem := withoutLanguage(file.stem())
				names = append(names, file.stem(), stem, stem+path.Ext(file.name))
				if stem == "index" || stem == "_index" {
					names = append(names, file.parent.name)
				}
			}
			for _, name := range names {
				index[nameKey(name)] = append(index[nameKey(name)], file)
			}
		})
		return index
	})
}

var languageSuffix = memo.Regexp(`\.[a-z]{2}(-[a-zA-Z]{2,4})?$`)

func withoutLanguage(stem string) string { return languageSuffix().ReplaceAllString(stem, "") }

// find returns a file whose path ends in name.
func (index nameIndex) find(name string) *node {
	return index.findUnder(name, func(folder string) bool {
		return !strings.Contains(name, "/") || strings.HasSuffix(folder, path.Join("/", nameKey(path.Dir(name)))) || path.Dir(name) == "/"
	})
}

// findUnder returns a file that goes by the last part of name in a folder, given by its [nameKey], that fits.
func (index nameIndex) findUnder(name string, fits func(folder string) bool) *node {
	base := nameKey(path.Base(name))
	for _, file := range index[base] {
		folder := file.parent
		if !strings.HasPrefix(nameKey(file.name), strings.TrimSuffix(base, path.Ext(base))) {
			folder = folder.parent // it is the index of a folder of that name
		}
		if fits(nameKey(filepath.ToSlash(folder.path))) {
			return file
		}
	}
	return nil
}

// followExactly follows a path that must be there as it is written.
func (p *Page) followExactly(folder *node, to reference) Lead {
	if found := folder.find(path.Clean(to.path)); found != nil {
		return p.arrive(found, to)
	}
	return missing(folder, to)
}

var (
	hugoRef = memo.Regexp(`^\{\{[<%]\s*(?:rel)?ref\s+(?:path=)?(?:"([^"]*)"|` + "`([^`]*)`" + `|([^\s"=]+))\s*/?[>%]\}\}(#[^{}]*)?$`)
	// siteRoot matches the ways in which Liquid writes the address of the site itself.
	siteRoot  = memo.Regexp(`^(?:\{\{-?\s*site\.(?:github\.url|url|baseurl)\s*-?\}\})+/?`)
	siteValue = memo.Regexp(`^\{\{-?\s*site\.([\w.]+)\s*-?\}\}`)
	liquidRef = memo.Regexp(`^\{%-?\s*(link|post_url)\s+([^{}%]+?)\s*-?%\}(#[^{}]*)?$`)
	liquidURL = memo.Regexp(`^\{\{-?\s*["']([^"':]+)["']\s*\|\s*(?:(?:relative_|absolute_)?url|(?:rel|abs)URL|prepend:\s*site\.baseurl)\s*-?\}\}(#[^{}]*)?$`)
)

// followTemplate follows the tags that stand for a file or a fixed path.
func (p *Page) followTemplate(written string) Lead {
	if p.source == nil || p.file == nil || p.IsBuilt() {
		return unresolved("a template fills it in")
	}
	if m := hugoRef().FindStringSubmatch(written); m != nil {
		return p.followRef(parse(m[1] + m[2] + m[3] + m[4]))
	}
	rest := siteRoot().ReplaceAllString(written, "")
	if m := liquidRef().FindStringSubmatch(rest); m != nil {
		return p.followLiquid(m[1], reference{m[2], strings.TrimPrefix(m[3], "#")})
	}
	if m := liquidURL().FindStringSubmatch(rest); m != nil {
		rest = m[1] + m[2]
		if beside := p.file.parent.find(m[1]); beside.isFile() && p.isPartial() {
			return p.arrive(beside, parse(rest)) // a theme's own file
		}
	}
	if m := siteValue().FindStringSubmatch(rest); m != nil {
		address := p.source.settings.first(strings.ToLower(m[1])) + rest[len(m[0]):]
		if _, err := link.Parse(address); err == nil && !format.Templated(address) {
			return Lead{Web: address}
		}
	}
	if rest == written || format.Templated(rest) {
		return unresolved("a template fills it in")
	}
	return p.source.followRoute(p, parse(p.source.prefix+strings.TrimPrefix(rest, "/")))
}

// followRef follows Hugo's ref: from the page's folder, from the top of the content, or by a name alone.
func (p *Page) followRef(to reference) Lead {
	if to.path == "" {
		return p.arrive(p.file, to)
	}
	content := p.source.mountOf(p.file).node
	if content == nil {
		return notYetMade
	}
	name := path.Clean(to.path)
	for _, folder := range []*node{p.file.parent, content} {
		if to.fromRoot() && folder != content {
			continue
		}
		found := folder.findInAnyCase(name)
		if !found.isFile() {
			wanted := nameKey(path.Join(filepath.ToSlash(folder.path), path.Dir(name)))
			fits := func(folder string) bool { return folder == wanted }
			index := p.sites.nameIndex(content)
			found = cmp.Or(index.findUnder(name, fits), index.findUnder(strings.TrimSuffix(name, ".md"), fits), found)
		}
		if found != nil {
			return p.arrive(found, to)
		}
	}
	if found := p.sites.nameIndex(content).find(strings.TrimSuffix(name, ".md")); found != nil && !strings.Contains(name, "/") {
		return p.arrive(found, to)
	}
	top, _, _ := strings.Cut(strings.TrimPrefix(name, "/"), "/")
	isMounted := slices.ContainsFunc(p.source.settings["module.imports.mounts.target"], isContent) || slices.ContainsFunc(p.source.settings["module.mounts.target"], isContent)
	if top == "tags" || top == "categories" || isMounted || content.deepest(name).find("_content.gotmpl") != nil {
		return notYetMade
	}
	return missing(content, to)
}

func isContent(target string) bool { return strings.HasPrefix(target, "content") }

// followLiquid follows Jekyll's link and post_url.
func (p *Page) followLiquid(tag string, to reference) Lead {
	root := cmp.Or(p.source.root.find(p.source.settings.first("source")), p.source.root)
	collections := cmp.Or(root.find(p.source.settings.first("collections_dir")), root)
	if tag == "link" {
		if collections.find(to.path) != nil {
			root = collections
		}
		return p.followExactly(root, to)
	}
	isPosts := func(folder string) bool { return strings.Contains(folder+"/", "/_posts/") }
	if found := p.sites.nameIndex(root).findUnder(to.path, isPosts); found != nil {
		return p.arrive(found, to)
	}
	return missing(cmp.Or(collections.find("_posts"), root), to)
}

// followName follows what reStructuredText, MyST, AsciiDoc and wikis write for a file.
func (p *Page) followName(ref format.Ref) Lead {
	if ref.Role == format.Wiki {
		return p.followWiki(ref.URL)
	}
	to := reference{path: ref.URL}
	if p.doc.Kind == format.AsciiDoc {
		to.path, to.fragment, _ = strings.Cut(ref.URL, "#")
	}
	switch {
	case to.path == "" || strings.ContainsAny(to.path, "{|"):
		return unresolved("the build fills it in")
	case p.doc.Kind == format.AsciiDoc && p.isSource() && p.source.config[0] == "antora.yml":
		return p.followAntora(ref.Role, to)
	case strings.Contains(to.path, ":"):
		return outside("the site, to another project's pages")
	}
	folder, top := p.file.parent, p.repository
	if p.isSource() {
		top = cmp.Or(p.source.mountOf(p.file).node, p.source.root)
	}
	if to.fromRoot() {
		folder = top
	}
	if found := findSource(folder, ref.Role, to.path); found != nil {
		return p.arrive(found, to)
	}
	isSphinx := p.doc.Kind != format.AsciiDoc && p.isSource()
	switch {
	case folder == nil, ref.Role == format.Document && p.doc.Kind != format.AsciiDoc && !isSphinx:
		return unknownAddress
	case isSphinx && findSource(top, ref.Role, to.path) != nil, p.isPartial():
		return unresolved("it depends on the page that includes this one")
	case isSphinx && p.source.mentions(p.source.plugins...) && folder.find(path.Dir(to.path)) == nil:
		return notYetMade
	case ref.Role == format.Image && p.isNearby(to.path, "", "images", "img", "assets", "assets/images", "static"):
		return unresolved("it depends on imagesdir")
	case ref.Role == format.Image && p.isSource():
		return p.source.follow(p, to)
	}
	return missing(folder, to)
}

func findSource(folder *node, role format.Role, name string) *node {
	name = path.Clean(name)
	if stem, anyFormat := strings.CutSuffix(name, ".*"); anyFormat {
		return withExtension(folder, stem, []string{".svg", ".png", ".gif", ".jpg", ".jpeg", ".pdf"})
	}
	if found := folder.find(name); found.isFile() || role != format.Document {
		return found
	}
	return withExtension(folder, name, append(pageExtensions, ".txt"))
}

// followAntora follows a resource's id, "[module:][family$]path", within its own component.
func (p *Page) followAntora(role format.Role, to reference) Lead {
	modules := p.source.root.find("modules")
	own, _ := p.file.under(modules)
	module, _, _ := strings.Cut(own, "/")
	if strings.Count(to.path, ":") > 1 || strings.Contains(to.path, "@") {
		return outside("the site's component")
	}
	if other, name, ok := strings.Cut(to.path, ":"); ok {
		module, to.path = other, name
	}
	family := map[format.Role]string{format.Image: "image", format.Document: "page"}[role]
	if stated, name, ok := strings.Cut(to.path, "$"); ok {
		family, to.path = stated, name
	}
	if family == "" || strings.HasPrefix(to.path, "./") {
		return p.followExactly(p.file.parent, to)
	}
	if found := modules.find(module + "/assets/" + family + "s/" + to.path); found != nil {
		return p.arrive(found, to)
	}
	to.path = path.Join("modules", module, family+"s", to.path)
	return p.followExactly(p.source.root, to)
}

// followWiki finds a page by its name. Wikis differ on which side of the bar has it.
func (p *Page) followWiki(written string) Lead {
	root := cmp.Or(p.repository, p.input)
	if p.isSource() {
		root = p.source.root
	}
	sides := strings.Split(strings.ReplaceAll(written, `\|`, "|"), "|")
	for _, side := range sides {
		name, heading, _ := strings.Cut(strings.TrimSpace(side), "#")
		found := p.file
		if name != "" {
			found = cmp.Or(findSource(p.file.parent, format.Document, name), p.sites.nameIndex(root).find(name))
		}
		if found == nil {
			continue
		}
		lead := Lead{Reason: link.OK, Target: reference{fragment: heading}.target(found.shown)}
		heading = heading[strings.LastIndexByte(heading, '#')+1:]
		if anchors := found.anchors(); anchors != nil && heading != "" && heading[0] != '^' && !anchors.folded()[fold(heading)] {
			lead.Reason, lead.Detail = link.FragmentMissing, lead.Target
		}
		return lead
	}
	name, _, _ := strings.Cut(sides[0], "#")
	return Lead{Reason: link.FileMissing, Detail: "no page has that name", Target: root.show(name)}
}

// HasWikilinks reports whether double brackets on the page are links: the site is a wiki, or one of them names a page.
func (p *Page) HasWikilinks() bool {
	if p.file == nil {
		return false
	}
	if p.isSource() && p.source.wiki || p.repository != nil && strings.HasSuffix(p.repository.name, ".wiki") {
		return true
	}
	return slices.ContainsFunc(p.doc.Refs, func(ref format.Ref) bool {
		return ref.Role == format.Wiki && p.followWiki(ref.URL).Reason != link.FileMissing
	})
}
