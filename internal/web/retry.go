package web

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/holdfast/holdfast/internal/web/fetch"
	"github.com/holdfast/holdfast/link"
)

// Retry is the set of troubles after which a request is sent again.
type Retry uint8

const (
	// OnRefusal sits out a host's or the proxy's stated wait. Without it, a refusal is a response.
	OnRefusal Retry = 1 << iota
	OnReset
	OnServerError
	// OnCut is for a caller that needs the whole body.
	OnCut

	// Usual is for a request that may safely be made twice.
	Usual = OnRefusal | OnReset | OnServerError
)

const (
	maxRetries = 2
	firstRetry = 500 * time.Millisecond
	// maxRefusals ends the tries of one request that its host always turns away.
	maxRefusals = 5
)

// exchange gets one answer: it sits out refusals, and retries what may be a transient fault.
func (c *Client) exchange(ctx context.Context, e *errand) (*Response, error) {
	var previous attempt // which stands if no further one can be sent
	retries, refusals, refusedWith, http1 := 0, 0, 0, false
	completed := false // the server's chain of certificates
	for {
		a := c.send(ctx, e, http1)
		if failure, ok := errors.AsType[*link.Failure](a.err); ok && !a.sent {
			if refusals > 0 && failure.Reason != link.OutOfTime {
				previous.response.Close()
				return nil, throttled(failure.Host, refusedWith, failure.Detail)
			}
			if previous.sent {
				return previous.response, previous.err
			}
		}
		previous.response.Close()
		previous = attempt{}

		proxy, byProxy := errors.AsType[*fetch.ProxyError](a.err)
		switch {
		case byProxy:
			if err := c.proxyRefused(proxy, e.Retry); err != nil {
				return nil, err
			}
		case a.response != nil && a.response.Signal.Refused && e.Retry&OnRefusal != 0:
			a.response.Close()
			refusals++
			refusedWith, e.RefusedBefore = a.response.Status, true
			if refusals == maxRefusals {
				// It is this address that is refused, so no host is named.
				return nil, throttled("", refusedWith, fmt.Sprintf("it answered %d, %d times", refusedWith, refusals))
			}
		case a.trouble()&e.Retry != 0 && retries < maxRetries:
			previous = a
			retries++
			// The last try goes over HTTP/1.1 if HTTP/2 may be what the server gets wrong.
			http1 = retries == maxRetries && a.brokeHTTP2()
			e.detour()
			select {
			case <-time.After(firstRetry << (retries - 1)):
			case <-ctx.Done():
			}
		case completed:
			return a.response, a.err
		default:
			completed = c.completeChain(ctx, e, a.err)
			if !completed {
				return a.response, a.err
			}
		}
	}
}

// trouble returns the faults of an attempt that another might not have.
func (a attempt) trouble() (trouble Retry) {
	if failure, ok := errors.AsType[*link.Failure](a.err); ok {
		if failure.Reason == link.Reset || failure.Reason == link.LocalFault || fetch.BrokeHTTP2(failure) || fetch.LackedHTTP2(a.err) {
			return OnReset
		}
	}
	// A wall is left at that, but for one before robots.txt, which would allow everything.
	if r := a.response; r != nil && r.Wire.LackedHTTP2 && (r.Wall == "" || r.kind == robotsTxt) {
		return OnReset
	}
	if a.response == nil || a.response.Wall != "" {
		return 0
	}
	if a.response.Status/100 == 5 {
		trouble |= OnServerError
	}
	if a.response.Wire.BrokeOff() || a.response.IsPart() {
		trouble |= OnCut
	}
	return trouble
}

func (a attempt) brokeHTTP2() bool {
	return fetch.BrokeHTTP2(a.err) || a.response != nil && a.response.Wire.HTTP2 && a.response.Wire.BrokeOff()
}

func throttled(host string, status int, detail string) error {
	failure := link.Fail(link.Throttled, detail)
	failure.Host, failure.Status = host, status
	return failure
}
