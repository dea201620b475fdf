package fetch_test

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/net/http2"

	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/web/fetch"
	"github.com/holdfast/holdfast/link"
)

func TestFaultsBelowHTTP(t *testing.T) {
	simulate(t, fetch.Options{}, func(l *lab) {
		l.fail(fetch.Request{URL: "https://a.test/"}, link.NoSuchDomain)
		for fault, want := range map[webtest.Fault]link.Reason{
			webtest.Refused:        link.Refused,
			webtest.Unreachable:    link.Unreachable,
			webtest.Blackhole:      link.Timeout,
			webtest.ServFail:       link.DNSFailure,
			webtest.DNSTimeout:     link.Timeout,
			webtest.NoDescriptors:  link.LocalFault,
			webtest.PrivateAddress: link.Private,
			webtest.ExpiredCert:    link.CertExpired,
			webtest.WrongCert:      link.CertWrongHost,
			webtest.SelfSigned:     link.CertSelfSigned,
			webtest.UntrustedCert:  link.CertUntrusted,
			webtest.UnfitCert:      link.CertInvalid,
			webtest.ObsoleteTLS:    link.TLSFailure,
		} {
			l.web.Break("a.test", fault)
			start := time.Now()
			err := l.fail(fetch.Request{URL: "https://a.test/?key=secret", OnWrite: func() { l.Errorf("%s: OnWrite was called", want) }}, want)
			if strings.Contains(err.Error(), "secret") || fetch.BrokeHTTP2(err) || time.Since(start) > timeout {
				l.Errorf("%v after %v", err, time.Since(start))
			}
		}
	})
}

func TestSystemErrors(t *testing.T) {
	v4, v6 := &net.TCPAddr{IP: net.ParseIP("192.0.2.1")}, &net.TCPAddr{IP: net.ParseIP("2001:db8::1")}
	for _, c := range []struct {
		errno syscall.Errno
		peer  net.Addr
		want  link.Reason
	}{
		{syscall.EMFILE, v4, link.LocalFault},
		{syscall.ENOBUFS, v4, link.LocalFault},
		{syscall.EADDRNOTAVAIL, v4, link.LocalFault},
		{syscall.EADDRNOTAVAIL, v6, link.Unreachable},
		{syscall.ENETUNREACH, v4, link.Unreachable},
		{syscall.ETIMEDOUT, v4, link.Timeout},
		{10061, v4, link.Refused},
		{10054, v4, link.Reset},
		{10060, v4, link.Timeout},
		{10055, v4, link.LocalFault},
	} {
		client := fetch.New(fetch.Options{Network: fetch.Network{Dial: func(context.Context, string, string, control) (net.Conn, error) {
			return nil, &net.OpError{Op: "dial", Addr: c.peer, Err: os.NewSyscallError("connect", c.errno)}
		}}})
		_, err := client.Do(t.Context(), fetch.Request{URL: "https://a.test/"})
		wantReason(t, err, c.want)
		client.Close()
	}
}

func TestNotHTTP(t *testing.T) {
	say := func(format string) http.Handler {
		return raw(func(conn net.Conn, r *http.Request) {
			io.WriteString(conn, strings.ReplaceAll(format, "URI", r.RequestURI))
			io.Copy(io.Discard, conn)
		})
	}
	repeat := func(first, again string) http.Handler {
		return raw(func(conn net.Conn, _ *http.Request) {
			for _, err := io.WriteString(conn, first); err == nil; {
				_, err = io.WriteString(conn, again)
			}
		})
	}
	simulate(t, fetch.Options{}, func(l *lab) {
		for name, h := range map[string]http.Handler{
			"echo":            say("GET URI HTTP/1.1\r\n\r\n"),
			"echo in headers": say("HTTP/1.1 200 OK\r\nURI\r\n\r\n"),
			"bad length":      say("HTTP/1.1 200 OK\r\nContent-Length: URI\r\n\r\n"),
			"upgrade":         say("HTTP/1.1 101 Switching\r\nConnection: upgrade\r\nUpgrade: chat\r\n\r\n"),
			"endless headers": repeat("HTTP/1.1 200 OK\r\n", "X-More: of the same\r\n"),
			"endless hints":   repeat("", "HTTP/1.1 103 Early Hints\r\n\r\n"),
		} {
			l.web.Handle("a.test", h)
			if err := l.fail(fetch.Request{URL: "http://a.test/?key=secret"}, link.BadResponse); strings.Contains(fmt.Sprint(err), "secret") {
				l.Errorf("%s: %v", name, err)
			}
		}
		l.web.Handle("a.test", webtest.Status(200, "X-Huge", strings.Repeat("x", 1<<20)))
		l.fail(fetch.Request{URL: "https://a.test/"}, link.BadResponse)
	})
}

func TestBadRequestKeepsItsSecrets(t *testing.T) {
	simulate(t, fetch.Options{}, func(l *lab) {
		for want, req := range map[link.Reason]fetch.Request{
			link.LocalFault: {URL: "https://a.test/", Header: http.Header{"Authorization": {"secret\r\nX: y"}}},
			link.Malformed:  {URL: "https://[/?secret"},
		} {
			if err := l.fail(req, want); strings.Contains(err.Error(), "secret") {
				l.Error(err)
			}
		}
	})
}

func TestDroppedRequestIsNotResent(t *testing.T) {
	overBothProtocols(t, fetch.Options{}, func(l *lab) {
		l.web.Handle("a.test", webtest.Sequence(webtest.Status(200), webtest.Reset(), webtest.Reset(), webtest.Status(200)))
		l.get("https://a.test/")
		for range 2 { // on the reused connection, then on a new one
			writes := 0
			err := l.fail(fetch.Request{URL: "https://a.test/", OnWrite: func() { writes++ }}, link.Reset)
			if fetch.BrokeHTTP2(err) == l.http1 || writes != 1 {
				l.Errorf("%v: BrokeHTTP2 %v, %d writes", err, l.http1, writes)
			}
		}
		if got := len(l.web.Requests()); got != 3 {
			l.Errorf("the server saw %d requests, want 3", got)
		}
	})
}

// net/http by itself answers these by sending the request again and again.
func TestRejectedStreamIsNotResent(t *testing.T) {
	for _, code := range []http2.ErrCode{http2.ErrCodeProtocol, http2.ErrCodeRefusedStream, http2.ErrCodeHTTP11Required} {
		var streams atomic.Int64
		server := httptest.NewUnstartedServer(webtest.Status(200))
		server.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
		server.Config.TLSNextProto = map[string]func(*http.Server, *tls.Conn, http.Handler){
			"h2": func(_ *http.Server, conn *tls.Conn, _ http.Handler) {
				io.CopyN(io.Discard, conn, int64(len(http2.ClientPreface)))
				framer := http2.NewFramer(conn, conn)
				framer.WriteSettings()
				for frame, err := framer.ReadFrame(); err == nil; frame, err = framer.ReadFrame() {
					if frame.Header().Type == http2.FrameHeaders {
						streams.Add(1)
						framer.WriteRSTStream(frame.Header().StreamID, code)
					}
				}
			},
		}
		server.StartTLS()
		client := fetch.New(fetch.Options{Network: trusting(server)})
		req := fetch.Request{URL: link.URL(server.URL + "/"), AllowPrivate: true}
		_, err := client.Do(t.Context(), req)
		wantReason(t, err, link.Reset)
		req.HTTP1 = true
		if _, again := client.Do(t.Context(), req); !fetch.BrokeHTTP2(err) || again != nil || streams.Load() != 1 {
			t.Errorf("%v: %v after %d streams; over HTTP/1.1: %v", code, err, streams.Load(), again)
		}
		client.Close()
		server.Close()
	}
}

// trusting returns the real network, on which server's certificate is valid.
func trusting(server *httptest.Server) fetch.Network {
	return fetch.Network{Roots: server.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs}
}
