package bucket

import (
	"context"
	"net"
	"net/http"
	"time"
)

// longestSilence ends a connection on which nothing moves, so that the request
// is tried again. A limit on the whole request would fail slow lines.
const longestSilence = 2 * time.Minute

func giveUpOnSilence(transport *http.Transport) {
	dial := transport.DialContext
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return watchedConn{conn}, nil
	}
}

// A watchedConn puts off both deadlines at each call, since a read waits for the answer all through an upload.
type watchedConn struct{ net.Conn }

func (c watchedConn) Read(p []byte) (int, error) {
	c.SetDeadline(time.Now().Add(longestSilence))
	return c.Conn.Read(p)
}

func (c watchedConn) Write(p []byte) (int, error) {
	c.SetDeadline(time.Now().Add(longestSilence))
	return c.Conn.Write(p)
}
