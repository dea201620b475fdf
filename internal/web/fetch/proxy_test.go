package fetch_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/web/fetch"
	"github.com/holdfast/holdfast/link"
)

func through(proxy string) func(*url.URL) (*url.URL, error) {
	return func(*url.URL) (*url.URL, error) { return url.Parse(proxy) }
}

func wantProxyError(t *testing.T, err error, status int, siteOnly bool) {
	t.Helper()
	e, ok := err.(*fetch.ProxyError)
	if !ok || e.Status != status || e.SiteOnly != siteOnly || strings.Contains(e.Error(), "secret") {
		t.Errorf("error %v (%#[1]v), want the proxy's with status %d and SiteOnly %v", err, status, siteOnly)
	}
}

func splice(a, b net.Conn) {
	go func() {
		io.Copy(a, b)
		a.Close()
	}()
	io.Copy(b, a)
	b.Close()
}

func TestRefusedConnect(t *testing.T) {
	simulate(t, fetch.Options{Proxy: through("http://user:secret@proxy.test:3128")}, func(l *lab) {
		site := fetch.Request{URL: "https://a.test/", OnWrite: func() { l.Error("OnWrite was called") }}
		for status, siteOnly := range map[int]bool{407: false, 429: false, 302: false, 403: true, 502: true, 503: true, 504: true} {
			l.web.Handle("proxy.test", webtest.Status(status))
			_, err := l.try(site)
			wantProxyError(l.T, err, status, siteOnly)
		}
		l.web.Handle("proxy.test", webtest.Status(503, "Retry-After", "7"))
		_, err := l.try(site)
		wantProxyError(l.T, err, 503, false)
		if e := err.(*fetch.ProxyError); e.Header.Get("Retry-After") != "7" || e.Proxy != "proxy.test:3128" {
			l.Errorf("%#v", e)
		}

		l.web.Handle("proxy.test", webtest.Hang())
		_, err = l.try(site)
		wantProxyError(l.T, err, 0, true)
		for _, fault := range []webtest.Fault{webtest.Refused, webtest.Blackhole, webtest.ServFail} {
			l.web.Break("proxy.test", fault)
			_, err = l.try(site)
			wantProxyError(l.T, err, 0, false)
		}
	})
}

func TestProxysOwnPages(t *testing.T) {
	simulate(t, fetch.Options{Proxy: through("http://proxy.test")}, func(l *lab) {
		for _, c := range []struct {
			status           int
			name, value      string
			proxys, siteOnly bool
		}{
			{407, "Via", "1.1 proxy", true, false},
			{429, "Proxy-Status", "proxy.test; error=http_request_denied", true, false},
			{502, "Proxy-Status", "proxy.test;error=dns_error", true, true},
			{503, "X-Squid-Error", "ERR_DNS_FAIL 0", true, true},
			{404, "Server", "Privoxy 3", true, true},
			{404, "Proxy-Status", "proxy.test; received-status=404", false, false},
			{429, "Via", "1.1 proxy (tinyproxy/1.11)", false, false},
			{200, "Server", "squid", false, false},
		} {
			l.web.Handle("proxy.test", webtest.Status(c.status, c.name, c.value))
			if res, err := l.try(fetch.Request{URL: "http://a.test/"}); c.proxys {
				wantProxyError(l.T, err, c.status, c.siteOnly)
			} else if err != nil || res.Status != c.status {
				l.Errorf("%d with %s: %v", c.status, c.value, err)
			}
		}
	})
}

func TestTunnelThroughHTTPSProxy(t *testing.T) {
	overBothProtocols(t, fetch.Options{Proxy: through("https://user:secret@proxy.test")}, func(l *lab) {
		l.web.Handle("proxy.test", raw(func(conn net.Conn, r *http.Request) {
			site, err := l.web.Network().Dial(l.Context(), "tcp", r.Host, nil)
			if err != nil || r.Header.Get("Proxy-Authorization") == "" {
				return
			}
			io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n")
			splice(conn, site)
		}))
		l.web.Handle("a.test", webtest.Site{"/": webtest.Status(429, "Server", "squid"), "/407": webtest.Status(407)})
		if res := l.get("https://a.test/"); res.Status != 429 || res.HTTP2 == l.http1 || !l.client.Proxied("https://a.test/") {
			l.Errorf("the site's own 429: %+v", res)
		}
		_, err := l.try(fetch.Request{URL: "https://a.test/407"})
		wantProxyError(l.T, err, 407, true)

		l.web.Break("expired.test", webtest.ExpiredCert)
		l.fail(fetch.Request{URL: "https://expired.test/"}, link.CertExpired)
		l.web.Break("proxy.test", webtest.ExpiredCert)
		_, err = l.try(fetch.Request{URL: "https://b.test/"})
		wantProxyError(l.T, err, 0, false)
	})
}

func listen(t *testing.T) net.Listener {
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { socket.Close() })
	return socket
}

// serveSOCKS admits user:secret, and connects to the hosts of web (RFC 1928, RFC 1929).
func serveSOCKS(t *testing.T, conn net.Conn, web *webtest.Web) {
	defer conn.Close()
	read := func(n byte) []byte {
		data := make([]byte, n)
		io.ReadFull(conn, data)
		return data
	}
	field := func(skip byte) string { return string(read(read(skip + 1)[skip])) }
	field(1)
	conn.Write([]byte{5, 2})
	if user, password := field(1), field(0); user != "user" || password != "secret" {
		conn.Write([]byte{1, 1})
		return
	}
	conn.Write([]byte{1, 0})
	host, _ := field(4), read(2)
	site, err := web.Network().Dial(t.Context(), "tcp", host+":443", nil)
	if err != nil {
		conn.Write([]byte{5, 4, 0, 1, 0, 0, 0, 0, 0, 0})
		return
	}
	conn.Write([]byte{5, 0, 0, 1, 0, 0, 0, 0, 0, 0})
	splice(conn, site)
}

func TestSOCKS(t *testing.T) {
	web := webtest.InMemory()
	defer web.Close()
	web.Handle("a.test", webtest.HTML("through"))
	socket := listen(t)
	go func() {
		for conn, err := socket.Accept(); err == nil; conn, err = socket.Accept() {
			go serveSOCKS(t, conn, web)
		}
	}()
	get := func(password string, url link.URL) (*fetch.Response, error) {
		client := fetch.New(fetch.Options{
			Proxy:   through(fmt.Sprintf("socks5://user:%s@%s", password, socket.Addr())),
			Network: fetch.Network{Roots: web.Network().Roots},
		})
		defer client.Close()
		// Without the guard, no name is looked up outside the stand-in.
		return client.Do(t.Context(), fetch.Request{URL: url, AllowPrivate: true})
	}
	for _, url := range []link.URL{"http://a.test/", "https://a.test/"} {
		if res, err := get("secret", url); err != nil || wire(res) != "through" {
			t.Errorf("%s: %v", url, err)
		}
	}
	_, err := get("secret", "https://other.test/")
	wantProxyError(t, err, 0, true)
	_, err = get("old-secret", "https://a.test/")
	wantProxyError(t, err, 0, false)
}

func startTinyproxy(t *testing.T) (addr string) {
	if _, err := exec.LookPath("tinyproxy"); err != nil {
		t.Skip("tinyproxy is not installed")
	}
	socket := listen(t)
	socket.Close()
	config := filepath.Join(t.TempDir(), "tinyproxy.conf")
	settings := fmt.Sprintf("Listen 127.0.0.1\nPort %d\nTimeout 30\nBasicAuth user secret\n", socket.Addr().(*net.TCPAddr).Port)
	if err := os.WriteFile(config, []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	proxy := exec.CommandContext(t.Context(), "tinyproxy", "-d", "-c", config)
	if err := proxy.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { proxy.Wait() })
	for range 1000 {
		if conn, err := net.Dial("tcp", socket.Addr().String()); err == nil {
			conn.Close()
			return socket.Addr().String()
		}
		time.Sleep(10 * time.Millisecond)
	}
	t.Fatal("tinyproxy did not start")
	return ""
}

func TestTinyproxy(t *testing.T) {
	addr := startTinyproxy(t)
	plain, secure := httptest.NewServer(answer(429, "from the site")), httptest.NewTLSServer(answer(429, "from the site"))
	defer plain.Close()
	defer secure.Close()
	get := func(credentials, origin string) (*fetch.Response, error) {
		client := fetch.New(fetch.Options{Proxy: through("http://" + credentials + addr), Network: trusting(secure)})
		defer client.Close()
		return client.Do(t.Context(), fetch.Request{URL: link.URL(origin + "/"), AllowPrivate: true, NoteSent: true})
	}
	for _, site := range []*httptest.Server{plain, secure} {
		res, err := get("user:secret@", site.URL)
		if err != nil || res.Status != 429 || wire(res) != "from the site" || res.Sent["Proxy-Authorization"] != nil || res.Sent["Host"] == nil {
			t.Errorf("%s: %+v, %v", site.URL, res, err)
		}
		_, err = get("", site.URL)
		wantProxyError(t, err, 407, false)
		// Versions differ on the status of these two.
		_, err = get("user:wrong@", site.URL)
		if e, ok := err.(*fetch.ProxyError); !ok || e.SiteOnly {
			t.Errorf("%s with a wrong password: %v", site.URL, err)
		}
		site.Close()
		_, err = get("user:secret@", site.URL)
		if e, ok := err.(*fetch.ProxyError); !ok || !e.SiteOnly {
			t.Errorf("%s once it is down: %v", site.URL, err)
		}
	}
}
