package site

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/holdfast/holdfast/internal/input/extract/format"
	"github.com/holdfast/holdfast/internal/memo"
	"github.com/holdfast/holdfast/link"
)

// A built is a folder that a static host serves.
type built struct {
	root   *node
	stated bool
	base   link.URL // if it was stated
	// host and prefix are where it is published. The prefix starts and ends with a slash.
	host, prefix string
	redirects    redirects
	// anySlash says that its host answers "page/" with page.html, as Netlify does and GitHub Pages does not.
	anySlash bool
}

func newBuilt(root *node, stated bool, base link.URL) *built {
	b := &built{root: root, stated: stated, base: base, redirects: readRedirects(root.find("_redirects"))}
	if config := cmp.Or(root.find("netlify.toml"), root.parent.find("netlify.toml")); config != nil {
		b.redirects.addNetlify(config)
		b.anySlash = true
	}
	if base == "" {
		b.host, b.prefix = publishedAt(root)
	} else {
		b.host, b.prefix = base.Authority(), asFolder(link.Unescape(base.Path()))
	}
	return b
}

func asFolder(path string) string { return strings.TrimSuffix(path, "/") + "/" }

var (
	// outputs are the names of the folders that generators write to.
	outputs = []string{"public", "_site", "site", "dist", "build", "_build", "out", "output", "book", "html", "www"}
	// hostFiles are found at the top of a site, and hardly anywhere else.
	hostFiles = []string{"sitemap.xml", "sitemap-index.xml", "404.html", ".nojekyll", "CNAME", "_redirects", ".buildinfo"}
)

// builtRoot returns the top of the built site that folder is plainly part of, or nil.
func (p *place) builtRoot(folder *node) (root *node) {
	for above := range folder.upward() {
		hasHostFiles := above.first(hostFiles...) != nil
		continues := root != nil && root.parent == above && root.first(hostFiles...) == nil && !slices.Contains(outputs, root.name)
		isNamed := slices.Contains(outputs, above.name) && (root == nil || continues)
		if (above == p.input || hasHostFiles || isNamed || continues) && p.isFinished(above) {
			root = above
		}
		if above == p.repository || p.source != nil && above == p.source.root {
			break
		}
	}
	return root
}

// isFinished reports whether a folder has a front page that no generator or bundler is still to work on.
func (p *place) isFinished(folder *node) bool {
	front := folder.first("index.html", "index.htm")
	if !front.isFile() || folder.find("package.json") != nil || p.source != nil && p.source.holds(front) {
		return false
	}
	return !front.isTemplate()
}

func (n *node) isTemplate() bool {
	n.examining.Do(func() {
		data := n.read()
		doc, err := format.Read(format.HTML, "", data)
		n.template = err != nil || doc.FrontMatter || templateLine().Match(data) ||
			slices.ContainsFunc(doc.Refs, func(ref format.Ref) bool { return format.Templated(ref.URL) })
	})
	return n.template
}

// templateLine matches a page that starts with a template's tag.
var templateLine = memo.Regexp(`^\s*(\{[{%#]|<[%?][^x])`)

func (b *built) follow(p *Page, written string) Lead {
	to := parse(written)
	switch {
	case to.fromRoot():
		return b.fromHost(p, to, written)
	case p.doc.Kind == format.XML && !strings.HasSuffix(p.file.name, ".svg"):
		return unknownAddress // an entry of a feed goes by its own page
	case to.path == "" && p.doc.Base == "":
		return p.arrive(p.file, to)
	}
	page, _ := p.file.under(b.root)
	if base := parse(p.doc.Base); base.fromRoot() {
		page = strings.Repeat("../", strings.Count(b.prefix, "/")-1) + base.path[1:]
	} else if base.path != "" {
		page = join(page, base.path)
	}
	name := page
	if to.path != "" {
		name = join(page, to.path)
	}
	if !climbs(name) {
		return b.serve(p, reference{name, to.fragment})
	}
	// Unless it is known to be served, the folder may be read from the disk, with its neighbours.
	if neighbour := b.root.find(name); neighbour != nil && !b.stated {
		return p.arrive(neighbour, to)
	}
	to.path = join(b.prefix, name)
	return b.fromHost(p, to, to.target((&url.URL{Path: to.path}).EscapedPath()))
}

// join resolves a relative path against a page's. A final slash stays.
func join(page, name string) string {
	joined := path.Join(page[:strings.LastIndexByte(page, '/')+1], name)
	if last := name[strings.LastIndexByte(name, '/')+1:]; last == "" || last == "." || last == ".." {
		return asFolder(joined)
	}
	return joined
}

// fromHost follows a path that starts at the host's root, which may be above the site's.
func (b *built) fromHost(p *Page, to reference, written string) Lead {
	if inside, ok := b.inside(to); ok {
		return b.serve(p, inside)
	}
	if b.base != "" {
		return Lead{Web: b.base.Origin() + written}
	}
	return outside("the site, which is published under " + b.prefix)
}

// inside turns a path from the host's root into one from the site's.
func (b *built) inside(to reference) (reference, bool) {
	name := join("/", to.path)
	to.path = strings.TrimPrefix(name, b.prefix)
	if name+"/" == b.prefix {
		to.path = ""
	}
	return to, strings.HasPrefix(name+"/", b.prefix)
}

// own returns the part of an absolute link that is inside the site, if it leads there.
func (b *built) own(written string) (reference, bool) {
	if b.host == "" {
		return reference{}, false
	}
	ref, err := link.Parse(written)
	if err != nil || ref.URL.Authority() != b.host {
		return reference{}, false
	}
	return b.inside(reference{link.Unescape(ref.URL.Path()), ref.Fragment})
}

// file returns what a host sends for a path from the site's root.
func (b *built) file(name string) *node {
	found := b.root.find(name)
	isFolder := name == "" || strings.HasSuffix(name, "/")
	if found.isFile() && !isFolder {
		return found
	}
	if index := found.first("index.html", "index.htm", "index.php"); index.isFile() || isFolder && !b.anySlash {
		return index
	}
	return withExtension(b.root, strings.TrimSuffix(name, "/"), []string{".html"})
}

// maxRedirects bounds a chain of the site's own rules.
const maxRedirects = 20

// serve answers a path from the site's root as a host would.
func (b *built) serve(p *Page, to reference) Lead {
	for range maxRedirects {
		found := b.file(to.path)
		rule, next := b.redirects.match(b.prefix+to.path, found != nil)
		switch {
		case rule != nil && rule.status >= 400:
			return Lead{Reason: link.FileMissing, Detail: "_redirects answers it with " + strconv.Itoa(rule.status), Target: b.root.show(to.path)}
		case rule != nil:
			onward := parse(next)
			inside, ok := b.inside(onward)
			if !ok || !onward.fromRoot() || strings.HasPrefix(next, "//") || rule.status == 200 && b.file(inside.path) == nil && isRoute(inside.path) {
				// Another host or a function answers. A web address is checked where the rule is written.
				return Lead{Reason: link.OK, Detail: "redirected to " + link.Redact(next), Target: b.root.show(to.path)}
			}
			if rule.status != 200 {
				to = reference{inside.path, cmp.Or(onward.fragment, to.fragment)}
				continue
			}
			// A rewrite is not rewritten again, and a script makes the anchors of such a page.
			to = reference{path: inside.path}
			found = b.file(to.path)
		}
		return b.arrive(p, found, to)
	}
	return Lead{Reason: link.RedirectLoop, Detail: "by the rules in _redirects", Target: b.root.show(to.path)}
}

func (b *built) arrive(p *Page, found *node, to reference) Lead {
	if found != nil {
		b.markLinked(p, found)
		return p.arrive(found, to)
	}
	there := b.root.find(to.path)
	if there.isFolder() && p.doc.Kind.IsProse() && p.doc.Kind != format.HTML {
		return p.arrive(there, to) // a forge lists it
	}
	lead := missing(b.root, to)
	if there.isFolder() {
		lead.Detail += " has no index.html"
	} else if there != nil || b.file(strings.TrimSuffix(to.path, "/")) != nil {
		lead.Detail += " is a file, and takes no final slash"
	}
	return lead
}
