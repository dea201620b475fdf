package site

import (
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/holdfast/holdfast/internal/input/extract/format"
	"github.com/holdfast/holdfast/internal/memo"
	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/link"
)

// An outline is a [format.Outline] to look anchors up in.
type outline struct {
	format.Outline
	folded func() map[string]bool
}

func newOutline(of format.Outline) *outline {
	slices.Sort(of.Anchors)
	return &outline{of, sync.OnceValue(func() map[string]bool {
		folded := make(map[string]bool, len(of.Anchors))
		for _, anchor := range of.Anchors {
			folded[fold(anchor)] = true
		}
		return folded
	})}
}

func (o *outline) has(anchor string) bool {
	_, found := slices.BinarySearch(o.Anchors, anchor)
	return found
}

// fold keeps what all ways of making an anchor from a heading have in common.
func fold(anchor string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFD.String(anchor))
}

// anchors returns nil for a file whose fragments are not checked.
func (n *node) anchors() *outline {
	n.outlining.Do(func() {
		kind := format.Named(n.name)
		if kind != format.HTML && !kind.IsMarkdown() {
			return
		}
		data, err := n.tree.files.Read(n.path)
		if found, ok := format.ReadOutline(kind, data); ok && err == nil {
			n.outline = newOutline(found)
		}
	})
	return n.outline
}

// arrive is the lead to a file or folder that exists.
func (p *Page) arrive(found *node, to reference) Lead {
	lead := Lead{Reason: link.OK, Target: to.target(found.shown)}
	if found.isDir {
		found = found.first("index.html", "README.md", "readme.md", "index.md", "_index.md")
	}
	if to.fragment == "" || !found.isFile() {
		return lead
	}
	anchors := found.anchors()
	if anchors == nil || anchors.Forwards || anchors.has(to.fragment) {
		return lead
	}
	names, always := document.FragmentNames(to.fragment)
	if always || slices.ContainsFunc(names, anchors.has) {
		return lead
	}
	isSource := p.isSource() && !p.IsBuilt()
	isMarkdown := format.Named(found.name).IsMarkdown()
	decoded := link.Unescape(to.fragment)
	switch {
	case isMarkdown && !isSource && anchors.has(strings.TrimPrefix(strings.ToLower(decoded), "user-content-")): // as GitHub does
	case isMarkdown && isSource && p.source.ownSlugs && anchors.folded()[fold(decoded)]:
	case isMarkdown && footnote().MatchString(decoded):
	case isSource && (anchors.Partial || !isMarkdown || p.source.globalAnchors):
		lead.Reason, lead.Detail = link.Unresolved, addedByBuild
	default:
		lead.Reason, lead.Detail = link.FragmentMissing, lead.Target
	}
	return lead
}

const addedByBuild = "the build may add that anchor"

var footnote = memo.Regexp(`^(user-content-)?fn(ref)?[:-]`)
