package crawl

import "github.com/holdfast/holdfast/internal/page/document"

// A walkPolicy checks each page, hands it to a reader, and follows its links.
type walkPolicy struct {
	*checkPolicy
	follower *follower
	reader   func(Content)
}

func newWalkPolicy(r *run, s Scope, reader func(Content)) *walkPolicy {
	return &walkPolicy{newCheckPolicy(r), &follower{Scope: s, acrossHosts: true}, reader}
}

func (*walkPolicy) fromCache(*visit) bool { return false }

func (p *walkPolicy) admit(v *visit) admission {
	if !p.follower.inScope(v) {
		return notAtAll
	}
	return atOnce
}

// parts has the anchors too, so that a later check of links to these pages needs no request.
func (*walkPolicy) parts() document.Part {
	return document.Links | document.Assets | document.Anchors | document.Summary
}

func (p *walkPolicy) read(v *visit, c Content, page *document.Page) {
	p.follower.discover(v, c, page)
	if p.follower.sites.covers(c.URL) {
		p.reader(c.clone())
	}
}

func (*walkPolicy) lingers() bool { return true }

func (p *walkPolicy) commit(v *visit) error { return p.follower.finishTask(v) }
