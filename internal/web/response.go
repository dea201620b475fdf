package web

import (
	"fmt"
	"net/http"
	"time"

	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/internal/page/judge"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/web/fetch"
	"github.com/holdfast/holdfast/internal/web/limits"
	"github.com/holdfast/holdfast/internal/web/schedule"
	"github.com/holdfast/holdfast/sources"
)

// MaxAPIBody is several times the largest thread that Hacker News has had.
const MaxAPIBody = 64 << 20

// A Response is one hop's answer, with a first look at its body. It must be closed.
type Response struct {
	// Answer has the start of the body. After a 304 it is the stored answer, as if sent again.
	*judge.Answer
	// Whole, if set, is the Answer's page, which was short enough to be read at once for the request's Parts too.
	Whole *document.Page
	// Wire is what came, with the whole body.
	Wire *fetch.Response
	// Wall names the bot wall that answered, if one did.
	Wall   string
	Signal limits.Signal
	// MayBeProxy says that a refusal came over plain HTTP through a proxy, whose own look just like the site's.
	MayBeProxy bool
	// Private says that the request had credentials, or was reached through them.
	Private bool

	// Record is where the content is in the store, if it is.
	Record *storage.Record
	// Unmodified says that the answer was a 304, and stands for Record.
	Unmodified bool

	kind Kind
}

// Close frees the body. It does nothing to a nil Response.
func (r *Response) Close() {
	if r != nil {
		r.Wire.Body.Close()
	}
}

// Redirect returns where the response sends its caller, if anywhere.
func (r *Response) Redirect() (judge.Hop, bool) {
	hop, redirects := judge.Redirect(r.Answer)
	hop.Permanent = hop.Permanent && !limits.IsMemento(r.Header) // it is the old page that moved, and not its snapshot
	return hop, redirects && r.Wall == "" && (r.Status/100 == 3 || manners[r.kind].followsRefresh)
}

// firstLook is how much of a page is decoded at first. The verdict often needs no more.
// It is just under the 32 KiB that gzip decodes at a time.
const firstLook = 31 << 10

// answerOf reads as much of a body as a verdict rests on.
func answerOf(e *errand, wire *fetch.Response) *judge.Answer {
	size := judge.SniffLimit
	switch {
	case wire.Status/100 != 2 || e.api != nil:
	case document.MayRead(wire.Header.Get("Content-Type")):
		size = firstLook
	default:
		return judge.NewAnswer(e.URL, wire.Status, wire.Header, nil)
	}
	for ; ; size = min(2*size, judge.SniffLimit) {
		start, whole := wire.Decoded(size)
		answer := judge.NewAnswer(e.URL, wire.Status, wire.Header, start)
		if answer.Page.Settled || whole || len(start) < size || size == judge.SniffLimit {
			return answer
		}
	}
}

// wholeAnswerOf reads a page for the parts that its caller wants. It returns nil if there are none, or the page is long.
func wholeAnswerOf(e *errand, wire *fetch.Response) *judge.Answer {
	contentType := wire.Header.Get("Content-Type")
	if e.Parts == 0 || wire.Status != http.StatusOK || !document.MayRead(contentType) {
		return nil
	}
	body, whole := wire.Decoded(judge.SniffLimit)
	if !whole || document.KindOf(contentType, body) != document.HTML {
		return nil
	}
	return judge.NewAnswerWith(e.Parts, e.URL, wire.Status, wire.Header, body)
}

// inspect reads what came for walls and limit signals.
func inspect(e *errand, wire *fetch.Response) *Response {
	r := &Response{Answer: wholeAnswerOf(e, wire), Wire: wire, Private: e.Private, kind: e.Kind}
	if r.Answer != nil {
		r.Whole = r.Page
	} else {
		r.Answer = answerOf(e, wire)
	}
	r.Wall, _ = judge.Wall(r.Answer)
	r.Signal = limits.Read(r.Status, r.Header, r.Body, time.Now())
	if !r.Signal.Refused && r.Status < 500 {
		r.Signal.Wait = 0 // on a page that was served, Retry-After is about that page
	}
	if r.Signal.Wait == 0 && judge.SendsChallengeAs429(r.Wall) {
		r.Signal.Refused = false
	}
	if e.api != nil && e.api.Throttle != nil {
		body, _ := wire.Decoded(MaxAPIBody)
		throttle := e.api.Throttle(&sources.Response{URL: e.URL, Status: r.Status, Header: r.Header, Body: body})
		r.Signal.Refused = r.Signal.Refused || throttle.Refused
		r.Signal.Wait = max(r.Signal.Wait, throttle.Wait)
	}
	return r
}

// outcome returns what the response tells the scheduler.
func (r *Response) outcome(refusedBefore bool) schedule.Outcome {
	o := schedule.Outcome{Kind: schedule.Answered, Wait: r.Signal.Wait, Unconfirmed: r.MayBeProxy, Repeated: refusedBefore,
		Published: schedule.Published{Delay: r.Signal.Delay, InFlight: r.Signal.InFlight}}
	if quota := r.Signal.Quota; quota != nil && quota.Reset > 0 {
		o.Quota = schedule.Quota{Limit: quota.Limit, Left: quota.Left, Reset: time.Now().Add(quota.Reset)}
	}
	switch {
	case r.Signal.Refused:
		o.Kind, o.Refusal = schedule.Refused, fmt.Sprintf("it answered %d", r.Status)
	case r.Status/100 == 5 && !limits.IsMemento(r.Header):
		o.Kind = schedule.Faulty
	}
	return o
}
