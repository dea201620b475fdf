package fetch_test

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/web/fetch"
	"github.com/holdfast/holdfast/link"
)

func TestRSAKeyExchangeAlone(t *testing.T) {
	server := httptest.NewUnstartedServer(answer(200, "old"))
	server.TLS = &tls.Config{MaxVersion: tls.VersionTLS12, CipherSuites: []uint16{tls.TLS_RSA_WITH_AES_128_GCM_SHA256}}
	server.StartTLS()
	defer server.Close()
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	client := fetch.New(fetch.Options{Network: fetch.Network{Roots: roots}})
	defer client.Close()
	res, err := client.Do(t.Context(), fetch.Request{URL: link.URL(server.URL + "/"), AllowPrivate: true})
	if err != nil {
		t.Fatal(err)
	}
	res.Body.Close()
}

func TestCompleteChain(t *testing.T) {
	simulate(t, fetch.Options{}, func(l *lab) {
		stranger := webtest.InMemory()
		defer stranger.Close()
		for _, host := range []string{"a.test", "b.test"} {
			l.web.Handle(host, answer(200, "whole"))
			l.web.Break(host, webtest.PartialChain)
		}
		request := fetch.Request{URL: "https://a.test/"}
		failure := l.fail(request, link.CertUntrusted)
		complete := func(issuer string) bool {
			return l.client.CompleteChain(request.URL, failure, func(u link.URL) []byte {
				if u != webtest.IssuerURL {
					l.Errorf("asked for %s", u)
				}
				return []byte(issuer)
			})
		}
		if complete("") || complete("<html>") || complete(stranger.Intermediate()) {
			l.Error("the chain was completed without its intermediate")
		}
		l.fail(request, link.CertUntrusted)
		if !complete(l.web.Intermediate()) || wire(l.do(request)) != "whole" {
			l.Error("the chain was not completed")
		}
		l.fail(fetch.Request{URL: "https://b.test/"}, link.CertUntrusted)
	})
}

func TestPathGoesOutAsWritten(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { w.Write([]byte(r.RequestURI)) }))
	defer server.Close()
	client := fetch.New(fetch.Options{})
	defer client.Close()
	// Go's server turns a bare percent sign away, as many do, which shows that it was sent.
	for path, want := range map[string]string{"/a%2Fb^c?d=1%": "/a%2Fb^c?d=1%", "/100%-sure": "400 Bad Request"} {
		res, err := client.Do(t.Context(), fetch.Request{URL: link.URL(server.URL + path), AllowPrivate: true})
		if err != nil {
			t.Fatal(err)
		}
		if got := wire(res); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
		res.Body.Close()
	}
}
