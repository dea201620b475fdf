package web

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/holdfast/holdfast/internal/memo"
	"github.com/holdfast/holdfast/internal/web/fetch"
	"github.com/holdfast/holdfast/link"
)

// witnessURL is on a host that is reserved for good. robots.txt is the one path that anyone may ask for.
const witnessURL link.URL = "https://example.com" + robotsPath

// everlastingNames are reserved or vital, so they resolve wherever public DNS works.
var everlastingNames = []string{"example.com", "a.root-servers.net"}

// The witness is asked only if the job's own requests bring no proof: after a
// moment for them to start and, if any has, a while for it to be answered.
const (
	startingGrace  = 20 * time.Millisecond
	answeringGrace = 2 * time.Second
)

// A proof is what shows that this is the real web, and no captive portal,
// firewall or inner DNS. Without one, trouble says nothing of a public link.
type proof struct {
	// verified is closed by the first answer from a public host whose certificate was checked.
	verified chan struct{}
	once     sync.Once
	// underWay counts the requests that may bring such an answer.
	underWay atomic.Int64

	// Each of these is asked once, and holds the likely cause if the answer is bad.
	witness, dns memo.Memo[struct{}, string]
}

func (p *proof) verify() { p.once.Do(func() { close(p.verified) }) }

// await reports whether the proof comes within d.
func (p *proof) await(ctx context.Context, d time.Duration) bool {
	select {
	case <-p.verified:
		return true
	case <-time.After(d):
	case <-ctx.Done():
	}
	return false
}

// Verified reports whether a public host has answered over HTTPS.
func (c *Client) Verified() bool {
	select {
	case <-c.proof.verified:
		return true
	default:
		return false
	}
}

// isPublic reports whether u is written as a host of the public web.
func isPublic(u link.URL) bool {
	if ip, err := netip.ParseAddr(u.Host()); err == nil {
		return fetch.IsPublic(ip)
	}
	return !u.HasPrivateName()
}

// blame returns an errand's error if it is the host's, and otherwise whose it is.
func (c *Client) blame(ctx context.Context, e *errand, err error) error {
	failure, ok := errors.AsType[*link.Failure](err)
	if !ok || failure.Verdict == link.Skipped || failure.Reason.Unasked() || e.Kind == witness {
		return err
	}
	missing := failure.Reason == link.NoSuchDomain
	var ours error
	switch {
	case missing && e.URL.HasPrivateName():
		ours = link.Fail(link.Private, e.URL.Host()+" is a name of some other network")
	case missing:
		ours = c.proveDNS(ctx)
	case isPublic(e.URL):
		ours = c.proveWeb(ctx)
	}
	if ours != nil {
		return ours
	}
	return err
}

// proveDNS returns a [link.NoNetwork] failure unless a name that always exists resolves.
func (c *Client) proveDNS(ctx context.Context) error {
	cause, err := share(ctx, &c.proof.dns, struct{}{}, func() (string, error) {
		for _, name := range everlastingNames {
			if c.fetcher.Resolves(ctx, name) {
				return "", nil
			}
		}
		return noPublicDNS, ctx.Err()
	})
	if err == nil && cause != "" {
		return link.Fail(link.NoNetwork, cause)
	}
	return err
}

// proveWeb returns a [link.NoNetwork] failure unless a public host has answered over HTTPS, or the witness does now.
func (c *Client) proveWeb(ctx context.Context) error {
	if c.Verified() {
		return nil
	}
	cause, err := share(ctx, &c.proof.witness, struct{}{}, func() (string, error) { return c.askWitness(ctx) })
	switch {
	case c.Verified():
		return nil
	case err != nil:
		return err
	}
	return link.Fail(link.NoNetwork, cause)
}

// askWitness returns the likely cause if neither the job's own requests nor the witness bring a proof.
func (c *Client) askWitness(ctx context.Context) (cause string, _ error) {
	p := &c.proof
	if p.await(ctx, startingGrace) || p.underWay.Load() > 0 && p.await(ctx, answeringGrace) {
		return "", nil
	}
	response, err := c.Do(ctx, Request{Kind: witness, URL: witnessURL, Retry: OnRefusal | OnReset})
	response.Close()
	if failure, ok := errors.AsType[*link.Failure](err); ok && failure.Reason != link.OutOfTime {
		return likelyCause(failure), nil
	}
	return "", err
}

const noPublicDNS = "not even example.com resolves, so this machine is offline or its DNS knows only inner names"

// likelyCause words why the witness gave no answer.
func likelyCause(failure *link.Failure) string {
	switch failure.Reason {
	case link.NoSuchDomain, link.DNSFailure:
		return noPublicDNS
	case link.CertWrongHost, link.CertSelfSigned, link.TLSFailure, link.BadResponse:
		return fmt.Sprintf("something else answers for example.com (%s), such as a captive portal or a filter", failure.Reason)
	case link.CertUntrusted, link.CertInvalid:
		return "not even example.com's certificate is trusted, so root certificates are missing or a filter intercepts HTTPS"
	case link.CertExpired:
		return "not even example.com's certificate is valid now, so this machine's clock is probably wrong"
	case link.Private:
		return "example.com has a private address here, as behind a captive portal or a tunnel"
	case link.ProxyError, link.LocalFault:
		return "example.com cannot be reached: " + failure.Detail
	}
	return fmt.Sprintf("not even example.com answers (%s), so a firewall is in the way or a proxy is needed", failure.Reason)
}

// share is [memo.Memo.Get] for work that runs under ctx. A caller does not
// inherit the end of another caller's context.
func share[K comparable, V any](ctx context.Context, m *memo.Memo[K, V], key K, work func() (V, error)) (V, error) {
	for {
		value, err := m.Get(key, work)
		ended := errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
		if !ended || ctx.Err() != nil {
			return value, err
		}
	}
}
