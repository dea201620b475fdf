package crawl

import (
	"net/http"

	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/internal/page/judge"
	"github.com/holdfast/holdfast/internal/web"
	"github.com/holdfast/holdfast/link"
)

// A checkPolicy wants a verdict, and reads no more of a page than that takes.
type checkPolicy struct{ *loader }

func newCheckPolicy(r *run) *checkPolicy { return &checkPolicy{newLoader(r, verdictsOnly)} }

func (*checkPolicy) fromCache(*visit) bool                { return true }
func (*checkPolicy) admit(*visit) admission               { return atOnce }
func (*checkPolicy) parts() document.Part                 { return 0 }
func (*checkPolicy) read(*visit, Content, *document.Page) {}
func (*checkPolicy) lingers() bool                        { return false }
func (*checkPolicy) commit(*visit) error                  { return nil }
func (*checkPolicy) describe(*visit, *link.Result)        {}
func (*checkPolicy) openLanes(most int) int               { return most }

func (p *checkPolicy) load(u link.URL, n need) outcome {
	req := p.request(u, n)
	_, n.route = u.CutRoute()
	mayDraw := n.route != "" || p.opts.Render == RenderAlways
	if n.read != nil {
		req.Retry |= web.OnCut
	}
	req.OnlyVerdict = n.read == nil && !mayDraw
	req.Limit = func(status int, header http.Header) int64 {
		parsed := document.MayRead(header.Get("Content-Type"))
		switch {
		case status/100 != 2:
			return judge.SniffLimit
		case n.read != nil && (parsed || n.anyKind), mayDraw && parsed:
			return min(document.MaxSize, p.opts.MaxSize)
		case parsed:
			return min(judge.SniffLimit, p.opts.MaxSize)
		}
		return 0
	}
	return p.follow(req, n)
}

func (p *checkPolicy) complete(v *visit) {
	if !v.outcome.Verdict.Works() {
		return
	}
	if source := v.outcome.source; source != nil && v.needsPageOf(source) {
		v.loadBeside()
	}
	// A check learns nothing of assets, so what an archive run knew stands.
	v.check.Settled, v.check.MissingAssets = v.prior.Last.Settled, v.prior.Last.MissingAssets
}
