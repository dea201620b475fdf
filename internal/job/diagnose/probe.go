package diagnose

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/web"
	"github.com/holdfast/holdfast/internal/web/fetch"
	"github.com/holdfast/holdfast/internal/web/limits"
	"github.com/holdfast/holdfast/link"
)

// ProbeRequests bounds a probe, so that diagnosing a limit is no attack on it.
const ProbeRequests = 30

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

// Probe asks for one URL again and again, [web.ProbeDelay] or the Crawl-delay
// apart and [ProbeRequests] times at most, and stops at the first refusal. It
// obeys robots.txt and stored waits, and what it learns is remembered. Each
// answer's status goes to saw.
func Probe(ctx context.Context, client *web.Client, cited string, saw func(status int)) (Diagnosis, error) {
	ref, err := link.Parse(cited)
	if err != nil {
		return Diagnosis{}, err
	}
	client.Cite(ref)
	d := Diagnosis{URL: ref.URL, Host: ref.URL.PaceKey()}
	req := web.Request{Kind: web.Probe, URL: ref.URL, User: ref.User}
	rules, err := client.Robots(ctx, req)
	if err != nil {
		return d, d.endWith(ctx, err)
	}
	d.Delay = max(web.ProbeDelay, rules.CrawlDelay)

	var first time.Time
	for range ProbeRequests {
		response, err := client.Do(ctx, req)
		if err != nil {
			return d, d.endWith(ctx, err)
		}
		response.Close()
		saw(response.Status)
		first = cmp.Or(first, response.Wire.Began)
		d.Elapsed = response.Wire.Began.Sub(first)
		d.note(response)
		if d.RefusedBy != "" && response.Private {
			d.Follows = probeAnonymously(ctx, client, &d, saw)
		}
		if d.RefusedBy != "" || d.Stopped != nil {
			break
		}
	}
	return d, nil
}

// note takes in one answer.
func (d *Diagnosis) note(response *web.Response) {
	signal := response.Signal
	d.Status, d.Signal = response.Status, signal
	if len(signal.Headers) > 0 {
		d.Headers = signal.Headers
	}
	d.Quota = cmp.Or(signal.Quota, d.Quota)
	switch {
	case response.Wall != "":
		d.Stopped = new(link.Because(link.BotWall, response.Wall))
	case response.MayBeProxy:
		d.RefusedBy = ByEither
	case signal.Refused:
		d.RefusedBy = BySite
	default:
		d.Answered++
		if quota := signal.Quota; quota != nil && quota.Left <= 0 && quota.Reset > d.Delay {
			d.Stopped = new(link.Because(link.OverBudget, "its quota is spent, so the next request would be refused"))
		}
	}
}

// probeAnonymously asks once more with no credential.
func probeAnonymously(ctx context.Context, client *web.Client, d *Diagnosis, saw func(int)) Follows {
	select {
	case <-time.After(d.Delay):
	case <-ctx.Done():
	}
	response, err := client.Do(ctx, web.Request{Kind: web.AnonymousProbe, URL: d.URL})
	if err != nil {
		return FollowsUnknown
	}
	response.Close()
	saw(response.Status)
	switch {
	case response.Signal.Refused:
		return FollowsAddress
	case response.Status < http.StatusBadRequest && response.Wall == "":
		return FollowsCredential
	}
	return FollowsUnknown
}

// endWith puts what stopped a probe into the diagnosis, and returns what does not belong there.
func (d *Diagnosis) endWith(ctx context.Context, err error) error {
	proxy, byProxy := errors.AsType[*fetch.ProxyError](err)
	failure, failed := errors.AsType[*link.Failure](err)
	switch {
	case byProxy && proxy.Status != 0:
		d.RefusedBy, d.Proxy, d.Status = ByProxy, proxy.Proxy, proxy.Status
		d.Signal = limits.Read(proxy.Status, proxy.Header, nil, time.Now())
		d.Headers = d.Signal.Headers
	case failed && failure.Reason == link.NoNetwork:
		return fmt.Errorf("%w: %s", crawl.ErrNoNetwork, failure.Detail)
	case failed:
		d.Stopped = &failure.Finding
	case ctx.Err() != nil:
		d.Stopped = new(link.Because(link.Interrupted, ""))
	default:
		return err
	}
	return nil
}
