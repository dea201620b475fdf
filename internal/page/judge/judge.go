// Package judge decides what an HTTP answer says about a link.
//
// Most answers speak for themselves. A success that looks like an error page, a
// parked domain or a bounce to the front page is only suspect: [Compare] settles
// it by what the same host answers for a made-up path. The functions are pure.
package judge

import (
	"bytes"
	"net/http"
	"strconv"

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
}

// SniffLimit is how much of a body a verdict rests on.
const SniffLimit = 1 << 20

// NewAnswer returns the answer whose decoded body begins with start.
func NewAnswer(u link.URL, status int, header http.Header, start []byte) *Answer {
	return &Answer{URL: u, Status: status, Header: header, Body: start,
		Page: document.Read(header.Get("Content-Type"), start, document.Summary)}
}

func (a *Answer) succeeded() bool { return a.Status/100 == 2 }

func (a *Answer) missing() bool {
	return a.Status == http.StatusNotFound || a.Status == http.StatusGone
}

func (a *Answer) finding(reason link.Reason, detail string) link.Finding {
	f := link.Because(reason, detail)
	f.Status = a.Status
	return f
}

// Judge returns the finding for a link whose redirects, if any, ended at a. It
// never says [link.Moved].
//
// If the answer is suspect, the caller should ask the cited host for a made-up
// path, follow its redirects and call [Compare]; f stands if that fails.
func Judge(cited link.URL, a *Answer) (f link.Finding, suspect bool) {
	f, d := examine(cited, a)
	return f, d != nil
}

// Compare settles a suspect answer by the probe, which is where the redirects
// of madeUp ended. The probe needs only its URL, Status and Page.
func Compare(cited link.URL, a *Answer, madeUp link.URL, probe *Answer) link.Finding {
	f, d := examine(cited, a)
	if _, walled := Wall(probe); d == nil || walled || probe.Status == http.StatusTooManyRequests || probe.Status >= 500 {
		return f
	}
	return d(pair{cited, madeUp, a, probe})
}

// A doubt is a finding that waits for a probe.
type doubt func(pair) link.Finding

// examine returns what a shows by itself, and the doubt that remains, if any.
func examine(cited link.URL, a *Answer) (link.Finding, doubt) {
	if offeredForSale(cited, a) {
		return a.finding(link.DomainParked, "redirects to "+a.URL.Host()), nil
	}
	if name, ok := Wall(a); ok {
		return a.finding(link.BotWall, name), nil
	}
	if !a.succeeded() {
		return a.finding(reasonOf(a.Status), ""), nil
	}
	if isEmpty(a) {
		return a.finding(link.OddStatus, "status "+strconv.Itoa(a.Status)+" with no content"), nil
	}
	s := signsOf(cited, a)
	if s.gated() {
		return a.finding(link.Login, "a login, consent or subscription page stands in its place"), nil
	}
	if reason, ok := s.refusal(); ok {
		return a.finding(reason, s.headline()), nil
	}
	for _, suspicion := range [...]func() (link.Finding, doubt){s.parked, s.frontPage, s.notFound} {
		if f, d := suspicion(); f.Reason != "" {
			return f, d
		}
	}
	return s.alive(), nil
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
