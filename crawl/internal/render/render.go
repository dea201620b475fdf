// Package render draws pages in an installed Chromium, Chrome or Edge.
//
// The browser has no network. Each request that a page makes is handed to the
// caller, and the page's clock stands still until the caller has answered, so
// no pace trips a time-out and no timer costs time. Each page has cookies and
// storage of its own, which end with it.
package render

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// The limits for one page. [Options.Timeout] is another.
const (
	// MaxRequests is how many requests are handed to the caller.
	MaxRequests = 500
	// MaxBody is the size of one answer, and maxBytes that of all of them.
	MaxBody  = 32 << 20
	maxBytes = 256 << 20
	// maxRounds is how often a script may ask for one path again after it has had an answer.
	maxRounds = 20
	// maxWait is the real time, with the time that the caller takes to answer.
	maxWait = 5 * time.Minute
	// maxHTML is the size of the drawn page, in UTF-16 code units.
	maxHTML = 16 << 20
	// maxHeap is the size of a script's objects, and maxMemory that of its whole process.
	maxHeap   = 512 << 20
	maxMemory = 2 << 30
)

// pagesAtOnce is above the number of cores, since a page mostly waits for its host's pace.
const pagesAtOnce = 14

var (
	// ErrNoBrowser is returned if none is installed.
	ErrNoBrowser = errors.New("no Chromium, Chrome or Edge is installed")
	// ErrNoSandbox is returned if the browser starts only without its sandbox.
	ErrNoSandbox = errors.New("the browser's sandbox cannot start")

	errBrowserLost = errors.New("the browser crashed")
	errCrashed     = errors.New("the page crashed, or ran out of memory")
	errTooSlow     = errors.New("the page's script did not come to an end")
	errTooLarge    = errors.New("the drawn page is too large")
)

// A StartError says that there is no browser to draw any page with.
type StartError struct{ Err error }

func (e *StartError) Error() string { return e.Err.Error() }
func (e *StartError) Unwrap() error { return e.Err }

// Options configure a [Browser].
type Options struct {
	// Path is the program. If it is empty, the usual ones are looked for.
	Path string
	// NoSandbox runs scripts without the browser's sandbox.
	NoSandbox bool
	// UserAgent is what a script sees as the browser's name.
	UserAgent string
	// Timeout is how long a page may work. Waiting for the caller's answers does not count.
	Timeout time.Duration
}

// A Request is one hop that a page asks for.
type Request struct {
	Method string // GET, HEAD or POST
	URL    string
	Header http.Header
	Body   []byte
	Kind   Kind
}

// A Kind says what a request is for.
type Kind uint8

const (
	Data   Kind = iota // a script asks for it
	Script             // a script, or a worker's
	Style
	Frame
	Decoration // an image or a font
)

// A Response has a body whose content encoding is undone.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
}

// A Job is a page to draw.
type Job struct {
	// URL may have a fragment. Document is what the server sent for it.
	URL      string
	Document Response
	// Fetch answers the page's other requests, and follows no redirect. It is called
	// concurrently, and not after Draw returns. An error is a network error to the page.
	Fetch func(context.Context, Request) (Response, error)
	// Screenshot asks for [Page.PNG].
	Screenshot bool
}

// A Page is what a script drew.
type Page struct {
	// HTML is in UTF-8, and shows the same without a script. Open shadow roots are declarative.
	HTML []byte
	// PNG is a picture of the first screen.
	PNG []byte
	// Next is where the page sent the reader. The browser does not go there, and there is no HTML.
	Next string
	// Reloads says that the page tried to load itself again, or to submit a form.
	Reloads bool
	// Cut says that the page reached a limit, and so may lack parts.
	Cut bool
}

// A Browser starts its program on the first need, and again after a crash. It is safe for concurrent use.
type Browser struct {
	opts  Options
	slots *semaphore.Weighted

	mu      sync.Mutex
	process *process
	failure error // of the start, which is not tried again
}

// New starts nothing. The caller must call [Browser.Close].
func New(opts Options) *Browser {
	return &Browser{opts: opts, slots: semaphore.NewWeighted(pagesAtOnce)}
}

// Draw runs a page's scripts until they have nothing more to do, or a limit is reached.
func (b *Browser) Draw(ctx context.Context, job Job) (*Page, error) {
	page, err := b.draw(ctx, job, 1)
	if errors.Is(err, errBrowserLost) {
		// Any of the open pages may have done it. Alone, the one that did takes no other with it.
		return b.draw(ctx, job, pagesAtOnce)
	}
	return page, err
}

func (b *Browser) draw(ctx context.Context, job Job, slots int64) (*Page, error) {
	if err := b.slots.Acquire(ctx, slots); err != nil {
		return nil, err
	}
	defer b.slots.Release(slots)
	p, err := b.running(ctx)
	if err != nil {
		return nil, err
	}
	page, err := drawInTab(ctx, p.conn, b.opts, job)
	switch {
	case err == nil:
		return page, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case p.conn.isLost():
		return nil, errBrowserLost
	}
	return nil, err
}

func (b *Browser) running(ctx context.Context) (*process, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.process != nil && b.process.conn.isLost() {
		b.process.stop()
		b.process = nil
	}
	if b.process != nil || b.failure != nil {
		return b.process, b.failure
	}
	p, err := startAny(ctx, b.opts)
	switch {
	case err == nil:
		b.process = p
	case ctx.Err() != nil:
		return nil, ctx.Err()
	default:
		b.failure = &StartError{err}
	}
	return b.process, b.failure
}

// Close ends the browser and removes its profile. A later Draw starts another.
func (b *Browser) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.process != nil {
		b.process.stop()
	}
	b.process, b.failure = nil, nil
}
