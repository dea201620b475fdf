package crawl

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/holdfast/holdfast/internal/web"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// Fetcher returns what a source asks through: requests for its APIs go at their
// pace, and any others like a page's. The answers are not archived, as they may
// hold tokens and what authors asked to keep back; a source's document is.
func (e *Engine) Fetcher(source sources.Info) sources.Fetcher {
	return &apiFetcher{web: e.web, source: source, fatal: func(error) {}}
}

type apiFetcher struct {
	web    *web.Client
	source sources.Info
	// fatal is told of an error that ends the run, which a source might take for an outage.
	fatal func(error)
}

func (f *apiFetcher) Fetch(ctx context.Context, request sources.Request) (*sources.Response, error) {
	ref, err := link.Parse(request.URL)
	if err != nil {
		return nil, link.Fail(link.Malformed, err.Error())
	}
	source := f.source
	if request.API != nil {
		source.APIs = []sources.API{*request.API}
	}
	req := web.Request{Kind: web.APICall, Source: &source, URL: ref.URL, Header: request.Header, Body: request.Body,
		Retry: web.Usual | web.OnCut, Limit: func(int, http.Header) int64 { return web.MaxAPIBody }}
	if request.Body != nil {
		req.Method = http.MethodPost
	}
	if request.Once {
		req.Retry &^= web.OnServerError
	}
	chain, err := f.web.Follow(ctx, req, nil)
	response := chain.Response
	defer response.Close()
	if err != nil {
		if _, isFailure := errors.AsType[*link.Failure](err); !isFailure && ctx.Err() == nil {
			f.fatal(err)
		}
		return nil, err
	}
	if response.Wall != "" {
		return nil, link.Fail(link.BotWall, response.Wall)
	}
	body, whole := response.Wire.Decoded(web.MaxAPIBody)
	if !whole {
		return nil, link.Fail(link.BadResponse, fmt.Sprintf("the answer broke off, or is over %d MiB", web.MaxAPIBody>>20))
	}
	moved := len(chain.Hops) > 0 && chain.Hops[0].Permanent
	return &sources.Response{URL: chain.End, Moved: moved, Status: response.Status, Header: response.Header, Body: bytes.Clone(body)}, nil
}
