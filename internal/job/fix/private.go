package fix

import (
	"context"
	"errors"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/storage/recorded"
	"github.com/holdfast/holdfast/internal/web/fetch"
	"github.com/holdfast/holdfast/link"
)

// confidential says why no third party may learn of u.
func (f *Fixer) confidential(ctx context.Context, u link.URL, found link.Finding) error {
	switch {
	case f.Options.HasSecretsFor(u):
		return errors.New("its host has headers in the configuration")
	case recorded.IsPrivate(u, found):
		return errors.New("it seems to hold a secret, or was reached with one")
	case f.isPrivate(ctx, u), found.Reason == link.NoSuchDomain && hasInnerName(u):
		return errors.New("its host is private")
	}
	return nil
}

var innerLabel = regexp.MustCompile(`(^|[.-])(corp|int|internal|intra|intranet|lan|private|vpn|staging|jira|confluence|jenkins)\d*[.-]`)

// hasInnerName reports whether u's host looks like one that only its owner's name servers know.
func hasInnerName(u link.URL) bool {
	return innerLabel.MatchString(strings.TrimSuffix(u.PaceKey(), u.Domain()))
}

func (f *Fixer) isPrivate(ctx context.Context, u link.URL) bool {
	host := u.Host()
	if ip, err := netip.ParseAddr(host); err == nil {
		return !fetch.IsPublic(ip)
	}
	if private := u.HasPrivateName(); private || !f.Options.AllowPrivate {
		return private // without AllowPrivate, a name with a private address is skipped and never dead
	}
	// Some tunnels put every name in one reserved range, which then says nothing of a host.
	return slices.ContainsFunc(f.Options.Network.PrivateAddresses(ctx, host), func(ip netip.Addr) bool {
		block, _ := ip.Prefix(8)
		return !slices.ContainsFunc(f.Options.Network.PrivateAddresses(ctx, "web.archive.org"), block.Contains)
	})
}
