// Package stackexchange answers for questions and answers on Stack Overflow and
// its sister sites, a hundred to a request.
package stackexchange

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/holdfast/holdfast/internal/memo"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

const (
	api      = "https://api.stackexchange.com/2.3/"
	pageSize = 100
)

type source struct {
	key   string
	walls memo.Memo[string, *atomic.Bool] // by origin
}

// New returns the source. An app key, which may be empty, raises the daily quota.
func New(key string) sources.Source { return &source{key: key} }

func (s *source) Info() sources.Info {
	limits := sources.API{
		Prefix: api, Delay: 100 * time.Millisecond, Throttle: throttle,
		Budgets: []link.Budget{{Requests: 300, Per: 24 * time.Hour}},
	}
	if s.key != "" {
		limits.Query = map[string]string{"key": s.key}
		limits.Budgets[0].Requests = 10_000
	}
	return sources.Info{
		Name: "stackexchange", Links: "Stack Exchange questions and answers",
		BatchSize: pageSize, APIs: []sources.API{limits},
	}
}

func (*source) Examples() []sources.Example {
	return sources.Pair("https://stackoverflow.com/q/11227809", "https://stackoverflow.com/q/2000000000")
}

// An envelope is the part that every response shares.
type envelope struct {
	Backoff      int32  `json:"backoff"`
	ErrorName    string `json:"error_name"`
	ErrorMessage string `json:"error_message"`
}

// envelopeOf is zero for a body of another shape.
func envelopeOf(resp *sources.Response) (e envelope) {
	json.Unmarshal(resp.Body, &e)
	return e
}

var availableIn = regexp.MustCompile(`available in (\d{1,9}) seconds`)

func throttle(resp *sources.Response) sources.Throttle {
	e := envelopeOf(resp)
	seconds := int(e.Backoff)
	if stated := availableIn.FindStringSubmatch(e.ErrorMessage); stated != nil {
		seconds, _ = strconv.Atoi(stated[1])
	}
	return sources.Throttle{Refused: e.ErrorName == "throttle_violation", Wait: time.Duration(max(seconds, 0)) * time.Second}
}

var (
	domains = []string{
		"stackoverflow.com", "stackexchange.com", "superuser.com", "serverfault.com", "askubuntu.com", "stackapps.com", "mathoverflow.net",
	}
	notSites       = regexp.MustCompile(`^(chat|data|api|area51|blog)\.|^stackexchange\.com$`)
	postPath       = regexp.MustCompile(`^/(?:(q|a)/0*(\d+)(?:/\d*)?|questions/0*(\d+)(?:/[^/]*(?:/0*(\d+))?)?)/?$`)
	answerFragment = regexp.MustCompile(`^(?:answer-)?([1-9]\d*)$`)
)

func (*source) Match(ref link.Ref) (sources.Target, bool) {
	site := sources.Site(ref.URL)
	inNetwork := func(domain string) bool {
		rest, ok := strings.CutSuffix(site, domain)
		return ok && (rest == "" || strings.HasSuffix(rest, "."))
	}
	if !slices.ContainsFunc(domains, inNetwork) || notSites.MatchString(site) {
		return sources.Target{}, false
	}
	path := postPath.FindStringSubmatch(ref.URL.Path())
	if path == nil {
		return sources.Target{}, false
	}
	kind, id := "q", path[2]+path[3]
	switch fragment := answerFragment.FindStringSubmatch(ref.Fragment); {
	case path[1] == "a":
		kind = "a"
	case path[4] != "":
		kind, id = "a", path[4]
	case fragment != nil:
		kind, id = "a", fragment[1]
	}
	return sources.Target{Key: link.URL("https://" + site + "/" + kind + "/" + id), Group: site}, true
}

// postID returns 0 for a number that no post has, which would fail the whole request.
func postID(key link.URL) int64 {
	id, _ := strconv.ParseInt(sources.Segments(key)[1], 10, 64)
	if id > math.MaxInt32 {
		return 0
	}
	return id
}

func (s *source) Resolve(ctx context.Context, f sources.Fetcher, batch sources.Batch) ([]sources.Answer, error) {
	c := client{f, batch.Group}
	var ids []int64
	for _, key := range batch.Keys {
		if id := postID(key); id != 0 {
			ids = append(ids, id)
		}
	}
	posts, err := c.list(ctx, "posts/%s", ids, "")
	kinds := map[int64]string{}
	for _, p := range posts {
		kinds[cmp.Or(p.Fields.Post, p.Fields.Answer, p.Fields.Question)] = p.Fields.Type
	}
	if _, unnamed := kinds[0]; unnamed && err == nil {
		err = link.Fail(link.APIUnclear, "the API gave a post without an id")
	}
	var kept *archive
	if batch.Keep {
		kept = c.archive(ctx, kinds)
	}
	ok := sources.Response{Status: 200}
	return sources.Each(batch, func(key link.URL) (sources.Answer, error) {
		id := postID(key)
		_, found := kinds[id]
		switch {
		case id == 0:
			return sources.Answer{Finding: link.Because(link.NeverIssued, "the number is out of range")}, nil
		case found:
			answer := ok.Answer(link.OK, "")
			if batch.Keep {
				answer.Document, answer.Partial = kept.document(id)
			}
			return answer, nil
		case errors.Is(err, errNoSite):
			return sources.Answer{Decline: true}, nil
		case err != nil:
			return sources.Answer{}, err
		}
		return s.askSite(ctx, f, key, batch.Keep)
	}), nil
}

// A post is an item of any method. Each method fills its own fields.
type post = sources.Raw[struct {
	Post     int64  `json:"post_id"`
	Type     string `json:"post_type"`
	Question int64  `json:"question_id"`
	Answer   int64  `json:"answer_id"`
}]

type client struct {
	fetcher sources.Fetcher
	site    string
}

// errNoSite means that the host is an old name of a site, or no site at all.
var errNoSite = errors.New("the API knows no such site")

// maxPages is as far as the API pages without a key.
const maxPages = 25

// list reads every page of a method, whose %s takes ids. With an error, it still returns what it got.
func (c client) list(ctx context.Context, method string, ids []int64, params string) (posts []post, err error) {
	if len(ids) == 0 {
		return nil, nil
	}
	var vector []string
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		vector = append(vector, strconv.FormatInt(id, 10))
	}
	address := fmt.Sprintf("%s%s?site=%s&pagesize=%d%s",
		api, fmt.Sprintf(method, strings.Join(vector, ";")), url.QueryEscape(c.site), pageSize, params)
	for number, next := 1, address; number <= maxPages; number++ {
		var page struct {
			Items   []post `json:"items"`
			HasMore *bool  `json:"has_more"`
		}
		resp, err := sources.GetJSON(ctx, c.fetcher, next, &page)
		if resp == nil {
			return posts, err
		}
		if err != nil || page.Items == nil || page.HasMore == nil {
			return append(posts, page.Items...), explain(resp)
		}
		if posts = append(posts, page.Items...); !*page.HasMore {
			return posts, nil
		}
		if len(page.Items) == 0 {
			break
		}
		next = fmt.Sprint(address, "&page=", number+1)
	}
	return posts, link.Fail(link.APIUnclear, "the API held back part of its answer")
}

func explain(resp *sources.Response) error {
	switch e := envelopeOf(resp); {
	case strings.HasPrefix(e.ErrorMessage, "No site found"):
		return errNoSite
	case e.ErrorName == "internal_error", e.ErrorName == "temporarily_unavailable":
		return resp.Fail(link.APIDown, e.ErrorName)
	case e.ErrorName != "":
		return resp.Fail(link.APIUnclear, e.ErrorName+": "+e.ErrorMessage)
	}
	return resp.Unexpected()
}
