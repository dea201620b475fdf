package fetch

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

// A ProxyError is a request that the proxy did not pass on. It says nothing of the link.
type ProxyError struct {
	Proxy  string      // host:port, never credentials
	Status int         // 0 if no HTTP answer came
	Header http.Header // of that answer
	Err    error       // the cause, if Status is 0
	// SiteOnly means that the proxy works, but could not or would not reach this
	// one site. Otherwise it is down or refuses us, and other requests will fare no better.
	SiteOnly bool
}

func (e *ProxyError) Error() string {
	name := strings.TrimSpace("proxy " + e.Proxy)
	if e.Status != 0 {
		return strings.TrimSpace(fmt.Sprintf("%s: answered %d %s", name, e.Status, http.StatusText(e.Status)))
	}
	return fmt.Sprintf("%s: %v", name, e.Err)
}

func (e *ProxyError) Unwrap() error { return e.Err }

type proxy struct {
	// url has a port, and is never https: dial adds that TLS, because the
	// transport would offer the proxy HTTP/2 and then speak HTTP/1.1 to it.
	url    *url.URL
	secure bool
}

var proxyPorts = map[string]string{"http": "80", "https": "443", "socks5": "1080", "socks5h": "1080"}

func chooseProxy(choose func(*url.URL) (*url.URL, error), target *url.URL) (*proxy, error) {
	if choose == nil {
		return nil, nil
	}
	chosen, err := choose(target)
	if err != nil {
		// err may quote the setting, password and all.
		return nil, &ProxyError{Err: errors.New("the setting is not a usable URL")}
	}
	if chosen == nil {
		return nil, nil
	}
	port, known := proxyPorts[chosen.Scheme]
	if !known || chosen.Hostname() == "" {
		return nil, &ProxyError{Proxy: chosen.Host, Err: errors.New("not an http, https or socks5 URL")}
	}
	via := &url.URL{Scheme: chosen.Scheme, User: chosen.User, Host: net.JoinHostPort(chosen.Hostname(), cmp.Or(chosen.Port(), port))}
	if via.Scheme == "https" {
		via.Scheme = "http"
	}
	return &proxy{url: via, secure: chosen.Scheme == "https"}, nil
}

// dial connects to the proxy, whose address is the user's choice and needs no guard.
func (p *proxy) dial(ctx context.Context, opts *Options) (net.Conn, error) {
	conn, err := opts.Network.Dial(ctx, "tcp", p.url.Host, anyAddress)
	if err != nil || !p.secure {
		return conn, err
	}
	config := tlsConfig(opts.Network.Roots)
	config.ServerName = p.url.Hostname()
	secured := tls.Client(conn, config)
	if err := secured.HandshakeContext(ctx); err != nil {
		conn.Close()
		return nil, err
	}
	return secured, nil
}

// checkConnect keeps the status and headers of a refused CONNECT, which net/http would drop.
func checkConnect(ctx context.Context, _ *url.URL, _ *http.Request, res *http.Response) error {
	if res.StatusCode == http.StatusOK {
		return nil
	}
	return exchangeOf(ctx).proxy.refusal(res)
}

func (p *proxy) refusal(res *http.Response) *ProxyError {
	e := &ProxyError{Proxy: p.url.Host, Status: res.StatusCode, Header: res.Header}
	switch res.StatusCode {
	case http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusMethodNotAllowed, http.StatusProxyAuthRequired,
		http.StatusTooManyRequests, http.StatusNotImplemented, http.StatusNetworkAuthenticationRequired:
	case http.StatusServiceUnavailable:
		e.SiteOnly = res.Header.Get("Retry-After") == ""
	default:
		e.SiteOnly = res.StatusCode >= http.StatusBadRequest
	}
	return e
}

var (
	// Without an error, Proxy-Status only says who passed the answer on (RFC 9209).
	proxyStatusError = regexp.MustCompile(`;\s*error=`)
	proxyServer      = regexp.MustCompile(`(?i)^(tinyproxy|squid|privoxy|mitmproxy|zscaler)\b`)
)

// ownAnswer returns an error if res comes from the proxy and not from the site. p may be nil.
func (p *proxy) ownAnswer(target *url.URL, res *http.Response) error {
	if p == nil || res.StatusCode < http.StatusBadRequest {
		return nil
	}
	tunnelled := target.Scheme == "https" || p.url.Scheme != "http"
	signed := res.Header.Get("X-Squid-Error") != "" || proxyServer.MatchString(res.Header.Get("Server")) ||
		proxyStatusError.MatchString(strings.Join(res.Header["Proxy-Status"], ","))
	if res.StatusCode != http.StatusProxyAuthRequired && (tunnelled || !signed) {
		return nil
	}
	e := p.refusal(res)
	// A 407 out of a tunnel is most likely the site's, which must not be able to stop the run.
	e.SiteOnly = e.SiteOnly || tunnelled
	return e
}

// failure blames the proxy for err, which came before there was a way to the site.
func (p *proxy) failure(err error, reached progress) *ProxyError {
	e := &ProxyError{Proxy: p.url.Host, Err: errors.New(describe(err))}
	// A proxy that is silent after it took the call is most likely waiting for
	// the site. net/http gives a SOCKS reply (RFC 1928, section 6) only as text.
	socksReply, replied := strings.CutPrefix(describe(err), "unknown error ")
	if replied {
		e.Err = errors.New(socksReply)
	}
	e.SiteOnly = reached.dialled && (isTimeout(err) || replied && socksReply != "command not supported")
	return e
}
