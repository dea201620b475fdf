package hackernews

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// SearchHost is the service that is told of whatever is searched for.
const SearchHost = "hn.algolia.com"

const (
	site        = "https://news.ycombinator.com"
	firebaseAPI = "https://hacker-news.firebaseio.com/v0/"
	algoliaAPI  = "https://" + SearchHost + "/api/v1/"

	firebaseInFlight = 8
	algoliaInFlight  = 4
)

// APIs returns the pace of Firebase and Algolia.
func APIs() []sources.API {
	return []sources.API{
		{Prefix: firebaseAPI, InFlight: firebaseInFlight},
		{
			Prefix: algoliaAPI, Delay: 50 * time.Millisecond, InFlight: algoliaInFlight,
			Budgets: []link.Budget{{Requests: 10_000, Per: time.Hour}},
			// The API takes no credentials, so a 403 can only mean that the address is blocked.
			Throttle: func(resp *sources.Response) sources.Throttle {
				return sources.Throttle{Refused: resp.Status == http.StatusForbidden}
			},
		},
	}
}

// A Client makes typed calls to both APIs. It is safe for concurrent use.
type Client struct {
	fetcher           sources.Fetcher
	firebase, algolia *breaker
}

// NewClient returns a client that asks through f, which must keep the pace of [APIs].
func NewClient(f sources.Fetcher) *Client {
	return &Client{f, newBreaker(firebaseInFlight), newBreaker(algoliaInFlight)}
}

const (
	downAfter = 3  // failures in a row
	tryEvery  = 16 // calls, while down
)

// A breaker spares a run the retries and time-outs of an API that is down.
type breaker struct {
	// turns holds calls back until there is nearly room for them, so that the
	// waiting ones learn of an outage before they are sent.
	turns chan struct{}
	// first lets one call go ahead alone, as the scheduler would; the others wait until it has tried.
	first, tried chan struct{}

	mu       sync.Mutex
	failures int
	spared   int
	last     error
}

func newBreaker(inFlight int) *breaker {
	return &breaker{turns: make(chan struct{}, 2*inFlight), first: make(chan struct{}, 1), tried: make(chan struct{})}
}

// fetch returns a server error as an error.
func (b *breaker) fetch(ctx context.Context, f sources.Fetcher, url string) (*sources.Response, error) {
	select {
	case b.first <- struct{}{}:
		defer close(b.tried)
	case <-b.tried:
	}
	select {
	case b.turns <- struct{}{}:
		defer func() { <-b.turns }()
	case <-ctx.Done():
		// The fetcher knows why the run is ending.
		return sources.Get(ctx, f, url)
	}
	isTry, err := b.admit()
	if err != nil {
		return nil, err
	}
	resp, err := f.Fetch(ctx, sources.Request{URL: url, Once: isTry})
	if err == nil && resp.Status >= 500 {
		err = resp.Unexpected()
	}
	b.record(err)
	return resp, err
}

func (b *breaker) admit() (isTry bool, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.failures < downAfter {
		return false, nil
	}
	if b.spared++; b.spared%tryEvery == 0 {
		return true, nil
	}
	return false, b.last
}

func (b *breaker) record(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err == nil {
		b.failures = 0
	} else if !sources.Reason(err).Unasked() {
		if b.failures, b.last = b.failures+1, err; sources.Reason(err) == link.Timeout {
			b.failures = downAfter // each further one would cost as long
		}
	}
}
