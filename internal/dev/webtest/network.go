package webtest

import (
	"context"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net"
	"net/netip"
	"os"
	"strings"
	"syscall"

	"github.com/holdfast/holdfast/internal/web/fetch"
)

// A Fault is something wrong with a host, below its handler.
type Fault uint8

const (
	Healthy        Fault = iota
	Refused              // connections are refused
	Unreachable          // there is no route
	Blackhole            // connecting never ends
	ServFail             // its name servers fail
	DNSTimeout           // its name servers are silent
	NoDescriptors        // looking it up runs into the client's limit of open files
	PrivateAddress       // its name stands for an address in 10.0.0.0/8
	ExpiredCert
	WrongCert     // for another name
	SelfSigned    // its certificate is
	UntrustedCert // from an unknown authority
	PartialChain  // its certificate comes without the intermediate, which is [Web.Intermediate], at [IssuerURL]
	UnfitCert     // not meant for a server
	ObsoleteTLS   // it speaks TLS 1.0 at most
	BrokenHTTP2   // it resets every HTTP/2 stream, and works over HTTP/1.1
)

// A directory is a web's DNS.
type directory struct {
	Hosts   map[string]Fault
	Offline bool
	// Intranet takes example.com out of it.
	Intranet bool
}

type record struct {
	addr  netip.Addr
	fault Fault
	known bool  // something listens there
	err   error // of the look-up
}

func (d *directory) lookUp(host string) (r record) {
	r.fault, r.known = d.Hosts[host]
	r.known = r.known || host == "example.com" && !d.Intranet
	if literal, err := netip.ParseAddr(host); err == nil {
		r.addr = literal.Unmap()
		return r
	}
	sum := crc32.ChecksumIEEE([]byte(host))
	failure := &net.DNSError{Name: host}
	switch {
	case host == "localhost":
		r.addr = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	case d.Offline, !r.known:
		failure.Err, failure.IsNotFound = "no such host", true
	case r.fault == ServFail:
		failure.Err = "server misbehaving"
	case r.fault == DNSTimeout:
		failure.Err, failure.IsTimeout = "i/o timeout", true
	case r.fault == NoDescriptors:
		failure.Err = "dial udp: socket: " + syscall.EMFILE.Error()
	case r.fault == PrivateAddress:
		r.addr = netip.AddrFrom4([4]byte{10, 0, byte(sum >> 8), byte(sum)})
	default:
		// Only shown, never dialled. The guard rejects the ranges kept for documentation.
		r.addr = netip.AddrFrom4([4]byte{93, 184, byte(sum >> 8), byte(sum)})
	}
	if !r.addr.IsValid() {
		r.err = failure
	}
	return r
}

func (w *Web) lookUp(host string) record {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.names.lookUp(host)
}

// Network returns the way to this web and to nothing else. An IP address or
// localhost refuses connections unless it has a handler. As on the real web,
// example.com exists.
func (w *Web) Network() fetch.Network {
	if w.socket != nil {
		return newNetwork(w.ca.root, w.lookUp, overSocket(w.socket.Addr().String()))
	}
	return newNetwork(w.ca.root, w.lookUp, func(context.Context) (net.Conn, error) {
		near, far := newPipe()
		w.admit(far)
		return near, nil
	})
}

func overSocket(addr string) func(context.Context) (net.Conn, error) {
	return func(ctx context.Context) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "tcp", addr) }
}

func newNetwork(root *x509.Certificate, lookUp func(string) record, connect func(context.Context) (net.Conn, error)) fetch.Network {
	roots := x509.NewCertPool()
	roots.AddCert(root)
	dial := func(ctx context.Context, network, addr string, control func(string, string, syscall.RawConn) error) (net.Conn, error) {
		host, port, err := net.SplitHostPort(addr)
		if err != nil {
			return nil, err
		}
		host = strings.TrimSuffix(host, ".")
		found := lookUp(host)
		if found.err != nil {
			return nil, &net.OpError{Op: "dial", Net: network, Err: found.err}
		}
		addrPort, err := netip.ParseAddrPort(net.JoinHostPort(found.addr.String(), port))
		if err != nil {
			return nil, err
		}
		peer := net.TCPAddrFromAddrPort(addrPort)
		if control != nil {
			err = control(network, peer.String(), nil)
		}
		if err == nil {
			err = found.answer(ctx)
		}
		if err != nil {
			return nil, &net.OpError{Op: "dial", Net: network, Addr: peer, Err: err}
		}
		conn, err := connect(ctx)
		if err != nil {
			return nil, err
		}
		io.WriteString(conn, host+"\n") // if this fails, so does the caller's first write
		return &clientConn{conn, peer}, nil
	}
	resolves := func(_ context.Context, host string) bool { return lookUp(strings.TrimSuffix(host, ".")).err == nil }
	return fetch.Network{Dial: dial, Resolves: resolves, Roots: roots}
}

// answer returns what comes of connecting to the record's address.
func (r record) answer(ctx context.Context) error {
	switch {
	case !r.known, r.fault == Refused:
		return os.NewSyscallError("connect", syscall.ECONNREFUSED)
	case r.fault == Unreachable:
		return os.NewSyscallError("connect", syscall.EHOSTUNREACH)
	case r.fault == Blackhole:
		<-ctx.Done()
	}
	return ctx.Err()
}

type clientConn struct {
	net.Conn
	peer net.Addr
}

func (c *clientConn) RemoteAddr() net.Addr { return c.peer }

type exported struct {
	Addr  netip.AddrPort
	Root  []byte
	Names directory
}

// Export returns one word, fit for an environment variable, from which [Import]
// reaches this web in another process. It holds the names and faults as they
// are now; handlers may still be replaced. It panics for a web in memory.
func (w *Web) Export() string {
	if w.socket == nil {
		panic("webtest: only a web on loopback can be exported")
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	data := must(json.Marshal(exported{w.socket.Addr().(*net.TCPAddr).AddrPort(), w.ca.root.Raw, w.names}))
	return base64.RawURLEncoding.EncodeToString(data)
}

// Import returns the network of the web that [Web.Export] described.
func Import(description string) (fetch.Network, error) {
	var web exported
	if err := json.NewDecoder(base64.NewDecoder(base64.RawURLEncoding, strings.NewReader(description))).Decode(&web); err != nil {
		return fetch.Network{}, fmt.Errorf("import a stand-in web: %w", err)
	}
	root, err := x509.ParseCertificate(web.Root)
	if err != nil || !web.Addr.Addr().IsLoopback() {
		return fetch.Network{}, errors.New("import a stand-in web: it needs a certificate and a loopback address")
	}
	return newNetwork(root, web.Names.lookUp, overSocket(web.Addr.String())), nil
}
