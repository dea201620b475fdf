package crawl

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"strings"
	"sync"
	"time"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/internal/page/judge"
	"github.com/holdfast/holdfast/internal/storage/recorded"
	"github.com/holdfast/holdfast/internal/web"
	"github.com/holdfast/holdfast/internal/web/fetch"
	"github.com/holdfast/holdfast/link"
)

// A madeUp is what a host gave for a path that it cannot have.
type madeUp struct {
	url    link.URL
	answer *judge.Answer // nil if there was none
}

// judgeChain gives the verdict on a chain's last answer.
func (r *run) judgeChain(chain *web.Chain, n need) link.Finding {
	if f, ok := neverCame(chain.Response); ok {
		return f
	}
	return r.judgeAlong(chain, chain.Response.Answer, n)
}

// judgeAlong judges what stands at a chain's end. A link that passes through
// another host is no better than the link to that host would be.
func (r *run) judgeAlong(chain *web.Chain, answer *judge.Answer, n need) link.Finding {
	cited := judge.Cited{URL: chain.Start(), Texts: n.texts}
	if r.hasCaptures && !n.asset {
		cited.Stored = sync.OnceValue(func() *judge.Answer { return r.storedAnswer(chain.Start(), n) })
	}
	f := r.judge(cited, answer, n)
	for i := 1; i <= len(chain.Hops) && f.Verdict.Works(); i++ {
		cited.URL = chain.End
		if i < len(chain.Hops) {
			cited.URL = chain.Hops[i].URL
		}
		if cited.URL.PaceKey() != chain.Hops[i-1].URL.PaceKey() {
			f = r.judge(cited, answer, n)
		}
	}
	return f
}

// storedAnswer returns u's newest good capture, or nil if it has none that can be read.
func (r *run) storedAnswer(u link.URL, n need) *judge.Answer {
	newest, found, _ := r.store.Newest(u, n.standing(), time.Time{})
	if !found || newest.Record.Type == warc.Resource {
		return nil
	}
	stored, err := recorded.Read(r.store.Reader, newest.Record)
	if err != nil {
		return nil
	}
	return stored.Answer
}

// judge gives the verdict on a link that led to an answer. A page in doubt is compared with a made-up one.
func (r *run) judge(cited judge.Cited, answer *judge.Answer, n need) link.Finding {
	f, doubt := cited.Judge(answer)
	// A frame or a sitemap has no title to vouch with.
	if doubt == judge.NoDoubt || doubt == judge.Slight && (n.asset || n.anyKind || n.seed) {
		return f
	}
	root := cited.URL.Origin() + "/"
	compared, err := r.compareIn(root, cited, answer, n)
	if err == nil && doubt == judge.Serious && compared.Verdict != link.Dead && sectionOf(cited.URL) != root {
		// A part of the site may have an error page of its own.
		var inSection link.Finding
		inSection, err = r.compareIn(sectionOf(cited.URL), cited, answer, n)
		if inSection.Verdict == link.Dead {
			compared = inSection
		}
	}
	if err == nil {
		return compared
	}
	heldUp := r.finding(err)
	if doubt == judge.Slight {
		return f
	}
	return heldUp // The doubt can be settled later, and till then the page must not pass for good.
}

// compareIn judges an answer by what a made-up path in a folder gives. Each folder is asked once.
func (r *run) compareIn(folder string, cited judge.Cited, answer *judge.Answer, n need) (link.Finding, error) {
	key := madeUpKey{folder: cmp.Or(n.routes, folder), drawn: n.drawn || n.scriptHops > 0}
	other, err := r.madeUp.Get(key, func() (madeUp, error) { return r.askMadeUp(key) })
	if err != nil {
		return link.Finding{}, err
	}
	return cited.Compare(answer, other.url, other.answer), nil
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

// sectionOf returns the top folder that u is in, as a URL. One with a number is
// passed over for the root, since /4711/ANY-SLUG may give the very page.
func sectionOf(u link.URL) string {
	top, rest, _ := strings.Cut(u.Path()[1:], "/")
	if rest == "" || strings.ContainsAny(top, "0123456789") {
		return u.Origin() + "/"
	}
	return u.Origin() + "/" + top + "/"
}

// A madeUpKey names a folder, or the start of an app's routes, and says whether a browser draws its pages.
type madeUpKey struct {
	folder string
	drawn  bool
}

// askMadeUp returns an error only if asking again might bring an answer.
func (r *run) askMadeUp(key madeUpKey) (madeUp, error) {
	u, route := link.URL(key.folder + strings.ToLower(rand.Text())).CutRoute()
	answer, err := r.askMadeUpAt(link.Ref{URL: u, Fragment: route}, key.drawn, 0)
	if answer != nil {
		answer = &judge.Answer{URL: answer.URL, Status: answer.Status, Page: answer.Page}
	}
	return madeUp{asPath(u, route), answer}, err
}

// askMadeUpAt returns where a made-up address leads, after so many scripts have sent the reader on.
// Only the answer's URL, Status and Page last.
func (r *run) askMadeUpAt(ref link.Ref, drawn bool, scriptHops int) (*judge.Answer, error) {
	chain, err := r.web.Follow(r.ctx, web.Request{URL: ref.URL, Retry: web.Usual, OnlyVerdict: !drawn}, func(ref link.Ref) bool {
		source, _ := r.opts.Sources.Match(ref)
		return source != nil
	})
	response := chain.Response
	defer response.Close()
	switch {
	case web.IsTransient(err):
		return nil, err
	case response == nil, response.Wall != "":
		return nil, nil
	case drawn:
		return r.drawMadeUp(response, routeAt(chain, ref.Fragment), scriptHops)
	}
	return response.Answer, nil
}
