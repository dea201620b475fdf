//go:build linux

package main

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const rootsName = "roots.pem"

// A web answers on every address of 127.0.0.0/8, so that each address is a host.
// The peers can then reach it with no DNS and no privileges.
type web struct {
	*http.Server
	port     int
	requests atomic.Int64

	key   *ecdsa.PrivateKey
	root  *x509.Certificate
	certs sync.Map // address → *tls.Certificate
}

func (b *bench) serve(handler http.HandlerFunc) (*web, error) {
	w := new(web)
	var err error
	if w.key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader); err != nil {
		return nil, err
	}
	w.root = &x509.Certificate{Subject: pkix.Name{CommonName: "bench root"}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
	der, err := w.sign(w.root)
	if err == nil {
		err = os.WriteFile(b.path(rootsName), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600)
	}
	if err != nil {
		return nil, err
	}

	// Bound to the loopback device, the wildcard address cannot be reached from outside.
	onLoopback := net.ListenConfig{Control: func(_, _ string, c syscall.RawConn) (err error) {
		c.Control(func(fd uintptr) { err = syscall.BindToDevice(int(fd), "lo") })
		return err
	}}
	listener, err := onLoopback.Listen(context.Background(), "tcp4", "0.0.0.0:0")
	if err != nil {
		return nil, err
	}
	w.port = listener.Addr().(*net.TCPAddr).Port
	w.Server = &http.Server{
		ErrorLog:  log.New(io.Discard, "", 0),
		TLSConfig: &tls.Config{GetCertificate: w.certificate},
		Handler: http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
			w.requests.Add(1)
			handler(rw, r)
		}),
	}
	go w.ServeTLS(listener, "", "")
	return w, nil
}

func (w *web) sign(template *x509.Certificate) ([]byte, error) {
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(0, 0, 1)
	return x509.CreateCertificate(rand.Reader, template, w.root, w.key.Public(), w.key)
}

func (w *web) certificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	ip := hello.Conn.LocalAddr().(*net.TCPAddr).IP
	if cert, ok := w.certs.Load(ip.String()); ok {
		return cert.(*tls.Certificate), nil
	}
	der, err := w.sign(&x509.Certificate{Subject: pkix.Name{CommonName: "bench host"}, IPAddresses: []net.IP{ip}})
	cert := &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: w.key}
	w.certs.Store(ip.String(), cert)
	return cert, err
}

// url returns a path on the nth host.
func (w *web) url(n int, path string) string {
	return fmt.Sprintf("https://127.%d.%d.1:%d%s", 1+n/250, n%250, w.port, path)
}

// asked returns a check that the command made at least n requests.
func (w *web) asked(n int) func([]byte) error {
	return func([]byte) error {
		if got := w.requests.Swap(0); got < int64(n) {
			return fmt.Errorf("%d requests, want %d at least", got, n)
		}
		return nil
	}
}
