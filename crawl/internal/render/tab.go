package render

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
)

var (
	//go:embed prelude.js
	preludeScript string
	//go:embed survey.js
	surveyScript string
	//go:embed snapshot.js
	snapshotScript string
)

const (
	// chores is the time for what no script can hold up, such as closing a tab.
	chores = 30 * time.Second
	// maxHeight is how far down a page is brought into view.
	maxHeight = 20_000
)

// errLeft ends the drawing of a page that sends its reader elsewhere.
var errLeft = errors.New("the page left")

// A tab draws one page, in a browser context of its own.
type tab struct {
	session
	frame   cdp.FrameID
	timeout time.Duration
	traffic *traffic
	// expired has a value when the page has used up the time that it was given.
	expired chan struct{}
	// world is where our scripts run, out of the page's reach.
	world runtime.ExecutionContextID
}

func drawInTab(ctx context.Context, c *conn, opts Options, job Job) (*Page, error) {
	t, closeTab, err := openTab(ctx, c)
	if err != nil {
		return nil, err
	}
	defer closeTab()

	var handlers sync.WaitGroup
	defer handlers.Wait()
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	t.timeout = opts.Timeout
	t.traffic = newTraffic(t.session, t.frame, job, func() { end(errLeft) })
	stopListening := t.listen(func(event *cdproto.Message) {
		switch string(event.Method) {
		case fetch.RequestPaused.Method:
			handlers.Go(func() { t.traffic.handle(ctx, event.Params) })
		case page.JavascriptDialogOpening.Method:
			handlers.Go(func() { do(ctx, t.session, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{}) })
		case emulation.VirtualTimeBudgetExpired.Method:
			select {
			case t.expired <- struct{}{}:
			default:
			}
		case "Inspector.targetCrashed":
			end(errCrashed)
		}
	})
	defer stopListening()

	drawn, err := t.draw(ctx, job)
	next, reloads, cut := t.traffic.outcome()
	switch {
	case next != "":
		return &Page{Next: next}, nil
	case err != nil:
		return nil, err
	}
	drawn.Reloads, drawn.Cut = reloads, drawn.Cut || cut
	return drawn, nil
}

func openTab(ctx context.Context, c *conn) (t *tab, closeTab func(), err error) {
	// A browser that cannot do its chores is given up, and so started anew.
	chore := func(work func(context.Context) error) error {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), chores)
		defer cancel()
		err := work(ctx)
		if ctx.Err() != nil {
			c.pipe.Close()
			<-c.lost
		}
		return err
	}
	var id cdp.BrowserContextID
	closeTab = func() {
		chore(func(ctx context.Context) error {
			return do(ctx, c.browser(), target.DisposeBrowserContext, target.DisposeBrowserContextParams{BrowserContextID: id})
		})
	}
	err = chore(func(ctx context.Context) error {
		created, err := call(ctx, c.browser(), target.CreateBrowserContext, target.CreateBrowserContextParams{})
		if err != nil {
			return err
		}
		id = created.BrowserContextID
		t, err = attach(ctx, c, id)
		return err
	})
	if err != nil {
		closeTab()
		return nil, nil, err
	}
	return t, closeTab, nil
}

func attach(ctx context.Context, c *conn, id cdp.BrowserContextID) (*tab, error) {
	err := do(ctx, c.browser(), browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "deny", BrowserContextID: id})
	if err != nil {
		return nil, err
	}
	created, err := call(ctx, c.browser(), target.CreateTarget, target.CreateTargetParams{URL: "about:blank", BrowserContextID: id})
	if err != nil {
		return nil, err
	}
	attached, err := call(ctx, c.browser(), target.AttachToTarget, target.AttachToTargetParams{TargetID: created.TargetID, Flatten: new(true)})
	if err != nil {
		return nil, err
	}
	t := &tab{session: session{c, attached.SessionID}, frame: cdp.FrameID(created.TargetID), expired: make(chan struct{}, 1)}
	return t, errors.Join(
		do(ctx, t.session, fetch.Enable, fetch.EnableParams{}),
		do(ctx, t.session, page.Enable, page.EnableParams{}),
		do(ctx, t.session, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: preludeScript}),
		t.resize(ctx, height),
		do(ctx, t.session, emulation.SetVirtualTimePolicy, emulation.SetVirtualTimePolicyParams{Policy: emulation.VirtualTimePolicyPause}))
}

func (t *tab) draw(ctx context.Context, job Job) (*Page, error) {
	drawn := new(Page)
	running, stop := t.traffic.withTimeout(ctx, t.timeout)
	err := t.run(running, job.URL)
	stop()

	ctx, cancel := context.WithTimeoutCause(ctx, t.timeout, errTooSlow)
	defer cancel()
	if errors.Is(err, errTooSlow) {
		// What it has drawn so far may be all that matters.
		drawn.Cut, err = true, t.halt(ctx)
	}
	if err != nil {
		return nil, err
	}
	html, err := evaluate[string](ctx, t, snapshotScript, maxHTML)
	if err != nil {
		return nil, err
	}
	if html == "" {
		return nil, errTooLarge
	}
	drawn.HTML = []byte(html)
	if job.Screenshot {
		// The page is worth having without its picture.
		drawn.PNG, _ = t.screenshot(ctx)
	}
	return drawn, nil
}

// A survey is the state of a page between two steps.
type survey struct {
	// Text is the number of characters shown, and Height that of the tallest thing that scrolls.
	Text   int   `json:"text"`
	Height int64 `json:"height"`
}

// steps are the spans by which the page's clock goes on. After each, the browser draws
// a frame, which is what animations and observers wait for.
var steps = [...]time.Duration{100 * time.Millisecond, 900 * time.Millisecond, 4 * time.Second, 5 * time.Second}

const (
	// A page that is blank or still changing then gets further steps.
	extraSteps = 10
	extraStep  = 2 * time.Second
	// A worker or a database goes by the real clock, so each further step waits this long.
	extraWait = 100 * time.Millisecond
	// blankText is as much as a spinner says.
	blankText = 20
)

// run loads the page and lets its time pass.
func (t *tab) run(ctx context.Context, url string) error {
	loaded, err := call(ctx, t.session, page.Navigate, page.NavigateParams{URL: url})
	if err != nil {
		return err
	}
	if loaded.ErrorText != "" {
		return fmt.Errorf("the browser does not show the page: %s", loaded.ErrorText)
	}
	var last, now survey
	for _, span := range steps {
		last = now
		if now, err = t.step(ctx, span); err != nil {
			return err
		}
	}
	for range extraSteps {
		if now.Text > blankText && now == last && t.traffic.isIdle() {
			break
		}
		time.Sleep(extraWait)
		last = now
		if now, err = t.step(ctx, extraStep); err != nil {
			return err
		}
	}
	if now.Height <= height {
		return nil
	}
	// What waits to be scrolled to comes into view all at once.
	if err := t.resize(ctx, min(now.Height, maxHeight)); err != nil {
		return err
	}
	if _, err := t.survey(ctx, 2); err != nil {
		return err
	}
	_, err = t.step(ctx, extraStep)
	return err
}

// step lets a span of the page's time pass, and has a frame drawn.
func (t *tab) step(ctx context.Context, span time.Duration) (survey, error) {
	if err := t.advance(ctx, span); err != nil {
		return survey{}, err
	}
	// The clock does not stop for a worker's requests.
	if err := t.traffic.waitIdle(ctx); err != nil {
		return survey{}, err
	}
	return t.survey(ctx, 1)
}

// advance lets a span of the page's time pass. That takes no real time, and stops while a request is open.
func (t *tab) advance(ctx context.Context, span time.Duration) error {
	err := do(ctx, t.session, emulation.SetVirtualTimePolicy, emulation.SetVirtualTimePolicyParams{
		Policy: emulation.VirtualTimePolicyPauseIfNetworkFetchesPending,
		Budget: new(float64(span.Milliseconds())),
		// Without this, tasks that queue one another would stop the clock.
		MaxVirtualTimeTaskStarvationCount: 1000,
	})
	if err != nil {
		return err
	}
	select {
	case <-t.expired:
		return nil
	case <-t.conn.lost:
		return errBrowserLost
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// awaitFrame runs work that waits for a frame. Now and then the browser draws
// none while the page's clock stands still, so the clock creeps on meanwhile.
func (t *tab) awaitFrame(ctx context.Context, work func() error) error {
	const creep = 100 * time.Millisecond
	finished := make(chan error, 1)
	go func() { finished <- work() }()
	for {
		select {
		case err := <-finished:
			return err
		case <-time.After(creep):
			if t.advance(ctx, creep) != nil {
				return <-finished
			}
		}
	}
}

func (t *tab) survey(ctx context.Context, frames int) (s survey, err error) {
	err = t.awaitFrame(ctx, func() (err error) {
		s, err = evaluate[survey](ctx, t, surveyScript, frames)
		return err
	})
	return s, err
}

// halt stops the page's scripts, even in the middle of a loop.
func (t *tab) halt(ctx context.Context) error {
	return errors.Join(
		do(ctx, t.session, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true}),
		do(ctx, t.session, runtime.TerminateExecution, cdp.Empty{}))
}

func (t *tab) resize(ctx context.Context, height int64) error {
	return do(ctx, t.session, emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{Width: width, Height: height, DeviceScaleFactor: 1})
}

func (t *tab) screenshot(ctx context.Context) ([]byte, error) {
	if err := t.resize(ctx, height); err != nil {
		return nil, err
	}
	var shot page.CaptureScreenshotResult
	err := t.awaitFrame(ctx, func() (err error) {
		shot, err = call(ctx, t.session, page.CaptureScreenshot, page.CaptureScreenshotParams{OptimizeForSpeed: new(true)})
		return err
	})
	return shot.Data, err
}

// evaluate calls a function of ours in the page, and returns its value.
func evaluate[T any](ctx context.Context, t *tab, function string, argument int) (value T, err error) {
	if t.world == 0 {
		world, err := call(ctx, t.session, page.CreateIsolatedWorld, page.CreateIsolatedWorldParams{FrameID: t.frame})
		if err != nil {
			return value, err
		}
		t.world = world.ExecutionContextID
	}
	result, err := call(ctx, t.session, runtime.Evaluate, runtime.EvaluateParams{
		Expression: fmt.Sprintf("(%s)(%d)", function, argument),
		ContextID:  t.world, ReturnByValue: new(true), AwaitPromise: new(true),
	})
	if err != nil {
		return value, err
	}
	if result.ExceptionDetails != nil {
		return value, fmt.Errorf("read the page: %s", result.ExceptionDetails.Text)
	}
	return decode[T](result.Result.Value)
}
