package fetch

import (
	"context"
	"crypto/x509"
	"errors"
	"net"
	"strings"
	"syscall"
)

// A Network is what a [Client] connects through. The zero value is the real one.
type Network struct {
	// Dial is like [net.Dialer.DialContext]: it must pass each address to
	// control, which is never nil, and connect only if that returns nil.
	Dial     func(ctx context.Context, network, addr string, control func(network, address string, c syscall.RawConn) error) (net.Conn, error)
	Resolves func(ctx context.Context, host string) bool
	Roots    *x509.CertPool
}

type control = func(network, address string, c syscall.RawConn) error

func (n Network) orReal() Network {
	if n.Dial == nil {
		n.Dial = dialReal
	}
	if n.Resolves == nil {
		n.Resolves = func(ctx context.Context, host string) bool {
			_, err := net.DefaultResolver.LookupHost(ctx, host)
			return err == nil
		}
	}
	return n
}

func dialReal(ctx context.Context, network, addr string, control control) (net.Conn, error) {
	// No TCP keep-alive: every wait has a timeout, and it costs four system calls.
	dialer := net.Dialer{Control: control, KeepAlive: -1}
	dialDNS := dialFunc(new(net.Dialer).DialContext)
	if host, port, _ := net.SplitHostPort(addr); hasEdgeHyphen(host) {
		host, dialDNS = underAlias(host, dialDNS)
		addr = net.JoinHostPort(host, port)
		dialer.Resolver = &net.Resolver{PreferGo: true, Dial: dialDNS}
	}
	conn, err := dialer.DialContext(ctx, network, addr)
	if dns, ok := errors.AsType[*net.DNSError](err); ok && dns.IsNotFound {
		if err := askAgain(ctx, dns.Name, dialDNS); err != nil {
			return nil, err
		}
		return dialer.DialContext(ctx, network, addr)
	}
	return conn, err
}

// askAgain checks a "no such host" with a single query, and returns nil if the
// name has an address after all. Go says the same of a name that exists without
// an address, and of one whose A query failed while its AAAA query came back
// empty. The error here has IsNotFound only for NXDOMAIN.
func askAgain(ctx context.Context, host string, dial dialFunc) error {
	exists := make(chan struct{}, 1)
	resolver := net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, server string) (net.Conn, error) {
		conn, err := dial(ctx, network, server)
		if udp, ok := conn.(packetConn); ok {
			return &dnsConn{udp, exists}, nil
		}
		return conn, err
	}}
	_, err := resolver.LookupNetIP(ctx, "ip4", strings.TrimSuffix(host, ".")+".")
	if dns, ok := errors.AsType[*net.DNSError](err); ok && dns.IsNotFound && len(exists) > 0 {
		return &net.DNSError{Name: host, Err: "the name exists but has no address"}
	}
	return err
}

type dialFunc = func(ctx context.Context, network, server string) (net.Conn, error)

// A packetConn is a connection on which the resolver speaks DNS over UDP.
type packetConn interface {
	net.Conn
	net.PacketConn
}

// A dnsConn tells of a reply whose RCODE is "no error" (RFC 1035, section 4.1.1).
type dnsConn struct {
	packetConn
	exists chan<- struct{}
}

func (c *dnsConn) Read(p []byte) (int, error) {
	n, err := c.packetConn.Read(p)
	if n > 3 && p[3]&0x0f == 0 {
		select {
		case c.exists <- struct{}{}:
		default:
		}
	}
	return n, err
}
