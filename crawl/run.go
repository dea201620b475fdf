package crawl

import (
	"context"
	"errors"
	"net/url"
	"sync/atomic"

	"github.com/holdfast/holdfast/internal/web/fetch"
	"github.com/holdfast/holdfast/link"
)

// remembered is how many answers a run holds, so as not to ask twice. Past it the store has most of them.
const remembered = 20_000

// A run is what the parts of one call of the engine share: the call's context,
// and the first error, which ends it.
type run struct {
	*Engine
	ctx    context.Context
	cancel context.CancelFunc
	err    atomic.Pointer[error]

	// hasCaptures spares a store that is only used for checking two look-ups a link.
	hasCaptures bool
	// hasLinks spares a new store one more.
	hasLinks bool
	// followsLinks says that the run is a crawl or a walk.
	followsLinks bool
	// users holds the credentials in cited URLs, which must not reach the frontier. Only intake writes to it.
	users map[link.URL]*url.Userinfo
}

func (e *Engine) newRun(ctx context.Context) *run {
	r := &run{Engine: e, users: map[link.URL]*url.Userinfo{}}
	for range e.store.Captures("") {
		r.hasCaptures = true
		break
	}
	for range e.store.Links() {
		r.hasLinks = true
		break
	}
	r.ctx, r.cancel = context.WithCancel(ctx)
	return r
}

// fail ends the run, unless err is nil. The first error is the one that it returns.
func (r *run) fail(err error) {
	if err != nil {
		r.err.CompareAndSwap(nil, &err)
		r.cancel()
	}
}

// failure returns the error that ended the run, if one did.
func (r *run) failure() error {
	if err := r.err.Load(); err != nil {
		return *err
	}
	return nil
}

// finding returns what an error means for a link. One that is not about the link ends the run.
func (r *run) finding(err error) link.Finding {
	if failure, ok := errors.AsType[*link.Failure](err); ok {
		return failure.Finding
	}
	if !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded) {
		r.fail(err)
	}
	cause := r.failure()
	_, byProxy := errors.AsType[*fetch.ProxyError](cause)
	switch {
	case byProxy:
		return link.Because(link.ProxyError, cause.Error())
	case errors.Is(cause, ErrNoNetwork):
		return link.Because(link.NoNetwork, "")
	case cause != nil:
		return link.Because(link.LocalFault, cause.Error())
	case errors.Is(err, context.DeadlineExceeded):
		return link.Because(link.OutOfTime, "")
	}
	return link.Because(link.Interrupted, "")
}
