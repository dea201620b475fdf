package crawl

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gocolly/colly/v2"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/page/coding"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/web"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// maxRequestBody bounds a request's body, which is held so that it can be sent again after a refusal.
const maxRequestBody = 64 << 20

// Collector is [colly.NewCollector] on [Engine.Transport]. Callbacks, Visit and
// Async work as ever. The collector has no time-out and no limit of size of its
// own, and reads no COLLY_* variable: the engine's [Options] decide those.
//
// WithTransport, SetClient and SetProxy would take the engine out from under it.
func (e *Engine) Collector(options ...colly.CollectorOption) *colly.Collector {
	c := new(colly.Collector)
	c.Init()
	c.UserAgent = e.opts.userAgent()
	c.MaxBodySize = 0
	c.SetRequestTimeout(0) // a request may wait its turn for longer than any time-out
	c.WithTransport(e.Transport())
	for _, option := range options {
		option(c)
	}
	return c
}

// Transport returns a round tripper that keeps the engine's manners: robots.txt,
// each host's pace, parking, the address guard and the user agent. Every exchange
// goes into the WARC files, and each page that a GET brings becomes a capture.
// A Hacker News item comes as its thread's HTML, built from the APIs.
//
// A request that is not made, or is refused for its rate, ends in a
// [*link.Failure]. A body comes with its content encoding undone.
func (e *Engine) Transport() http.RoundTripper { return &transport{engine: e} }

type transport struct {
	engine  *Engine
	secrets secretKeeper
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	body, err := readBody(request)
	if err != nil {
		return nil, err
	}
	ref, err := link.Parse(request.URL.String())
	if err != nil {
		return nil, err
	}
	r := t.engine.newRun(request.Context())
	defer r.cancel()

	req := web.Request{Method: request.Method, URL: ref.URL, Body: body, Retry: web.OnRefusal, Record: true, Limit: r.wholeBody}
	req.Header, req.Secrets = splitSecrets(request.Header)
	req.Private = t.secrets.isPrivate(request)
	if isGet(request) {
		req.Retry = web.Usual | web.OnCut
	}
	source, target := r.opts.Sources.Match(ref)
	if target.Skip != "" {
		return nil, link.Fail(target.Skip, "")
	}
	if pager, ok := source.(sources.Pager); ok && isGet(request) {
		if response, err := r.fromSource(request, req, pager); response != nil || err != nil {
			return response, err
		}
	}

	response, err := r.web.Do(r.ctx, req)
	if err != nil {
		return nil, err
	}
	if !response.Private {
		t.secrets.noteCookies(response.Header)
	}
	if _, redirects := response.Redirect(); isGet(request) && !redirects {
		r.captureResponse(chainTo(request, ref.URL, response))
	}
	if response.Wire.OverLimit() {
		response.Close()
		return nil, fmt.Errorf("the body of %s is past the limit of size or time", ref.URL.Origin()+ref.URL.Path())
	}
	return toHTTP(request, response)
}

// wholeBody is the limit for a caller that wants every answer whole, whatever its status.
func (e *Engine) wholeBody(_ int, header http.Header) int64 {
	return e.newBudget().limit(http.StatusOK, header)
}

func isGet(request *http.Request) bool {
	return request.Method == "" || request.Method == http.MethodGet
}

func readBody(request *http.Request) ([]byte, error) {
	if request.Body == nil {
		return nil, nil
	}
	defer request.Body.Close()
	return io.ReadAll(http.MaxBytesReader(nil, request.Body, maxRequestBody))
}

// chainTo returns the redirects that the caller's client followed to a response.
func chainTo(request *http.Request, u link.URL, response *web.Response) *web.Chain {
	chain := &web.Chain{End: u, Response: response, Began: response.Wire.Began, Private: response.Private}
	for before := request.Response; before != nil && isGet(before.Request); before = before.Request.Response {
		ref, err := link.Parse(before.Request.URL.String())
		if err != nil {
			break
		}
		permanent := before.StatusCode == http.StatusMovedPermanently || before.StatusCode == http.StatusPermanentRedirect
		chain.Hops = slices.Insert(chain.Hops, 0, web.Hop{URL: ref.URL, Began: chain.Began, Permanent: permanent})
	}
	return chain
}

// captureResponse judges the end of a chain, and saves it as a run would.
func (r *run) captureResponse(chain *web.Chain) {
	o := r.judged(chain, need{})
	o.reachedBy(chain)
	newest, found, _ := r.store.Newest(chain.End, storage.Good, time.Time{})
	switch {
	case o.Reason.Unasked():
	case !o.isGood(), found && r.isWorse(o, newest, need{}):
		r.saveBad(o)
	case found && newest.Record.Type == warc.Resource:
		r.saveGood(o, storage.Beside)
	default:
		r.saveGood(o, storage.Good)
	}
}

// fromSource answers a request with the page that a source makes of its API's
// document. It returns nothing if the source declines the link.
func (r *run) fromSource(request *http.Request, req web.Request, pager sources.Pager) (*http.Response, error) {
	o, diverted := newLoader(r, withDocuments).divert(link.Ref{URL: req.URL}, need{})
	if !diverted {
		return nil, nil
	}
	o.reachedBy(&web.Chain{End: req.URL})
	switch {
	case r.failure() != nil:
		return nil, r.failure()
	case o.Verdict == link.Dead:
		return madeResponse(request, http.StatusNotFound, "text/plain; charset=utf-8", []byte(o.Reason+"\n")), nil
	case !o.Verdict.Works():
		return nil, &link.Failure{Finding: o.Finding}
	case o.record == nil:
		return nil, nil
	case o.isGood():
		r.saveGood(o, storage.Good)
	default:
		r.saveBad(o)
	}
	document, err := r.store.Content(*o.record, maxDocument)
	if err != nil {
		return nil, err
	}
	page, ok := pager.Page(document)
	if !ok {
		return madeResponse(request, http.StatusOK, "application/json", document), nil
	}
	return madeResponse(request, http.StatusOK, "text/html; charset=utf-8", page), nil
}

// maxDocument bounds a source's document as it is read back.
const maxDocument = 256 << 20

func madeResponse(request *http.Request, status int, contentType string, body []byte) *http.Response {
	response := newResponse(request, status, http.Header{"Content-Type": {contentType}})
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return response
}

func newResponse(request *http.Request, status int, header http.Header) *http.Response {
	return &http.Response{Request: request, StatusCode: status, Status: strconv.Itoa(status) + " " + http.StatusText(status),
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, Header: header}
}

// toHTTP hands a response on. Closing its body closes it.
func toHTTP(request *http.Request, from *web.Response) (*http.Response, error) {
	wire := from.Wire
	response := newResponse(request, wire.Status, wire.Header.Clone())
	response.ContentLength = wire.Body.Size()
	body := &responseBody{from: from}
	body.ReadCloser = io.NopCloser(io.NewSectionReader(wire.Body, 0, wire.Body.Size()))
	if encoding := strings.Join(wire.Header["Content-Encoding"], ","); !coding.IsIdentity(encoding) && wire.Body.Size() > 0 {
		decoded, err := coding.NewReader(encoding, body.ReadCloser)
		if err != nil {
			from.Close()
			return nil, err
		}
		body.ReadCloser = decoded
		response.ContentLength, response.Uncompressed = -1, true
		response.Header.Del("Content-Encoding")
		response.Header.Del("Content-Length")
	}
	response.Body = body
	return response, nil
}

// A responseBody does not let a body that broke off pass for whole.
type responseBody struct {
	io.ReadCloser
	from *web.Response
}

func (b *responseBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if errors.Is(err, io.EOF) && b.from.Wire.BrokeOff() {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

func (b *responseBody) Close() error {
	defer b.from.Close()
	return b.ReadCloser.Close()
}
