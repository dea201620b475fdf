package web

import (
	"time"

	"github.com/holdfast/holdfast/internal/web/schedule"
	"github.com/holdfast/holdfast/link"
)

// A Kind says what a request is for. A new kind is a row of [manners].
type Kind int

const (
	// Page is whatever a reader's browser would ask for: a page, a file, an asset.
	Page Kind = iota
	// APICall is a source's request. One that none of its APIs covers is paced like a page.
	APICall
	// Probe diagnoses a rate limit. AnonymousProbe is its one request without
	// credentials, sent by intent to a host that has just refused.
	Probe
	AnonymousProbe
	// Notice goes to a web hook that the user named.
	Notice

	robotsTxt
	// issuer fetches a certificate that a server left out of its chain.
	issuer
	// witness asks a host that always exists, to prove that this is the real web.
	witness
)

// ProbeDelay is the least time between a probe's requests, so that diagnosing a limit is no attack on it.
const ProbeDelay = 2 * time.Second

// A manner is the rules that a [Kind] of request follows.
type manner struct {
	obeysExclude, obeysRobots bool
	// sendsSecrets adds the credentials that the user gave for the host. Those of the Request itself always go.
	sendsSecrets bool
	// followsRefresh takes a meta refresh for a redirect, as browsers do.
	followsRefresh bool
	maxRedirects   int
	// ownKey, if set, is added to the host's key in the scheduler. The host's standing
	// then neither holds the request back nor learns from it, and any shard may send it.
	ownKey string
	// adjust, if set, changes the host's pace.
	adjust func(*schedule.Pace)
}

var manners = [...]manner{
	Page:           {obeysExclude: true, obeysRobots: true, sendsSecrets: true, followsRefresh: true, maxRedirects: link.MaxRedirects},
	APICall:        {obeysRobots: true, sendsSecrets: true, maxRedirects: link.MaxRedirects},
	Probe:          {obeysRobots: true, sendsSecrets: true, adjust: slowly},
	AnonymousProbe: {obeysRobots: true, ownKey: " without credentials"},
	Notice:         {sendsSecrets: true},
	robotsTxt:      {sendsSecrets: true, maxRedirects: 5}, // RFC 9309, section 2.3.1.2
	issuer:         {obeysExclude: true, maxRedirects: 5, ownKey: " for a certificate"},
	witness:        {ownKey: " as a witness"},
}

func slowly(pace *schedule.Pace) {
	pace.Delay = max(pace.Delay, ProbeDelay)
	pace.InFlight = 1
	pace.Backoff = false
}
