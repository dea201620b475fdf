package crawl_test

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/web/fetch"
	"github.com/holdfast/holdfast/link"
)

func (l *lab) proxy(handler http.Handler) {
	l.opts.Proxy = func(*url.URL) (*url.URL, error) { return url.Parse("http://proxy.test:3128") }
	l.web.Handle("proxy.test", handler)
}

// tunnel answers CONNECT by joining the client to the stand-in web.
func (l *lab) tunnel(w http.ResponseWriter, r *http.Request) {
	site, err := l.web.Network().Dial(r.Context(), "tcp", r.Host, nil)
	if err != nil {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	defer site.Close()
	client, _, _ := http.NewResponseController(w).Hijack()
	io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		io.Copy(client, site)
		client.Close()
	}()
	io.Copy(site, client)
}

func TestAProxysRefusalIsNotTheSites(t *testing.T) {
	for name, refusal := range map[string]http.Handler{
		"407": webtest.Status(407), "429": sorry, "429 for an hour": webtest.Status(429, "Retry-After", "3600"),
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(l *lab) {
				l.web.Handle("a.test", articles(nil))
				l.hackerNews()
				l.proxy(refusal)
				urls := append(pages("a.test", 5), item(1))
				o := l.tryCheck(urls...)
				if proxy := (*fetch.ProxyError)(nil); !errors.As(o.err, &proxy) || o.count(link.ProxyError) != 6 || o.took > 10*time.Second {
					l.Errorf("after %v, %d links blame the proxy: %v", o.took, o.count(link.ProxyError), o.err)
				}

				l.opts.Proxy = nil
				direct := l.check(pages("a.test", 5)...)
				if direct.wantAlive(pages("a.test", 5)...); direct.took != 4*delay || direct.results[urls[0]].Was != "" {
					l.Errorf("without the proxy: took %v, and was %q", direct.took, direct.results[urls[0]].Was)
				}
			})
		})
	}
}

func TestAProxysRefusalIsNotAnAPIsOutage(t *testing.T) {
	simulate(t, func(l *lab) {
		l.proxy(webtest.Status(407))
		o := l.tryCheck(item(1))
		if o.want(item(1), link.Unknown, link.ProxyError); o.err == nil {
			l.Error("the run went on")
		}
	})
}

func TestAProxysWaitPausesTheWholeRun(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Handle("a.test", articles(nil))
		l.web.Handle("b.test", articles(nil))
		open := time.Now().Add(10 * time.Second)
		l.proxy(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if time.Now().Before(open) {
				webtest.Status(429, "Retry-After", "10").ServeHTTP(w, r)
			} else {
				l.tunnel(w, r)
			}
		}))
		o := l.check("https://a.test/p1", "https://b.test/p1", "https://lapsed.test/")
		o.wantAlive("https://a.test/p1", "https://b.test/p1")
		o.want("https://lapsed.test/", link.Unknown, link.ProxyError)
		if refused := withStatus(o.requests, 429); refused > 3 || o.took != 10*time.Second {
			l.Errorf("%d refusals in %v", refused, o.took)
		}
	})
}

func TestARefusalThatMayBeTheProxysIsNotRemembered(t *testing.T) {
	simulate(t, func(l *lab) {
		l.web.Handle("a.test", articles(nil))
		l.proxy(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodConnect {
				l.tunnel(w, r)
			} else {
				webtest.Status(429, "Retry-After", "3600").ServeHTTP(w, r)
			}
		}))
		if o := l.check("http://a.test/p1", "http://a.test/p2"); withStatus(o.requests, 429) != 1 || o.count(link.Throttled)+o.count(link.HostParked) != 2 {
			l.Errorf("%d requests: %+v", len(o.requests), o.results)
		}
		l.opts.Proxy = nil
		l.check("http://a.test/p1").wantAlive("http://a.test/p1")
	})
}
