// Package declared makes a source from a [source.NAME] table of the configuration.
package declared

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// A Spec declares a source.
type Spec struct {
	Name string `toml:"-"` // the table's
	// Trusted lets the API's pace take the place of robots.txt and the run's
	// defaults. Otherwise both hold, and the pace can only slow the source down.
	Trusted bool `toml:"-"`

	// URL is the links that the source takes. {name} stands for text within one
	// path segment or a query parameter's value, and {name...} may span segments.
	URL string `toml:"url"`
	// API is the address to ask, with URL's parts in its path or query.
	API   string `toml:"api"`
	Alive []int  `toml:"alive"` // by default 200
	Dead  []int  `toml:"dead"`  // by default 404 and 410

	// ExampleAlive has long existed and ExampleDead never has, for holdfast sources --test.
	ExampleAlive string `toml:"example_alive"`
	ExampleDead  string `toml:"example_dead"`

	Delay     string `toml:"delay"` // such as "500ms"
	InFlight  int    `toml:"in_flight"`
	PerMinute int    `toml:"per_minute"`
}

const (
	defaultDelay = 250 * time.Millisecond
	maxDelay     = time.Minute
	maxInFlight  = 64
)

type source struct {
	info        sources.Info
	pattern     *pattern
	api         *template
	alive, dead []int
	examples    []sources.Example
	// An untrusted source with a pace holds turn for each request, and for gap after it.
	turn chan struct{}
	gap  time.Duration
}

// New checks spec and returns its source.
func New(spec Spec) (sources.Source, error) {
	s, err := build(spec)
	if err != nil {
		return nil, fmt.Errorf("source %q: %w", spec.Name, err)
	}
	return s, nil
}

var sourceName = regexp.MustCompile(`^[a-z][a-z0-9_-]{0,31}$`)

func build(spec Spec) (s *source, err error) {
	if !sourceName.MatchString(spec.Name) || spec.Name == link.ViaWeb || spec.Name == link.ViaDisk {
		return nil, fmt.Errorf("the name must be one lowercase word, other than %q and %q", link.ViaWeb, link.ViaDisk)
	}
	s = &source{info: sources.Info{Name: spec.Name, Links: spec.URL}}
	if s.pattern, err = parsePattern(spec.URL); err != nil {
		return nil, fmt.Errorf("url: %w", err)
	}
	if s.api, err = parseTemplate(spec.API); err != nil {
		return nil, fmt.Errorf("api: %w", err)
	}
	if len(s.api.parts) == 0 {
		return nil, errors.New("api: it uses no part of the url, so every link would get the same answer")
	}
	for _, p := range s.api.parts {
		if !slices.ContainsFunc(s.pattern.parts, func(q part) bool { return q.name == p.name }) {
			return nil, fmt.Errorf("api: the url has no {%s}", p.name)
		}
	}
	return s, cmp.Or(s.setStatuses(spec), s.setPace(spec), s.setExamples(spec))
}

func (s *source) setExamples(spec Spec) error {
	for _, example := range sources.Pair(spec.ExampleAlive, spec.ExampleDead) {
		if example.URL == "" {
			continue
		}
		ref, err := link.Parse(example.URL)
		if err != nil {
			return fmt.Errorf("the example %q is not a URL", example.URL)
		}
		if _, ok := s.Match(ref); !ok {
			return fmt.Errorf("the example %q does not fit the url", example.URL)
		}
		s.examples = append(s.examples, example)
	}
	return nil
}

func (s *source) Examples() []sources.Example { return s.examples }

func (s *source) setStatuses(spec Spec) error {
	orDefault := func(given, others []int, defaults ...int) []int {
		if given != nil {
			return given
		}
		return slices.DeleteFunc(defaults, func(status int) bool { return slices.Contains(others, status) })
	}
	s.alive = orDefault(spec.Alive, spec.Dead, http.StatusOK)
	s.dead = orDefault(spec.Dead, spec.Alive, http.StatusNotFound, http.StatusGone)
	if len(s.alive) == 0 {
		return errors.New("alive: no status is left to mean alive")
	}
	for _, status := range slices.Concat(s.alive, s.dead) {
		switch {
		case status/100 != 2 && status/100 != 4, status == http.StatusRequestTimeout, status == http.StatusTooManyRequests:
			return fmt.Errorf("status %d cannot be a verdict; use 2xx, or 4xx other than 408 and 429", status)
		case slices.Contains(s.alive, status) && slices.Contains(s.dead, status):
			return fmt.Errorf("status %d is both alive and dead", status)
		}
	}
	return nil
}

func (s *source) setPace(spec Spec) error {
	delay, err := time.ParseDuration(cmp.Or(spec.Delay, defaultDelay.String()))
	switch {
	case err != nil || delay < 0 || delay > maxDelay:
		return fmt.Errorf(`delay: %q is not a duration from "0s" to "1m"`, spec.Delay)
	case spec.InFlight < 0 || spec.InFlight > maxInFlight:
		return fmt.Errorf("in_flight: %d is not from 1 to %d", spec.InFlight, maxInFlight)
	case spec.PerMinute < 0:
		return fmt.Errorf("per_minute: %d is negative", spec.PerMinute)
	}
	if spec.Trusted {
		api := sources.API{Prefix: s.api.prefix(), Delay: delay, InFlight: spec.InFlight}
		if spec.PerMinute > 0 {
			api.Budgets = []link.Budget{{Requests: spec.PerMinute, Per: time.Minute}}
		}
		s.info.APIs = []sources.API{api}
		return nil
	}
	// Naming an API would lift robots.txt, so the slower pace is kept here, on top of the engine's.
	if spec.Delay != "" {
		s.gap = delay
	}
	if spec.PerMinute > 0 {
		s.gap = max(s.gap, time.Minute/time.Duration(spec.PerMinute))
	}
	if s.gap > 0 || spec.InFlight == 1 {
		s.turn = make(chan struct{}, 1)
	}
	return nil
}

func (s *source) Info() sources.Info { return s.info }

func (s *source) Match(ref link.Ref) (sources.Target, bool) {
	key, _ := s.pattern.match(ref.URL)
	return sources.Target{Key: key}, key != ""
}

func (s *source) Resolve(ctx context.Context, f sources.Fetcher, batch sources.Batch) ([]sources.Answer, error) {
	return sources.Each(batch, func(key link.URL) (answer sources.Answer, err error) {
		_, values := s.pattern.match(key)
		resp, err := s.ask(ctx, f, s.api.fill(values))
		switch {
		case sources.Reason(err) == link.Disallowed:
			return sources.Answer{Decline: true}, nil
		case err != nil:
			return answer, err
		case resp.URL.PaceKey() != s.api.url.PaceKey():
			return answer, resp.Fail(link.APIUnclear, "the API redirects to "+resp.URL.Host())
		case slices.Contains(s.dead, resp.Status):
			return resp.Answer(link.NotFound, ""), nil
		case !slices.Contains(s.alive, resp.Status):
			return answer, resp.Unexpected()
		}
		answer = resp.Answer(link.OK, "")
		if batch.Keep {
			answer.Document = sources.Document(json.RawMessage(resp.Body))
		}
		return answer, nil
	}), nil
}

func (s *source) ask(ctx context.Context, f sources.Fetcher, url string) (*sources.Response, error) {
	if s.turn == nil {
		return sources.Get(ctx, f, url)
	}
	select {
	case s.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	resp, err := sources.Get(ctx, f, url)
	if reason := sources.Reason(err); reason == link.Disallowed || reason.Unasked() {
		<-s.turn // nothing was sent
	} else {
		time.AfterFunc(s.gap, func() { <-s.turn })
	}
	return resp, err
}
