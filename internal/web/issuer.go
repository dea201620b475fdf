package web

import (
	"bytes"
	"context"
	"net/http"

	"github.com/holdfast/holdfast/link"
)

const (
	maxCertificate = 64 << 10
	// rememberedIssuers is more than the intermediates in common use.
	rememberedIssuers = 256
)

// completeChain fetches the intermediate certificate whose lack made an errand
// fail, if that is what happened. It reports whether another try can succeed.
func (c *Client) completeChain(ctx context.Context, e *errand, failure error) bool {
	// The request for a certificate waits for these two kinds, so they must not wait for it.
	if failure == nil || e.Kind == issuer || e.Kind == witness {
		return false
	}
	return c.fetcher.CompleteChain(e.URL, failure, func(u link.URL) []byte {
		certificate, _ := share(ctx, &c.issuers, u, func() ([]byte, error) { return c.fetchIssuer(ctx, u) })
		return certificate
	})
}

// fetchIssuer returns an error only if asking again might bring the certificate.
func (c *Client) fetchIssuer(ctx context.Context, u link.URL) ([]byte, error) {
	limit := func(int, http.Header) int64 { return maxCertificate }
	chain, err := c.Follow(ctx, Request{Kind: issuer, URL: u, Limit: limit, Retry: OnReset | OnServerError | OnCut}, nil)
	response := chain.Response
	defer response.Close()
	if IsTransient(err) {
		return nil, err
	}
	if err != nil || response.Status != http.StatusOK {
		return nil, nil
	}
	certificate, _ := response.Wire.Decoded(maxCertificate)
	return bytes.Clone(certificate), nil
}
