package crawl

import (
	"github.com/holdfast/holdfast/internal/web"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// match returns the source that takes ref in this run, or nil. A run that follows
// links needs pages, and so has them wherever they tell the truth.
func (r *run) match(ref link.Ref) (sources.Source, sources.Target) {
	source, target := r.opts.Sources.Match(ref)
	if r.followsLinks && target.Crawlable {
		return nil, sources.Target{}
	}
	return source, target
}

// isJudge reports whether a source's links are loaded as pages.
func isJudge(source sources.Source) bool {
	_, ok := source.(sources.Judge)
	return ok
}

// pacedBy returns the source at whose pace u is loaded, or nil for an ordinary page.
func (r *run) pacedBy(u link.URL) *sources.Info {
	judge := r.opts.Sources.Judge(u)
	if judge == nil || r.followsLinks {
		return nil
	}
	info := judge.Info()
	return &info
}

// judgeBySource gives the verdict on a chain's last answer, after the first word of its source if that is a [sources.Judge].
func (r *run) judgeBySource(chain *web.Chain, n need) link.Finding {
	response := chain.Response
	judge := r.opts.Sources.Judge(response.URL)
	if judge == nil {
		return r.judgeChain(chain, n)
	}
	f, settled := judge.Judge(&sources.Response{URL: response.URL, Status: response.Status, Header: response.Header, Body: response.Body})
	if !settled || response.Unmodified {
		f = r.judgeChain(chain, n)
	}
	f.Via = judge.Info().Name
	return f
}
