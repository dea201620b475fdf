package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/holdfast/holdfast/link"
)

const (
	// stride is how much of a body must arrive within each timeout.
	stride = 16 << 10
	// Past the limit, this much of an HTTP/1 body is drained to keep its
	// connection, if that takes no longer than a new one would.
	maxDrain  = 64 << 10
	drainWait = 250 * time.Millisecond
)

// ErrSpool is returned when a large body cannot be written out, as to a full disk.
var ErrSpool = errors.New("cannot spool a large body")

var (
	errTimeout = errors.New("timed out")
	errResend  = errors.New("the server dropped the request")
)

// An exchange is the state of one call of [Client.Do]. It reaches the recorder
// and the transport's hooks in the request's context.
type exchange struct {
	opts  *Options
	req   Request
	pool  *pool
	proxy *proxy // nil for a direct request

	response *Response
	err      error
	stalled  bool

	wrote sync.Once
	mu    sync.Mutex // the hooks run on the transport's goroutines, perhaps after Do returns
	progress
}

// progress is how far a request has come.
type progress struct {
	dialled     bool // the first hop is connected, be it the site or a proxy
	handshaking bool // TLS with the site has begun
	conn        net.Conn
	sent        http.Header
	written     bool
}

type exchangeKey struct{}

func exchangeOf(ctx context.Context) *exchange { return ctx.Value(exchangeKey{}).(*exchange) }

func (x *exchange) locked(f func()) {
	x.mu.Lock()
	defer x.mu.Unlock()
	f()
}

// recorder is the transport under colly. It keeps the answer itself and shows
// colly only the status: colly would hold the body whole, gunzip and transcode
// it, and its client fails on a Location that does not parse.
type recorder struct{}

func (recorder) RoundTrip(r *http.Request) (*http.Response, error) {
	x := exchangeOf(r.Context())
	x.response, x.err = x.run(r)
	if x.err != nil {
		return nil, x.err
	}
	return &http.Response{StatusCode: x.response.Status, Header: http.Header{}, Body: http.NoBody, Uncompressed: true}, nil
}

func (x *exchange) run(r *http.Request) (_ *Response, err error) {
	began := time.Now()
	x.proxy, err = chooseProxy(x.opts.Proxy, r.URL)
	if err != nil {
		return nil, err
	}
	x.keepPath(r.URL)
	ctx, cancel := context.WithCancelCause(r.Context())
	defer cancel(nil)
	watchdog := time.AfterFunc(x.opts.Timeout, func() { cancel(errTimeout) })
	defer watchdog.Stop()

	res, reached, err := x.send(ctx, cancel, r)
	if err != nil {
		if cause := context.Cause(ctx); cause != nil {
			err = cause
		}
		x.stalled = isTimeout(err)
		return nil, x.explain(err, reached)
	}
	defer res.Body.Close()
	if res.StatusCode < http.StatusOK {
		// After a 101 the body is the bare connection, which no context can interrupt.
		return nil, link.Fail(link.BadResponse, "the server does not go on in HTTP")
	}
	if err := x.proxy.ownAnswer(r.URL, res); err != nil {
		return nil, err
	}

	body, cut, err := x.receive(ctx, res, watchdog)
	if err != nil {
		return nil, err
	}
	x.stalled = cut == CutTime
	response := &Response{
		Status: res.StatusCode, Header: res.Header, Sent: reached.sent,
		Began: began, HTTP2: res.ProtoMajor == 2, Body: body, Cut: cut,
		LackedHTTP2: x.pool.lean && res.TLS != nil && refusesHTTP1(res.StatusCode),
	}
	if peer, ok := reached.conn.RemoteAddr().(*net.TCPAddr); ok && x.proxy == nil {
		response.Addr = peer.IP.String()
	}
	return response, nil
}

// keepPath makes the path go out as it was written, where colly and net/url
// would escape it anew, as they do a "%" that starts no escape.
func (x *exchange) keepPath(target *url.URL) {
	path := x.req.URL.Path()
	if path == target.EscapedPath() {
		return
	}
	target.Opaque = path
	if x.proxy != nil && target.Scheme == "http" || strings.HasPrefix(path, "//") {
		target.Opaque = "//" + target.Host + path // the absolute form
	}
}

// send writes the request and waits for the headers.
func (x *exchange) send(ctx context.Context, cancel context.CancelCauseFunc, r *http.Request) (res *http.Response, reached progress, err error) {
	if x.proxy != nil && !x.req.AllowPrivate {
		if err := x.pool.vet(ctx, r.URL.Hostname()); err != nil {
			return nil, reached, err
		}
	}
	connected := x.pool.awaitHandshake(ctx, r.URL)
	defer connected()

	trace := &httptrace.ClientTrace{
		TLSHandshakeStart: func() { x.locked(func() { x.handshaking = true }) },
		GotConn: func(info httptrace.GotConnInfo) {
			connected()
			x.locked(func() {
				if x.written {
					// HTTP/2 is about to resend, which it may do without end.
					cancel(errResend)
					return
				}
				x.conn = info.Conn
				clear(x.sent)
			})
		},
		WroteHeaders: func() { x.locked(func() { x.written = true }) },
		WroteRequest: func(httptrace.WroteRequestInfo) { x.wrote.Do(x.onWrite) },
	}
	if x.req.NoteSent {
		x.sent, trace.WroteHeaderField = make(http.Header, len(r.Header)+1), x.noteHeader
	}
	res, err = x.pool.transport.RoundTrip(r.WithContext(httptrace.WithClientTrace(ctx, trace)))
	x.locked(func() { reached, x.sent = x.progress, nil })
	// An answer or a failure can overtake the hook, which must not run later.
	x.wrote.Do(func() {
		if err == nil || reached.written {
			x.onWrite()
		}
	})
	return res, reached, err
}

func (x *exchange) onWrite() {
	if x.req.OnWrite != nil {
		x.req.OnWrite()
	}
}

func (x *exchange) noteHeader(name string, values []string) {
	if name == ":authority" {
		name = "Host"
	}
	if strings.HasPrefix(name, ":") || strings.EqualFold(name, "Proxy-Authorization") {
		return
	}
	name = http.CanonicalHeaderKey(name)
	x.locked(func() {
		if x.sent != nil {
			x.sent[name] = append(x.sent[name], values...)
		}
	})
}

// receive reads the body up to the request's limit of size, and its own of time.
func (x *exchange) receive(ctx context.Context, res *http.Response, watchdog *time.Timer) (*Body, Cut, error) {
	limit := int64(math.MaxInt64)
	if x.req.Limit != nil {
		limit = max(0, x.req.Limit(res.StatusCode, res.Header))
	}
	body := newBody(x.opts.SpoolDir, min(limit, res.ContentLength))
	if isLive(res) {
		return body, CutEndless, nil
	}
	end := time.Now().Add(bodyTime(res, x.opts.Timeout))
	var err error
	for due := int64(0); err == nil && body.size < limit; {
		if body.size >= due {
			watchdog.Reset(min(x.opts.Timeout, time.Until(end)))
			due = (body.size/stride + 1) * stride
		}
		var n int
		room := body.room()
		n, err = res.Body.Read(room[:min(int64(len(room)), limit-body.size)])
		if err := body.add(room[:n]); err != nil {
			body.Close()
			return nil, "", fmt.Errorf("%w: %w", ErrSpool, err)
		}
		if n > 0 && body.size == maxInMemory && x.hasEnough(res, body) {
			break
		}
	}
	more := false
	if err == nil {
		watchdog.Reset(min(drainWait, x.opts.Timeout))
		more = drain(res, res.ContentLength-body.size)
	}
	switch cause := context.Cause(ctx); {
	case !more && (err == nil || err == io.EOF):
		return body, "", nil
	case cause != nil && cause != errTimeout:
		body.Close()
		return nil, "", cause
	case more:
		return body, CutLength, nil
	case cause == errTimeout && !time.Now().Before(end):
		return body, CutEndless, nil
	case cause == errTimeout:
		return body, CutTime, nil
	}
	return body, CutDisconnect, nil
}

// hasEnough asks the caller whether the start of a body will do.
func (x *exchange) hasEnough(res *http.Response, start *Body) bool {
	if x.req.Enough == nil {
		return false
	}
	defer start.decoding.close()
	return x.req.Enough(&Response{Status: res.StatusCode, Header: res.Header, Body: start, Cut: CutLength})
}

// drain reads past the limit, and reports whether the body went on. left is how
// much the headers promise, and negative if they do not say.
func drain(res *http.Response, left int64) (more bool) {
	most := int64(1)
	if res.ProtoMajor == 1 && left <= maxDrain {
		most += maxDrain
	}
	n, err := io.CopyN(io.Discard, res.Body, most)
	return n > 0 || err != io.EOF && left != 0
}
