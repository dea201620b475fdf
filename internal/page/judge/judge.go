// Package judge decides what an HTTP answer says about a link.
//
// Most answers speak for themselves. A success that looks like an error page, or
// shows no sign of being the page that was cited, is in doubt: [Cited.Compare]
// settles it by what the same host answers for a made-up path. The package makes
// no requests.
package judge

import (
	"bytes"
	"fmt"
	"net/http"
	"strconv"
	"sync"

	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/link"
)

// An Answer is one HTTP response.
type Answer struct {
	URL    link.URL
	Status int
	Header http.Header
	Body   []byte         // decoded, and perhaps only a prefix
	Page   *document.Page // with its Summary; never nil

	// An answer is looked at more than once, and the costly parts of that are kept.
	searched, read sync.Once
	topics         topic
	wall           string
}

// SniffLimit is how much of a body a verdict rests on.
const SniffLimit = 1 << 20

// NewAnswer returns the answer whose decoded body begins with start.
func NewAnswer(u link.URL, status int, header http.Header, start []byte) *Answer {
	return NewAnswerWith(0, u, status, header, start)
}

// NewAnswerWith is [NewAnswer] for a caller that wants more parts of the page, and would else read it twice.
func NewAnswerWith(parts document.Part, u link.URL, status int, header http.Header, start []byte) *Answer {
	return &Answer{URL: u, Status: status, Header: header, Body: start,
		Page: document.Read(header.Get("Content-Type"), start, document.Summary|parts)}
}

// proseTopics returns what the page's prose speaks of.
func (a *Answer) proseTopics() topic {
	a.read.Do(func() { a.topics, _ = topicsOf(a.Page.Prose) })
	return a.topics
}

func (a *Answer) succeeded() bool { return a.Status/100 == 2 }

// IsPart reports a 206 that does not span the whole file.
func (a *Answer) IsPart() bool {
	if a.Status != http.StatusPartialContent {
		return false
	}
	var first, last, size int64
	_, err := fmt.Sscanf(a.Header.Get("Content-Range"), "bytes %d-%d/%d", &first, &last, &size)
	return err != nil || first != 0 || last != size-1
}

func (a *Answer) missing() bool {
	return a.Status == http.StatusNotFound || a.Status == http.StatusGone
}

func (a *Answer) finding(reason link.Reason, detail string) link.Finding {
	f := link.Because(reason, detail)
	f.Status = a.Status
	return f
}

// Cited is what is known of a link before it is followed.
type Cited struct {
	URL link.URL
	// Texts are the words that it was cited with, if any.
	Texts []string
	// Stored, if set, returns its newest good capture, or nil.
	// It is called only for a page that does not vouch for the link.
	Stored func() *Answer
}

// A Doubt says how much a finding needs a comparison with a made-up path.
type Doubt uint8

const (
	NoDoubt Doubt = iota
	// Slight is for a page that nothing ties to the link, and nothing speaks against.
	Slight
	// Serious is for one that must not pass for good until it has been compared.
	Serious
)

// Judge is [Cited.Judge] for a caller that knows only the address and can ask nothing more.
func Judge(cited link.URL, a *Answer) (link.Finding, Doubt) { return Cited{URL: cited}.Judge(a) }

// Judge returns the finding for a link whose redirects, if any, ended at a. It
// never says [link.Moved].
//
// If there is doubt, the caller should ask the cited host for a made-up path,
// follow its redirects and call [Cited.Compare]. The finding stands if that fails.
func (c Cited) Judge(a *Answer) (link.Finding, Doubt) {
	r := c.examine(a)
	return r.finding, r.doubt
}

// Compare settles a doubt by madeUpAnswer, which is where the redirects of madeUp
// ended, or nil if nowhere. It needs only its URL, Status and Page.
func (c Cited) Compare(a *Answer, madeUp link.URL, madeUpAnswer *Answer) link.Finding {
	r := c.examine(a)
	if r.doubt == NoDoubt || madeUpAnswer == nil || !madeUpAnswer.succeeded() && !madeUpAnswer.missing() {
		return r.finding
	}
	if _, walled := Wall(madeUpAnswer); walled {
		return r.finding
	}
	return r.settle(pair{c.URL, madeUp, a, madeUpAnswer})
}

// A ruling is what an answer shows by itself. If there is doubt, settle gives the finding once a made-up path has been asked for.
type ruling struct {
	finding link.Finding
	doubt   Doubt
	settle  func(pair) link.Finding
}

func certain(f link.Finding) ruling { return ruling{finding: f} }

func (r ruling) applies() bool { return r.finding.Reason != "" }

func (c Cited) examine(a *Answer) ruling {
	if offeredForSale(c.URL, a) {
		return certain(a.finding(link.DomainParked, "redirects to "+a.URL.Host()))
	}
	if name, ok := Wall(a); ok {
		return certain(a.finding(link.BotWall, name))
	}
	if !a.succeeded() {
		return certain(a.finding(reasonOf(a.Status), ""))
	}
	if isEmpty(a) {
		return certain(a.finding(link.OddStatus, "status "+strconv.Itoa(a.Status)+" with no content"))
	}
	s := signsOf(c, a)
	for _, rule := range [...]func() ruling{s.gated, s.refusal, s.marked, s.domainForSale, s.frontPage, s.notFound, s.standIn} {
		if r := rule(); r.applies() {
			return r
		}
	}
	return certain(s.alive())
}

func reasonOf(status int) link.Reason {
	switch status {
	case http.StatusNotFound:
		return link.NotFound
	case http.StatusGone:
		return link.Gone
	case http.StatusUnauthorized, http.StatusPaymentRequired:
		return link.Login
	case http.StatusForbidden:
		return link.Forbidden
	case http.StatusRequestTimeout:
		return link.Timeout
	case http.StatusTooManyRequests:
		return link.Throttled
	case http.StatusUnavailableForLegalReasons:
		return link.LegalBlock
	case http.StatusNetworkAuthenticationRequired: // from a captive portal, not from the site
		return link.OddStatus
	}
	switch {
	case isRedirect(status):
		return link.BadRedirect
	case status/100 == 5:
		return link.ServerError
	}
	return link.OddStatus
}

// isEmpty reports a success that gives a reader nothing. An empty file is still
// a file, and the caller need not have read the body of one.
func isEmpty(a *Answer) bool {
	switch {
	case a.Status == http.StatusNoContent || a.Status == http.StatusResetContent:
		return true
	case len(bytes.TrimSpace(a.Body)) > 0:
		return false
	}
	return a.Status == http.StatusAccepted || document.KindOf(a.Header.Get("Content-Type"), nil) == document.HTML
}
