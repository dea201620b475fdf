// Package confidential says which cited links no third party may be told of.
package confidential

import (
	"context"
	"errors"
	"iter"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/memo"
	"github.com/holdfast/holdfast/internal/storage/recorded"
	"github.com/holdfast/holdfast/internal/web/fetch"
	"github.com/holdfast/holdfast/link"
)

// A Guard judges the links of one run. It is safe for concurrent use.
type Guard struct {
	opts      crawl.Options
	protected sync.Map // the URLs that are cited with credentials anywhere
	addresses memo.Memo[string, []netip.Addr]
}

// New returns the guard for a run that has these options.
func New(opts crawl.Options) *Guard { return &Guard{opts: opts} }

// Watch passes links on, and notes the credentials that their results will no longer show.
func (g *Guard) Watch(links iter.Seq[link.Mention]) iter.Seq[link.Mention] {
	return func(yield func(link.Mention) bool) {
		for mention := range links {
			if ref, _ := link.Parse(mention.URL); ref.User != nil {
				g.protected.Store(ref.URL, true)
			}
			if !yield(mention) {
				return
			}
		}
	}
}

// HasCredentials reports whether [Guard.Watch] has seen u with credentials.
func (g *Guard) HasCredentials(u link.URL) bool {
	_, has := g.protected.Load(u)
	return has
}

// Check says why the service at the host party may not learn of u, which is a
// result's link or an address that the link leads to.
func (g *Guard) Check(ctx context.Context, party string, u link.URL, result link.Result) error {
	switch {
	case result.Verdict == link.Skipped && result.Reason != link.Disallowed, result.Reason.Unasked():
		return errors.New("it was not asked about, so it is not known to be public")
	case g.opts.HasSecretsFor(u):
		return errors.New("its host has headers in the configuration")
	case recorded.IsPrivate(u, result.Finding) || g.HasCredentials(u):
		return errors.New("it seems to hold a secret, or was reached with one")
	case g.hasPrivateHost(ctx, party, u, result.Cached), result.Reason == link.NoSuchDomain && hasInnerName(u):
		return errors.New("its host is private")
	}
	// A look-up that the end of the run cut off has proved nothing.
	return ctx.Err()
}

var innerLabel = memo.Regexp(`(^|[.-])(corp|int|internal|intra|intranet|lan|private|vpn|staging|jira|confluence|jenkins)\d*[.-]`)

// hasInnerName reports whether u's host looks like one that only its owner's name servers know.
func hasInnerName(u link.URL) bool {
	return innerLabel().MatchString(strings.TrimSuffix(u.PaceKey(), u.Domain()))
}

// IsPrivateAsWritten reports whether u's host is known to be private without a look-up.
func IsPrivateAsWritten(u link.URL) bool {
	if ip, err := netip.ParseAddr(u.Host()); err == nil {
		return !fetch.IsPublic(ip)
	}
	return u.HasPrivateName()
}

func (g *Guard) hasPrivateHost(ctx context.Context, party string, u link.URL, cached bool) bool {
	if IsPrivateAsWritten(u) {
		return true
	}
	if !g.opts.AllowPrivate && !cached {
		return false // this run would have skipped a name with a private address
	}
	// Some tunnels put every name in one reserved range, which then says nothing of a host.
	return slices.ContainsFunc(g.privateAddresses(ctx, u.Host()), func(ip netip.Addr) bool {
		block, _ := ip.Prefix(8)
		return !slices.ContainsFunc(g.privateAddresses(ctx, party), block.Contains)
	})
}

func (g *Guard) privateAddresses(ctx context.Context, host string) []netip.Addr {
	addresses, _ := g.addresses.Get(host, func() ([]netip.Addr, error) {
		return g.opts.Network.PrivateAddresses(ctx, host), ctx.Err()
	})
	return addresses
}
