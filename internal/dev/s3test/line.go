package s3test

import (
	"io"
	"net"
	"sync"
	"testing"
)

// A Line passes connections on to a server, counts their bytes, and can cut them.
type Line struct {
	address string

	mu     sync.Mutex
	passed int64
	// cutAt is the count of bytes at which to cut, and cutsLeft how many connections.
	cutAt          int64
	cutsLeft, cuts int
}

func newLine(t testing.TB, server string) *Line {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	l := &Line{address: listener.Addr().String()}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go l.pass(client, server)
		}
	}()
	return l
}

// Cut counts anew, and once so many bytes have passed either way it cuts the next connections that carry any.
func (l *Line) Cut(afterBytes int64, connections int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.passed, l.cuts, l.cutAt, l.cutsLeft = 0, 0, afterBytes, connections
}

// Counts returns the bytes that have passed and the connections that were cut, since [Line.Cut].
func (l *Line) Counts() (bytes int64, cuts int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.passed, l.cuts
}

func (l *Line) pass(client net.Conn, address string) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	ended := make(chan struct{}, 2)
	for _, way := range [][2]net.Conn{{client, server}, {server, client}} {
		go func() {
			io.Copy(metered{l, way[0]}, way[1])
			ended <- struct{}{}
		}()
	}
	<-ended
}

func (l *Line) admits(bytes int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.cutsLeft > 0 && l.passed >= l.cutAt {
		l.cutsLeft--
		l.cuts++
		return false
	}
	l.passed += int64(bytes)
	return true
}

type metered struct {
	line *Line
	to   io.Writer
}

func (m metered) Write(p []byte) (int, error) {
	if !m.line.admits(len(p)) {
		return 0, net.ErrClosed
	}
	return m.to.Write(p)
}
