package index

import (
	"errors"
	"fmt"
	"net"
	"net/rpc"
	"strings"
	"sync"
	"time"
)

const (
	// lease is how long a reader keeps the index open, and so the most that it delays a writer.
	lease      = 100 * time.Millisecond
	retryEvery = 20 * time.Millisecond
	// A writer that is suspended holds the socket and never answers.
	scanSilence  = 2 * lockWait
	checkSilence = 10 * time.Minute
)

// A Shared is a [Reader] for a process that does not write. It asks the
// writer if there is one, and otherwise opens the index for a moment.
type Shared struct {
	dir string

	mu     sync.Mutex
	client *rpc.Client
	db     *DB
}

// OpenShared returns a reader of the index in dir. The caller must call [Shared.Close].
func OpenShared(dir string) (*Shared, error) {
	s := &Shared{dir: dir}
	// The answer may be that of a newer holdfast, which is writing.
	if _, err := s.version(); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Shared) version() (int, error) {
	text, err := Get(s, Meta, versionKey)
	if err != nil {
		return 0, err
	}
	return ParseVersion(string(text))
}

// Scan implements [Reader].
func (s *Shared) Scan(q Query) (pairs []Pair, err error) {
	err = s.ask(func() (err error) {
		if s.db != nil {
			pairs, err = s.db.Scan(q)
			return err
		}
		return s.call("Index.Scan", q, &pairs, scanSilence)
	})
	return pairs, err
}

// Check implements [Reader].
func (s *Shared) Check() error {
	// Version 1 has nothing to check against, and its writers do not know the call.
	if version, err := s.version(); version == 1 || err != nil {
		return err
	}
	return s.ask(func() error {
		if s.db != nil {
			return s.db.Check()
		}
		return s.call("Index.Check", true, new(bool), checkSilence)
	})
}

// ask runs question with either db or client set, and again while the index is changing hands.
func (s *Shared) ask(question func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for giveUp := time.Now().Add(lockWait); ; time.Sleep(retryEvery) {
		err := s.connect()
		if err == nil {
			err = question()
		}
		if !errors.Is(err, ErrInUse) || time.Now().After(giveUp) {
			return err
		}
	}
}

func (s *Shared) call(method string, question, answer any, patience time.Duration) error {
	client := s.client
	silence := time.AfterFunc(patience, func() { client.Close() })
	defer silence.Stop()
	err := client.Call(method, question, answer)
	if err == nil {
		return nil
	}
	client.Close()
	s.client = nil
	if cause, damaged := strings.CutPrefix(err.Error(), ErrDamaged.Error()); damaged {
		return fmt.Errorf("%w%s", ErrDamaged, cause)
	}
	return fmt.Errorf("%w, which does not answer", ErrInUse)
}

func (s *Shared) connect() error {
	if s.client != nil || s.db != nil {
		return nil
	}
	conn, err := viaShortPath(s.dir, func(address string) (net.Conn, error) { return net.Dial("unix", address) })
	if err == nil {
		s.client = rpc.NewClient(conn)
		return nil
	}
	db, err := openReadOnly(s.dir, retryEvery)
	if err != nil {
		return err
	}
	s.db = db
	time.AfterFunc(lease, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.db == db {
			s.db = nil
			db.Close()
		}
	})
	return nil
}

// Close lets go of the index. A later scan opens whichever is there by then.
func (s *Shared) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.client != nil {
		s.client.Close()
	}
	if s.db != nil {
		s.db.Close()
	}
	s.client, s.db = nil, nil
}
