// Package sourcetest runs a source against http.Handlers, with no network.
package sourcetest

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// A Web is a [sources.Fetcher] over one handler, which tells hosts apart by the
// request's Host. It follows redirects, and neither paces nor retries.
type Web struct {
	Handler http.Handler

	mu       sync.Mutex
	requests []sources.Request
}

// Fetch implements [sources.Fetcher].
func (w *Web) Fetch(ctx context.Context, req sources.Request) (*sources.Response, error) {
	w.mu.Lock()
	w.requests = append(w.requests, req)
	w.mu.Unlock()

	method := http.MethodGet
	if req.Body != nil {
		method = http.MethodPost
	}
	resp, target := &sources.Response{}, req.URL
	for hop := range 20 {
		ref, err := resp.URL.Resolve(target)
		if err != nil {
			return nil, link.Fail(link.Malformed, err.Error())
		}
		request := httptest.NewRequestWithContext(ctx, method, string(ref.URL), bytes.NewReader(req.Body))
		if req.Header != nil {
			request.Header = req.Header
		}
		recorder := httptest.NewRecorder()
		w.Handler.ServeHTTP(recorder, request)
		resp.URL, resp.Status, resp.Header, resp.Body = ref.URL, recorder.Code, recorder.Header(), recorder.Body.Bytes()
		if resp.Status == http.StatusTooManyRequests {
			return nil, link.Fail(link.Throttled, "")
		}
		if target = resp.Header.Get("Location"); target == "" {
			return resp, nil
		}
		if hop == 0 {
			resp.Moved = resp.Status == http.StatusMovedPermanently || resp.Status == http.StatusPermanentRedirect
		}
	}
	return nil, link.Fail(link.TooManyRedirects, "")
}

// Requests returns the requests so far whose URL contains part.
func (w *Web) Requests(part string) []sources.Request {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(w.requests), func(req sources.Request) bool {
		return !strings.Contains(req.URL, part)
	})
}

// Reply returns a handler that gives every request one answer.
func Reply(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		io.WriteString(w, body)
	}
}

// Always returns a Web that gives every request one answer.
func Always(status int, body string) *Web { return &Web{Handler: Reply(status, body)} }

// Failing is a [sources.Fetcher] whose every request fails for one reason.
type Failing link.Reason

// Fetch implements [sources.Fetcher].
func (f Failing) Fetch(context.Context, sources.Request) (*sources.Response, error) {
	return nil, link.Fail(link.Reason(f), "")
}

// Routes returns a Web that gives a 200 with the body for each [http.ServeMux]
// pattern, and a 404 with notFound otherwise.
func Routes(notFound string, bodies map[string]string) (*Web, *http.ServeMux) {
	mux := http.NewServeMux()
	mux.Handle("/", Reply(http.StatusNotFound, notFound))
	for pattern, body := range bodies {
		mux.Handle(pattern, Reply(http.StatusOK, body))
	}
	return &Web{Handler: mux}, mux
}

// Match returns what source makes of a URL as cited.
func Match(source sources.Source, url string) (sources.Target, bool) {
	ref, err := link.Parse(url)
	if err != nil {
		return sources.Target{}, false
	}
	return source.Match(ref)
}

// Check answers urls in batches, as the engine does. A URL that source does not know is declined.
func Check(source sources.Source, f sources.Fetcher, urls ...string) []sources.Answer {
	return sources.Lookup(context.Background(), source, f, false, urls...)
}

// Archive is [Check] with the documents.
func Archive(source sources.Source, f sources.Fetcher, urls ...string) []sources.Answer {
	return sources.Lookup(context.Background(), source, f, true, urls...)
}
