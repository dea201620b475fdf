package web

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/link"
)

// A Chain is the way from a URL through its redirects.
type Chain struct {
	// Hops are the URLs that redirected, and End is where the way ended.
	Hops []Hop
	End  link.URL
	// Response is End's. It is nil if the chain failed or was diverted.
	Response *Response
	// Began is when End's request went out, if it was answered.
	Began time.Time
	// Private says that End was asked with credentials, or reached through them.
	Private bool
}

// A Hop is a URL that redirected.
type Hop struct {
	URL                link.URL
	Began              time.Time
	Permanent, Private bool
	// Fragment is the one that the redirect named.
	Fragment string

	cookies string
}

// Follow makes a request, and follows its redirects to the first other answer.
// Cookies last for the chain. If divert is set, it is offered each URL first, and
// ends the chain by returning true.
//
// The chain tells how far it came, even with an error. The caller must close its Response.
func (c *Client) Follow(ctx context.Context, req Request, divert func(link.Ref) bool) (*Chain, error) {
	chain := &Chain{Private: req.Private}
	req.User = c.userFor(&req)
	var cookies jar
	for ref := (link.Ref{URL: req.URL}); ; {
		chain.End = ref.URL
		hop := req.redirected(ref.URL, cookies.header(ref.URL), chain.Private)
		if c.excludes(&hop) {
			return chain, link.Fail(link.Excluded, "")
		}
		if divert != nil {
			diverted := divert(ref)
			if diverted {
				return chain, nil
			}
		}
		sent := hop.Secrets.Get("Cookie")
		if slices.ContainsFunc(chain.Hops, func(h Hop) bool { return h.URL == ref.URL && h.cookies == sent }) {
			return chain, link.Fail(link.RedirectLoop, "")
		}
		if len(chain.Hops) > 0 && ref.URL.PaceKey() != req.URL.PaceKey() {
			req.detour()
		}

		response, err := c.Do(ctx, hop)
		if err != nil {
			chain.Private = c.IsPrivate(hop)
			return chain, err
		}
		chain.Private = response.Private
		next, redirects := response.Redirect()
		if !redirects {
			chain.Response, chain.Began = response, response.Wire.Began
			return chain, nil
		}
		response.Close()
		cookies.keep(chain.End, response.Header)

		ref, err = target(chain.End, next.To)
		chain.Hops = append(chain.Hops, Hop{URL: chain.End, Began: response.Wire.Began,
			Permanent: next.Permanent, Private: chain.Private, Fragment: ref.Fragment, cookies: sent})
		if err != nil {
			return chain, err
		}
		if len(chain.Hops) > manners[req.Kind].maxRedirects {
			return chain, link.Fail(link.TooManyRedirects, "")
		}
	}
}

// redirected returns the request for u, a hop on r's way. What r carries for its own host stays there.
func (r Request) redirected(u link.URL, cookies string, private bool) Request {
	if u.Origin() != r.URL.Origin() {
		r.Method, r.Body, r.Secrets = "", nil, nil
	}
	if u.Authority() != r.URL.Authority() {
		r.User = nil
	}
	if cookies != "" {
		r.Secrets = cloneHeader(r.Secrets)
		r.Secrets.Set("Cookie", cookies)
	}
	r.URL, r.Private = u, private
	return r
}

// target resolves where a redirect from u leads.
func target(u link.URL, to string) (link.Ref, error) {
	ref, err := u.Resolve(to)
	switch {
	case errors.Is(err, link.ErrNotHTTP):
		return link.Ref{}, link.Fail(link.NotHTTP, "it redirects to "+clip(link.Redact(to)))
	case err != nil || to == "":
		return link.Ref{}, link.Fail(link.BadRedirect, clip(link.Redact(to)))
	}
	return ref, nil
}

func clip(text string) string {
	const most = 200
	if len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "…"
	}
	return text
}

// Start returns the URL that the chain began with.
func (c *Chain) Start() link.URL {
	if len(c.Hops) == 0 {
		return c.End
	}
	return c.Hops[0].URL
}

// FindingAt turns the finding for the chain's end into the one for its ith hop.
func (c *Chain) FindingAt(i int, f link.Finding) link.Finding {
	if i >= len(c.Hops) {
		return f
	}
	from := c.Hops[i]
	f.Private = f.Private || from.Private
	if f.FinalURL == "" && c.End != from.URL {
		f.FinalURL = c.End
	}
	if !f.Verdict.Works() {
		return f
	}
	movedTo, fragment := c.End, ""
	if f.Verdict == link.Moved {
		movedTo = f.MovedTo
	}
	for _, h := range c.Hops[i:] {
		if !h.Permanent {
			movedTo = h.URL
			break
		}
		fragment = cmp.Or(h.Fragment, fragment)
	}
	if movedTo == from.URL {
		f.Verdict, f.Reason, f.MovedTo = link.Alive, link.OK, ""
	} else {
		f.Verdict, f.Reason, f.MovedTo, f.MovedFragment = link.Moved, link.PermanentRedirect, movedTo, fragment
	}
	return f
}

// ReplacesFragment reports whether a redirect named a fragment, so that the cited one does not reach the page.
func (c *Chain) ReplacesFragment() bool {
	return slices.ContainsFunc(c.Hops, func(h Hop) bool { return h.Fragment != "" })
}
