package fetch

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"slices"
	"sync"

	"github.com/holdfast/holdfast/link"
)

func tlsConfig(roots *x509.CertPool) *tls.Config {
	return &tls.Config{
		RootCAs:      roots,
		CipherSuites: cipherSuites(),
		// A post-quantum share adds much to the cost of a handshake, and a run makes thousands.
		CurvePreferences: []tls.CurveID{tls.X25519, tls.CurveP256, tls.CurveP384, tls.CurveP521},
		Renegotiation:    tls.RenegotiateOnceAsClient,
	}
}

// cipherSuites are Go's, and the four with RSA key exchange that browsers still
// offer, since some servers know no other. Go offers those last.
var cipherSuites = sync.OnceValue(func() []uint16 {
	suites := []uint16{
		tls.TLS_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_RSA_WITH_AES_256_GCM_SHA384,
		tls.TLS_RSA_WITH_AES_128_CBC_SHA, tls.TLS_RSA_WITH_AES_256_CBC_SHA,
	}
	for _, suite := range tls.CipherSuites() {
		suites = append(suites, suite.ID)
	}
	return suites
})

// An untrustedChain is the failure of a handshake whose certificates lead to no known root.
type untrustedChain struct {
	*link.Failure
	sent []*x509.Certificate // the server's own comes first
}

func (e *untrustedChain) Unwrap() error { return e.Failure }

// maxIssuers is the most certificates that are fetched for one chain.
const maxIssuers = 3

// CompleteChain does what browsers do if a request for u failed because the
// server left an intermediate certificate out: it gets the missing ones from the
// addresses that the certificates name (RFC 5280, section 4.2.2.1). It reports
// whether they lead to a trusted root, so that the request can be made again.
func (c *Client) CompleteChain(u link.URL, failure error, get func(link.URL) []byte) bool {
	chain, ok := errors.AsType[*untrustedChain](failure)
	if !ok {
		return false
	}
	leaf := chain.sent[0]
	opts := x509.VerifyOptions{DNSName: u.Host(), Roots: c.opts.Network.Roots, Intermediates: x509.NewCertPool()}
	for _, cert := range chain.sent[1:] {
		opts.Intermediates.AddCert(cert)
	}
	// The climb starts at the leaf, since what else the server sent may be beside the point.
	for cert, fetched := leaf, 0; fetched < maxIssuers; fetched++ {
		cert = issuerOf(cert, get)
		if cert == nil {
			return false
		}
		opts.Intermediates.AddCert(cert)
		if _, err := leaf.Verify(opts); err == nil {
			return c.trust(u, leaf)
		}
	}
	return false
}

// issuerOf returns the certificate at the first usable address that cert names for its issuer, or nil.
func issuerOf(cert *x509.Certificate, get func(link.URL) []byte) *x509.Certificate {
	i := slices.IndexFunc(cert.IssuingCertificateURL, func(address string) bool {
		_, err := link.Parse(address)
		return err == nil
	})
	if i < 0 {
		return nil
	}
	ref, _ := link.Parse(cert.IssuingCertificateURL[i])
	data := get(ref.URL)
	if block, _ := pem.Decode(data); block != nil {
		data = block.Bytes
	}
	issuer, _ := x509.ParseCertificate(data)
	return issuer
}

// trust admits one verified certificate from now on. Its issuers gain no trust
// by that, and each handshake still checks its names and dates.
func (c *Client) trust(u link.URL, leaf *x509.Certificate) bool {
	var err error
	c.pools.update(func() []*pool {
		roots := c.pools.roots
		if roots == nil {
			roots, err = x509.SystemCertPool()
		}
		if err == nil {
			c.pools.roots = roots.Clone()
			c.pools.roots.AddCertWithConstraint(leaf, refuseAsIssuer)
		}
		return nil
	})
	c.Release(u.PaceKey())
	return err == nil
}

func refuseAsIssuer([]*x509.Certificate) error { return errors.New("not an authority") }
