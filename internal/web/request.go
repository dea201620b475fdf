package web

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"time"

	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// A Request is what a caller wants of one URL.
type Request struct {
	Kind   Kind
	Method string // "" is GET
	URL    link.URL
	Header http.Header
	Body   []byte
	// Referrer is the document that loads an asset.
	Referrer link.URL
	// Initiator is the page whose script makes the request, if one does.
	Initiator *Initiator
	// Source is the source that makes an [APICall].
	Source *sources.Info

	// User is the credentials that the URL was cited with.
	User *url.Userinfo
	// Secrets are headers that are sent and never recorded, such as cookies.
	Secrets http.Header
	// Private says that the request was reached through a secret, or that its Secrets identify the user.
	Private bool

	// Limit returns how much of a body to read. If it is nil, that is what a verdict rests on.
	Limit func(status int, header http.Header) int64
	// Parts are what the caller will want of a page. See [Response.Whole].
	Parts document.Part
	// OnlyVerdict ends a long page below that limit, once the rest cannot change its verdict.
	OnlyVerdict bool
	Retry       Retry
	// RefusedBefore says that this very request was turned away when it was last made.
	RefusedBefore bool

	// Record puts the exchange into the WARC files, and that of robots.txt.
	Record bool
	// Revalidate, if set, sends the validators of the URL's newest capture of this standing.
	Revalidate storage.Standing

	// OnDetour, if set, is called before the request waits for anything but the
	// pace of its own host: before a retry's pause, or a redirect to another host.
	OnDetour func()
}

func (r *Request) detour() {
	if r.OnDetour != nil {
		r.OnDetour()
	}
}

// An errand is a request with what the client has settled about it.
type errand struct {
	Request
	// api is the source's API that covers the URL, if any.
	api        *sources.API
	crawlDelay time.Duration
}

// Do makes one hop. Any status but a refusal is a response, which the caller must
// close. The error is a [*link.Failure], unless it is ctx's or the job has to end.
func (c *Client) Do(ctx context.Context, req Request) (*Response, error) {
	if c.excludes(&req) {
		return nil, link.Fail(link.Excluded, "")
	}
	if req.isOutOfBounds() {
		return nil, link.Fail(link.Private, req.URL.Host())
	}
	e := &errand{Request: req, api: apiFor(req.Source, req.URL)}
	if e.api == nil && manners[req.Kind].obeysRobots {
		rules, err := c.Robots(ctx, req)
		if err != nil {
			return nil, err
		}
		if !rules.Allows(req.URL.RequestURI()) {
			return nil, link.Fail(link.Disallowed, "")
		}
		e.crawlDelay = rules.CrawlDelay
	}
	c.addSecrets(e)

	response, err := c.revalidate(ctx, e)
	if response == nil && err == nil {
		response, err = c.exchange(ctx, e)
	}
	if err != nil {
		return nil, err
	}
	if req.Record {
		if err := c.record(ctx, e, response); err != nil {
			response.Close()
			return nil, err
		}
	}
	return response, nil
}

func (c *Client) excludes(req *Request) bool {
	return manners[req.Kind].obeysExclude && c.opts.Exclude != nil && c.opts.Exclude(string(req.URL))
}

func apiFor(source *sources.Info, u link.URL) *sources.API {
	if source == nil {
		return nil
	}
	for i := range source.APIs {
		if source.APIs[i].Covers(u) {
			return &source.APIs[i]
		}
	}
	return nil
}

// IsPrivate reports whether a request would be made with credentials, or was reached through them.
func (c *Client) IsPrivate(req Request) bool {
	return req.Private || len(c.credentials(&req)) > 0
}

// credentials returns the headers that the user has given for a request's host.
func (c *Client) credentials(req *Request) http.Header {
	if !req.Initiator.mayUseCredentials(req.URL) {
		return nil
	}
	origin := req.URL.Origin()
	if isPlainHTTP(req.URL) && !req.URL.IsLoopback() {
		if _, cited := c.cleartext.Load(origin); !cited {
			return nil
		}
	}
	header := c.opts.ruleFor(req.URL).Header
	if user := c.userFor(req); user != nil {
		header = cloneHeader(header)
		password, _ := user.Password()
		(&http.Request{Header: header}).SetBasicAuth(user.Username(), password)
	}
	return header
}

// userFor returns the credentials that a URL was cited with, or else those of a site that the user named.
func (c *Client) userFor(req *Request) *url.Userinfo {
	if req.User != nil || req.Kind != Page {
		return req.User
	}
	allowed, _ := c.allowed.Load(req.URL.Origin())
	user, _ := allowed.(*url.Userinfo)
	return user
}

// addSecrets gives an errand the credentials that are meant for its API and its host.
func (c *Client) addSecrets(e *errand) {
	if !manners[e.Kind].sendsSecrets {
		return
	}
	secrets := c.credentials(&e.Request)
	if e.api != nil && len(e.api.Header) > 0 {
		ofHost := secrets
		secrets = e.api.Header.Clone()
		maps.Copy(secrets, ofHost)
	}
	if len(secrets) == 0 {
		return
	}
	configured, handed := secrets.Get("Cookie"), e.Secrets.Get("Cookie")
	maps.Copy(secrets, e.Secrets)
	if configured != "" && handed != "" {
		secrets.Set("Cookie", configured+"; "+handed)
	}
	e.Secrets = secrets
	e.Private = true
}

// cloneHeader is [http.Header.Clone], but never nil.
func cloneHeader(h http.Header) http.Header {
	if h == nil {
		return http.Header{}
	}
	return h.Clone()
}

// IsTransient reports whether a request failed only for now, so that err must not be remembered as its answer.
func IsTransient(err error) bool {
	if failure, ok := errors.AsType[*link.Failure](err); ok {
		return failure.Reason.Unasked() || failure.Reason == link.Throttled
	}
	return err != nil
}
