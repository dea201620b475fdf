package crawl

import (
	"bytes"
	"crypto/rand"
	"strings"

	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/internal/page/judge"
	"github.com/holdfast/holdfast/internal/web"
	"github.com/holdfast/holdfast/internal/web/fetch"
	"github.com/holdfast/holdfast/link"
)

// A madeUp is what a host gave for a path that it cannot have.
type madeUp struct {
	url    link.URL
	answer *judge.Answer // nil if there was none
}

// judgeChain gives the verdict on a chain's last answer. A link that passes
// through another host is no better than the link to that host would be.
func (r *run) judgeChain(chain *web.Chain) link.Finding {
	f := r.judge(chain.Start(), chain.Response)
	for i := 1; i < len(chain.Hops) && f.Verdict.Works(); i++ {
		if u := chain.Hops[i].URL; u.PaceKey() != chain.Hops[i-1].URL.PaceKey() {
			f = r.judge(u, chain.Response)
		}
	}
	return f
}

// judge gives the verdict on a link that led to a response. A suspect page is compared with a made-up one.
func (r *run) judge(cited link.URL, response *web.Response) link.Finding {
	if f, ok := neverCame(response); ok {
		return f
	}
	f, suspect := judge.Judge(cited, response.Answer)
	if !suspect {
		return f
	}
	// A host is asked once, unless that settles nothing and the link is in a part of the site that may answer otherwise.
	section := sectionOf(cited)
	for _, key := range []string{cited.Origin(), section} {
		other, err := r.madeUp.Get(key, func() (madeUp, error) { return r.askMadeUp(section) })
		if err != nil {
			// The doubt can be settled later, and till then the page must not pass for good.
			return r.finding(err)
		}
		if other.answer != nil {
			f = judge.Compare(cited, response.Answer, other.url, other.answer)
		}
		if f.Verdict == link.Dead || sectionOf(other.url) == section {
			break
		}
	}
	return f
}

// neverCame returns the finding for a page that broke off before its first byte.
func neverCame(response *web.Response) (link.Finding, bool) {
	served := response.Status/100 == 2 && response.Wall == "" && document.MayRead(response.Header.Get("Content-Type"))
	if !served || !response.Wire.BrokeOff() || len(bytes.TrimSpace(response.Body)) > 0 {
		return link.Finding{}, false
	}
	reason := link.Reset
	if response.Wire.Cut == fetch.CutTime {
		reason = link.Timeout
	}
	f := link.Because(reason, "the body never came")
	f.Status = response.Status
	return f, true
}

// sectionOf returns the top folder that u is in, as a URL.
func sectionOf(u link.URL) string {
	top, rest, _ := strings.Cut(u.Path()[1:], "/")
	if rest == "" {
		return u.Origin() + "/"
	}
	return u.Origin() + "/" + top + "/"
}

// askMadeUp returns an error only if asking again might bring an answer.
func (r *run) askMadeUp(section string) (madeUp, error) {
	u := link.URL(section + strings.ToLower(rand.Text()))
	chain, err := r.web.Follow(r.ctx, web.Request{URL: u, Retry: web.Usual}, func(ref link.Ref) bool {
		source, _ := r.opts.Sources.Match(ref)
		return source != nil
	})
	response := chain.Response
	defer response.Close()
	if web.IsTransient(err) {
		return madeUp{}, err
	}
	if response != nil {
		return madeUp{u, &judge.Answer{URL: response.URL, Status: response.Status, Page: response.Page}}, nil
	}
	return madeUp{url: u}, nil
}
