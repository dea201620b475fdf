package sources

import (
	"context"
	"net/http"
	"net/url"

	"github.com/holdfast/holdfast/link"
)

// OEmbed asks an oEmbed endpoint, whose address ends in "?" or "&", about key.
// A 200 that is no oEmbed record is an error. The specification has 404 for what
// is not there, but sites differ on the rest, so any other status is the caller's to read.
func OEmbed(ctx context.Context, f Fetcher, endpoint string, key link.URL) (*Response, error) {
	resp, err := Get(ctx, f, endpoint+"url="+url.QueryEscape(string(key)))
	if err != nil || resp.Status != http.StatusOK {
		return resp, err
	}
	var record struct{ Type, Title, HTML string }
	if resp.Decode(&record) != nil || record.Type+record.Title+record.HTML == "" {
		return nil, resp.Unexpected()
	}
	return resp, nil
}
