package storage

import (
	"errors"
	"fmt"
	"net"
	"net/rpc"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// A server answers other processes' scans, since bbolt's writer locks them out.
// A nil server serves nobody.
type server struct {
	listener net.Listener
	path     string

	mu     sync.Mutex
	conns  map[net.Conn]bool
	closed bool
}

// listen returns nil where there can be no socket, as on some network file
// systems. The run is then still sound, and readers are told that the store is in use.
func listen(dir string) *server {
	path := filepath.Join(dir, socketName)
	os.Remove(path)
	listener, err := viaShortPath(dir, func(address string) (net.Listener, error) { return net.Listen("unix", address) })
	if err != nil {
		return nil
	}
	// Connecting takes the right to write, and whoever may read the files may read the index.
	os.Chmod(path, fileMode|0o020)
	return &server{listener: listener, path: path, conns: map[net.Conn]bool{}}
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

type indexService struct{ index index }

func (s indexService) Scan(q scanQuery, pairs *[]pair) (err error) {
	*pairs, err = s.index.scan(q)
	return err
}

func (s *server) serve(index index) {
	if s == nil {
		return
	}
	calls := rpc.NewServer()
	calls.RegisterName("Index", indexService{index})
	go func() {
		for {
			conn, err := s.listener.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			}
			if err != nil {
				time.Sleep(retryEvery) // out of descriptors, for now
			} else if s.track(conn, true) {
				go func() {
					calls.ServeConn(conn)
					s.track(conn, false)
				}()
			}
		}
	}()
}

// track reports whether the server is still up, and otherwise closes conn.
func (s *server) track(conn net.Conn, open bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if open && !s.closed {
		s.conns[conn] = true
		return true
	}
	delete(s.conns, conn)
	conn.Close()
	return false
}

func (s *server) close() {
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

const (
	// lease is how long a reader keeps the index open, and so the most that it delays a writer.
	lease      = 100 * time.Millisecond
	retryEvery = 20 * time.Millisecond
)

// A sharedIndex reads through the writer's socket if there is a writer, and
// otherwise opens the index for a moment.
type sharedIndex struct {
	dir string

	mu     sync.Mutex
	client *rpc.Client
	db     *database
}

func (s *sharedIndex) scan(q scanQuery) ([]pair, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for giveUp := time.Now().Add(lockWait); ; time.Sleep(retryEvery) {
		pairs, err := s.try(q)
		if !errors.Is(err, ErrInUse) || time.Now().After(giveUp) {
			return pairs, err
		}
	}
}

// try returns ErrInUse while the index is changing hands.
func (s *sharedIndex) try(q scanQuery) (pairs []pair, err error) {
	if s.client == nil && s.db == nil {
		if err := s.connect(); err != nil {
			return nil, err
		}
	}
	if s.db != nil {
		return s.db.scan(q)
	}
	// A writer that is suspended holds the socket and never answers.
	client := s.client
	silence := time.AfterFunc(2*lockWait, func() { client.Close() })
	defer silence.Stop()
	if err = client.Call("Index.Scan", q, &pairs); err == nil {
		return pairs, nil
	}
	client.Close()
	s.client = nil
	if cause, bad := strings.CutPrefix(err.Error(), ErrBadIndex.Error()); bad {
		return nil, fmt.Errorf("%w%s", ErrBadIndex, cause)
	}
	return nil, fmt.Errorf("%w, which does not answer", ErrInUse)
}

func (s *sharedIndex) connect() error {
	if conn, err := viaShortPath(s.dir, func(address string) (net.Conn, error) { return net.Dial("unix", address) }); err == nil {
		s.client = rpc.NewClient(conn)
		return nil
	}
	db, err := openReadOnly(filepath.Join(s.dir, indexName), retryEvery)
	if err != nil {
		return err
	}
	s.db = db
	time.AfterFunc(lease, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.db == db {
			s.db = nil
			db.close()
		}
	})
	return nil
}

func (s *sharedIndex) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.client != nil {
		s.client.Close()
	}
	if s.db != nil {
		s.db.close()
	}
	s.client, s.db = nil, nil
}
