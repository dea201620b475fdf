package index

import (
	"errors"
	"net"
	"net/rpc"
	"os"
	"path/filepath"
	"sync"
	"time"
)

const socketName = "writer.sock"

// A Server answers other processes' scans, since bbolt's writer locks them out.
// A nil server serves nobody.
type Server struct {
	listener net.Listener
	path     string

	mu     sync.Mutex
	conns  map[net.Conn]bool
	closed bool
}

// Listen returns nil where there can be no socket, as on some network file
// systems. The run is then still sound, and readers are told that the store is in use.
func Listen(dir string) *Server {
	path := filepath.Join(dir, socketName)
	os.Remove(path)
	listener, err := viaShortPath(dir, func(address string) (net.Listener, error) { return net.Listen("unix", address) })
	if err != nil {
		return nil
	}
	// Connecting takes the right to write, and whoever may read the files may read the index.
	os.Chmod(path, fileMode|0o020)
	return &Server{listener: listener, path: path, conns: map[net.Conn]bool{}}
}

// viaShortPath gets round the limit of about 100 bytes on a socket's address.
func viaShortPath[T any](dir string, use func(address string) (T, error)) (result T, err error) {
	if address := filepath.Join(dir, socketName); len(address) < 100 {
		return use(address)
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return result, err
	}
	temp, err := os.MkdirTemp("", "holdfast")
	if err != nil {
		return result, err
	}
	defer os.RemoveAll(temp)
	alias := filepath.Join(temp, "store")
	if err := os.Symlink(dir, alias); err != nil {
		return result, err
	}
	return use(filepath.Join(alias, socketName))
}

// A service is a [Reader] in the shape that net/rpc asks for.
type service struct{ db *DB }

func (s service) Scan(q Query, pairs *[]Pair) (err error) {
	*pairs, err = s.db.Scan(q)
	return err
}

func (s service) Check(bool, *bool) error { return s.db.Check() }

// Serve starts to answer from db.
func (s *Server) Serve(db *DB) {
	if s == nil {
		return
	}
	calls := rpc.NewServer()
	calls.RegisterName("Index", service{db})
	go func() {
		for {
			conn, err := s.listener.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			}
			if err != nil {
				time.Sleep(retryEvery) // out of descriptors, for now
				continue
			}
			go s.serveConn(calls, conn)
		}
	}()
}

func (s *Server) serveConn(calls *rpc.Server, conn net.Conn) {
	s.mu.Lock()
	s.conns[conn] = true
	if s.closed {
		conn.Close()
	}
	s.mu.Unlock()

	calls.ServeConn(conn)

	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.conns, conn)
}

// Close ends every connection and removes the socket.
func (s *Server) Close() {
	if s == nil {
		return
	}
	s.listener.Close()
	os.Remove(s.path)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	for conn := range s.conns {
		conn.Close()
	}
}
