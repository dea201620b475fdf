package crawl

import (
	"cmp"
	"errors"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/internal/page/judge"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/web"
	"github.com/holdfast/holdfast/link"
)

// A captureKey tells apart the captures that one run may make of a URL.
type captureKey struct {
	url             link.URL
	beside, private bool
}

func (n *need) captureKey(u link.URL) captureKey { return captureKey{u, n.beside, n.private} }

// load asks once for each URL, be it cited, linked or an asset, and not at all while its capture is fresh.
func (p *archivePolicy) load(u link.URL, n need) outcome {
	key := n.captureKey(u)
	promise, first := p.captures.Claim(key)
	if first {
		o := p.capture(u, n)
		o.asAsset = n.asset
		p.captures.Fulfil(key, o, o.askAgain())
		return o
	}
	o := await(n, promise)
	switch {
	case o.kept == nil:
	case !p.web.Fresh(u, o.at, n.maxAge), o.asAsset && !n.asset && !p.isSettled(o.Finding) && isPage(o.kept.ContentType):
		// It was taken as an asset, for which an older capture will do, and nothing is drawn.
		p.captures.Forget(key)
		return p.load(u, n)
	case n.read != nil:
		// A revisit can be read only once its original is indexed.
		if err := errors.Join(p.store.Sync(), p.readStored(*o.kept, n)); err != nil {
			return p.capture(u, n)
		}
	}
	return o
}

// capture makes a capture of u, unless one in the store will do.
func (p *archivePolicy) capture(u link.URL, n need) outcome {
	newest, found, err := p.store.Newest(u, n.standing(), time.Time{})
	if err != nil {
		return outcome{Finding: p.finding(err), at: time.Now()}
	}
	n.undrawn = newest.NotRendered != ""
	if found && p.standsIn(newest, n) && p.readStored(newest.Record, n) == nil {
		o := storedOutcome(newest)
		if newest.Record.Type == warc.Resource {
			o.source, o.key = p.opts.Sources.Named(newest.Via), newest.Record.URL
		}
		return o
	}

	n.undrawn = false
	_, n.route = u.CutRoute()
	req := p.request(u, n)
	req.Record, req.Limit, req.Referrer = true, n.budget.limit, n.referrer
	req.Retry |= web.OnCut
	o := p.follow(req, n)
	o.citedRoute = n.route
	n.budget.spend(o.size)
	if o.record == nil || o.Reason.Unasked() {
		return o
	}
	if !o.isGood() || found && p.isWorse(o, newest, n) {
		p.saveBad(o)
		return o
	}
	o.kept, o.change = cmp.Or(o.drawn, o.record), link.New
	if found {
		o.change, o.sameAs = p.change(newest, *o.kept, n)
	}
	if n.route != "" || o.route != "" {
		p.saveRoute(u, o)
	} else {
		p.saveGood(o, n.standing())
	}
	return o
}

// isWorse reports whether a working link's answer must not displace its newest capture.
func (r *run) isWorse(o outcome, newest storage.Copy, n need) bool {
	if n.asset && !isPage(newest.Record.ContentType) && isPage(o.record.ContentType) {
		return true // a file has given way to an error page
	}
	if o.NotRendered != "" && newest.Rendered {
		return true
	}
	if !o.hollow || o.record.Digest == newest.Record.Digest {
		return false
	}
	stored := r.storedAnswer(newest.URL, n)
	return stored != nil && !judge.Hollow(stored)
}

// standsIn reports whether a stored capture makes a request needless.
func (r *run) standsIn(c storage.Copy, n need) bool {
	if c.Fallback || !r.web.Fresh(c.URL, c.At, n.maxAge) {
		return false
	}
	if !n.asset && !n.beside && isPage(c.Record.ContentType) && !r.isSettled(c.Finding) {
		return false
	}
	if !c.Private || c.Record.Type == warc.Resource {
		return true
	}
	// What was seen in private stands in only where it would be so again, or exports would lack a public page.
	return r.web.IsPrivate(r.request(c.URL, n)) || r.opts.HasSecretsFor(c.Record.URL)
}

func storedOutcome(c storage.Copy) outcome {
	return outcome{Finding: c.Finding, at: c.At, kept: &c.Record, change: link.Unchanged}
}

func isPage(contentType string) bool { return document.KindOf(contentType, nil) == document.HTML }

// isGood reports whether the outcome's record is all of a working link's content.
func (o *outcome) isGood() bool {
	whole := !o.record.Truncated && !o.part && o.warning != link.WarnTruncated
	return whole && o.Verdict.Works()
}

// saveGood makes an outcome's record the capture of every URL on the way to it.
// Each is dated by its own request, so that two chains that meet do not take each other's place.
func (r *run) saveGood(o outcome, standing storage.Standing) {
	save := func(u link.URL, at time.Time, standing storage.Standing, f link.Finding) {
		r.store.SaveCapture(storage.Capture{URL: u, At: at, RecordID: o.record.ID, Drawing: o.drawing, SameAs: o.sameAs, Standing: standing, Finding: f})
	}
	for i, hop := range o.chain.Hops {
		save(hop.URL, hop.Began, standing, o.chain.FindingAt(i, o.atEnd))
	}
	save(o.chain.End, o.chain.Began, standing, o.atEnd)
	if o.key != "" && o.key != o.chain.End {
		save(o.key, o.chain.Began, storage.Good, o.atEnd)
	}
}

// saveRoute makes an outcome the capture of u alone, since the URLs on its way have other routes too.
// The shell is also kept for its own URL, unless that has a capture.
func (r *run) saveRoute(u link.URL, o outcome) {
	r.store.SaveCapture(storage.Capture{URL: u, At: o.at, RecordID: o.record.ID, Drawing: o.drawing, SameAs: o.sameAs, Standing: storage.Good, Finding: o.Finding})
	if _, found, err := r.store.Newest(o.chain.End, storage.Good, time.Time{}); found || err != nil || u == o.chain.End {
		return
	}
	f := o.atEnd
	if f.Rendered {
		f.Rendered, f.NotRendered = false, onlyByRoute
	}
	r.store.SaveCapture(storage.Capture{URL: o.chain.End, At: o.chain.Began, RecordID: o.record.ID, Standing: storage.Good, Finding: f})
}

// saveBad keeps an outcome's record as evidence, which displaces nothing.
func (r *run) saveBad(o outcome) {
	c := storage.Capture{URL: link.Ref{URL: o.chain.Start(), Fragment: o.citedRoute}.Page(), At: o.at, RecordID: o.record.ID, Drawing: o.drawing, Standing: storage.Bad, Finding: o.Finding}
	r.store.SaveCapture(c)
	if o.key != "" && o.key != c.URL {
		c.URL, c.Finding = o.key, o.atEnd
		r.store.SaveCapture(c)
	}
}

// A byteBudget is the bytes that a page and its assets may still take.
type byteBudget struct{ bytes atomic.Int64 }

func (e *Engine) newBudget() *byteBudget {
	b := new(byteBudget)
	b.bytes.Store(e.opts.MaxSize)
	return b
}

func (b *byteBudget) left() int64   { return max(b.bytes.Load(), 0) }
func (b *byteBudget) spend(n int64) { b.bytes.Add(-n) }

// limit returns how much to read of an answer that is to be kept.
func (b *byteBudget) limit(status int, header http.Header) int64 {
	left := b.left()
	length, _ := strconv.ParseInt(header.Get("Content-Length"), 10, 64)
	switch {
	case status/100 != 2:
		return judge.SniffLimit
	case length <= left:
		return left
	case document.MayRead(header.Get("Content-Type")):
		return min(judge.SniffLimit, left)
	}
	return 0 // what cannot be kept whole is not worth the download
}
