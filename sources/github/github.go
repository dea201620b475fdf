// Package github answers for repositories and what is in them.
//
// With a token, GraphQL confirms fifty links to a request, and REST settles the
// rest. Without one the API allows 60 requests an hour, so it takes only the
// pages that robots.txt forbids, and the others are checked as ordinary pages.
package github

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/memo"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

const (
	api       = "https://api.github.com/"
	batchSize = 50
	// workflowPrefix starts the token that GitHub Actions gives to a job.
	workflowPrefix = "ghs_"
)

type source struct {
	token        string
	repositories memo.Memo[string, resource] // by full name
}

// New returns the source. The token may be empty.
func New(token string) sources.Source { return &source{token: token} }

// Token returns the token for github.com among the environment's variables. In a
// workflow on an Enterprise Server, GITHUB_TOKEN is that server's and must stay there.
func Token(getenv func(string) string) string {
	if token := getenv("GITHUB_COM_TOKEN"); token != "" {
		return token
	}
	if server := strings.TrimSuffix(getenv("GITHUB_SERVER_URL"), "/"); server != "" && server+"/" != site {
		return ""
	}
	return getenv("GITHUB_TOKEN")
}

func (s *source) Info() sources.Info {
	info := sources.Info{Name: "github", Links: "GitHub pages that robots.txt forbids (all with a token)", KeepPage: true}
	if s.token == "" {
		info.APIs = []sources.API{anonymousAPI()}
		return info
	}
	info.Links, info.BatchSize = "GitHub repositories, issues, commits, files, releases and gists", batchSize
	hourly := 5000
	if strings.HasPrefix(s.token, workflowPrefix) {
		hourly = 1000
	}
	info.APIs = []sources.API{limits(graphQL, "github-graphql", s.token, hourly), limits(api, "github-rest", s.token, hourly)}
	return info
}

func limits(prefix, shared, token string, hourly int) sources.API {
	header := http.Header{"X-Github-Api-Version": {"2022-11-28"}}
	if token != "" {
		header.Set("Authorization", "Bearer "+token)
	}
	return sources.API{
		// The secondary limit is 900 requests a minute.
		Prefix: prefix, Shared: shared, Delay: 70 * time.Millisecond, Header: header, Throttle: throttle,
		Budgets: []link.Budget{{Requests: hourly, Per: time.Hour}},
	}
}

func anonymousAPI() sources.API { return limits(api, "github-anonymous", "", 60) }

// An anonymous fetcher asks without the token, and within the budget for that.
type anonymous struct{ sources.Fetcher }

func (a anonymous) Fetch(ctx context.Context, req sources.Request) (*sources.Response, error) {
	req.API = new(anonymousAPI())
	return a.Fetcher.Fetch(ctx, req)
}

func (*source) Examples() []sources.Example {
	const tree = site + "octocat/Hello-World/tree/master"
	return sources.Pair(tree, tree+"/holdfast-never-existed")
}

// pageDelay is the default pace of a host's pages.
const pageDelay = 250 * time.Millisecond

// Saving implements [sources.Keyed].
func (s *source) Saving(u link.URL) time.Duration {
	if s.token != "" || parse(u).kind == 0 {
		return 0
	}
	return pageDelay
}

// Remedy implements [sources.Keyed].
func (*source) Remedy() string { return "set GITHUB_TOKEN" }

// throttle recognises a 403 that is a limit, and GraphQL's limit, which is a 200.
func throttle(resp *sources.Response) sources.Throttle {
	spent := resp.Header.Get("X-Ratelimit-Remaining") == "0"
	var refused bool
	switch resp.Status {
	case http.StatusForbidden, http.StatusTooManyRequests:
		refused = spent || resp.Status == http.StatusTooManyRequests || bytes.Contains(resp.Body, []byte("rate limit"))
	case http.StatusOK:
		var reply graphReply
		refused = resp.URL == graphQL && json.Unmarshal(resp.Body, &reply) == nil &&
			slices.ContainsFunc(reply.Errors, func(e graphError) bool { return e.Type == "RATE_LIMITED" || e.Type == "RATE_LIMIT" })
	}
	if !refused {
		return sources.Throttle{}
	}
	wait := time.Minute
	reset, resetErr := strconv.ParseInt(resp.Header.Get("X-Ratelimit-Reset"), 10, 64)
	now, dateErr := http.ParseTime(resp.Header.Get("Date"))
	if seconds, err := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 31); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if spent && resetErr == nil && dateErr == nil {
		wait = time.Unix(reset, 0).Sub(now)
	}
	return sources.Throttle{Refused: true, Wait: max(wait, time.Second)}
}

func (s *source) Match(ref link.Ref) (sources.Target, bool) {
	p := parse(ref.URL)
	if p.kind == 0 || s.token == "" && !p.forbidden {
		return sources.Target{}, false
	}
	return sources.Target{Key: p.key()}, true
}

func (s *source) Resolve(ctx context.Context, f sources.Fetcher, batch sources.Batch) ([]sources.Answer, error) {
	var settled map[link.URL]sources.Answer
	// Documents come from REST, which gives the verdict with them.
	if s.token != "" && !batch.Keep {
		var err error
		if settled, err = askGraph(ctx, f, batch.Keys); err != nil {
			return nil, err
		}
	}
	c := restClient{s, f}
	return sources.Each(batch, func(key link.URL) (sources.Answer, error) {
		if answer, ok := settled[key]; ok {
			return answer, nil
		}
		answer, err := c.answer(ctx, parse(key), batch.Keep)
		if s.token != "" && answer.Reason == link.Forbidden {
			// What is public is open to a caller with no token, and here robots.txt forbids the page.
			answer, err = restClient{s, anonymous{f}}.answer(ctx, parse(key), batch.Keep)
		}
		if s.token == "" && isLimit(err) {
			answer, err = sources.Failed(err), nil
			answer.Reason = link.NeedsToken
		}
		return answer, err
	}), nil
}

func isLimit(err error) bool {
	reason := sources.Reason(err)
	return reason == link.Throttled || reason == link.OverBudget || reason == link.HostParked
}

// found returns the answer for a page that exists, given its address today.
func found(resp *sources.Response, p page, current string) sources.Answer {
	to := p.movedTo(current)
	if to == "" {
		return resp.Answer(link.OK, "")
	}
	answer := resp.Answer(link.Renamed, "")
	answer.MovedTo, answer.FinalURL = to, to
	return answer
}

const (
	goneOrPrivate = "deleted, or private"
	badToken      = "GitHub refused the token; renew or unset GITHUB_TOKEN"
)
