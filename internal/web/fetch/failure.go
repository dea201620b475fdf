package fetch

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/textproto"
	"slices"
	"strings"
	"syscall"

	"github.com/holdfast/holdfast/link"
)

// An errnos is a kind of system error. The numbers are Winsock's, which package
// syscall does not map to the names.
type errnos []syscall.Errno

var (
	exhausted = errnos{
		syscall.EMFILE, syscall.ENFILE, syscall.ENOBUFS, syscall.ENOMEM, syscall.EAGAIN,
		syscall.EADDRINUSE, syscall.EADDRNOTAVAIL, 10024, 10048, 10049, 10055,
	}
	refused     = errnos{syscall.ECONNREFUSED, 10061}
	dropped     = errnos{syscall.ECONNRESET, syscall.ECONNABORTED, syscall.ENETRESET, syscall.EPIPE, 10052, 10053, 10054, 10058}
	unanswered  = errnos{syscall.ETIMEDOUT, 10060}
	unavailable = errnos{syscall.EADDRNOTAVAIL, 10049}
)

func (kind errnos) has(err error) bool {
	dns, isDNS := errors.AsType[*net.DNSError](err) // keeps only the text of its cause
	return slices.ContainsFunc(kind, func(errno syscall.Errno) bool {
		return errors.Is(err, errno) || isDNS && strings.HasSuffix(dns.Err, errno.Error())
	})
}

const http2Prefix = "HTTP/2: "

// BrokeHTTP2 reports whether err is an HTTP/2 stream or connection that broke,
// so that a try over HTTP/1.1 is worth making.
func BrokeHTTP2(err error) bool {
	failure, ok := errors.AsType[*link.Failure](err)
	return ok && strings.HasPrefix(failure.Detail, http2Prefix)
}

// A leanFailure may be that of a server that speaks nothing but HTTP/2, which a lean pool does not offer.
type leanFailure struct{ *link.Failure }

func (e *leanFailure) Unwrap() error { return e.Failure }

// LackedHTTP2 reports whether a request may have failed for want of HTTP/2. The next one offers it.
func LackedHTTP2(err error) bool {
	_, lean := errors.AsType[*leanFailure](err)
	return lean
}

// explain turns the transport's error into one that is or wraps a [*link.Failure], or a [*ProxyError].
func (x *exchange) explain(err error, reached progress) error {
	if failure, ok := errors.AsType[*link.Failure](err); ok {
		return failure
	}
	if refusal, ok := errors.AsType[*ProxyError](err); ok {
		return refusal
	}
	detail := describe(err)
	if isOurs(err) {
		return link.Fail(link.LocalFault, detail)
	}
	if x.proxy != nil && !reached.handshaking && reached.conn == nil {
		return x.proxy.failure(err, reached)
	}
	reason := reasonFor(err, reached)
	if reason == link.Timeout {
		detail = awaited(err, reached) + " within " + x.opts.Timeout.String()
	}
	if conn, ok := reached.conn.(*tls.Conn); ok && (reason == link.Reset || reason == link.BadResponse) &&
		conn.ConnectionState().NegotiatedProtocol == "h2" {
		detail = http2Prefix + strings.TrimPrefix(detail, "http2: ")
	}
	if rejected, ok := errors.AsType[*tls.CertificateVerificationError](err); ok && reason == link.CertUntrusted {
		return &untrustedChain{link.Fail(reason, detail), rejected.UnverifiedCertificates}
	}
	if (reason == link.BadResponse || reason == link.TLSFailure) && x.pool.lean && strings.HasPrefix(string(x.req.URL), "https:") {
		return &leanFailure{link.Fail(reason, detail)}
	}
	return link.Fail(reason, detail)
}

func isOurs(err error) bool {
	if op, ok := errors.AsType[*net.OpError](err); ok && unavailable.has(err) {
		if peer, ok := op.Addr.(*net.TCPAddr); ok && peer.IP.To4() == nil {
			return false // this network has no IPv6; it is not out of ports
		}
	}
	_, noRoots := errors.AsType[x509.SystemRootsError](err)
	return noRoots || exhausted.has(err) || strings.HasPrefix(err.Error(), "net/http: invalid header")
}

func isTimeout(err error) bool {
	timeout, ok := errors.AsType[net.Error](err)
	return ok && timeout.Timeout() || errors.Is(err, errTimeout) || unanswered.has(err)
}

func reasonFor(err error, reached progress) link.Reason {
	dns, isDNS := errors.AsType[*net.DNSError](err)
	rejected, isCert := errors.AsType[*tls.CertificateVerificationError](err)
	text := describe(err)
	switch {
	case isTimeout(err): // of DNS too, since our own load can cause it
		return link.Timeout
	case isDNS && dns.IsNotFound:
		return link.NoSuchDomain
	case isDNS:
		return link.DNSFailure
	case isCert:
		return certificateFault(rejected)
	case refused.has(err):
		return link.Refused
	case isDropped(err):
		return link.Reset
	case strings.HasPrefix(text, "tls: failed to parse certificate"):
		return link.CertInvalid
	case strings.HasPrefix(text, "tls: "), reached.handshaking && reached.conn == nil:
		return link.TLSFailure
	case reached.conn == nil:
		return link.Unreachable
	}
	return link.BadResponse
}

// hangUps are net/http's words for a peer that gave up; it exports no such errors.
var hangUps = []string{"received from peer", "GOAWAY", "server closed idle connection", "client connection lost", "client conn is closed"}

func isDropped(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, net.ErrClosed) ||
		errors.Is(err, errResend) || dropped.has(err) ||
		slices.ContainsFunc(hangUps, func(words string) bool { return strings.Contains(describe(err), words) })
}

func certificateFault(err *tls.CertificateVerificationError) link.Reason {
	if _, ok := errors.AsType[x509.HostnameError](err); ok {
		return link.CertWrongHost
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return link.CertExpired
	}
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); !ok {
		return link.CertInvalid
	}
	if leaf := err.UnverifiedCertificates[0]; bytes.Equal(leaf.RawIssuer, leaf.RawSubject) {
		return link.CertSelfSigned
	}
	return link.CertUntrusted
}

func awaited(err error, reached progress) string {
	switch _, isDNS := errors.AsType[*net.DNSError](err); {
	case isDNS:
		return "no answer from DNS"
	case reached.conn != nil:
		return "no answer"
	case reached.handshaking:
		return "no TLS handshake"
	}
	return "no connection"
}

// maxDetail bounds a description, in which a certificate may list hundreds of names.
const maxDetail = 200

// describe returns the root cause of err. It leaves out whatever net/http
// quotes of the peer, who may have echoed the request and its secrets.
func describe(err error) string {
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return dns.Err
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	if _, ok := err.(textproto.ProtocolError); ok {
		return "malformed header"
	}
	if err == io.EOF || err == io.ErrUnexpectedEOF {
		return "the connection was closed"
	}
	text, _, _ := strings.Cut(err.Error(), `"`)
	return strings.TrimRight(strings.ToValidUTF8(text[:min(len(text), maxDetail)], ""), " :,=[")
}
