package crawl

import (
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
	last := v.prior.Last
	if len(v.fragments) == 0 || !last.Verdict.Works() {
		return true
	}
	if last.Anchors == nil {
		source := v.opts.Sources.Named(last.Via)
		if source == nil {
			return false
		}
		_, canAsk := source.(sources.Anchorer)
		return !canAsk && !v.needsPageOf(source)
	}
	if v.web.During(last.At) && last.Via == link.ViaWeb {
		return true
	}
	return !slices.ContainsFunc(v.fragments, func(fragment string) bool { return isMissing(last.Anchors, fragment) })
}

// needsPageOf reports whether the cited fragments are to be looked for on the page of a link that a source answers.
func (v *visit) needsPageOf(source sources.Source) bool {
	return len(v.fragments) > 0 && v.opts.Fragments && source.Info().KeepPage
}

// askAnchors has the source that answered look for the cited fragments, if it can.
func (v *visit) askAnchors() {
	source := v.outcome.source
	anchorer, ok := source.(sources.Anchorer)
	if !ok || len(v.fragments) == 0 {
		return
	}
	var possible []string
	for _, fragment := range v.fragments {
		has, err := anchorer.HasAnchor(v.ctx, v.Fetcher(source.Info()), v.outcome.key, fragment)
		if has || err != nil {
			possible = append(possible, fragment)
		}
		if err != nil {
			v.anchorsUnsure = true
		}
	}
	v.check.Anchors = storage.NewAnchors(possible)
}
