// Package crawl is holdfast's engine. It checks links, keeps their pages and
// follows them, sending each either to its site's API or, at the pace that the
// host allows, to the site itself.
//
// Open a [cache.Store], make an [Engine] on it, and call [Engine.Check],
// [Engine.Archive] or [Engine.Crawl]. A broken link is a result; an error means
// that the job could not be done.
//
// A scraper of your own gets the same manners, and a WARC record of all that it
// fetches, from [Engine.Collector] or [Engine.Transport].
package crawl

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"runtime"
	"slices"
	"sync"

	"github.com/holdfast/holdfast/cache"
	"github.com/holdfast/holdfast/crawl/internal/render"
	"github.com/holdfast/holdfast/internal/memo"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/web"
	"github.com/holdfast/holdfast/link"
)

// Agent is the product token in the user agent, and the name that robots.txt rules address.
const Agent = web.Agent

// ErrNoNetwork is returned, with the likely cause, when links failed and nothing
// shows that this is the real web. They are then neither called dead nor remembered.
var ErrNoNetwork = errors.New("no network")

// An Engine makes the requests of one job. What it learns holds for its whole
// life: a host that it parks stays parked, and no page is asked for twice. So
// make a new one for each job.
type Engine struct {
	handle
	opts  Options
	store *storage.Store
	web   *web.Client

	madeUp memo.Memo[madeUpKey, madeUp]
	// parsing bounds how many bodies are held decoded.
	parsing chan struct{}

	browser     *render.Browser
	canRender   func() bool
	browserNote sync.Once
	files       fileCache
}

type handle = web.Handle

// New returns an engine that remembers in store. The caller must call [Engine.Close].
func New(store *cache.Store, opts Options) *Engine {
	opts.PerHost = max(opts.PerHost, 1)
	opts.Timeout = cmp.Or(opts.Timeout, Defaults().Timeout)
	opts.MaxSize = cmp.Or(opts.MaxSize, Defaults().MaxSize)
	if opts.Note == nil {
		opts.Note = func(string) {}
	}
	e := &Engine{opts: opts, store: storage.Of(store), parsing: make(chan struct{}, runtime.GOMAXPROCS(0)+1)}
	e.madeUp.Size = 2 * web.MaxHosts
	e.web = web.New(e.store, web.Options{
		Terms: opts.terms(), UserAgent: opts.userAgent(), Timeout: opts.Timeout, MaxWait: opts.MaxWait,
		RobotsMaxAge: opts.MaxAge.Verdicts, Exclude: opts.Exclude, Shard: opts.Shard,
		AllowPrivate: opts.AllowPrivate, Proxy: opts.Proxy, Network: opts.Network, Note: opts.Note,
	})
	e.handle = e.web.Handle()
	e.browser = render.New(render.Options{Path: opts.Browser, NoSandbox: opts.NoBrowserSandbox, UserAgent: opts.userAgent(), Timeout: opts.Timeout})
	e.canRender = sync.OnceValue(e.opts.canRender)
	return e
}

// Close closes the engine's connections, and ends its browser. The store stays open.
func (e *Engine) Close() {
	e.browser.Close()
	e.web.Close()
}

// Report receives results, one at a time and in no set order. An error ends the run.
type Report func(link.Result) error

// URLs turns bare URLs into the links that [Engine.Check] takes.
func URLs(urls ...string) iter.Seq[link.Mention] {
	return func(yield func(link.Mention) bool) {
		for _, u := range urls {
			if !yield(link.Mention{URL: u}) {
				return
			}
		}
	}
}

// Check gives a verdict on each distinct link. The sequence is read to its end
// first, so that a result has all its citations.
//
// If ctx ends or has a deadline, the links that were not reached in time are
// reported as unknown, and that is no error. If it is cancelled with more than
// 10,000 links, that goes on for half a second, and [Options.Note] counts the rest.
func (e *Engine) Check(ctx context.Context, links iter.Seq[link.Mention], report Report) error {
	r := e.newRun(ctx)
	defer r.cancel()
	return newDispatcher(r, newCheckPolicy(r), report).workList(links)
}

// Archive is [Engine.Check], and keeps each page with its assets and each
// source's document. A result is reported once its capture is on disk.
func (e *Engine) Archive(ctx context.Context, links iter.Seq[link.Mention], report Report) error {
	r := e.newRun(ctx)
	defer r.cancel()
	return newDispatcher(r, newArchivePolicy(r), report).workList(links)
}

// Crawl is [Engine.Archive] for every page in scope. If it is killed, cut short
// or kept from a host, the next crawl of the same scope resumes it.
func (e *Engine) Crawl(ctx context.Context, s Scope, report Report) error {
	r := e.newRun(ctx)
	defer r.cancel()
	seeds := slices.Sorted(slices.Values(s.Seeds))
	for i := range seeds {
		seeds[i] = link.Redact(seeds[i])
	}
	name := sha256.Sum256(fmt.Appendf(nil, "%q %d %d %t %q %v", seeds, s.Depth, s.MaxPages, s.FollowTraps, s.Label, e.opts.Shard))
	r.followsLinks = true
	policy := newCrawlPolicy(r, s)
	return policy.follower.work(newDispatcher(r, policy, report), fmt.Sprintf("crawl-%x", name[:12]))
}

// Walk reads every page in scope without keeping it. Calls to read may overlap.
// The pages' verdicts are not asked for again by this engine's later runs.
func (e *Engine) Walk(ctx context.Context, s Scope, read func(Content), report Report) error {
	r := e.newRun(ctx)
	defer r.cancel()
	r.followsLinks = true
	policy := newWalkPolicy(r, s, read)
	return policy.follower.work(newDispatcher(r, policy, report), "")
}

// Get returns the content of one URL. If there is none to be had, the error is a [*link.Failure].
func (e *Engine) Get(ctx context.Context, cited string) (Content, error) {
	r := e.newRun(ctx)
	defer r.cancel()
	ref, err := parseNamed(cited)
	if err != nil {
		return Content{}, err
	}
	var content Content
	o := newCheckPolicy(r).load(ref.URL, need{anyKind: true, beside: true, private: ref.URL.HasSecret(),
		read: func(c Content) { content = c.clone() }})
	switch {
	case r.failure() != nil:
		return Content{}, r.failure()
	case o.Reason == link.NoNetwork:
		return Content{}, noNetwork(o.Detail)
	case !o.Verdict.Works():
		return Content{}, &link.Failure{Finding: o.Finding}
	}
	if content.Private {
		return content, e.rememberPrivate(content.URL, o)
	}
	return content, nil
}

// rememberPrivate saves the verdict on a private page, from which exports learn that its links are private.
func (e *Engine) rememberPrivate(u link.URL, o outcome) error {
	prior, err := e.store.Link(u)
	if err == nil {
		e.store.SaveCheck(prior, storage.Check{At: o.at, Finding: o.atEnd})
	}
	return err
}

// Allow lets requests go to the scheme, host and port of a URL that the user
// gave, even if its address is private, and sends them its credentials. Seeds are always allowed.
func (e *Engine) Allow(cited string) error {
	ref, err := parseNamed(cited)
	if err == nil {
		e.web.Allow(ref)
	}
	return err
}

func parseNamed(cited string) (link.Ref, error) {
	ref, err := link.Parse(cited)
	if err != nil {
		err = fmt.Errorf("%s: %w", link.Redact(cited), err)
	}
	return ref, err
}

func noNetwork(cause string) error { return fmt.Errorf("%w: %s", ErrNoNetwork, cause) }
