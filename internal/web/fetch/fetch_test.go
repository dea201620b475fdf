package fetch_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/web/fetch"
	"github.com/holdfast/holdfast/link"
)

const timeout = 10 * time.Second

type control = func(network, address string, c syscall.RawConn) error

// A lab is a client on a web in memory, whose connections are counted.
type lab struct {
	*testing.T
	web         *webtest.Web
	client      *fetch.Client
	http1       bool
	dials, open atomic.Int64
}

func simulate(t *testing.T, opts fetch.Options, test func(*lab)) {
	synctest.Test(t, func(t *testing.T) {
		l := &lab{T: t, web: webtest.InMemory()}
		defer l.web.Close()
		opts.Timeout, opts.Network = timeout, l.web.Network()
		dial := opts.Network.Dial
		opts.Network.Dial = func(ctx context.Context, network, addr string, control control) (net.Conn, error) {
			conn, err := dial(ctx, network, addr, control)
			if err != nil {
				return nil, err
			}
			l.dials.Add(1)
			l.open.Add(1)
			return &countedConn{conn, sync.OnceFunc(func() { l.open.Add(-1) })}, nil
		}
		l.client = fetch.New(opts)
		test(l)
		l.client.Close()
		l.wantOpen(0)
	})
}

func overBothProtocols(t *testing.T, opts fetch.Options, test func(*lab)) {
	for name, http1 := range map[string]bool{"HTTP1": true, "HTTP2": false} {
		t.Run(name, func(t *testing.T) {
			simulate(t, opts, func(l *lab) {
				l.http1 = http1
				test(l)
			})
		})
	}
}

type countedConn struct {
	net.Conn
	closed func()
}

func (c *countedConn) Close() error {
	c.closed()
	return c.Conn.Close()
}

func (l *lab) wantOpen(want int64) {
	l.Helper()
	synctest.Wait()
	if got := l.open.Load(); got != want {
		l.Errorf("%d connections open, want %d", got, want)
	}
}

func (l *lab) wantDials(want int64) {
	l.Helper()
	if got := l.dials.Load(); got != want {
		l.Errorf("%d connections made, want %d", got, want)
	}
}

func (l *lab) try(req fetch.Request) (*fetch.Response, error) {
	req.HTTP1, req.NoteSent = req.HTTP1 || l.http1, true
	res, err := l.client.Do(l.Context(), req)
	if err == nil {
		l.Cleanup(func() { res.Body.Close() })
	}
	return res, err
}

func (l *lab) do(req fetch.Request) *fetch.Response {
	l.Helper()
	res, err := l.try(req)
	if err != nil {
		l.Fatalf("%s: %v", req.URL, err)
	}
	return res
}

func (l *lab) get(url link.URL) *fetch.Response {
	l.Helper()
	return l.do(fetch.Request{URL: url})
}

func (l *lab) fail(req fetch.Request, want link.Reason) error {
	l.Helper()
	_, err := l.try(req)
	wantReason(l.T, err, want)
	return err
}

func wantReason(t *testing.T, err error, want link.Reason) {
	t.Helper()
	if failure, ok := errors.AsType[*link.Failure](err); !ok || failure.Reason != want {
		t.Errorf("error %v, want %s", err, want)
	}
}

func wire(res *fetch.Response) string {
	data, _ := io.ReadAll(io.NewSectionReader(res.Body, 0, res.Body.Size()))
	return string(data)
}

func gzipped(plain string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	io.WriteString(w, plain)
	w.Close()
	return out.String()
}

// answer sends body without a Content-Length.
func answer(status int, body string, headerPairs ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		webtest.Status(status, headerPairs...).ServeHTTP(w, r)
		w.(http.Flusher).Flush()
		io.WriteString(w, body)
	}
}

// raw hands an HTTP/1 connection to speak, and then closes it.
func raw(speak func(net.Conn, *http.Request)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		conn, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			panic(err)
		}
		defer conn.Close()
		speak(conn, r)
	}
}

func TestRequestAsSent(t *testing.T) {
	t.Setenv("COLLY_USER_AGENT", "from the environment")
	overBothProtocols(t, fetch.Options{UserAgent: "holdfast/1"}, func(l *lab) {
		l.web.Handle("a.test", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { io.Copy(w, r.Body) }))
		header := http.Header{"accept": {"application/json"}, "Content-Type": {"text/plain"}}
		writes := 0
		res := l.do(fetch.Request{Method: "POST", URL: "https://a.test/a%2Fb?z=1&a=%7e", Header: header, Body: []byte("query"), OnWrite: func() { writes++ }})

		want := http.Header{
			"Accept": {"application/json"}, "Accept-Encoding": {"gzip"}, "User-Agent": {"holdfast/1"},
			"Content-Type": {"text/plain"}, "Content-Length": {"5"},
		}
		got := l.web.Requests()[0]
		if diff := cmp.Diff(want, got.Header); diff != "" || got.URI != "/a%2Fb?z=1&a=%7e" {
			l.Errorf("the server saw %s\n%s", got.URI, diff)
		}
		want.Set("Host", "a.test")
		if diff := cmp.Diff(want, res.Sent); diff != "" {
			l.Errorf("Sent:\n%s", diff)
		}
		if wire(res) != "query" || writes != 1 || len(header) != 2 || res.HTTP2 == l.http1 || net.ParseIP(res.Addr) == nil {
			l.Errorf("body %q, %d writes, caller's header %v, response %+v", wire(res), writes, header, res)
		}
	})
}

func TestAnswersComeUntouched(t *testing.T) {
	overBothProtocols(t, fetch.Options{}, func(l *lab) {
		cases := []struct {
			path   link.URL
			status int
			body   string
			header []string
		}{
			{"/gzip", 200, gzipped("text"), []string{"Content-Encoding", "gzip"}},
			{"/map.xml.gz", 200, "not gzip", []string{"Content-Type", "application/gzip"}},
			{"/latin", 200, "caf\xe9", []string{"Content-Type", "text/html; charset=iso-8859-1"}},
			{"/unchanged", 304, "", []string{"Content-Encoding", "gzip"}},
			{"/moved", 301, "", []string{"Location", "/gzip"}},
			{"/bad-location", 302, "", []string{"Location", "http://[%zz"}},
			{"/cookie", 404, "none", []string{"Set-Cookie", "a=1"}},
			{"/cookie", 404, "none", []string{"Set-Cookie", "a=1"}},
			{"/no-proxy-here", 407, "", []string{"Server", "tinyproxy"}},
			{"/odd", 999, "odd", []string{"X-Odd", "yes"}},
		}
		for _, c := range cases {
			l.web.Handle("a.test", answer(c.status, c.body, c.header...))
			res := l.get("https://a.test" + c.path)
			if res.Status != c.status || wire(res) != c.body || res.Header.Get(c.header[0]) != c.header[1] || res.Cut != "" || res.Sent["Cookie"] != nil {
				l.Errorf("%s: %+v with %q", c.path, res, wire(res))
			}
		}
		if got := len(l.web.Requests()); got != len(cases) {
			l.Errorf("%d requests, want %d", got, len(cases))
		}
		l.wantDials(1)
	})
}

func TestCancel(t *testing.T) {
	overBothProtocols(t, fetch.Options{}, func(l *lab) {
		l.web.Handle("a.test", webtest.Site{"/hang": webtest.Hang(), "/drip": webtest.Drip()})
		l.web.Break("b.test", webtest.Blackhole)
		for _, url := range []link.URL{"https://a.test/hang", "https://a.test/drip", "https://b.test/"} {
			ctx, cancel := context.WithTimeoutCause(l.Context(), 3*time.Second, errors.New("a cause"))
			start := time.Now()
			_, err := l.client.Do(ctx, fetch.Request{URL: url, HTTP1: l.http1})
			if err != context.DeadlineExceeded || time.Since(start) != 3*time.Second {
				l.Errorf("%s: %v after %v", url, err, time.Since(start))
			}
			cancel()
		}
	})
}

func TestBurstSharesAnHTTP2Connection(t *testing.T) {
	simulate(t, fetch.Options{}, func(l *lab) {
		l.web.Handle("a.test", webtest.Slow(time.Second, webtest.Status(200)))
		start := time.Now()
		var burst sync.WaitGroup
		for range 8 {
			burst.Go(func() { l.get("https://a.test/") })
		}
		burst.Wait()
		l.wantDials(1)
		if took := time.Since(start); took != time.Second {
			l.Errorf("took %v", took)
		}
	})
}

func TestMaxHostsAndRelease(t *testing.T) {
	overBothProtocols(t, fetch.Options{MaxHosts: 2}, func(l *lab) {
		for _, host := range strings.Fields("a.test b.test c.test www.c.test") {
			l.web.Handle(host, webtest.Slow(time.Second, webtest.Status(200)))
		}
		for _, host := range strings.Fields("a b a c a") {
			l.get(link.URL("https://" + host + ".test/"))
		}
		l.wantDials(3) // c displaced b, not a
		l.wantOpen(2)
		l.get("https://www.c.test/")
		l.client.Release("c.test")
		l.wantOpen(1)

		var busy sync.WaitGroup
		for _, host := range strings.Fields("a b c") {
			busy.Go(func() { l.get(link.URL("https://" + host + ".test/")) })
		}
		l.wantOpen(3)
		l.client.Release("a.test") // spares the request in flight
		busy.Wait()
		if synctest.Wait(); l.open.Load() > 2 {
			l.Errorf("%d connections stay open", l.open.Load())
		}
	})
}

func TestStalledConnectionIsNotReused(t *testing.T) {
	overBothProtocols(t, fetch.Options{}, func(l *lab) {
		l.web.Handle("a.test", webtest.Hang())
		l.fail(fetch.Request{URL: "https://a.test/"}, link.Timeout)
		l.wantOpen(0)
	})
}

// BenchmarkHost is the cost of a host with ten links, that of the server included.
func BenchmarkHost(b *testing.B) {
	web, err := webtest.OnLoopback()
	if err != nil {
		b.Fatal(err)
	}
	defer web.Close()
	client := fetch.New(fetch.Options{Network: web.Network()})
	defer client.Close()
	web.Handle("a.test", webtest.HTML(strings.Repeat("<p>text</p>", 1000)))
	b.ReportAllocs()
	for b.Loop() {
		for n := range 10 {
			res, err := client.Do(b.Context(), fetch.Request{URL: link.URL(fmt.Sprint("https://a.test/p", n))})
			if err != nil {
				b.Fatal(err)
			}
			res.Decoded(1 << 20)
			res.Body.Close()
		}
		client.Release("a.test")
	}
}
