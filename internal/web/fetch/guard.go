package fetch

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"code.dny.dev/ssrf"

	"github.com/holdfast/holdfast/link"
)

// maxVetWait bounds a look-up made behind a proxy, where DNS may not work at all.
const maxVetWait = 2 * time.Second

var guardian = ssrf.New()

// IsPublic reports whether ip is neither loopback, private, link-local nor reserved.
func IsPublic(ip netip.Addr) bool { return guardian.SafeAddr(embedded(ip)) == nil }

// embedded returns the IPv4 address that ip stands for, or else ip.
func embedded(ip netip.Addr) netip.Addr {
	if ssrf.IPv6NAT64Prefix.Contains(ip) {
		// On a network with IPv6 alone, this is how every IPv4 host appears.
		return netip.AddrFrom4([4]byte(ip.AsSlice()[12:]))
	}
	return ip.Unmap()
}

// checkAddress returns a [link.Private] failure unless ip is public.
func checkAddress(ip netip.Addr) error {
	if !IsPublic(ip) {
		return link.Fail(link.Private, embedded(ip).String())
	}
	return nil
}

func anyAddress(string, string, syscall.RawConn) error { return nil }

func publicAddress(address string) error {
	peer, err := netip.ParseAddrPort(address)
	if err != nil {
		return link.Fail(link.Private, address)
	}
	return checkAddress(peer.Addr())
}

// dialPublic connects to one of addr's public addresses.
func (n Network) dialPublic(ctx context.Context, network, addr string) (net.Conn, error) {
	var anyPublic atomic.Bool
	conn, err := n.Dial(ctx, network, addr, func(_, address string, _ syscall.RawConn) error {
		err := publicAddress(address)
		if err == nil {
			anyPublic.Store(true)
		}
		return err
	})
	// The dialer reports the first address's error only.
	if _, private := errors.AsType[*link.Failure](err); private && anyPublic.Load() {
		return nil, link.Fail(link.Unreachable, "no public address of the host answers")
	}
	return conn, err
}

var errLookOnly = errors.New("address noted")

// checkName guards a host that a proxy will dial. The proxy may pick any of its
// addresses, so all must be public. A name that does not resolve here passes.
func (n Network) checkName(ctx context.Context, host string, wait time.Duration) error {
	if ip, err := netip.ParseAddr(host); err == nil {
		return checkAddress(ip)
	}
	if strings.HasSuffix("."+strings.TrimSuffix(host, "."), ".localhost") {
		return link.Fail(link.Private, host)
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	if private := n.PrivateAddresses(ctx, host); len(private) > 0 {
		return checkAddress(private[0])
	}
	return nil
}

// PrivateAddresses looks a host up, and returns those of its addresses that are not public.
func (n Network) PrivateAddresses(ctx context.Context, host string) (private []netip.Addr) {
	var mu sync.Mutex
	// A dial that turns every address down is a look-up.
	n.orReal().Dial(ctx, "tcp", net.JoinHostPort(host, "80"), func(_, address string, _ syscall.RawConn) error {
		mu.Lock()
		defer mu.Unlock()
		if peer, err := netip.ParseAddrPort(address); err == nil && !IsPublic(peer.Addr()) {
			private = append(private, embedded(peer.Addr()))
		}
		return errLookOnly
	})
	mu.Lock()
	defer mu.Unlock()
	return private
}
