package crawl

import (
	"time"

	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/web"
	"github.com/holdfast/holdfast/link"
)

// A crawlPolicy archives each page, and follows its links.
type crawlPolicy struct {
	*archivePolicy
	follower *follower
}

func newCrawlPolicy(r *run, s Scope) *crawlPolicy {
	p := &crawlPolicy{newArchivePolicy(r), &follower{Scope: s}}
	// A sitemap's pages have no depth, so it would undo a bound on that.
	if s.Depth < 0 {
		p.follower.moreSeeds = p.sitemapsOf
	}
	return p
}

// fromCache holds only once the run has ended: until then, a page must be read for its links.
func (p *crawlPolicy) fromCache(v *visit) bool {
	return p.ctx.Err() != nil && p.archivePolicy.fromCache(v)
}

func (p *crawlPolicy) admit(v *visit) admission {
	if !p.follower.inScope(v) {
		return notAtAll
	}
	// Some addresses are always refused. Asked in its turn, one would park the host before the pages behind it.
	if v.prior.Last.Reason == link.Throttled {
		p.followStored(v)
		p.fail(p.follower.queueFound(v, nil))
		return atTheEnd
	}
	return atOnce
}

func (*crawlPolicy) parts() document.Part { return document.Links | document.Assets }

func (p *crawlPolicy) read(v *visit, c Content, page *document.Page) {
	p.archivePolicy.read(v, c, page)
	p.follower.discover(v, c, page)
}

func (p *crawlPolicy) complete(v *visit) {
	p.archivePolicy.complete(v)
	o := v.outcome
	mayStillExist := o.Verdict == link.Unknown || o.Verdict.Works()
	if o.kept == nil && mayStillExist && !v.comesAgain() {
		p.followStored(v)
	}
}

func (p *crawlPolicy) commit(v *visit) error {
	if v.comesAgain() {
		return p.archivePolicy.commit(v)
	}
	return p.follower.finishTask(v)
}

// followStored follows the links of a page's last good capture, so that one
// failing page does not hide all that lies behind it.
func (p *crawlPolicy) followStored(v *visit) {
	newest, found, _ := p.store.Newest(v.url, storage.Good, time.Time{})
	if !found {
		return
	}
	p.readStored(newest.Record, need{anyKind: v.mayBeSitemap(), read: func(c Content) { v.read(c, document.Links) }})
	for _, task := range v.found {
		task.Private = newest.Private
	}
}

// sitemapsOf returns the sitemaps that the robots.txt of a seed's host names.
func (p *crawlPolicy) sitemapsOf(seed link.URL) (tasks []*storage.Task) {
	rules, err := p.web.Robots(p.ctx, web.Request{URL: seed, Retry: web.Usual, Record: true})
	if err != nil {
		return nil
	}
	for _, address := range rules.Sitemaps {
		ref, err := seed.Resolve(address)
		if err != nil || siteOf(ref.URL) != siteOf(seed) {
			continue
		}
		if task := p.newTask(ref.URL, link.Mention{}); task != nil {
			task.Sitemap, task.Mentions = true, nil // no mention, so no result
			tasks = append(tasks, task)
		}
	}
	return tasks
}
