package crawl

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/holdfast/holdfast/internal/web/fetch"
	"github.com/holdfast/holdfast/internal/web/limits"
	"github.com/holdfast/holdfast/internal/web/schedule"
	"github.com/holdfast/holdfast/link"
)

// A probe is slow and bounded, so that diagnosing a limit is no attack on it.
const (
	ProbeDelay    = 2 * time.Second
	ProbeRequests = 30
)

// A Diagnosis is what a probe saw of a host's limits.
type Diagnosis struct {
	URL  link.URL
	Host string
	// Delay is the time that was kept between requests.
	Delay time.Duration
	// Answered counts the requests that were let through, over Elapsed up to the last request.
	Answered int
	Elapsed  time.Duration
	// Status and Signal are the last answer's. Headers are the newest limit headers that came.
	Status  int
	Signal  limits.Signal
	Headers []string
	// Quota is the newest that was announced.
	Quota *limits.Quota

	RefusedBy Refuser
	// Proxy is the proxy's address, if one was used.
	Proxy string
	// Stopped is what else ended the probe early, if anything did.
	Stopped *link.Finding
	// Follows is what the limit is tied to, if a credential was sent and refused.
	Follows Follows
}

// A Refuser is who turned a request away.
type Refuser string

const (
	BySite  Refuser = "site"
	ByProxy Refuser = "proxy"
	// ByEither is a refusal over plain HTTP through a proxy, where the two look alike.
	ByEither Refuser = "site-or-proxy"
)

// Follows is what a limit is tied to.
type Follows string

const (
	FollowsCredential Follows = "credential"
	FollowsAddress    Follows = "address"
	// FollowsUnknown means that the request without the credential told nothing, as when it needs one.
	FollowsUnknown Follows = "unknown"
)

// Probe asks for one URL again and again, [ProbeDelay] or the Crawl-delay
// apart and [ProbeRequests] times at most, and stops at the first refusal. It
// obeys robots.txt and stored waits, and what it learns is remembered. Each
// answer's status goes to saw.
func (e *Engine) Probe(ctx context.Context, cited string, saw func(status int)) (Diagnosis, error) {
	ref, err := link.Parse(cited)
	if err != nil {
		return Diagnosis{}, err
	}
	e.noteCited(ref)
	d := Diagnosis{URL: ref.URL, Host: ref.URL.PaceKey()}
	e.proxy.probing.Store(true)
	defer e.proxy.probing.Store(false)
	rules, err := e.robotsFor(ctx, ref.URL, false)
	if err == nil && !rules.Allows(ref.URL.RequestURI()) {
		err = link.Fail(link.Disallowed, "")
	}
	if err != nil {
		return d, e.endProbe(ctx, &d, err)
	}
	c := call{url: ref.URL, crawlDelay: rules.CrawlDelay, probing: true, limit: func(int, http.Header) int64 { return glance }}
	(&chain{engine: e, start: ref.URL, at: ref.URL, user: ref.User}).addSecrets(&c, "")
	d.Delay = max(ProbeDelay, rules.CrawlDelay)

	var first time.Time
	for range ProbeRequests {
		a, _, err := e.send(ctx, &c, false)
		if err != nil {
			return d, e.endProbe(ctx, &d, err)
		}
		a.close()
		if saw(a.Status); first.IsZero() {
			first = a.response.Began
		}
		d.Elapsed, d.Status, d.Signal = a.response.Began.Sub(first), a.Status, a.signal
		if len(a.signal.Headers) > 0 {
			d.Headers = a.signal.Headers
		}
		if a.signal.Quota != nil {
			d.Quota = a.signal.Quota
		}
		if a.wall != "" {
			d.Stopped = new(link.Because(link.BotWall, a.wall))
			break
		}
		if a.signal.Refused {
			if d.RefusedBy = BySite; a.mayBeProxy {
				d.RefusedBy = ByEither
			}
			if c.private {
				d.Follows = e.probeWithout(ctx, c, d.Delay, saw)
			}
			break
		}
		d.Answered++
		if quota := a.signal.Quota; quota != nil && quota.Left <= 0 && quota.Reset > d.Delay {
			d.Stopped = new(link.Because(link.OverBudget, "its quota is spent, so the next request would be refused"))
			break
		}
	}
	return d, nil
}

// probeWithout asks once more with no credential.
func (e *Engine) probeWithout(ctx context.Context, c call, delay time.Duration, saw func(int)) Follows {
	select {
	case <-time.After(delay):
	case <-ctx.Done():
	}
	c.secrets, c.private, c.anonymous = nil, false, true
	a, _, err := e.send(ctx, &c, false)
	if err != nil {
		return FollowsUnknown
	}
	a.close()
	switch saw(a.Status); {
	case a.signal.Refused:
		return FollowsAddress
	case a.Status < http.StatusBadRequest && a.wall == "":
		return FollowsCredential
	}
	return FollowsUnknown
}

// probePace slows a probe's request down. The one without a credential is by
// intent sent to a host that has just refused, so it has a key of its own.
func (c *call) probePace(key string, pace schedule.Pace) (string, schedule.Pace) {
	if c.anonymous {
		return key + " without credentials", schedule.Pace{InFlight: 1, Why: "a probe"}
	}
	pace.Delay, pace.InFlight, pace.Backoff = max(pace.Delay, ProbeDelay), 1, false
	return key, pace
}

// endProbe puts what stopped a probe into the diagnosis, and returns what does not belong there.
func (e *Engine) endProbe(ctx context.Context, d *Diagnosis, err error) error {
	var proxy *fetch.ProxyError
	var failure *link.Failure
	switch {
	case errors.As(err, &proxy) && !proxy.SiteOnly && proxy.Status != 0:
		d.RefusedBy, d.Proxy, d.Status = ByProxy, proxy.Proxy, proxy.Status
		d.Signal = limits.Read(proxy.Status, proxy.Header, nil, time.Now())
		d.Headers = d.Signal.Headers
	case errors.As(err, &failure) && mayBeOurNetwork(failure.Reason) && e.inDoubt(ctx):
		return ErrNoNetwork
	case failure != nil:
		d.Stopped = &failure.Finding
	case ctx.Err() != nil:
		d.Stopped = new(link.Because(link.Interrupted, ""))
	default:
		return err
	}
	return nil
}
