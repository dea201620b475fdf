package crawl

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"strings"

	"github.com/holdfast/holdfast/crawl/fetch"
	"github.com/holdfast/holdfast/crawl/judge"
	"github.com/holdfast/holdfast/link"
)

// A madeUp is what a host gave for a path that it cannot have.
type madeUp struct {
	url    link.URL
	answer *judge.Answer // nil if there was none
	err    error
}

// judgeChain gives the verdict on a chain's last answer. A link that passes
// through another host is no better than the link to that host would be.
func (r *run) judgeChain(ctx context.Context, c *chain, a *answer) link.Finding {
	f := r.judge(ctx, c.start, a)
	for i := 1; i < len(c.hops) && f.Verdict.Works(); i++ {
		if u := c.hops[i].url; u.PaceKey() != c.hops[i-1].url.PaceKey() {
			f = r.judge(ctx, u, a)
		}
	}
	return f
}

// judge gives the verdict on a link that led to a. A suspect page is compared with a made-up one.
func (r *run) judge(ctx context.Context, cited link.URL, a *answer) link.Finding {
	if a.Status/100 == 2 && a.wall == "" && a.brokeOff() && mayParse(a.Header) && len(bytes.TrimSpace(a.Body)) == 0 {
		f := link.Because(link.Reset, "the body never came")
		if a.response.Cut == fetch.CutTime {
			f = link.Because(link.Timeout, f.Detail)
		}
		f.Status = a.Status
		return f
	}
	f, suspect := judge.Judge(cited, &a.Answer)
	if !suspect {
		return f
	}
	probe := r.probes.do(cited.Origin(), func() madeUp { return r.askMadeUp(ctx, cited) })
	var failure *link.Failure
	if probe.err != nil && (!errors.As(probe.err, &failure) || failure.Reason.Unasked() || failure.Reason == link.Throttled) {
		// The doubt can be settled later, and till then the page must not pass for good.
		r.probes.forget(cited.Origin())
		return r.finding(probe.err)
	}
	if probe.answer == nil {
		return f
	}
	return judge.Compare(cited, &a.Answer, probe.url, probe.answer)
}

func (r *run) askMadeUp(ctx context.Context, like link.URL) madeUp {
	u := link.URL(like.Origin() + "/" + strings.ToLower(rand.Text()))
	c := &chain{engine: r.Engine, start: u, maxHops: maxHops, template: call{limit: func(int, http.Header) int64 { return glance }}}
	c.divert = func(ref link.Ref) bool {
		source, _ := r.opts.Sources.Match(ref)
		return source != nil
	}
	a, err := c.follow(ctx)
	if a == nil {
		return madeUp{err: err}
	}
	defer a.close()
	return madeUp{u, &judge.Answer{URL: a.URL, Status: a.Status, Page: a.Page}, nil}
}
