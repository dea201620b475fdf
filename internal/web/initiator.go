package web

import (
	"net/netip"

	"github.com/holdfast/holdfast/internal/web/fetch"
	"github.com/holdfast/holdfast/link"
)

// An Initiator is a page whose script makes requests. The user's credentials, and their
// leave to ask private addresses, are for what they cite: a stranger's script borrows neither.
type Initiator struct {
	url link.URL
	// hasCredentials says that the page was asked with them, and isLocal that its address is private.
	hasCredentials, isLocal bool
}

// InitiatorOf returns the initiator that is the page in a response.
func (c *Client) InitiatorOf(page *Response) *Initiator {
	addr, err := netip.ParseAddr(page.Wire.Addr)
	isLocal := !isPublic(page.URL) || err == nil && !fetch.IsPublic(addr)
	return &Initiator{url: page.URL, hasCredentials: len(c.opts.ruleFor(page.URL).Header) > 0, isLocal: isLocal}
}

// mayUseCredentials reports whether a request for u gets what the user gave for u's host. A nil initiator is the user.
func (i *Initiator) mayUseCredentials(u link.URL) bool {
	return i == nil || u.Origin() == i.url.Origin() || i.hasCredentials && u.Domain() == i.url.Domain()
}

// mayGoPrivate reports whether the user's leave to ask private addresses holds.
func (i *Initiator) mayGoPrivate() bool { return i == nil || i.isLocal }

// IsLocal reports whether the page is at a private address.
func (i *Initiator) IsLocal() bool { return i.isLocal }

// MayAsk reports whether a request's URL is neither excluded nor plainly out of its initiator's bounds.
func (c *Client) MayAsk(req Request) bool { return !c.excludes(&req) && !req.isOutOfBounds() }

// isOutOfBounds reports a public page's request for an address that is written as a private one.
func (r *Request) isOutOfBounds() bool { return !r.Initiator.mayGoPrivate() && !isPublic(r.URL) }
