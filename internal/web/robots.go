package web

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/holdfast/holdfast/internal/page/judge"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/web/robots"
	"github.com/holdfast/holdfast/link"
)

const (
	robotsPath   = "/robots.txt"
	robotsMaxAge = 24 * time.Hour // RFC 9309, section 2.4
)

// robotsCopies holds each origin's robots.txt.
const robotsCopies storage.Table[robotsCopy] = "robots"

type robotsCopy struct {
	At   time.Time `json:"at"`
	Body []byte    `json:"body,omitempty"`
}

// A robotsFile is an origin's rules, or the failure that stands for all its URLs.
type robotsFile struct {
	rules   *robots.Rules
	failure error
	at      time.Time
}

// Robots returns the rules that hold for a request. If they cannot be had, the error stands for the request too.
func (c *Client) Robots(ctx context.Context, req Request) (*robots.Rules, error) {
	if !c.opts.obeysRobots(req.URL) {
		return new(robots.Rules), nil
	}
	origin := req.URL.Origin()
	file, err := share(ctx, &c.robots, origin, func() (robotsFile, error) { return c.loadRobots(ctx, &req) })
	if err != nil {
		return nil, err
	}
	if time.Since(file.at) > robotsMaxAge {
		c.robots.Forget(origin)
	}
	return file.rules, file.failure
}

// loadRobots takes the store's copy if that is fresh. Its error is one that must not be remembered.
func (c *Client) loadRobots(ctx context.Context, req *Request) (robotsFile, error) {
	origin := req.URL.Origin()
	stored, found, err := robotsCopies.Get(c.store.Reader, origin)
	if err != nil {
		return robotsFile{}, err
	}
	if !found || !c.Fresh(req.URL, stored.At, min(robotsMaxAge, c.opts.RobotsMaxAge)) {
		stored.At = time.Now()
		stored.Body, err = c.fetchRobots(ctx, req)
		if IsTransient(err) {
			return robotsFile{}, err
		}
		if err != nil {
			return robotsFile{failure: err, at: stored.At}, nil
		}
		robotsCopies.Put(c.store, origin, stored)
	}
	return robotsFile{rules: robots.Parse(stored.Body, Agent), at: stored.At}, nil
}

// fetchRobots returns no body where everything is allowed (RFC 9309, section 2.3.1).
func (c *Client) fetchRobots(ctx context.Context, req *Request) ([]byte, error) {
	u := link.URL(req.URL.Origin() + robotsPath)
	retry := OnReset | OnServerError | OnCut | req.Retry&OnRefusal
	chain, err := c.Follow(ctx, Request{Kind: robotsTxt, URL: u, Limit: robotsLimit, Retry: retry, Record: req.Record, OnDetour: req.OnDetour}, nil)
	response := chain.Response
	defer response.Close()
	if failure, ok := errors.AsType[*link.Failure](err); ok && len(chain.Hops) > 0 {
		switch failure.Reason {
		case link.RedirectLoop, link.TooManyRedirects, link.BadRedirect, link.NotHTTP, link.NoSuchDomain, link.Private:
			return nil, nil // the redirects lead to no file
		}
		if !IsTransient(failure) && chain.End.PaceKey() != u.PaceKey() {
			return nil, link.Fail(link.RobotsUnavailable, "it redirects to "+chain.End.Host()+": "+failure.Error())
		}
	}
	if err != nil {
		return nil, err
	}
	switch {
	case response.Signal.Refused:
		return nil, throttled(chain.End.PaceKey(), response.Status, fmt.Sprintf("robots.txt answers %d", response.Status))
	case response.Wall != "" && (response.Status/100 == 5 || response.Status == http.StatusTooManyRequests):
		return nil, link.Fail(link.BotWall, response.Wall+", at robots.txt")
	case response.Status/100 == 5:
		failure := link.Fail(link.ServerError, fmt.Sprintf("robots.txt answers %d", response.Status))
		failure.Status = response.Status
		return nil, failure
	case response.Status/100 != 2 || response.Wall != "":
		return nil, nil
	case response.Wire.BrokeOff():
		return nil, link.Fail(link.RobotsUnavailable, "it broke off")
	}
	body, _ := response.Wire.Decoded(robots.MaxSize)
	return bytes.Clone(body), nil
}

func robotsLimit(status int, _ http.Header) int64 {
	if status/100 == 2 {
		return robots.MaxSize
	}
	return judge.SniffLimit
}
