package web

import (
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/holdfast/holdfast/internal/web/fetch"
	"github.com/holdfast/holdfast/internal/web/limits"
	"github.com/holdfast/holdfast/link"
)

// maxProxyPauses is how often a proxy's refusal that states no wait is sat out.
const maxProxyPauses = 3

// proxyPauses counts a proxy's refusals since it last let a request through.
type proxyPauses struct {
	mu    sync.Mutex
	count int
	total time.Duration
	until time.Time
}

// proxyRefused returns nil if the whole job now pauses and the request is worth
// sending again, a [*link.Failure] if only this link is affected, and otherwise
// the error that ends the job.
func (c *Client) proxyRefused(refusal *fetch.ProxyError, retry Retry) error {
	if refusal.SiteOnly {
		return link.Fail(link.ProxyError, refusal.Error())
	}
	if refusal.Status != http.StatusTooManyRequests || retry&OnRefusal == 0 {
		return refusal
	}
	p, now := &c.proxy, time.Now()
	p.mu.Lock()
	defer p.mu.Unlock()
	if now.Before(p.until) {
		return nil // sent before the pause began
	}
	wait := limits.Read(refusal.Status, refusal.Header, nil, now).Wait
	if wait == 0 {
		if p.count >= maxProxyPauses {
			return refusal
		}
		wait = time.Second << p.count
	}
	if p.total+wait > c.opts.MaxWait {
		return fmt.Errorf("%w, and the wait of %v is past --max-wait", refusal, p.total+wait)
	}
	p.count++
	p.total += wait
	p.until = now.Add(wait)
	c.scheduler.Pause(wait)
	c.opts.Note(fmt.Sprintf("%v; pausing for %v", refusal, wait))
	return nil
}

func (p *proxyPauses) reset() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.count, p.total = 0, 0
}
