package web

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/holdfast/holdfast/internal/page/judge"
	"github.com/holdfast/holdfast/internal/web/fetch"
	"github.com/holdfast/holdfast/internal/web/schedule"
	"github.com/holdfast/holdfast/link"
)

// An attempt is one try at a request: a response or an error.
type attempt struct {
	response *Response
	err      error
	// sent says that the scheduler let it go out.
	sent bool
}

// send is the only place where a request goes out. It takes a slot, makes one
// exchange, and tells the scheduler what came back.
func (c *Client) send(ctx context.Context, e *errand, http1 bool) attempt {
	hasOwnKey := manners[e.Kind].ownKey != ""
	if !hasOwnKey && !c.opts.Shard.Owns(e.URL, e.apiOwner()) {
		return attempt{err: link.Fail(link.OtherShard, e.URL.Host())}
	}
	// Anyone between us and the host can answer plain HTTP, and would get its secrets too.
	if isPlainHTTP(e.URL) && isPublic(e.URL) {
		if err := c.proveWeb(ctx); err != nil {
			return attempt{err: err}
		}
	}
	slot, err := c.acquire(ctx, e)
	if err != nil {
		return attempt{err: err}
	}

	wire, err := c.transmit(ctx, e, slot, http1)
	if err != nil {
		slot.Done(schedule.Outcome{Kind: failureKind(err)})
		return attempt{err: c.blame(ctx, e, err), sent: true}
	}
	c.proxy.reset()
	response := inspect(e, wire)
	response.MayBeProxy = response.Signal.Refused && isPlainHTTP(e.URL) && c.fetcher.Proxied(e.URL)
	if hasOwnKey {
		slot.Done(schedule.Outcome{})
	} else {
		slot.Done(response.outcome(e.RefusedBefore))
	}
	return attempt{response: response, sent: true}
}

// apiOwner names the source whose API the errand goes to, if any.
func (e *errand) apiOwner() string {
	if e.api == nil {
		return ""
	}
	return e.Source.Name
}

// acquire waits for the errand's slot.
func (c *Client) acquire(ctx context.Context, e *errand) (*schedule.Slot, error) {
	key, pace := c.opts.pace(e.URL, e.apiOwner(), e.api, e.crawlDelay)
	pace.Unspaced = e.URL.RequestURI() == robotsPath
	manner := &manners[e.Kind]
	if manner.ownKey != "" {
		key, pace = key+manner.ownKey, schedule.Pace{InFlight: 1}
	}
	if manner.adjust != nil {
		manner.adjust(&pace)
	}
	slot, err := c.scheduler.Acquire(ctx, key, pace)
	if err != nil || !slot.Saved() {
		return slot, err
	}
	if err := c.store.Sync(); err != nil {
		slot.Done(schedule.Outcome{})
		return nil, err
	}
	return slot, nil
}

// transmit makes the exchange that a slot is for.
func (c *Client) transmit(ctx context.Context, e *errand, slot *schedule.Slot, http1 bool) (*fetch.Response, error) {
	request := c.wireRequest(e)
	request.HTTP1, request.OnWrite = http1, slot.Written

	mayProve := !isPlainHTTP(e.URL) && !c.Verified() && isPublic(e.URL)
	if mayProve {
		c.proof.underWay.Add(1)
		defer c.proof.underWay.Add(-1)
	}
	wire, err := c.fetcher.Do(ctx, request)
	if err != nil {
		return nil, err
	}
	if mayProve {
		c.proof.verify()
	}
	if ctx.Err() != nil {
		wire.Body.Close()
		return nil, ctx.Err()
	}
	return wire, nil
}

func (c *Client) wireRequest(e *errand) fetch.Request {
	request := fetch.Request{Method: e.Method, URL: e.URL, Header: e.Header, Body: e.Body, Limit: e.Limit,
		NoteSent: e.Record, AllowPrivate: c.opts.AllowPrivate}
	if request.Limit == nil {
		request.Limit = func(int, http.Header) int64 { return judge.SniffLimit }
	}
	if e.OnlyVerdict {
		request.Enough = func(start *fetch.Response) bool { return answerOf(e, start).Page.Settled }
	}
	if !request.AllowPrivate {
		_, request.AllowPrivate = c.allowed.Load(e.URL.Origin())
	}
	request.AllowPrivate = request.AllowPrivate && e.Initiator.mayGoPrivate()
	if referer := e.referer(); referer != "" {
		request.Header = cloneHeader(request.Header)
		request.Header.Set("Referer", referer)
	}
	if len(e.Secrets) > 0 {
		request.Header = cloneHeader(request.Header)
		maps.Copy(request.Header, e.Secrets)
	}
	if e.api != nil {
		for name, value := range e.api.Query {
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
	failure, ok := errors.AsType[*link.Failure](err)
	switch {
	case !ok || failure.Reason.Unasked() || failure.Reason == link.Private:
		return schedule.Unsent
	case failure.Reason == link.Timeout:
		return schedule.Silent
	}
	return schedule.Failed
}
