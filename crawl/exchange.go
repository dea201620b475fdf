package crawl

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/internal/page/judge"
	"github.com/holdfast/holdfast/internal/web/fetch"
	"github.com/holdfast/holdfast/internal/web/limits"
	"github.com/holdfast/holdfast/internal/web/schedule"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

const (
	// glance is how much of a page a verdict rests on.
	glance = 1 << 20

	maxRetries = 2
	firstRetry = 500 * time.Millisecond
	// maxRefusals ends the tries of one request that its host always turns away.
	maxRefusals = 5
)

// A call is one request, before its pace and retries.
type call struct {
	url    link.URL
	header http.Header
	body   []byte
	route
	// secrets are headers that are sent and not recorded.
	secrets http.Header
	// private says that they identify the user, so that the answer may not be public.
	private    bool
	crawlDelay time.Duration
	// limit returns how much of a body to read.
	limit func(status int, header http.Header) int64
	// whole retries a body that breaks off.
	whole bool
	// once takes a server error for an answer.
	once bool
	// refusedBefore says that this very request has been turned away before.
	refusedBefore bool
	// probing and anonymous mark the requests of a probe.
	probing, anonymous bool
}

// An answer is a response with a first look at its body. It must be closed.
type answer struct {
	judge.Answer
	response   *fetch.Response
	call       *call
	signal     limits.Signal
	wall       string
	mayBeProxy bool
}

func (a *answer) close() {
	if a != nil {
		a.response.Body.Close()
	}
}

func (a *answer) brokeOff() bool {
	return a.response.Cut == fetch.CutTime || a.response.Cut == fetch.CutDisconnect
}

// exchange gets one answer: it sits out refusals, and retries what may be a
// passing fault. Its error is a [*link.Failure] unless the run has to end.
func (e *Engine) exchange(ctx context.Context, c *call) (*answer, error) {
	var last *answer
	var lastErr error
	retries, refusals, refusedWith, http1 := 0, 0, 0, false
	for {
		a, sent, err := e.send(ctx, c, http1)
		var failure *link.Failure
		errors.As(err, &failure)
		var proxy *fetch.ProxyError
		switch {
		case !sent && failure != nil && refusals > 0 && failure.Reason != link.OutOfTime:
			last.close()
			return nil, throttled(failure.Host, refusedWith, failure.Detail)
		case !sent && failure != nil && (last != nil || lastErr != nil && retries > 0):
			return last, lastErr
		}
		last.close()
		last, lastErr = a, err

		switch {
		case errors.As(err, &proxy):
			if err := e.proxyRefused(proxy); err != nil {
				return nil, err
			}
			continue
		case a != nil && a.signal.Refused:
			a.close()
			last, refusedWith, c.refusedBefore = nil, a.Status, true
			if refusals++; refusals == maxRefusals {
				// It is this address that is refused, so no host is named.
				return nil, throttled("", a.Status, fmt.Sprintf("it answered %d, %d times", a.Status, refusals))
			}
			continue
		}
		passing := failure != nil && (failure.Reason == link.Reset || failure.Reason == link.LocalFault || fetch.BrokeHTTP2(err)) ||
			a != nil && a.wall == "" && (a.Status/100 == 5 && !c.once || c.whole && a.brokeOff())
		if !passing || retries == maxRetries {
			return a, err
		}
		// The last try goes over HTTP/1.1 if HTTP/2 may be what the server gets wrong.
		retries++
		http1 = retries == maxRetries && (fetch.BrokeHTTP2(err) || a != nil && a.response.HTTP2 && a.brokeOff())
		stepAside(ctx)
		select {
		case <-time.After(firstRetry << (retries - 1)):
		case <-ctx.Done():
		}
	}
}

// heldUp reports whether a request failed only for now, so that the failure must not be remembered as its answer.
func heldUp(failure *link.Failure) bool {
	return failure.Reason.Unasked() || failure.Reason == link.Throttled
}

func throttled(host string, status int, detail string) error {
	failure := link.Fail(link.Throttled, detail)
	failure.Host, failure.Status = host, status
	return failure
}

// send makes one exchange in a slot of the scheduler, if it gets one.
func (e *Engine) send(ctx context.Context, c *call, http1 bool) (_ *answer, sent bool, _ error) {
	if !e.opts.Shard.owns(c.url, c.source) {
		return nil, false, link.Fail(link.OtherShard, c.url.Host())
	}
	key, pace := e.opts.pace(c.url, c.route, c.crawlDelay)
	pace.Unspaced = c.url.RequestURI() == robotsPath
	if c.probing {
		key, pace = c.probePace(key, pace)
	}
	stepAsideFor(ctx, key)
	slot, err := e.pacer.Acquire(ctx, key, pace)
	if err != nil {
		return nil, false, err
	}
	if slot.Saved() {
		if err := e.store.Sync(); err != nil {
			slot.Done(schedule.Outcome{})
			return nil, false, err
		}
	}

	var written atomic.Bool
	request := e.request(c)
	request.HTTP1, request.OnWrite = http1, func() {
		written.Store(true)
		slot.Written()
	}
	response, err := e.client.Do(ctx, request)
	if err == nil && ctx.Err() != nil {
		response.Body.Close()
		err = ctx.Err()
	}
	e.network.observe(c.url, written.Load(), err)
	if err != nil {
		slot.Done(schedule.Outcome{Kind: failureKind(err)})
		return nil, true, unlessPrivateName(c.url, err)
	}
	e.proxy.passed()
	a := inspect(c, response)
	// Over plain HTTP, a proxy's own refusal looks just like the site's.
	a.mayBeProxy = a.signal.Refused && strings.HasPrefix(string(c.url), "http:") && e.client.Proxied(c.url)
	outcome := a.outcome()
	if c.anonymous {
		outcome = schedule.Outcome{}
	}
	slot.Done(outcome)
	return a, true, nil
}

func (e *Engine) request(c *call) fetch.Request {
	request := fetch.Request{URL: c.url, Header: c.header, Body: c.body, Limit: c.limit, AllowPrivate: e.opts.AllowPrivate}
	if !request.AllowPrivate {
		_, request.AllowPrivate = e.named.Load(c.url.Origin())
	}
	if c.body != nil {
		request.Method = http.MethodPost
	}
	if len(c.secrets) > 0 {
		request.Header = cloneHeader(c.header)
		maps.Copy(request.Header, c.secrets)
	}
	if c.api != nil {
		for name, value := range c.api.Query {
			separator := "?"
			if strings.Contains(string(request.URL), "?") {
				separator = "&"
			}
			request.URL += link.URL(separator + url.Values{name: {value}}.Encode())
		}
	}
	return request
}

func failureKind(err error) schedule.Kind {
	var failure *link.Failure
	switch {
	case !errors.As(err, &failure) || failure.Reason.Unasked() || failure.Reason == link.Private:
		return schedule.Unsent
	case failure.Reason == link.Timeout:
		return schedule.Silent
	}
	return schedule.Failed
}

// unlessPrivateName keeps a name from being called dead that public DNS could never know.
func unlessPrivateName(u link.URL, err error) error {
	var failure *link.Failure
	if errors.As(err, &failure) && failure.Reason == link.NoSuchDomain && u.HasPrivateName() {
		return link.Fail(link.Private, u.Host()+" is a name of some other network")
	}
	return err
}

// inspect reads a response for walls and limit signals.
func inspect(c *call, response *fetch.Response) *answer {
	a := &answer{response: response, call: c}
	var start []byte
	if response.Status/100 != 2 || c.api != nil || mayParse(response.Header.Get("Content-Type")) {
		start, _ = response.Decoded(glance)
	}
	a.Answer = summarise(c.url, response.Status, response.Header, start)
	a.wall, _ = judge.Wall(&a.Answer)
	if a.signal = limits.Read(a.Status, a.Header, a.Body, time.Now()); !a.signal.Refused && a.Status < 500 {
		a.signal.Wait = 0 // on a page that was served, Retry-After is about that page
	}
	if a.signal.Wait == 0 && judge.RefusesByRote(a.wall) {
		a.signal.Refused = false
	}
	if c.api != nil && c.api.Throttle != nil {
		body, _ := response.Decoded(maxAPIBody)
		throttle := c.api.Throttle(&sources.Response{URL: c.url, Status: a.Status, Header: a.Header, Body: body})
		a.signal.Refused, a.signal.Wait = a.signal.Refused || throttle.Refused, max(a.signal.Wait, throttle.Wait)
	}
	return a
}

func summarise(u link.URL, status int, header http.Header, start []byte) judge.Answer {
	return judge.Answer{URL: u, Status: status, Header: header, Body: start,
		Page: document.Read(header.Get("Content-Type"), start, document.Summary)}
}

// mayParse reports whether a body may be of a kind that package document reads.
func mayParse(contentType string) bool {
	return document.KindOf(contentType, startOfHTML) != document.Other
}

var startOfHTML = []byte("<!doctype html>")

func (a *answer) outcome() schedule.Outcome {
	o := schedule.Outcome{Kind: schedule.Answered, Wait: a.signal.Wait, Unconfirmed: a.mayBeProxy, Repeated: a.call.refusedBefore,
		Published: schedule.Published{Delay: a.signal.Delay, InFlight: a.signal.InFlight}}
	if quota := a.signal.Quota; quota != nil && quota.Reset > 0 {
		o.Quota = schedule.Quota{Limit: quota.Limit, Left: quota.Left, Reset: time.Now().Add(quota.Reset)}
	}
	switch {
	case a.signal.Refused:
		o.Kind, o.Refusal = schedule.Refused, fmt.Sprintf("it answered %d", a.Status)
	case a.Status/100 == 5:
		o.Kind = schedule.Faulty
	}
	return o
}
