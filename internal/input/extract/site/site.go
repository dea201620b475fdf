// Package site follows a file's own links on disk, by the rules of whatever
// serves the file: a static host, a site generator, or a code forge.
package site

import (
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/holdfast/holdfast/internal/memo"

	"github.com/holdfast/holdfast/internal/input/extract/format"
	"github.com/holdfast/holdfast/link"
)

// Options say what cannot be seen from the files.
type Options struct {
	// Root is a folder that is a built site, and Base the address at which it is published.
	Root string
	Base link.URL
	// Files are the [Disk] if nil.
	Files Files
}

// Sites finds the site to which each file belongs. It is safe for concurrent use.
type Sites struct {
	tree   *tree
	stated *built // by [Options.Root]

	places  memo.Lasting[[2]*node, *place] // by folder and input
	built   memo.Lasting[*node, *built]
	sources memo.Lasting[*node, *source]
	names   memo.Lasting[*node, nameIndex]

	mu       sync.Mutex
	commands map[string]int // how many unresolved links each would check
}

// New returns Sites that have seen nothing yet.
func New(opts Options) *Sites {
	if opts.Files == nil {
		opts.Files = Disk{}
	}
	workDir, _ := os.Getwd() // without one, paths are shown whole
	s := &Sites{tree: &tree{files: opts.Files, workDir: workDir}, commands: map[string]int{}}
	if opts.Root != "" {
		root := s.tree.folder(s.abs(opts.Root))
		s.stated = s.built.Get(root, func() *built { return newBuilt(root, true, opts.Base) })
	}
	return s
}

func (s *Sites) abs(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(s.tree.workDir, name)
}

// A place is what surrounds the files of a folder. Any part may be nil.
type place struct {
	input      *node // the folder that was named
	repository *node
	source     *source
	built      *built
}

func (s *Sites) placeOf(folder, input *node) *place {
	return s.places.Get([2]*node{folder, input}, func() *place {
		p := &place{input: input}
		for above := range folder.upward() {
			if p.source == nil {
				p.source = s.sourceAt(above, folder)
			}
			if above.find(".git") != nil {
				p.repository = above
				break
			}
		}
		if s.stated != nil && folder.isUnder(s.stated.root) {
			p.built = s.stated
		} else if root := p.builtRoot(folder); root != nil {
			p.built = s.built.Get(root, func() *built { return newBuilt(root, false, "") })
		}
		return p
	})
}

// sourceAt returns the sources whose top is at a folder or, as is
// Docusaurus's custom, beside it in "website", if those take in the pages of inner.
func (s *Sites) sourceAt(top, inner *node) *source {
	at := func(root *node) *source { return s.sources.Get(root, func() *source { return newSource(root) }) }
	if found := at(top); found != nil {
		return found
	}
	if beside := top.find("website"); beside.isFolder() && at(beside) != nil && at(beside).holds(inner) {
		return at(beside)
	}
	return nil
}

// A Page is a file whose links are being followed. It is not safe for concurrent use.
type Page struct {
	*place
	sites *Sites
	file  *node // nil for what is not a regular file
	doc   *format.Doc
}

// Page returns the file at name, which holds doc and was found under the folder input.
func (s *Sites) Page(name, input string, doc *format.Doc) *Page {
	name = s.abs(name)
	folder := s.tree.folder(filepath.Dir(name))
	p := &Page{sites: s, file: folder.findInAnyCase(filepath.Base(name)), doc: doc}
	p.place = s.placeOf(folder, s.tree.folder(s.abs(input)))
	return p
}

// Visit notes that every link of the page is going to be followed, and that its document is that of the file.
func (p *Page) Visit() {
	if p.doc.Kind == format.HTML && p.file != nil {
		p.file.outlining.Do(func() { p.file.outline = newOutline(p.doc.Outline) })
		p.file.isRead.Store(true)
	}
}

// A Lead is where a link leads.
type Lead struct {
	// Reason is [link.FragmentMissing] where the file is there and its anchor is not.
	Reason link.Reason
	Detail string
	// Target is the path that was looked for, from the working folder, and any fragment.
	Target string
	// Web, if set, is the address to ask in place of all that.
	Web string
}

// A reference is a link taken apart.
type reference struct {
	path     string // decoded, with slashes; "" for the page itself
	fragment string
}

func parse(written string) reference {
	name, fragment, _ := strings.Cut(written, "#")
	name, _, _ = strings.Cut(name, "?")
	return reference{strings.ReplaceAll(link.Unescape(name), `\`, "/"), fragment}
}

func (r reference) fromRoot() bool { return strings.HasPrefix(r.path, "/") }

func (r reference) target(path string) string {
	if r.fragment == "" {
		return path
	}
	return path + "#" + r.fragment
}

// Follow looks up a link that has no scheme, or that names a source file, or that a template fills in.
func (p *Page) Follow(ref format.Ref) Lead {
	lead := p.follow(ref)
	if lead.Reason == link.Unresolved && p.source != nil && !p.IsBuilt() {
		p.sites.suggest(p.source)
	}
	return lead
}

func (p *Page) follow(ref format.Ref) Lead {
	switch kind := p.doc.Kind; {
	case format.Templated(ref.URL):
		return p.followTemplate(ref.URL)
	case p.file == nil, kind == format.PDF, kind == format.Office:
		return unknownAddress
	case ref.Role != format.Address:
		return p.followName(ref)
	}
	to := parse(ref.URL)
	switch {
	case p.IsBuilt():
		return p.built.follow(p, ref.URL)
	case p.doc.Kind == format.XML, p.doc.Base != "":
		return unknownAddress
	case to.path == "":
		lead := p.arrive(p.file, to)
		if lead.Reason == link.FragmentMissing && (p.doc.Template || p.isPartial()) {
			lead.Reason, lead.Detail = link.Unresolved, addedByBuild
		}
		return lead
	case to.fromRoot() && p.sites.stated != nil:
		return p.sites.stated.follow(p, ref.URL)
	case p.isSource():
		return p.source.follow(p, to)
	case p.isOnForge():
		return p.followOnForge(to)
	}
	return p.followLoosely(to)
}

// IsBuilt reports whether the page is served as it stands, by a static host.
func (p *Page) IsBuilt() bool {
	switch kind := p.doc.Kind; {
	case p.built == nil || p.doc.FrontMatter && kind == format.HTML:
		return false
	case kind == format.HTML || kind == format.CSS || kind == format.XML:
		return true
	}
	return p.built.stated && !p.isSource()
}

func (p *Page) isSource() bool {
	return p.source != nil && p.file != nil && (p.source.holds(p.file) || !p.isOnForge())
}

// FollowAbsolute looks up a link with a scheme if it leads into the site whose
// folder and address were stated, and otherwise leaves it to the web.
func (p *Page) FollowAbsolute(url string) Lead {
	if p.IsBuilt() && p.built.base == "" {
		p.built.noteLink(p, url)
	}
	if stated := p.sites.stated; stated != nil && stated.base != "" {
		if to, isOwn := stated.own(url); isOwn {
			return stated.serve(p, to)
		}
	}
	return Lead{Web: url}
}

var unknownAddress = unresolved("it is relative to an address that is not known")

func unresolved(why string) Lead { return Lead{Reason: link.Unresolved, Detail: why} }

func outside(what string) Lead {
	return Lead{Reason: link.Outside, Detail: "it leads out of " + what}
}

// missing is the lead to a path that is not under folder.
func missing(folder *node, to reference) Lead {
	name := strings.TrimLeft(to.path, "/")
	lead := Lead{Reason: link.FileMissing, Detail: folder.show(name), Target: to.target(folder.show(name))}
	if last := folder.deepest(path.Clean(name)); last.isDir && len(last.list()) == 0 && last.denied {
		return unresolved(last.shown + " cannot be read")
	}
	if twin := folder.findInAnyCase(name); twin != nil && folder.find(name) == nil {
		lead.Detail += "; " + twin.shown + " differs in letter case"
	} else if lacksScheme(to.path) {
		lead.Detail += "; a web address starts with https://"
	}
	return lead
}

// lacksScheme reports whether a relative link was meant to be a web address.
func lacksScheme(path string) bool {
	return strings.HasPrefix(path, "www.") || strings.HasPrefix(path, "http//") || strings.HasPrefix(path, "https//")
}
