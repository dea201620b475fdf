package web

import (
	"net"
	"time"

	"github.com/holdfast/holdfast/internal/web/schedule"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// A Route is the place in the scheduler where some requests will wait, as far as that can be told beforehand.
type Route struct {
	Key      string
	InFlight int

	pace      schedule.Pace
	scheduler *schedule.Scheduler
}

// HostRoute returns the route of a host's pages.
func (c *Client) HostRoute(paceKey string) Route {
	_, pace := c.opts.pace(link.URL("http://"+net.JoinHostPort(paceKey, "80")+"/"), "", nil, 0)
	return Route{paceKey, pace.InFlight, pace, c.scheduler}
}

// APIRoute returns the route of a source's API.
func (c *Client) APIRoute(source string, api *sources.API) Route {
	key, pace := c.opts.pace(link.URL(api.Prefix), source, api, 0)
	return Route{key, pace.InFlight, pace, c.scheduler}
}

// Ahead estimates how long n more requests will take at least.
func (r Route) Ahead(n int) time.Duration { return r.scheduler.Ahead(r.Key, r.pace, n) }
