// Package mastodon answers for posts on any host that turns out to run Mastodon.
//
// The host may be anybody's, so the source names no API: its requests obey
// robots.txt and the run's pace, and the server's quota headers do the rest.
package mastodon

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/memo"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// minBatch is the fewest posts that are worth a batch call, which servers before 4.3 lack.
const minBatch = 3

type source struct {
	notMastodon memo.Memo[string, bool] // by origin
}

// New returns the source.
func New() sources.Source { return &source{} }

func (*source) Info() sources.Info {
	return sources.Info{Name: "mastodon", Links: "Mastodon posts, on any host", BatchSize: 20}
}

func (*source) Examples() []sources.Example {
	return sources.Pair("https://mastodon.social/@Gargron/1", "https://mastodon.social/@Gargron/9000000000000000001")
}

var postPath = regexp.MustCompile(`^/(?:@([\w.@-]+)|users/([\w.-]+)/statuses)/(\d{1,20})/?$`)

func (*source) Match(ref link.Ref) (sources.Target, bool) {
	path := ref.URL.Path()
	if !strings.HasPrefix(path, "/@") && !strings.HasPrefix(path, "/users/") {
		return sources.Target{}, false
	}
	parts := postPath.FindStringSubmatch(path)
	if parts == nil {
		return sources.Target{}, false
	}
	origin := ref.URL.Origin()
	return sources.Target{Key: link.URL(origin + "/@" + parts[1] + parts[2] + "/" + parts[3]), Group: origin}, true
}

func postID(key link.URL) string { return sources.Segments(key)[1] }

type post = sources.Raw[struct {
	ID      string    `json:"id"`
	Account *struct{} `json:"account"`
}]

// counters would make every capture differ from the last.
var counters = strings.Fields(`replies_count reblogs_count favourites_count quotes_count
	followers_count following_count statuses_count last_status_at`)

func (s *source) Resolve(ctx context.Context, f sources.Fetcher, batch sources.Batch) ([]sources.Answer, error) {
	statuses := batch.Group + "/api/v1/statuses"
	settled := map[string]sources.Answer{}
	accept := func(resp *sources.Response, p post) {
		if p.Fields.Account != nil {
			s.notMastodon.Get(batch.Group, func() (bool, error) { return false, nil })
			answer := resp.Answer(link.OK, "")
			if batch.Keep {
				answer.Document = sources.Document(p, counters...)
			}
			settled[p.Fields.ID] = answer
		}
	}
	if len(batch.Keys) >= minBatch {
		ids := url.Values{}
		for _, key := range batch.Keys {
			ids.Add("id[]", postID(key))
		}
		// Whatever this does not confirm is asked for alone.
		resp, err := f.Fetch(ctx, sources.Request{URL: statuses + "?" + ids.Encode(), Once: true})
		if posts := []post(nil); err == nil && resp.Decode(&posts) == nil {
			for _, p := range posts {
				accept(resp, p)
			}
		}
	}
	return sources.Each(batch, func(key link.URL) (sources.Answer, error) {
		id := postID(key)
		if answer, ok := settled[id]; ok {
			return answer, nil
		}
		resp, err := sources.Get(ctx, f, statuses+"/"+id)
		if err != nil {
			// Mastodon's page is a script shell, so it cannot stand in for an API that fails.
			// A fault of the whole host, such as a lapsed domain, is the page's to prove.
			if sources.HeldUp(err) || slices.Contains([]link.Reason{link.BotWall, link.BadResponse, link.Timeout, link.Reset}, sources.Reason(err)) {
				return sources.Answer{}, err
			}
			return sources.Answer{Decline: true}, nil
		}
		if p := (post{}); resp.Decode(&p) == nil {
			accept(resp, p)
		}
		if answer, ok := settled[id]; ok {
			return answer, nil
		}
		return s.judgeProblem(ctx, f, key, resp)
	}), nil
}

func (s *source) judgeProblem(ctx context.Context, f sources.Fetcher, key link.URL, resp *sources.Response) (sources.Answer, error) {
	if resp.Status >= http.StatusInternalServerError {
		return sources.Answer{}, resp.Unexpected()
	}
	if !isJSONError(resp) || resp.URL.PaceKey() != key.PaceKey() {
		return sources.Answer{Decline: true}, nil
	}
	// Any site with a JSON API has such errors, but it would also have one for an
	// address that every Mastodon server knows.
	other, err := s.notMastodon.Get(key.Origin(), func() (bool, error) {
		instance, err := sources.Get(ctx, f, key.Origin()+"/api/v1/instance")
		return err == nil && instance.Status == http.StatusNotFound && isJSONError(instance), err
	})
	switch {
	case err != nil:
		return sources.Answer{}, err
	case !other && resp.Status == http.StatusNotFound:
		return resp.Answer(link.NotFound, "deleted, or private"), nil
	case !other:
		return resp.Answer(link.Login, "the server shows posts only to people who are signed in"), nil
	}
	return sources.Answer{Decline: true}, nil
}

// isJSONError reports whether resp is a 401 or a 404 in Mastodon's form.
func isJSONError(resp *sources.Response) bool {
	var problem struct{ Error string }
	return (resp.Status == http.StatusUnauthorized || resp.Status == http.StatusNotFound) &&
		json.Unmarshal(resp.Body, &problem) == nil && problem.Error != ""
}
