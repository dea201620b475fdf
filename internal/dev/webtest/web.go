// Package webtest is a stand-in web for tests and the demo: any number of named
// hosts, with their own DNS and certificates, that a [fetch.Client] reaches
// through [Web.Network]. Nothing leaves the machine.
package webtest

import (
	"bufio"
	"context"
	"crypto/tls"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"
)

// A Web is a set of hosts. It is safe for concurrent use.
type Web struct {
	ca       *authority
	server   *http.Server
	accepted chan net.Conn
	socket   net.Listener // nil in memory

	alive   context.Context
	end     context.CancelFunc
	running sync.WaitGroup

	mu       sync.Mutex
	names    directory
	handlers map[string]http.Handler
	requests []*Request
}

// A Request is one that a host received.
type Request struct {
	Host, Method, URI string
	Header            http.Header
	Status            int       // 0 until one is sent
	Start, End        time.Time // End is zero while the handler runs
}

// InMemory returns a web without sockets. It works inside a synctest bubble, if
// it is made and closed there. Over https it speaks HTTP/2 and HTTP/1.1.
func InMemory() *Web {
	w := &Web{
		ca:       newAuthority(),
		accepted: make(chan net.Conn),
		names:    directory{Hosts: make(map[string]Fault)},
		handlers: make(map[string]http.Handler),
	}
	w.alive, w.end = context.WithCancel(context.Background())
	w.server = &http.Server{
		Handler:     http.HandlerFunc(w.serve),
		ErrorLog:    log.New(panicsOnly{}, "", 0),
		ConnContext: withHost,
		ConnState: func(_ net.Conn, state http.ConnState) {
			switch state {
			case http.StateNew:
				w.running.Add(1)
			case http.StateClosed, http.StateHijacked:
				w.running.Done()
			}
		},
	}
	w.running.Go(func() { w.server.Serve(listener{w}) })
	return w
}

// OnLoopback returns a web behind one real socket on 127.0.0.1.
func OnLoopback() (*Web, error) {
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	w := InMemory()
	w.socket = socket
	w.running.Go(func() {
		for {
			conn, err := socket.Accept()
			if err != nil {
				return
			}
			w.admit(conn)
		}
	})
	return w, nil
}

// Handle serves host with h, over http and https on any port. A nil h takes the
// name out of DNS. A fault set by [Web.Break] stays.
func (w *Web) Handle(host string, h http.Handler) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.handlers[host] = h
	if h == nil {
		delete(w.names.Hosts, host)
	} else if _, known := w.names.Hosts[host]; !known {
		w.names.Hosts[host] = Healthy
	}
}

// Break gives new connections to host a fault; [Healthy] ends it.
func (w *Web) Break(host string, f Fault) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.names.Hosts[host] = f
}

// Offline sets whether no name resolves.
func (w *Web) Offline(offline bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.names.Offline = offline
}

// Intranet sets whether only the names that have a handler or a fault resolve.
func (w *Web) Intranet(intranet bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.names.Intranet = intranet
}

// Requests returns every request so far, in order of start.
func (w *Web) Requests() []Request {
	w.mu.Lock()
	defer w.mu.Unlock()
	all := make([]Request, len(w.requests))
	for i, r := range w.requests {
		all[i] = *r
	}
	return all
}

// Close drops every connection and waits for the handlers to return.
func (w *Web) Close() {
	w.locked(w.end)
	if w.socket != nil {
		w.socket.Close()
	}
	w.server.Close()
	w.running.Wait()
}

func (w *Web) locked(f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f()
}

// admit passes a new connection to the server. The dialler opens it with a line
// that names the host, and the next byte tells TLS from plain HTTP.
func (w *Web) admit(raw net.Conn) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.alive.Err() != nil {
		raw.Close()
		return
	}
	conn := &serverConn{Conn: raw, in: bufio.NewReaderSize(raw, 256)}
	conn.forget = context.AfterFunc(w.alive, func() { raw.Close() })
	w.running.Go(func() {
		line, _ := conn.in.ReadString('\n')
		conn.host = strings.TrimSuffix(line, "\n")
		const tlsHandshake = 0x16
		var ready net.Conn = conn
		if first, _ := conn.in.Peek(1); len(first) == 1 && first[0] == tlsHandshake {
			ready = tls.Server(conn, w.ca.config(conn.host, w.lookUp(conn.host).fault))
		}
		select {
		case w.accepted <- ready:
		case <-w.alive.Done():
		}
	})
}

type serverConn struct {
	net.Conn
	in     *bufio.Reader
	host   string
	forget func() bool
}

func (c *serverConn) Read(p []byte) (int, error) { return c.in.Read(p) }

func (c *serverConn) Close() error {
	c.forget()
	return c.Conn.Close()
}

type listener struct{ web *Web }

func (l listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.web.accepted:
		return conn, nil
	case <-l.web.alive.Done():
		return nil, net.ErrClosed
	}
}

func (listener) Close() error   { return nil }
func (listener) Addr() net.Addr { return &net.TCPAddr{} }

type hostKey struct{}

func withHost(ctx context.Context, conn net.Conn) context.Context {
	if secured, ok := conn.(*tls.Conn); ok {
		conn = secured.NetConn()
	}
	return context.WithValue(ctx, hostKey{}, conn.(*serverConn).host)
}

func (w *Web) serve(out http.ResponseWriter, r *http.Request) {
	host := r.Context().Value(hostKey{}).(string)
	entry := &Request{Host: host, Method: r.Method, URI: r.RequestURI, Header: r.Header}
	w.mu.Lock()
	if w.alive.Err() != nil {
		w.mu.Unlock()
		panic(http.ErrAbortHandler)
	}
	entry.Start = time.Now()
	w.requests = append(w.requests, entry)
	h, fault := w.handlers[host], w.names.Hosts[host]
	w.running.Add(1)
	w.mu.Unlock()
	defer w.running.Done()
	defer w.locked(func() { entry.End = time.Now() })

	if fault == BrokenHTTP2 && r.ProtoMajor == 2 {
		h = Reset()
	} else if h == nil {
		h = Site{}
	}
	logged := &loggedWriter{ResponseWriter: out, web: w, entry: entry}
	h.ServeHTTP(logged, r)
	if r.Context().Err() != nil {
		panic(http.ErrAbortHandler) // a handler that gave up must not pass for an empty 200
	}
	logged.note(http.StatusOK)
}

type loggedWriter struct {
	http.ResponseWriter
	web   *Web
	entry *Request
}

func (l *loggedWriter) note(status int) {
	if l.entry.Status == 0 && status >= http.StatusOK {
		l.web.locked(func() { l.entry.Status = status })
	}
}

func (l *loggedWriter) WriteHeader(status int) {
	l.note(status)
	l.ResponseWriter.WriteHeader(status)
}

func (l *loggedWriter) Write(p []byte) (int, error) {
	l.note(http.StatusOK)
	return l.ResponseWriter.Write(p)
}

func (l *loggedWriter) Flush() {
	l.note(http.StatusOK)
	l.ResponseWriter.(http.Flusher).Flush()
}

func (l *loggedWriter) Unwrap() http.ResponseWriter { return l.ResponseWriter }

// panicsOnly drops the server's complaints about the faults that it was told to have.
type panicsOnly struct{}

func (panicsOnly) Write(line []byte) (int, error) {
	if strings.Contains(string(line), "panic serving") {
		return log.Writer().Write(line)
	}
	return len(line), nil
}
