package crawl

import (
	"context"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// shellText is the most text that a page of scripts has if they make its content, anchors included.
const shellText = 80

// fragmentOf returns a cited URL's fragment, unless every page has that one.
func fragmentOf(cited string) string {
	if !strings.Contains(cited, "#") {
		return ""
	}
	ref, _ := link.Parse(cited)
	if _, always := document.FragmentNames(ref.Fragment); always {
		return ""
	}
	return ref.Fragment
}

func fragmentsOf(mentions []link.Mention) []string {
	var fragments []string
	for _, mention := range mentions {
		if fragment := fragmentOf(mention.URL); fragment != "" {
			fragments = append(fragments, fragment)
		}
	}
	slices.Sort(fragments)
	return slices.Compact(fragments)
}

func anchorsOf(page *document.Page, whole bool) *storage.Anchors {
	if page.Kind != document.HTML || !whole || page.Scripts && len(page.Text) < shellText {
		return &storage.Anchors{Open: true}
	}
	return storage.NewAnchors(page.Anchors)
}

// lacks reports whether the page is known not to have a fragment.
func (v *visit) lacks(fragment string) bool { return isMissing(v.check.Anchors, fragment) }

func isMissing(anchors *storage.Anchors, fragment string) bool {
	if anchors == nil || fragment == "" {
		return false
	}
	names, _ := document.FragmentNames(fragment)
	return !slices.ContainsFunc(names, anchors.Has)
}

// knowsAnchors reports whether the last check settles the cited fragments. A
// missing one is a failure, and so is asked about in every run.
func (v *visit) knowsAnchors() bool {
	r, last := v.run, v.prior.Last
	if len(v.fragments) == 0 || !last.Verdict.Works() {
		return true
	}
	if last.Anchors == nil {
		source := r.opts.Sources.Named(last.Via)
		_, asks := source.(sources.Anchorer)
		return source != nil && !asks && !(r.opts.Fragments && source.Info().KeepPage)
	}
	return r.during(last.At) && last.Via == link.ViaWeb ||
		!slices.ContainsFunc(v.fragments, func(fragment string) bool { return isMissing(last.Anchors, fragment) })
}

// askAnchors has a source look for the cited fragments, if it can.
func (v *visit) askAnchors(ctx context.Context, l loaded) {
	anchorer, ok := l.source.(sources.Anchorer)
	if !ok || len(v.fragments) == 0 {
		return
	}
	var present []string
	for _, fragment := range v.fragments {
		if has, err := anchorer.HasAnchor(ctx, v.run.Fetcher(l.source.Info()), l.key, fragment); has || err != nil {
			present = append(present, fragment)
		}
	}
	v.check.Anchors = storage.NewAnchors(present)
}
