// Package bluesky answers for posts and profiles on bsky.app, whose pages are
// the same script shell for every address.
package bluesky

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/memo"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

const api = "https://public.api.bsky.app/xrpc/"

// The groups.
const (
	posts    = "posts"
	profiles = "profiles"
)

type source struct {
	dids memo.Memo[string, identity] // by handle
}

// New returns the source.
func New() sources.Source { return &source{} }

func (*source) Info() sources.Info {
	return sources.Info{
		Name: "bluesky", Links: "Bluesky posts and profiles", BatchSize: 25,
		APIs: []sources.API{{Prefix: api, Delay: 100 * time.Millisecond, InFlight: 3}},
	}
}

func (*source) Examples() []sources.Example {
	const profile = "https://bsky.app/profile/bsky.app"
	return append(sources.Pair(profile+"/post/3l6oveex3ii2l", profile+"/post/2222222222222"), sources.Example{URL: profile, Exists: true})
}

// maxPath bounds an actor and a record's key together. Counted repeats in the patterns would be slow to compile.
const maxPath = 1024

var (
	did       = regexp.MustCompile(`^did:[a-z]+:[\w.:-]+$`)
	handle    = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]*$`)
	recordKey = regexp.MustCompile(`^[\w.:~-]+$`)
)

func (*source) Match(ref link.Ref) (sources.Target, bool) {
	if sources.Site(ref.URL) != "bsky.app" || len(ref.URL.Path()) > maxPath {
		return sources.Target{}, false
	}
	path := sources.Segments(ref.URL)
	if len(path) < 2 || path[0] != "profile" {
		return sources.Target{}, false
	}
	actor := path[1]
	if !did.MatchString(actor) {
		if actor = strings.ToLower(strings.TrimPrefix(actor, "@")); !handle.MatchString(actor) {
			return sources.Target{}, false
		}
	}
	switch key := "https://bsky.app/profile/" + actor; {
	case len(path) == 2:
		return sources.Target{Key: link.URL(key), Group: profiles}, true
	case len(path) >= 4 && path[2] == "post" && recordKey.MatchString(path[3]):
		return sources.Target{Key: link.URL(key + "/post/" + path[3]), Group: posts}, true
	}
	return sources.Target{}, false
}

func (s *source) Resolve(ctx context.Context, f sources.Fetcher, batch sources.Batch) ([]sources.Answer, error) {
	// An id is a post's at:// URI, or a profile's handle or DID.
	var ids []string
	var places []int
	answers := make([]sources.Answer, len(batch.Keys))
	for i, key := range batch.Keys {
		path := sources.Segments(key)
		id := path[1]
		if batch.Group == posts {
			author, err := s.identify(ctx, f, id)
			if err != nil {
				answers[i] = sources.Failed(err)
				continue
			}
			if author.DID == "" {
				answers[i] = author.unknown
				continue
			}
			id = "at://" + author.DID + "/app.bsky.feed.post/" + path[3]
		}
		ids, places = append(ids, id), append(places, i)
	}
	for i, answer := range sources.Isolate(ids, func(ids []string) ([]sources.Answer, error) { return lookUp(ctx, f, batch, ids) }) {
		answers[places[i]] = answer
	}
	return answers, nil
}

// An identity is a DID or, for a handle that has none, the answer for its links.
type identity struct {
	DID     string `json:"did"`
	unknown sources.Answer
}

func (s *source) identify(ctx context.Context, f sources.Fetcher, actor string) (identity, error) {
	if did.MatchString(actor) {
		return identity{DID: actor}, nil
	}
	return s.dids.Get(actor, func() (id identity, err error) {
		resp, err := sources.GetJSON(ctx, f, api+"com.atproto.identity.resolveHandle?handle="+url.QueryEscape(actor), &id)
		if resp == nil || err == nil && did.MatchString(id.DID) {
			return id, err
		}
		var problem struct{ Error, Message string }
		if resp.Status == http.StatusBadRequest && json.Unmarshal(resp.Body, &problem) == nil &&
			(problem.Error == "HandleNotFound" || problem.Message == "Unable to resolve handle") {
			return identity{unknown: resp.Answer(link.NotFound, "no such handle; the post may live on under a new one")}, nil
		}
		return id, resp.Unexpected()
	})
}

type label struct{ Val string }

type profile struct {
	DID, Handle string
	Labels      []label
}

// A view is a post, which has a URI and an author, or a profile.
type view = sources.Raw[struct {
	profile
	URI    string
	Author profile
}]

// counters would make every capture differ from the last.
var counters = strings.Fields(`likeCount repostCount replyCount quoteCount bookmarkCount followersCount followsCount postsCount`)

func lookUp(ctx context.Context, f sources.Fetcher, batch sources.Batch, ids []string) ([]sources.Answer, error) {
	call := "app.bsky.feed.getPosts?" + url.Values{"uris": ids}.Encode()
	if batch.Group == profiles {
		call = "app.bsky.actor.getProfiles?" + url.Values{"actors": ids}.Encode()
	}
	resp, err := sources.Get(ctx, f, api+call)
	if err != nil {
		return nil, err
	}
	if resp.Status == http.StatusBadRequest {
		return nil, resp.Rejected()
	}
	var reply struct{ Posts, Profiles []view }
	err = resp.Decode(&reply)
	views := reply.Posts
	if batch.Group == profiles {
		views = reply.Profiles
	}
	if err != nil || views == nil {
		return nil, resp.Unexpected()
	}

	absent := resp.Answer(link.Deleted, "the API does not have it")
	byID := map[string]view{}
	for _, v := range views {
		names := []string{v.Fields.URI, v.Fields.DID, strings.ToLower(v.Fields.Handle)}
		for _, name := range names {
			byID[name] = v
		}
		// A view that fits no id, such as one whose handle has lapsed, may be the absent one.
		if !slices.ContainsFunc(names, func(name string) bool { return slices.Contains(ids, name) }) {
			absent = sources.Failed(resp.Unexpected())
		}
	}
	answers := make([]sources.Answer, len(ids))
	for i, id := range ids {
		v, ok := byID[id]
		switch {
		case !ok:
			answers[i] = absent
		case slices.Contains(slices.Concat(v.Fields.Labels, v.Fields.Author.Labels), label{"!no-unauthenticated"}):
			answers[i] = resp.Answer(link.OK, "the author shows it only to people who are signed in, so it is not kept")
		default:
			answers[i] = resp.Answer(link.OK, "")
			if batch.Keep {
				answers[i].Document = sources.Document(v, counters...)
			}
		}
	}
	return answers, nil
}
