package webtest

import (
	"bytes"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"time"
)

// pipeBuffer is how far a writer may be ahead of its reader. net.Pipe has no
// buffer, so two ends that both write, as in TLS and HTTP/2, would deadlock.
const pipeBuffer = 64 << 10

// A stream is one direction of a pipe.
type stream struct {
	mu      sync.Mutex
	changed sync.Cond
	data    bytes.Buffer
	reader  side
	writer  side
}

type side struct {
	closed   bool
	deadline time.Time
	alarm    *time.Timer
}

func (s *side) err() error {
	if s.closed {
		return net.ErrClosed
	}
	if !s.deadline.IsZero() && !time.Now().Before(s.deadline) {
		return os.ErrDeadlineExceeded
	}
	return nil
}

func (s *stream) update(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
	s.changed.Broadcast()
}

func (s *stream) setDeadline(of *side, t time.Time) error {
	s.update(func() {
		if of.deadline = t; of.alarm != nil {
			of.alarm.Stop()
		}
		if wait := time.Until(t); wait > 0 && !of.closed {
			of.alarm = time.AfterFunc(wait, func() { s.update(func() {}) })
		}
	})
	return nil
}

// A pipe is one end of a connection in memory.
type pipe struct{ in, out *stream }

func newPipe() (near, far net.Conn) {
	a, b := new(stream), new(stream)
	a.changed.L, b.changed.L = &a.mu, &b.mu
	return pipe{a, b}, pipe{b, a}
}

func (p pipe) Read(b []byte) (int, error) {
	s := p.in
	s.mu.Lock()
	defer s.mu.Unlock()
	for ; ; s.changed.Wait() {
		switch err := s.reader.err(); {
		case err != nil:
			return 0, err
		case s.data.Len() > 0:
			s.changed.Broadcast()
			return s.data.Read(b)
		case s.writer.closed:
			return 0, io.EOF
		}
	}
}

func (p pipe) Write(b []byte) (int, error) {
	s := p.out
	s.mu.Lock()
	defer s.mu.Unlock()
	for ; ; s.changed.Wait() {
		switch err := s.writer.err(); {
		case err != nil:
			return 0, err
		case s.reader.closed:
			return 0, syscall.EPIPE
		case s.data.Len() < pipeBuffer:
			s.changed.Broadcast()
			return s.data.Write(b)
		}
	}
}

func (p pipe) Close() error {
	p.in.update(func() { p.in.reader.closed = true })
	p.out.update(func() { p.out.writer.closed = true })
	return p.SetDeadline(time.Time{})
}

func (p pipe) SetDeadline(t time.Time) error {
	p.SetReadDeadline(t)
	return p.SetWriteDeadline(t)
}

func (p pipe) SetReadDeadline(t time.Time) error  { return p.in.setDeadline(&p.in.reader, t) }
func (p pipe) SetWriteDeadline(t time.Time) error { return p.out.setDeadline(&p.out.writer, t) }
func (pipe) LocalAddr() net.Addr                  { return &net.TCPAddr{} }
func (pipe) RemoteAddr() net.Addr                 { return &net.TCPAddr{} }
