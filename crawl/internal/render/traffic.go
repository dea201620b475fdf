package render

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
)

var errRefused = errors.New("the request is not passed on")

// kinds has the requests that may leave. Beacons, reports, prefetches, streams of
// events, sound and video do not: they draw nothing, or have no end.
var kinds = map[network.ResourceType]Kind{
	network.ResourceTypeFetch:      Data,
	network.ResourceTypeXHR:        Data,
	network.ResourceTypeScript:     Script,
	network.ResourceTypeOther:      Script, // a worker's
	network.ResourceTypeStylesheet: Style,
	network.ResourceTypeDocument:   Frame,
	network.ResourceTypeImage:      Decoration,
	network.ResourceTypeFont:       Decoration,
}

// A traffic answers one page's requests, within the page's limits.
type traffic struct {
	session session
	frame   cdp.FrameID // the top one
	job     Job
	left    func()

	mu              sync.Mutex
	served          bool // the document
	next            string
	reloads, cut    bool
	requests, bytes int
	paths           map[string]*repeats
	open            int // requests that are with the caller
}

// repeats tells polling from a burst of requests for one path.
type repeats struct {
	rounds   int
	answered bool // since the last request
}

func newTraffic(s session, frame cdp.FrameID, job Job, left func()) *traffic {
	return &traffic{session: s, frame: frame, job: job, left: left, paths: map[string]*repeats{}}
}

func (t *traffic) handle(ctx context.Context, params []byte) {
	event, err := decode[fetch.EventRequestPaused](params)
	if err != nil {
		return
	}
	response, err := t.answer(ctx, event)
	if err == nil {
		err = do(ctx, t.session, fetch.FulfillRequest, fetch.FulfillRequestParams{
			RequestID: event.RequestID, ResponseCode: int64(response.Status),
			// Pages show the phrase, and the browser refuses a status that has none.
			ResponsePhrase:        cmp.Or(http.StatusText(response.Status), "Unknown"),
			BinaryResponseHeaders: packHeader(response.Header), Body: response.Body,
		})
	}
	if err != nil {
		do(ctx, t.session, fetch.FailRequest, fetch.FailRequestParams{RequestID: event.RequestID, ErrorReason: network.ErrorReasonFailed})
	}
}

func (t *traffic) answer(ctx context.Context, event fetch.EventRequestPaused) (Response, error) {
	request := requestOf(event.Request)
	if event.ResourceType == network.ResourceTypeDocument && event.FrameID == t.frame {
		return t.navigate(request, event.Request.URLFragment), nil
	}
	if request.Method == http.MethodOptions && request.Header.Get("Access-Control-Request-Method") != "" {
		return preflight(request), nil
	}
	kind, mayLeave := kinds[event.ResourceType]
	request.Kind = kind
	if !mayLeave || !isHarmless(request) || event.Request.HasPostData && len(request.Body) == 0 || !t.admit(request) {
		return Response{}, errRefused
	}
	response, err := t.job.Fetch(ctx, request)
	if !t.release(request, len(response.Body)) {
		return Response{}, errRefused
	}
	return response, err
}

func isHarmless(r Request) bool {
	isWeb := strings.HasPrefix(r.URL, "http://") || strings.HasPrefix(r.URL, "https://")
	reads := r.Method == http.MethodGet || r.Method == http.MethodHead
	drawsNothing := r.Header.Get("Sec-Purpose") != "" || r.Header.Get("Accept") == "text/event-stream"
	// A script's POST is how many an API is read. A form's, in a frame, is an action.
	return isWeb && !drawsNothing && (reads || r.Method == http.MethodPost && r.Kind == Data)
}

// navigate serves the document once. To any later navigation the answer is 204, which leaves the page as it is.
func (t *traffic) navigate(request Request, fragment string) Response {
	t.mu.Lock()
	defer t.mu.Unlock()
	here, _, _ := strings.Cut(t.job.URL, "#")
	switch {
	case !t.served:
		t.served = true
		return t.job.Document
	case request.Header.Get("Accept") == "": // a download
	case request.Method != http.MethodGet || request.URL == here:
		t.reloads = true
	case t.next == "":
		t.next = request.URL + fragment
		t.left()
	}
	return Response{Status: http.StatusNoContent}
}

// preflight permits a request without asking its server, whose answer to the request itself must still permit it.
func preflight(request Request) Response {
	return Response{Status: http.StatusNoContent, Header: http.Header{
		"Access-Control-Allow-Origin":      {request.Header.Get("Origin")},
		"Access-Control-Allow-Headers":     {request.Header.Get("Access-Control-Request-Headers")},
		"Access-Control-Allow-Credentials": {"true"},
	}}
}

func pathOf(request Request) string {
	path, _, _ := strings.Cut(request.URL, "?")
	return path
}

// admit reports whether the limits allow a request. If so, the caller must call release.
func (t *traffic) admit(request Request) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.requests >= MaxRequests || t.bytes > maxBytes {
		t.cut = true
		return false
	}
	path := t.paths[pathOf(request)]
	if path == nil {
		path = new(repeats)
		t.paths[pathOf(request)] = path
	}
	if path.answered {
		if path.rounds == maxRounds {
			return false
		}
		path.rounds++
		path.answered = false
	}
	t.requests++
	t.open++
	return true
}

// release reports whether the limits allow an answer of this size.
func (t *traffic) release(request Request, size int) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.open--
	t.paths[pathOf(request)].answered = true
	t.bytes += size
	fits := size <= MaxBody && t.bytes <= maxBytes
	t.cut = t.cut || !fits
	return fits
}

func (t *traffic) outcome() (next string, reloads, cut bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.next, t.reloads, t.cut
}

func (t *traffic) isIdle() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.open == 0
}

// tick is how closely the traffic is watched.
const tick = 20 * time.Millisecond

func (t *traffic) waitIdle(ctx context.Context) error {
	for !t.isIdle() {
		select {
		case <-time.After(tick):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// withTimeout returns a context that ends when the page has worked for the timeout, or after [maxWait].
func (t *traffic) withTimeout(ctx context.Context, timeout time.Duration) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		defer cancel(errTooSlow)
		began, ticks := time.Now(), time.Tick(tick)
		for worked := time.Duration(0); worked < timeout && time.Since(began) < maxWait && ctx.Err() == nil; <-ticks {
			if t.isIdle() {
				worked += tick
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}

func requestOf(r *network.Request) Request {
	request := Request{Method: r.Method, URL: r.URL, Header: http.Header{}}
	for name, value := range r.Headers {
		if text, ok := value.(string); ok {
			request.Header.Set(name, text)
		}
	}
	for _, entry := range r.PostDataEntries {
		request.Body = append(request.Body, entry.Bytes...)
	}
	return request
}

// packHeader leaves out what describes the transfer, and what would have the browser connect by itself.
func packHeader(header http.Header) []byte {
	packed := []byte("Cache-Control: no-transform\x00")
	for name, values := range header {
		switch name {
		case "Content-Encoding", "Content-Length", "Transfer-Encoding", "Alt-Svc", "Report-To", "Reporting-Endpoints", "Nel":
			continue
		}
		for _, value := range values {
			packed = append(packed, name+": "+value+"\x00"...)
		}
	}
	return packed
}
