package site

import (
	"slices"

	"github.com/holdfast/holdfast/internal/input/extract/format"
	"github.com/holdfast/holdfast/internal/memo"
)

func (b *built) markLinked(p *Page, to *node) {
	if p.doc.Kind == format.HTML && to != p.file && !to.isLinked.Load() {
		to.isLinked.Store(true)
	}
}

// noteLink counts an absolute link towards the page that it leads to, though it is checked on the web.
func (b *built) noteLink(p *Page, url string) {
	if to, ok := b.own(url); ok {
		if found := b.file(to.path); found != nil {
			b.markLinked(p, found)
		}
	}
}

// unlinkedByDesign matches the pages that hosts, search engines and scripts ask for by name.
var unlinkedByDesign = memo.Regexp(`(^index|^genindex|^py-modindex|(^|/)([45]\d\d(/index)?|search|toc|google[0-9a-f]+|yandex_\w+))\.html?$`)

// Orphans returns the pages of built sites that no other page links to, for
// each site of which the links of every page were followed.
func (s *Sites) Orphans() (orphans []string) {
	for site := range s.built.Values() {
		orphans = append(orphans, site.orphans()...)
	}
	slices.Sort(orphans)
	return orphans
}

func (b *built) orphans() (orphans []string) {
	whole := true
	b.root.walk(func(file *node) {
		if format.Named(file.name) != format.HTML {
			return
		}
		whole = whole && file.isRead.Load()
		name, _ := file.under(b.root)
		if whole && !file.isLinked.Load() && !unlinkedByDesign().MatchString(name) && file.anchors() != nil && !file.anchors().Forwards {
			orphans = append(orphans, file.shown)
		}
	})
	if !whole {
		return nil
	}
	return orphans
}
