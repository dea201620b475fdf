package stackexchange

import (
	"context"
	"net/http"
	"sync/atomic"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// askSite judges a post that the API lacks. A question that was migrated to
// another site leaves a stub, which is deleted after 30 days, and from then on only
// its page knows where it went. If that page cannot be had the post is unknown, except
// behind a bot wall, where no later run would learn more than the API's word.
func (s *source) askSite(ctx context.Context, f sources.Fetcher, key link.URL, keep bool) (sources.Answer, error) {
	deleted := func(detail string) (sources.Answer, error) {
		return (&sources.Response{Status: http.StatusOK}).Answer(link.Deleted, detail), nil
	}
	const unconfirmed = "the API has no such post, and the site will not say whether it was migrated"
	unclear := (&sources.Response{Status: http.StatusOK}).Answer(link.APIUnclear, unconfirmed)
	walled := s.wallOf(ctx, f, key.Origin())
	if walled.Load() {
		return deleted(unconfirmed)
	}
	resp, err := sources.Get(ctx, f, string(key))
	reason := sources.Reason(err)
	switch {
	case reason == link.BotWall:
		walled.Store(true)
		return deleted(unconfirmed)
	case reason == link.Disallowed:
		return unclear, nil
	case err != nil:
		return sources.Answer{}, err
	case resp.Status >= http.StatusInternalServerError:
		return sources.Answer{}, resp.Unexpected()
	case resp.Status == http.StatusNotFound || resp.Status == http.StatusGone:
		return deleted("the API has no such post")
	}
	end, isPost := s.Match(link.Ref{URL: resp.URL})
	switch {
	case resp.Status != http.StatusOK || !isPost:
		return unclear, nil
	case isAnswer(key) && end.Group == sources.Site(key):
		// The site shows the question of a deleted answer.
		return deleted("the API has no such post")
	case keep:
		return sources.Answer{Decline: true}, nil // its redirect leads to a post that can be kept
	case end.Key == key:
		return resp.Answer(link.OK, ""), nil
	}
	answer := resp.Answer(link.Renamed, "the question was migrated or merged")
	answer.MovedTo, answer.FinalURL = resp.URL, resp.URL
	return answer, nil
}

// wallOf returns the run's note of whether a site has shown a bot wall. One that
// stands even before robots.txt is taken for a no, and no page is tried.
func (s *source) wallOf(ctx context.Context, f sources.Fetcher, origin string) *atomic.Bool {
	walled, _ := s.walls.Get(origin, func() (*atomic.Bool, error) {
		_, err := f.Fetch(ctx, sources.Request{URL: origin + "/robots.txt", Once: true})
		walled := new(atomic.Bool)
		walled.Store(sources.Reason(err) == link.BotWall)
		return walled, nil
	})
	return walled
}
