package fetch

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"code.dny.dev/ssrf"

	"github.com/holdfast/holdfast/link"
)

// maxVetWait bounds a look-up made behind a proxy, where DNS may not work at all.
const maxVetWait = 2 * time.Second

var guardian = ssrf.New()

// checkAddress returns a [link.Private] failure unless ip is public.
func checkAddress(ip netip.Addr) error {
	ip = ip.Unmap()
	if ssrf.IPv6NAT64Prefix.Contains(ip) {
		// On a network with IPv6 alone, this is how every IPv4 host appears.
		ip = netip.AddrFrom4([4]byte(ip.AsSlice()[12:]))
	}
	if guardian.SafeAddr(ip) != nil {
		return link.Fail(link.Private, ip.String())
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
	// A dial that turns every address down is a look-up.
	var private atomic.Pointer[error]
	n.Dial(ctx, "tcp", net.JoinHostPort(host, "80"), func(_, address string, _ syscall.RawConn) error {
		if err := publicAddress(address); err != nil {
			private.Store(&err)
		}
		return errLookOnly
	})
	if err := private.Load(); err != nil {
		return *err
	}
	return nil
}
