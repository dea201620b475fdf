// Package fetch makes single HTTP exchanges through colly.
//
// It keeps the body as it came over the wire, and names each failure with a
// [link.Reason]. Pace, robots.txt, redirects, cookies and retries are the
// caller's: a request is written once, whatever becomes of it.
package fetch

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/gocolly/colly/v2"

	"github.com/holdfast/holdfast/link"
)

// Options configure a [Client]. The zero value is usable.
type Options struct {
	UserAgent string
	// Timeout is the time allowed until the headers are in, and then for each
	// 16 KiB of the body. The default is 20 s.
	Timeout time.Duration
	// Proxy returns the http, https or socks5 proxy for a URL, or nil for none.
	Proxy func(*url.URL) (*url.URL, error)
	// MaxHosts is how many hosts keep connections open; the default is 1,000.
	// A host with a request in flight is never closed, and no request waits.
	MaxHosts int
	// SpoolDir holds large bodies. The default is the system's temporary folder.
	SpoolDir string
	Network  Network
}

// A Request is one HTTP request.
type Request struct {
	Method string // "" is GET
	URL    link.URL
	Header http.Header // not changed by Do
	Body   []byte
	// HTTP1 keeps the request off HTTP/2; see [BrokeHTTP2].
	HTTP1 bool
	// NoteSent asks for [Response.Sent].
	NoteSent bool
	// AllowPrivate admits loopback, private, link-local and reserved addresses.
	AllowPrivate bool
	// Limit returns the most wire bytes to read of the body. If nil, all are read.
	Limit func(status int, header http.Header) int64
	// Enough, if set, is shown the start of a body that is about to outgrow memory, and ends it there by returning true.
	Enough func(start *Response) bool
	// OnWrite is called when the request has been written: at most once, before
	// Do returns, and perhaps on another goroutine.
	OnWrite func()
}

// A Response is an answer of any status. The caller must close its Body.
type Response struct {
	Status int
	Header http.Header
	Sent   http.Header // the request's headers as written, with Host and without Proxy-Authorization
	Addr   string      // the peer's IP address; "" behind a proxy
	Began  time.Time
	HTTP2  bool
	Body   *Body
	Cut    Cut
	// LackedHTTP2 says that the status may be the answer to our not offering HTTP/2. The next request does.
	LackedHTTP2 bool
}

// A Cut says why a body is not whole.
type Cut string

const (
	CutLength     Cut = "length"  // the limit of size was reached before the end
	CutEndless    Cut = "endless" // it is a live stream, or was still coming at its limit of time
	CutTime       Cut = "time"    // it stalled
	CutDisconnect Cut = "disconnect"
)

// InWARC returns the value of WARC-Truncated.
func (c Cut) InWARC() string {
	if c == CutEndless {
		return string(CutTime)
	}
	return string(c)
}

// BrokeOff reports whether the body was cut by a fault, and so may come whole another time.
func (r *Response) BrokeOff() bool { return r.Cut == CutTime || r.Cut == CutDisconnect }

// OverLimit reports whether the body was cut by a limit of ours.
func (r *Response) OverLimit() bool { return r.Cut == CutLength || r.Cut == CutEndless }

// A Client makes exchanges. It is safe for concurrent use.
type Client struct {
	opts       Options
	pools      pools
	collectors sync.Pool
}

// New returns a client, which the caller must close.
func New(opts Options) *Client {
	opts.UserAgent = cmp.Or(opts.UserAgent, "holdfast")
	opts.Timeout = cmp.Or(opts.Timeout, 20*time.Second)
	opts.MaxHosts = cmp.Or(opts.MaxHosts, 1000)
	opts.Network = opts.Network.orReal()
	c := &Client{opts: opts}
	c.pools = pools{opts: &c.opts, roots: opts.Network.Roots, open: make(map[poolKey]*pool)}
	c.collectors.New = func() any { return newCollector(opts.UserAgent) }
	return c
}

func newCollector(userAgent string) *colly.Collector {
	c := new(colly.Collector) // NewCollector would apply COLLY_* environment variables.
	c.Init()
	c.UserAgent = userAgent
	c.AllowURLRevisit = true
	c.ParseHTTPErrorResponse = true
	c.MaxBodySize = 0
	c.SetClient(&http.Client{ // also drops colly's timeout and cookie jar
		Transport:     recorder{},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	})
	return c
}

// Do makes one exchange. The error is ctx's, [ErrSpool], a [*link.Failure] or a
// [*ProxyError]. A body that breaks off is no error: see [Response.Cut].
func (c *Client) Do(ctx context.Context, req Request) (*Response, error) {
	x := &exchange{opts: &c.opts, req: req}
	x.pool = c.pools.acquire(poolKey{req.URL.PaceKey(), req.HTTP1, req.AllowPrivate})
	defer c.pools.release(x.pool)

	var body io.Reader
	if len(req.Body) > 0 {
		body = bytes.NewReader(req.Body)
	}
	collector := c.collectors.Get().(*colly.Collector)
	collector.Context = context.WithValue(ctx, exchangeKey{}, x)
	err := collector.Request(cmp.Or(req.Method, http.MethodGet), string(req.URL), body, nil, withDefaults(req.Header))
	collector.Context = nil
	c.collectors.Put(collector)

	if err != nil || x.response.LackedHTTP2 {
		x.pool.outgrown.Store(true)
	}
	if x.stalled {
		// The connection may be dead, and HTTP/2 would go on using it.
		c.pools.replace(x.pool)
	}
	switch {
	case err == nil:
		return x.response, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case x.err != nil:
		return nil, x.err
	}
	// colly's own error would quote the URL.
	return nil, link.Fail(link.Malformed, "no request can be made of it")
}

// withDefaults returns a copy of header, since colly writes to it.
func withDefaults(header http.Header) http.Header {
	all := make(http.Header, len(header)+3)
	for name, values := range header {
		for _, value := range values {
			all.Add(name, value)
		}
	}
	if all["Accept"] == nil {
		all["Accept"] = []string{"text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"}
	}
	if all["Accept-Encoding"] == nil {
		all["Accept-Encoding"] = []string{"gzip"}
	}
	return all
}

// Resolves reports whether host has an address.
func (c *Client) Resolves(ctx context.Context, host string) bool {
	ctx, cancel := context.WithTimeout(ctx, c.opts.Timeout)
	defer cancel()
	return c.opts.Network.Resolves(ctx, host)
}

// Proxied reports whether a request for u would go to a proxy.
func (c *Client) Proxied(u link.URL) bool {
	if c.opts.Proxy == nil {
		return false
	}
	via, err := chooseProxy(c.opts.Proxy, u.Parsed())
	return via != nil || err != nil
}

// Release closes a finished host's connections, as soon as it has no request in
// flight. The host may be asked again later.
func (c *Client) Release(paceKey string) {
	for _, http1 := range []bool{false, true} {
		c.pools.retire(poolKey{paceKey, http1, false})
		c.pools.retire(poolKey{paceKey, http1, true})
	}
}

// Close releases every host.
func (c *Client) Close() { c.pools.close() }
