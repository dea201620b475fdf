package crawl

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// maxAPIBody is several times the largest thread that Hacker News has had.
const maxAPIBody = 64 << 20

// Fetcher returns what a source asks through: requests for its APIs go at their
// pace, and any others like a page's. The answers are not archived, as they may
// hold tokens and what authors asked to keep back; a source's document is.
func (e *Engine) Fetcher(source sources.Info) sources.Fetcher {
	return &apiFetcher{engine: e, source: source}
}

type apiFetcher struct {
	engine *Engine
	source sources.Info
	// fatal, if set, is told of an error that ends the run, which a source might take for an outage.
	fatal func(error)
}

func (f *apiFetcher) Fetch(ctx context.Context, request sources.Request) (*sources.Response, error) {
	ref, err := link.Parse(request.URL)
	if err != nil {
		return nil, link.Fail(link.Malformed, err.Error())
	}
	c := &chain{engine: f.engine, start: ref.URL, maxHops: maxHops, source: f.source.Name, apis: f.source.APIs,
		template: call{header: request.Header, body: request.Body, whole: true, once: request.Once,
			limit: func(int, http.Header) int64 { return maxAPIBody }}}
	a, err := c.follow(ctx)
	if err != nil {
		if _, isFailure := errors.AsType[*link.Failure](err); !isFailure && ctx.Err() == nil && f.fatal != nil {
			f.fatal(err)
		}
		return nil, err
	}
	defer a.close()
	if a.wall != "" {
		return nil, link.Fail(link.BotWall, a.wall)
	}
	body, whole := a.response.Decoded(maxAPIBody)
	if !whole {
		return nil, link.Fail(link.BadResponse, fmt.Sprintf("the answer broke off, or is over %d MiB", maxAPIBody>>20))
	}
	return &sources.Response{URL: c.at, Moved: len(c.hops) > 0 && c.hops[0].permanent, Status: a.Status, Header: a.Header, Body: bytes.Clone(body)}, nil
}
