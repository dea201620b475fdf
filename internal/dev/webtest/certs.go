package webtest

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"net"
	"sync"
	"time"
)

// An authority issues a host's certificate when the host is first dialled. One
// key serves for all, which keeps a host cheap.
type authority struct {
	key                ed25519.PrivateKey
	root, intermediate *x509.Certificate
	configs            sync.Map // configKey → *tls.Config
}

type configKey struct {
	host  string
	fault Fault
}

func newAuthority() *authority {
	seed := make([]byte, ed25519.SeedSize)
	rand.Read(seed)
	a := &authority{key: ed25519.NewKeyFromSeed(seed)}
	root := template("webtest root")
	root.IsCA, root.BasicConstraintsValid, root.KeyUsage = true, true, x509.KeyUsageCertSign
	a.root = must(x509.ParseCertificate(a.sign(root, root)))
	intermediate := template("webtest intermediate")
	intermediate.IsCA, intermediate.BasicConstraintsValid, intermediate.KeyUsage = true, true, x509.KeyUsageCertSign
	a.intermediate = must(x509.ParseCertificate(a.sign(intermediate, a.root)))
	return a
}

// IssuerURL is where a [PartialChain] says that its intermediate is. The test serves it.
const IssuerURL = "http://authority.test/intermediate.crt"

// Intermediate returns the certificate that a [PartialChain] lacks, in DER.
func (w *Web) Intermediate() string { return string(w.ca.intermediate.Raw) }

// template is valid on the real clock and on a simulated one, which starts in 2000.
func template(name string) *x509.Certificate {
	return &x509.Certificate{Subject: pkix.Name{CommonName: name}, NotBefore: year(1990), NotAfter: year(2200)}
}

func year(y int) time.Time { return time.Date(y, 1, 1, 0, 0, 0, 0, time.UTC) }

func (a *authority) sign(cert, issuer *x509.Certificate) []byte {
	return must(x509.CreateCertificate(rand.Reader, cert, issuer, a.key.Public(), a.key))
}

func (a *authority) config(host string, fault Fault) *tls.Config {
	if config, ok := a.configs.Load(configKey{host, fault}); ok {
		return config.(*tls.Config)
	}
	config := &tls.Config{NextProtos: []string{"h2", "http/1.1"}, SessionTicketsDisabled: true}
	leaf, issuer := template("webtest host"), a.root
	if ip := net.ParseIP(host); ip != nil {
		leaf.IPAddresses = []net.IP{ip}
	} else {
		leaf.DNSNames = []string{host}
	}
	switch fault {
	case ExpiredCert:
		leaf.NotAfter = year(1991)
	case WrongCert:
		leaf.DNSNames, leaf.IPAddresses = []string{"other.invalid"}, nil
	case SelfSigned:
		issuer = leaf
	case UntrustedCert:
		issuer = template("unknown root")
	case PartialChain:
		issuer, leaf.IssuingCertificateURL = a.intermediate, []string{IssuerURL}
	case UnfitCert:
		leaf.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageCodeSigning}
	case ObsoleteTLS:
		config.MinVersion, config.MaxVersion = tls.VersionTLS10, tls.VersionTLS10
	}
	config.Certificates = []tls.Certificate{{Certificate: [][]byte{a.sign(leaf, issuer)}, PrivateKey: a.key}}
	a.configs.Store(configKey{host, fault}, config)
	return config
}

// must is for calls that only a mistake in this package can make fail.
func must[T any](value T, err error) T {
	if err != nil {
		panic("webtest: " + err.Error())
	}
	return value
}
