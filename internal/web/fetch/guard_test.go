package fetch_test

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/web/fetch"
	"github.com/holdfast/holdfast/link"
)

func TestGuardOnRealSockets(t *testing.T) {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	client := fetch.New(fetch.Options{})
	defer client.Close()
	// This leaves a connection open, which the guarded requests must not get.
	if res, err := client.Do(t.Context(), fetch.Request{URL: link.URL(server.URL + "/"), AllowPrivate: true}); err != nil || res.Addr != "127.0.0.1" {
		t.Fatal(res, err)
	}
	for _, host := range []string{"127.0.0.1", "localhost", "[::ffff:7f00:1]"} {
		_, err := client.Do(t.Context(), fetch.Request{URL: link.URL(strings.Replace(server.URL, "127.0.0.1", host, 1) + "/")})
		wantReason(t, err, link.Private)
	}
	if requests.Load() != 1 {
		t.Errorf("%d requests arrived, want 1", requests.Load())
	}
}

// resolvingTo is a network without sockets, on which every name has the given
// addresses and every connection is refused.
func resolvingTo(addresses ...string) fetch.Network {
	return fetch.Network{Dial: func(_ context.Context, _, _ string, control control) (net.Conn, error) {
		var errs []error
		for _, address := range addresses {
			err := control("tcp", net.JoinHostPort(address, "80"), nil)
			if err == nil {
				err = syscall.ECONNREFUSED
			}
			errs = append(errs, err)
		}
		return nil, &net.OpError{Op: "dial", Err: errs[0]}
	}}
}

func TestGuardByAddress(t *testing.T) {
	for want, cases := range map[link.Reason][]string{
		link.Private: {
			"0.0.0.0", "10.1.2.3", "100.64.0.1", "169.254.1.1", "172.16.0.1", "192.168.0.1",
			"::", "::1", "fd00::1", "fe80::1%eth0", "::ffff:10.1.2.3", "64:ff9b::10.1.2.3",
		},
		link.Refused:     {"93.184.0.1", "2606:2800::1", "::ffff:93.184.0.1", "64:ff9b::93.184.0.1", "93.184.0.1 10.1.2.3"},
		link.Unreachable: {"10.1.2.3 93.184.0.1"},
	} {
		for _, addresses := range cases {
			t.Run(addresses, func(t *testing.T) {
				client := fetch.New(fetch.Options{Network: resolvingTo(strings.Fields(addresses)...)})
				defer client.Close()
				_, err := client.Do(t.Context(), fetch.Request{URL: "http://a.test/"})
				wantReason(t, err, want)
			})
		}
	}
}

func TestGuardBehindAProxy(t *testing.T) {
	simulate(t, fetch.Options{Proxy: through("http://proxy.test")}, func(l *lab) {
		l.web.Handle("proxy.test", webtest.Status(200))
		l.web.Break("proxy.test", webtest.PrivateAddress)
		l.web.Break("inside.test", webtest.PrivateAddress)
		l.web.Handle("public.test", webtest.Status(500))
		for _, url := range []link.URL{"http://inside.test/", "https://inside.test/", "http://10.1.2.3/", "http://[::ffff:a01:203]/", "http://app.localhost/", "http://proxy.test/"} {
			l.fail(fetch.Request{URL: url}, link.Private)
		}
		l.wantDials(0)
		for _, req := range []fetch.Request{{URL: "http://public.test/"}, {URL: "http://unknown-here.test/"}, {URL: "http://inside.test/", AllowPrivate: true}} {
			if res := l.do(req); res.Status != 200 || res.Addr != "" {
				l.Errorf("%s: %+v", req.URL, res)
			}
		}
	})
}

func TestBadProxySetting(t *testing.T) {
	for _, proxy := range []func(*url.URL) (*url.URL, error){
		through("ftp://user:secret@proxy.test"),
		func(*url.URL) (*url.URL, error) { return nil, errors.New("cannot parse user:secret@") },
	} {
		simulate(t, fetch.Options{Proxy: proxy}, func(l *lab) {
			l.web.Handle("a.test", webtest.Status(200))
			_, err := l.try(fetch.Request{URL: "https://a.test/"})
			wantProxyError(l.T, err, 0, false)
			l.wantDials(0)
		})
	}
}
