package render

import (
	"context"
	"net"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// A trap is a TCP and a UDP port on loopback that count what arrives.
type trap struct {
	tcp, udp             string
	connections, packets atomic.Int32
}

func newTrap(t *testing.T) *trap {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { socket.Close() })
	trap := &trap{tcp: listener.Addr().String(), udp: socket.LocalAddr().String()}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			trap.connections.Add(1)
			conn.Close()
		}
	}()
	go func() {
		for packet := make([]byte, 2048); ; trap.packets.Add(1) {
			if _, _, err := socket.ReadFrom(packet); err != nil {
				return
			}
		}
	}()
	return trap
}

// spring draws a page that tries every route to the trap, and returns the requests that were handed over.
func (trap *trap) spring(t *testing.T, program string) []Request {
	routes, err := os.ReadFile("testdata/routes.js")
	if err != nil {
		t.Fatal(err)
	}
	s := new(site)
	job := s.job(strings.NewReplacer("HOST", trap.tcp, "UDP", trap.udp).Replace(string(routes)) + done)
	// A page that is itself on loopback is the one that a browser trusts most.
	job.URL = "http://" + trap.tcp + "/"
	job.Document.Header.Set("Link", "<"+job.URL+">; rel=preconnect")
	job.Document.Header.Set("Content-Security-Policy-Report-Only", "default-src 'none'; report-uri "+job.URL+"beacon")
	job.Fetch = func(ctx context.Context, r Request) (Response, error) {
		if path.Base(r.URL) == "wait" {
			time.Sleep(2 * time.Second)
		}
		return s.fetch(ctx, r)
	}
	b := New(Options{Path: program, Timeout: time.Minute})
	defer b.Close()
	wantHTML(t, draw(t, b, job), "come to its end")
	return s.asked
}

func TestAPageReachesNoPort(t *testing.T) {
	for _, program := range Installed() {
		t.Run(path.Base(program), func(t *testing.T) {
			t.Parallel()
			trap := newTrap(t)
			asked := trap.spring(t, program)
			if connections, packets := trap.connections.Load(), trap.packets.Load(); connections+packets > 0 {
				t.Errorf("%d connections and %d packets arrived", connections, packets)
			}
			barred := []string{"delete", "put", "stream", "socket", "popup", "download", "form", "prefetch", "prerender"}
			for _, r := range asked {
				if slices.Contains(barred, path.Base(r.URL)) || r.Method != http.MethodGet {
					t.Errorf("%s %s was handed over", r.Method, r.URL)
				}
			}
		})
	}
}
