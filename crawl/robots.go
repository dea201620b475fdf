package crawl

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/web/robots"
	"github.com/holdfast/holdfast/link"
)

const (
	robotsPath = "/robots.txt"
	// RFC 9309, sections 2.3.1.2 and 2.4.
	maxRobotsHops = 5
	robotsMaxAge  = 24 * time.Hour
)

// robotsCopies holds each origin's robots.txt.
const robotsCopies storage.Table[robotsCopy] = "robots"

type robotsCopy struct {
	At   time.Time `json:"at"`
	Body []byte    `json:"body,omitempty"`
}

type robotsAnswer struct {
	rules *robots.Rules
	at    time.Time
	err   error
}

// robotsFor returns the rules for u's origin. If they cannot be had, the error stands for u too.
func (e *Engine) robotsFor(ctx context.Context, u link.URL, keep bool) (*robots.Rules, error) {
	if obey := e.opts.ruleFor(u).Robots; obey != nil && !*obey {
		return new(robots.Rules), nil
	}
	origin := u.Origin()
	stepAsideFor(ctx, u.PaceKey())
	got := e.robots.do(origin, func() robotsAnswer {
		stored, found, err := robotsCopies.Get(e.store.Reader, origin)
		if err == nil && (!found || !e.fresh(u, stored.At, min(robotsMaxAge, e.opts.MaxAge.Verdicts))) {
			stored.At = time.Now()
			if stored.Body, err = e.fetchRobots(ctx, link.URL(origin+robotsPath), keep); err == nil {
				robotsCopies.Put(e.store, origin, stored)
			}
		}
		return robotsAnswer{robots.Parse(stored.Body, Agent), stored.At, err}
	})
	var failure *link.Failure
	if errors.As(got.err, &failure) && heldUp(failure) || time.Since(got.at) > robotsMaxAge {
		e.robots.forget(origin)
	}
	return got.rules, got.err
}

// fetchRobots returns no body where everything is allowed (RFC 9309, section 2.3.1).
func (e *Engine) fetchRobots(ctx context.Context, u link.URL, keep bool) ([]byte, error) {
	c := &chain{engine: e, start: u, keep: keep, forRobots: true, maxHops: maxRobotsHops,
		template: call{whole: true, limit: func(status int, _ http.Header) int64 {
			if status/100 == 2 {
				return robots.MaxSize
			}
			return glance
		}}}
	a, err := c.follow(ctx)
	defer a.close()
	var failure *link.Failure
	if errors.As(err, &failure) && len(c.hops) > 0 {
		switch failure.Reason {
		case link.RedirectLoop, link.TooManyRedirects, link.BadRedirect, link.NotHTTP, link.NoSuchDomain, link.Private:
			return nil, nil // the redirects lead to no file
		}
		if !heldUp(failure) && c.at.PaceKey() != u.PaceKey() {
			return nil, link.Fail(link.RobotsUnavailable, "it redirects to "+c.at.Host()+": "+failure.Error())
		}
	}
	switch {
	case err != nil:
		return nil, err
	case a.wall != "" && (a.Status/100 == 5 || a.Status == http.StatusTooManyRequests):
		return nil, link.Fail(link.BotWall, a.wall+", at robots.txt")
	case a.Status/100 == 5:
		failure := link.Fail(link.ServerError, fmt.Sprintf("robots.txt answers %d", a.Status))
		failure.Status = a.Status
		return nil, failure
	case a.Status/100 != 2 || a.wall != "":
		return nil, nil
	case a.brokeOff():
		return nil, link.Fail(link.RobotsUnavailable, "it broke off")
	}
	body, _ := a.response.Decoded(robots.MaxSize)
	return bytes.Clone(body), nil
}
