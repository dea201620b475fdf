// Package x answers for posts on X through oEmbed, since robots.txt forbids the
// pages. It keeps nothing: X's terms have copies of a deleted post dropped.
package x

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

const api = "https://publish.x.com/oembed"

// anyone stands for the author in an address that names none.
const anyone = "i"

type source struct{}

// New returns the source.
func New() sources.Source { return source{} }

func (source) Info() sources.Info {
	return sources.Info{Name: "x", Links: "posts on X (Twitter)", APIs: []sources.API{{Prefix: api, Delay: time.Second}}}
}

func (source) Examples() []sources.Example {
	return sources.Pair("https://x.com/jack/status/20", "https://x.com/jack/status/9000000000000000001")
}

func (source) Match(ref link.Ref) (sources.Target, bool) {
	if site := strings.TrimPrefix(sources.Site(ref.URL), "mobile."); site != "x.com" && site != "twitter.com" {
		return sources.Target{}, false
	}
	path := sources.Segments(ref.URL)
	if len(path) > 1 && path[0] == anyone && path[1] == "web" {
		path = slices.Delete(path, 1, 2)
	}
	// What follows the number, such as /photo/1, is a part of the post.
	if len(path) < 3 || !sources.IsWord(path[0]) || path[1] != "status" && path[1] != "statuses" || !sources.IsNumber(path[2]) {
		return sources.Target{}, false
	}
	return sources.Target{Key: link.URL("https://x.com/" + strings.ToLower(path[0]) + "/status/" + path[2])}, true
}

func (source) Resolve(ctx context.Context, f sources.Fetcher, batch sources.Batch) ([]sources.Answer, error) {
	return sources.Each(batch, func(key link.URL) (answer sources.Answer, err error) {
		resp, err := sources.OEmbed(ctx, f, api+"?omit_script=1&", key)
		switch {
		case err != nil:
			return answer, err
		case resp.Status == http.StatusOK && batch.Keep:
			return resp.Answer(link.OK, "X's terms allow no copy"), nil
		case resp.Status == http.StatusOK:
			return resp.Answer(link.OK, ""), nil
		case resp.Status == http.StatusForbidden:
			return resp.Answer(link.Login, "the account is protected or suspended"), nil
		// X does not say that oEmbed takes an address without its author, and a
		// 404 at the end of a redirect may only mean that the API has moved.
		case resp.Status == http.StatusNotFound && sources.Segments(key)[0] != anyone && resp.URL.Path() == "/oembed":
			return resp.Answer(link.NotFound, "no such post"), nil
		}
		return answer, resp.Unexpected()
	}), nil
}
