package crawl

import (
	"cmp"
	"time"

	"github.com/holdfast/holdfast/internal/memo"
	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
)

// An archivePolicy keeps each page with its assets, and each source's document.
type archivePolicy struct {
	*loader
	captures memo.Memo[captureKey, outcome]
	assets   memo.Memo[assetKey, keptAsset]
}

func newArchivePolicy(r *run) *archivePolicy {
	p := &archivePolicy{loader: newLoader(r, withDocuments)}
	p.captures.Size = remembered / 4
	p.assets.Size = remembered
	return p
}

func (p *archivePolicy) fromCache(v *visit) bool {
	if !v.prior.Last.Settled && !p.opts.NoAssets {
		return false
	}
	newest, found, err := p.store.Newest(v.url, storage.Good, time.Time{})
	if err != nil || !found || !p.standsIn(newest, need{maxAge: p.opts.MaxAge.Captures, private: v.isPrivate()}) {
		return false
	}
	v.outcome = storedOutcome(newest)
	return true
}

func (*archivePolicy) admit(*visit) admission { return atOnce }

func (p *archivePolicy) parts() document.Part {
	if p.opts.NoAssets {
		return 0
	}
	return document.Assets
}

func (p *archivePolicy) read(v *visit, c Content, page *document.Page) {
	if !p.opts.NoAssets {
		v.assets = assetsOfPage(page, c.URL)
	}
}

func (*archivePolicy) lingers() bool { return true }

func (p *archivePolicy) complete(v *visit) {
	if !v.outcome.Verdict.Works() {
		return
	}
	settled := v.outcome.source == nil || p.keepBeside(v)
	if !p.opts.NoAssets {
		v.check.Settled = p.keepAssets(v) && settled
	}
}

// keepBeside keeps the page or the file that belongs beside a source's document.
// It reports whether that is not worth another try.
func (p *archivePolicy) keepBeside(v *visit) (settled bool) {
	u := cmp.Or(v.outcome.FinalURL, v.url)
	_, target := p.opts.Sources.Match(link.Ref{URL: u})
	if !target.KeepFile && !v.outcome.source.Info().KeepPage {
		return true
	}
	page := v.loadBeside()
	if target.KeepFile && page.kept == nil {
		// The file is what was cited, so the document does not make up for it.
		_, held, _ := p.store.Newest(u, storage.Beside, time.Time{})
		if !held {
			v.check.MissingAssets = append(v.check.MissingAssets, u)
		}
	}
	return page.Verdict != link.Unknown
}

// commit sees to it that nothing is reported as captured which a kill could still lose.
func (p *archivePolicy) commit(v *visit) error {
	if !v.learned {
		return nil
	}
	return p.store.Sync()
}

func (p *archivePolicy) describe(v *visit, result *link.Result) {
	result.Archive = p.archived(v)
	if len(result.Archive.MissingAssets) > 0 {
		result.Warnings = append(result.Warnings, link.WarnAssetsMissing)
	}
}

func (p *archivePolicy) archived(v *visit) *link.Archived {
	if o := v.outcome; o.kept != nil {
		return &link.Archived{Change: o.change, CapturedAt: o.at.UTC().Truncate(time.Second), MissingAssets: v.check.MissingAssets}
	}
	if v.url != "" {
		if newest, found, _ := p.store.Newest(v.url, storage.Good, time.Time{}); found {
			return &link.Archived{Change: link.Stale, CapturedAt: newest.At.Truncate(time.Second)}
		}
	}
	return &link.Archived{Change: link.Uncaptured}
}

// openLanes leaves room for the hosts of assets, and for tasks that take twice the memory of a check's.
func (*archivePolicy) openLanes(most int) int { return min(most-most/4, 750) }
