package crawl

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"strings"

	"github.com/holdfast/holdfast/internal/page/judge"
	"github.com/holdfast/holdfast/internal/web/fetch"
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
	if a.Status/100 == 2 && a.wall == "" && a.brokeOff() && mayParse(a.Header.Get("Content-Type")) && len(bytes.TrimSpace(a.Body)) == 0 {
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
	// A host is asked once, unless that settles nothing and the link is in a part of the site that may answer otherwise.
	section := sectionOf(cited)
	settled := f
	for _, key := range []string{cited.Origin(), section} {
		probe := r.probes.do(key, func() madeUp { return r.askMadeUp(ctx, section) })
		var failure *link.Failure
		if probe.err != nil && (!errors.As(probe.err, &failure) || heldUp(failure)) {
			// The doubt can be settled later, and till then the page must not pass for good.
			r.probes.forget(key)
			return r.finding(probe.err)
		}
		if probe.answer != nil {
			settled = judge.Compare(cited, &a.Answer, probe.url, probe.answer)
		}
		if settled.Verdict == link.Dead || sectionOf(probe.url) == section {
			break
		}
	}
	return settled
}

// sectionOf returns the top folder that u is in, as a URL.
func sectionOf(u link.URL) string {
	top, rest, _ := strings.Cut(u.Path()[1:], "/")
	if rest == "" {
		return u.Origin() + "/"
	}
	return u.Origin() + "/" + top + "/"
}

func (r *run) askMadeUp(ctx context.Context, section string) madeUp {
	u := link.URL(section + strings.ToLower(rand.Text()))
	c := &chain{engine: r.Engine, start: u, maxHops: maxHops, template: call{limit: func(int, http.Header) int64 { return glance }}}
	c.divert = func(ref link.Ref) bool {
		source, _ := r.opts.Sources.Match(ref)
		return source != nil
	}
	a, err := c.follow(ctx)
	if a == nil {
		return madeUp{url: u, err: err}
	}
	defer a.close()
	return madeUp{u, &judge.Answer{URL: a.URL, Status: a.Status, Page: a.Page}, nil}
}
