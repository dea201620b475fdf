package render

import (
	"context"
	"fmt"
	"sync"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
)

// A conn shares the browser's pipe among its tabs. Unlike chromedp's own tabs, these
// do not follow the DOM, the styles and the console, which a page can flood.
type conn struct {
	pipe chromedp.Transport
	lost chan struct{}

	mu        sync.Mutex
	lastID    int64
	replies   map[int64]chan *cdproto.Message
	listeners map[target.SessionID]func(*cdproto.Message)
}

func newConn(pipe chromedp.Transport) *conn {
	c := &conn{pipe: pipe, lost: make(chan struct{}),
		replies: map[int64]chan *cdproto.Message{}, listeners: map[target.SessionID]func(*cdproto.Message){}}
	go c.read()
	return c
}

func (c *conn) read() {
	defer close(c.lost)
	for {
		message := new(cdproto.Message)
		if c.pipe.Read(context.Background(), message) != nil {
			return
		}
		c.mu.Lock()
		if reply, ok := c.replies[message.ID]; ok {
			delete(c.replies, message.ID)
			reply <- message
		} else if listener, ok := c.listeners[message.SessionID]; ok {
			listener(message)
		}
		c.mu.Unlock()
	}
}

func (c *conn) isLost() bool {
	select {
	case <-c.lost:
		return true
	default:
		return false
	}
}

// A session is the browser, or one of its tabs.
type session struct {
	conn *conn
	id   target.SessionID
}

func (c *conn) browser() session { return session{conn: c} }

// listen has the session's events passed to listener, which must not block, until stop returns.
func (s session) listen(listener func(*cdproto.Message)) (stop func()) {
	s.conn.mu.Lock()
	defer s.conn.mu.Unlock()
	s.conn.listeners[s.id] = listener
	return func() {
		s.conn.mu.Lock()
		defer s.conn.mu.Unlock()
		delete(s.conn.listeners, s.id)
	}
}

// call runs a command and waits for its result.
func call[P, R any](ctx context.Context, s session, command cdp.Command[P, R], params P) (result R, err error) {
	encoded, err := jsonv2.Marshal(params, chromedp.DefaultMarshalOptions)
	if err != nil {
		return result, err
	}
	reply, err := s.exchange(ctx, &cdproto.Message{Method: cdproto.MethodType(command.Method), Params: encoded})
	if err != nil {
		return result, err
	}
	if reply.Error != nil {
		return result, fmt.Errorf("%s: %w", command.Method, reply.Error)
	}
	return decode[R](reply.Result)
}

// do is call for a command whose result says nothing.
func do[P, R any](ctx context.Context, s session, command cdp.Command[P, R], params P) error {
	_, err := call(ctx, s, command, params)
	return err
}

func decode[T any](data []byte) (value T, err error) {
	err = jsonv2.Unmarshal(data, &value, chromedp.DefaultUnmarshalOptions)
	return value, err
}

func (s session) exchange(ctx context.Context, message *cdproto.Message) (*cdproto.Message, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	c, reply := s.conn, make(chan *cdproto.Message, 1)
	c.mu.Lock()
	c.lastID++
	message.ID, message.SessionID = c.lastID, s.id
	c.replies[message.ID] = reply
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.replies, message.ID)
	}()

	// A browser that hangs reads no more, and must not hold the caller past its time.
	go func() {
		if c.pipe.Write(ctx, message) != nil {
			c.pipe.Close()
		}
	}()
	select {
	case answer := <-reply:
		return answer, nil
	case <-c.lost:
		return nil, errBrowserLost
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
