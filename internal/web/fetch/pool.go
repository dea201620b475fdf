package fetch

import (
	"container/list"
	"context"
	"crypto/x509"
	"net"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"
)

const (
	maxHeaderBytes = 256 << 10 // as in Chrome
	maxIdleConns   = 16        // to one host
	idleTimeout    = time.Minute
	// maxHandshakeWait bounds the wait for another request's handshake.
	maxHandshakeWait = time.Second
	// crowd is how many hosts may be open before further ones start with a lean pool.
	crowd = 128
)

// A poolKey says which requests may share connections. Guarded requests have
// their own, because the guard acts when a connection is dialled.
type poolKey struct {
	paceKey             string
	http1, allowPrivate bool
}

// A pool is the connections to one host.
type pool struct {
	key       poolKey
	opts      *Options
	transport *http.Transport
	// lean says that the pool speaks HTTP/1.1 by our own choice. For one request at a
	// time that takes half the memory of HTTP/2, and a fifth less of the processor.
	// It is outgrown, and replaced, at the first sign that it does not serve.
	lean     bool
	outgrown atomic.Bool
	// alive ends when the pool is closed, and takes every connection with it,
	// even one that the transport does not yet count as idle.
	alive context.Context
	end   context.CancelFunc

	connecting sync.Map // authority → chan struct{}
	vetted     sync.Map // host name → error

	// Guarded by pools.mu.
	users     int
	idle      *list.Element
	idleSince time.Time
}

func newPool(key poolKey, opts *Options, roots *x509.CertPool, lean bool) *pool {
	p := &pool{key: key, opts: opts, lean: lean}
	p.alive, p.end = context.WithCancel(context.Background())
	p.transport = &http.Transport{
		Proxy:                  route,
		OnProxyConnectResponse: checkConnect,
		DialContext:            p.dial,
		TLSClientConfig:        tlsConfig(roots),
		TLSHandshakeTimeout:    opts.Timeout,
		ReadBufferSize:         1 << 10, // these only gather headers
		WriteBufferSize:        1 << 10,
		DisableCompression:     true,
		MaxResponseHeaderBytes: maxHeaderBytes,
		MaxIdleConns:           maxIdleConns,
		MaxIdleConnsPerHost:    maxIdleConns,
		IdleConnTimeout:        idleTimeout,
		Protocols:              new(http.Protocols),
		HTTP2: &http.HTTP2Config{
			MaxReadFrameSize:              16 << 10,
			MaxReceiveBufferPerStream:     512 << 10,
			MaxReceiveBufferPerConnection: 1 << 20,
		},
	}
	p.transport.Protocols.SetHTTP1(true)
	p.transport.Protocols.SetHTTP2(p.offersHTTP2())
	return p
}

func (p *pool) offersHTTP2() bool { return !p.key.http1 && !p.lean }

// refusesHTTP1 reports whether a status is one that servers and firewalls have for a client without HTTP/2.
func refusesHTTP1(status int) bool {
	return status == http.StatusForbidden || status == http.StatusUpgradeRequired || status == http.StatusHTTPVersionNotSupported
}

// route is asked before each attempt at a request. That makes it the place to
// stop net/http from resending one, unpaced, when a reused connection dies.
func route(r *http.Request) (via *url.URL, err error) {
	x := exchangeOf(r.Context())
	x.locked(func() {
		if x.written {
			err = errResend
		} else if x.proxy != nil {
			via = x.proxy.url
		}
	})
	return via, err
}

func (p *pool) dial(ctx context.Context, network, addr string) (_ net.Conn, err error) {
	// The transport lets a dial outlive its request, so it needs its own bound.
	ctx, cancel := context.WithTimeout(ctx, p.opts.Timeout)
	defer cancel()
	x := exchangeOf(ctx)
	var conn net.Conn
	switch {
	case x.proxy != nil:
		conn, err = x.proxy.dial(ctx, p.opts)
	case p.key.allowPrivate:
		conn, err = p.opts.Network.Dial(ctx, network, addr, anyAddress)
	default:
		conn, err = p.opts.Network.dialPublic(ctx, network, addr)
	}
	if err != nil {
		return nil, err
	}
	x.locked(func() { x.dialled = true })
	return &pooledConn{conn, p, context.AfterFunc(p.alive, func() { conn.Close() })}, nil
}

type pooledConn struct {
	net.Conn
	pool   *pool
	forget func() bool
}

func (c *pooledConn) Close() error {
	c.pool.outgrown.Store(true) // HTTP/2 can drop a body and keep its connection
	c.forget()
	return c.Conn.Close()
}

// awaitHandshake lets one request at a time look for a connection to an origin, so
// that a burst shares one HTTP/2 connection and does not open one each. The
// caller calls connected, at least once, when it has a connection or has failed.
func (p *pool) awaitHandshake(ctx context.Context, target *url.URL) (connected func()) {
	if target.Scheme != "https" || !p.offersHTTP2() {
		return func() {}
	}
	mine := make(chan struct{})
	if other, taken := p.connecting.LoadOrStore(target.Host, mine); taken {
		select {
		case <-other.(chan struct{}):
		case <-time.After(min(maxHandshakeWait, p.opts.Timeout/4)):
		case <-ctx.Done():
		}
		return func() {}
	}
	return func() {
		if p.connecting.CompareAndDelete(target.Host, mine) {
			close(mine)
		}
	}
}

// vet guards a host that a proxy will dial, once in the pool's life.
func (p *pool) vet(ctx context.Context, host string) error {
	verdict, known := p.vetted.Load(host)
	if !known {
		verdict = p.opts.Network.checkName(ctx, host, min(maxVetWait, p.opts.Timeout/4))
		if ctx.Err() != nil {
			return ctx.Err()
		}
		p.vetted.Store(host, verdict)
	}
	err, _ := verdict.(error)
	return err
}

func (p *pool) close() {
	p.end()
	p.transport.CloseIdleConnections() // also ends the dials that nobody waits for
}

// pools keeps the pools of the hosts in use, and of those used last.
type pools struct {
	opts *Options

	mu     sync.Mutex
	roots  *x509.CertPool // for new pools; never changed in place
	open   map[poolKey]*pool
	idle   list.List // the pools without users, least recently used first
	closed bool
}

// update runs f under the lock, and closes the pools that it returns outside it.
func (ps *pools) update(f func() (unused []*pool)) {
	ps.mu.Lock()
	unused := f()
	ps.mu.Unlock()
	for _, p := range unused {
		p.close()
	}
}

func (ps *pools) acquire(key poolKey) (p *pool) {
	ps.update(func() (unused []*pool) {
		unused = ps.trim()
		p = ps.open[key]
		switch {
		case p == nil:
			p = newPool(key, ps.opts, ps.roots, !key.http1 && len(ps.open) >= crowd)
		case p.lean && (p.users > 0 || p.outgrown.Load()):
			unused = append(unused, ps.remove(key)...)
			p = newPool(key, ps.opts, ps.roots, false)
		case p.users == 0:
			ps.idle.Remove(p.idle)
		}
		ps.open[key] = p
		p.users++
		return append(unused, ps.trim()...)
	})
	return p
}

func (ps *pools) release(p *pool) {
	ps.update(func() []*pool {
		p.users--
		if p.users > 0 {
			return nil
		}
		if ps.open[p.key] != p {
			return []*pool{p}
		}
		p.idle, p.idleSince = ps.idle.PushBack(p), time.Now()
		return ps.trim()
	})
}

// retire gives key's later requests a new pool. The old one closes with its last user.
func (ps *pools) retire(key poolKey) {
	ps.update(func() []*pool { return ps.remove(key) })
}

// replace is retire for a pool that may have been retired already.
func (ps *pools) replace(p *pool) {
	ps.update(func() []*pool {
		if ps.open[p.key] != p {
			return nil
		}
		return ps.remove(p.key)
	})
}

func (ps *pools) remove(key poolKey) (unused []*pool) {
	p := ps.open[key]
	delete(ps.open, key)
	if p == nil || p.users > 0 {
		return nil
	}
	ps.idle.Remove(p.idle)
	return []*pool{p}
}

func (ps *pools) close() {
	ps.update(func() []*pool {
		ps.closed = true
		return ps.trim()
	})
}

// trim removes the idle pools that are too many, or so old that their connections have timed out.
func (ps *pools) trim() (unused []*pool) {
	for ps.idle.Len() > 0 {
		oldest := ps.idle.Front().Value.(*pool)
		if !ps.closed && len(ps.open) <= ps.opts.MaxHosts && time.Since(oldest.idleSince) < idleTimeout {
			break
		}
		unused = append(unused, ps.remove(oldest.key)...)
	}
	return unused
}
