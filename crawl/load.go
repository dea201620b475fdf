package crawl

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/memo"
	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/internal/page/judge"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/web"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// A need is what a caller wants of a URL besides its verdict.
type need struct {
	// read, if set, gets the content of a working link, if package document reads its kind or anyKind is set.
	read    func(Content)
	anyKind bool
	// parts are what read will want of a page.
	parts document.Part
	// texts are the words that the URL was cited with.
	texts []string
	// seed says that the user named the URL as the start of a crawl, and so vouches for it.
	seed bool
	// beside loads the page even if a source answers for it.
	beside bool
	// private says that the URL was reached through a secret.
	private bool
	// refusedBefore says that the URL was turned away when it was last asked.
	refusedBefore bool
	// yield, if set, gives up the caller's turn in its lane.
	yield func()

	// route is the one that the page is opened with, and hops the way that scripts have led so far.
	route      string
	hops       []web.Hop
	scriptHops int
	// drawn says that a browser drew the page that is being judged. If it has a route,
	// routes is how those of its app start, as in "https://example.org/#/".
	drawn  bool
	routes string
	// undrawn says that the page is read without what its script would draw.
	undrawn bool

	// The rest matters only where pages are kept.

	// maxAge is how old a capture may be to stand in for a request.
	maxAge time.Duration
	budget *byteBudget
	asset  bool
	// referrer is the document that loads an asset.
	referrer link.URL
}

func (n *need) standing() storage.Standing {
	if n.beside {
		return storage.Beside
	}
	return storage.Good
}

// await waits for another task's work, without holding up the caller's lane.
func await(n need, promise *memo.Promise[outcome]) outcome {
	if n.yield != nil {
		n.yield()
	}
	o, _ := promise.Wait()
	return o
}

// Content is a page's body, with the content encoding undone.
type Content struct {
	URL   link.URL // after redirects
	Type  string
	Body  []byte
	Whole bool // false if it broke off, or is past the 16 MiB that parsers see
	// Private says that it took a secret to read, so that what it links to is private too.
	Private bool

	digest string
	// page, if set, has the parts that the need named.
	page *document.Page
	// drawn says that a browser drew it, and undrawn that it lacks what one would.
	drawn, undrawn bool
}

// clone returns content that outlives the response whose memory it shares.
func (c Content) clone() Content {
	c.Body, c.page = bytes.Clone(c.Body), nil
	return c
}

// An outcome is where a URL led.
type outcome struct {
	link.Finding
	at      time.Time
	warning link.Warning

	// chain is the way there, if it was asked, and atEnd the finding for its last URL.
	chain *web.Chain
	atEnd link.Finding
	// source answered, about key. If it declined, the link is to be loaded as a page.
	source   sources.Source
	key      link.URL
	declined bool

	// record has the content that came, if that was recorded, and size is the bytes that it took.
	record *storage.Record
	size   int64
	// part says that it is only a range of the file, and hollow that it is a page without prose.
	part, hollow bool
	// drawing is what a browser made of it with route, if that was recorded, and drawn the record of its HTML.
	drawing storage.Drawing
	drawn   *storage.Record
	route   string
	// citedRoute is the route that was asked for, and asAsset says that another page asked.
	citedRoute string
	asAsset    bool
	// kept is the good capture that was made or trusted, and change how it differs from the one before.
	kept   *storage.Record
	change link.Change
	sameAs string // see [storage.Capture.SameAs]
}

// askAgain returns an error if the outcome must not be remembered: the proof of a network may yet come.
func (o *outcome) askAgain() error {
	if o.Reason == link.NoNetwork {
		return ErrNoNetwork
	}
	return nil
}

// A loader takes a URL to its verdict, through its redirects and its source.
type loader struct {
	*run
	*resolver
}

func newLoader(r *run, want sourceWant) *loader { return &loader{r, newResolver(r, want)} }

// request returns what the requests of all policies have in common.
func (r *run) request(u link.URL, n need) web.Request {
	u, _ = u.CutRoute()
	req := web.Request{URL: u, User: r.users[u], Private: n.private, Retry: web.Usual, RefusedBefore: n.refusedBefore, OnDetour: n.yield}
	req.Source, req.Parts = r.pacedBy(u), n.parts
	if r.hasCaptures {
		req.Revalidate = n.standing()
	}
	return req
}

// follow takes a request to its page or its source, judges the answer, and has the content read.
func (l *loader) follow(req web.Request, n need) outcome {
	var o outcome
	chain, err := l.web.Follow(l.ctx, req, func(ref link.Ref) (diverted bool) {
		o, diverted = l.divert(ref, n)
		return diverted
	})
	chain.Hops = slices.Concat(n.hops, chain.Hops)
	response := chain.Response
	defer response.Close()
	if response != nil {
		o = l.judged(chain, n)
	}
	if response != nil && o.Verdict.Works() {
		o.size = response.Wire.Body.Size()
		var next string
		next, err = l.show(chain, &o, req.Record, n)
		if next != "" {
			return l.followScript(req, chain, next, n)
		}
	}
	if errors.Is(err, storage.ErrDamaged) {
		return l.follow(req, n) // now that the record is marked, with no validators
	}
	if err != nil {
		o.Finding = l.finding(err)
	}
	o.reachedBy(chain)
	return o
}

// judged returns the outcome at the end of a chain that has a response.
func (r *run) judged(chain *web.Chain, n need) outcome {
	response := chain.Response
	part := !response.Unmodified && response.IsPart()
	return outcome{Finding: r.judgeBySource(chain, n), record: response.Record, part: part, hollow: judge.Hollow(response.Answer)}
}

// reachedBy turns the outcome at a chain's end into the one for its start.
func (o *outcome) reachedBy(chain *web.Chain) {
	o.Via = cmp.Or(o.Via, link.ViaWeb)
	o.Private = o.Private || chain.Private
	o.at = cmp.Or(chain.Began, o.at, time.Now())
	o.atEnd = o.Finding
	// The response is about to be closed, and is left out.
	o.chain = &web.Chain{Hops: chain.Hops, End: chain.End, Began: o.at}
	if len(chain.Hops) > 0 {
		o.Finding, o.at = chain.FindingAt(0, o.atEnd), chain.Hops[0].Began
	}
}

// divert reports whether ref is not to be loaded as a page, and if so what came of it.
func (l *loader) divert(ref link.Ref, n need) (outcome, bool) {
	source, target := l.match(ref)
	switch {
	case target.Skip != "":
		return outcome{Finding: link.Because(target.Skip, "")}, true
	case source == nil || n.beside || isJudge(source):
		return outcome{}, false
	}
	if owner := apiOwner(source); owner != "" && !l.opts.Shard.Owns(target.Key, owner) {
		return outcome{Finding: link.Because(link.OtherShard, owner)}, true
	}
	o := await(n, l.resolve(source, target))
	if o.declined {
		return outcome{}, false
	}
	return o, true
}

// apiOwner returns a source's name if it has APIs of its own, which one shard then asks.
func apiOwner(source sources.Source) string {
	if info := source.Info(); len(info.APIs) > 0 {
		return info.Name
	}
	return ""
}

// readResponse hands a working link's content on, and says if it is not whole.
func (r *run) readResponse(response *web.Response, n need) (warning link.Warning, _ error) {
	if response.Unmodified {
		return "", r.readStored(*response.Record, n)
	}
	wire := response.Wire
	reads := n.read != nil && (n.anyKind || response.Page.Kind != document.Other || document.IsScript(response.Header.Get("Content-Type")))
	switch {
	case !reads && response.Record == nil: // nobody wants the whole of it
	case wire.OverLimit():
		warning = link.WarnTooLarge
	case wire.BrokeOff(), response.IsPart():
		warning = link.WarnTruncated
	}
	if !reads {
		return warning, nil
	}
	r.parsing <- struct{}{}
	defer func() { <-r.parsing }()
	body, whole := wire.Decoded(document.MaxSize)
	switch {
	case whole || warning != "":
	case len(body) < document.MaxSize:
		warning = link.WarnTruncated // its content encoding is corrupt
	case response.Page.Kind != document.Text:
		warning = link.WarnTooLarge // links and assets may lie past what was parsed
	}
	n.read(Content{URL: response.URL, Type: response.Header.Get("Content-Type"), Body: body, Whole: whole,
		Private: response.Private, page: response.Whole, digest: warc.Digest(wire.Body.Sum()), undrawn: n.undrawn})
	return warning, nil
}

// readStored hands a record's content on, as if it had just come.
func (r *run) readStored(record storage.Record, n need) error {
	if n.read == nil || record.Type == warc.Resource || !n.anyKind && !document.MayRead(record.ContentType) {
		return nil
	}
	r.parsing <- struct{}{}
	defer func() { <-r.parsing }()
	body, err := r.store.Content(record, document.MaxSize)
	if errors.Is(err, storage.ErrDamaged) || err != nil && len(body) == 0 {
		return err
	}
	n.read(Content{URL: record.URL, Type: record.ContentType, Body: body, Whole: err == nil && len(body) < document.MaxSize,
		Private: record.Private, digest: record.Digest, drawn: record.Type == warc.Conversion, undrawn: n.undrawn})
	return nil
}
