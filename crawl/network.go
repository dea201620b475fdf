package crawl

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/holdfast/holdfast/internal/web/fetch"
	"github.com/holdfast/holdfast/internal/web/limits"
	"github.com/holdfast/holdfast/link"
)

// ErrNoNetwork is returned when no host could be reached and no name resolved.
// Nothing is then called or remembered as dead.
var ErrNoNetwork = errors.New("no network: no host answers and no name resolves")

// everlastingNames are reserved or vital, so they resolve wherever DNS works.
var everlastingNames = []string{"example.com", "a.root-servers.net"}

// A network tracks whether failing to reach a host says anything about the host.
type network struct {
	reached, failed atomic.Bool
	lookUp          sync.Once
}

// observe takes in an exchange. Only a host found by name shows that DNS works too.
func (n *network) observe(u link.URL, connected bool, err error) {
	if u.IsLoopback() {
		return
	}
	var failure *link.Failure
	if !connected && errors.As(err, &failure) {
		if mayBeOurNetwork(failure.Reason) {
			n.failed.Store(true)
		}
		connected = isCertificateFault(failure.Reason)
	}
	if connected && !n.reached.Load() {
		if _, err := netip.ParseAddr(u.Host()); err != nil {
			n.reached.Store(true)
		}
	}
}

func mayBeOurNetwork(r link.Reason) bool {
	switch r {
	case link.NoSuchDomain, link.DNSFailure, link.Refused, link.Unreachable, link.Timeout, link.APIDown:
		return true
	}
	return false
}

func isCertificateFault(r link.Reason) bool {
	switch r {
	case link.CertExpired, link.CertWrongHost, link.CertSelfSigned, link.CertUntrusted, link.CertInvalid:
		return true
	}
	return false
}

// inDoubt reports whether connections have failed with nothing to show that the network works.
func (e *Engine) inDoubt(ctx context.Context) bool {
	n := &e.network
	if n.reached.Load() || !n.failed.Load() {
		return false
	}
	n.lookUp.Do(func() {
		ctx, cancel := context.WithTimeout(ctx, e.opts.Timeout)
		defer cancel()
		for _, name := range everlastingNames {
			if e.client.Resolves(ctx, name) {
				n.reached.Store(true)
				return
			}
		}
	})
	return !n.reached.Load()
}

// proxyState counts a proxy's refusals since it last let a request through.
type proxyState struct {
	// probing makes the first refusal the last.
	probing atomic.Bool

	mu          sync.Mutex
	pauses      int
	paused      time.Duration
	pausedUntil time.Time
}

const maxProxyPauses = 3

// proxyRefused returns nil if the whole run now pauses and the request is worth
// sending again, a [*link.Failure] if only this link is affected, and otherwise
// the error that ends the run.
func (e *Engine) proxyRefused(refusal *fetch.ProxyError) error {
	if refusal.SiteOnly {
		return link.Fail(link.ProxyError, refusal.Error())
	}
	if refusal.Status != http.StatusTooManyRequests || e.proxy.probing.Load() {
		return refusal
	}
	p, now := &e.proxy, time.Now()
	p.mu.Lock()
	defer p.mu.Unlock()
	if now.Before(p.pausedUntil) {
		return nil // sent before the pause began
	}
	wait := limits.Read(refusal.Status, refusal.Header, nil, now).Wait
	if wait == 0 && p.pauses >= maxProxyPauses {
		return refusal
	} else if wait == 0 {
		wait = time.Second << p.pauses
	}
	if p.paused+wait > e.opts.MaxWait {
		return fmt.Errorf("%w, and the wait of %v is past --max-wait", refusal, p.paused+wait)
	}
	p.pauses, p.paused, p.pausedUntil = p.pauses+1, p.paused+wait, now.Add(wait)
	e.pacer.Pause(wait)
	e.note(fmt.Sprintf("%v; pausing for %v", refusal, wait))
	return nil
}

func (p *proxyState) passed() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pauses, p.paused = 0, 0
}
