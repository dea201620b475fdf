// Package discourse confirms topics on any host that turns out to run Discourse,
// thirty to a request. A forum's pages tell the truth but are throttled, so they
// are left what the list of topics does not confirm, and what is to be archived.
//
// The host may be anybody's, so the source names no API: its requests obey
// robots.txt and the run's pace.
package discourse

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/holdfast/holdfast/internal/memo"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// pageSize is how many topics every version lists at once.
const pageSize = 30

type source struct {
	notForums memo.Memo[string, bool] // by group
}

// New returns the source.
func New() sources.Source { return &source{} }

func (*source) Info() sources.Info {
	return sources.Info{Name: "discourse", Links: "Discourse topics, on any host", BatchSize: pageSize, KeepPage: true}
}

func (*source) Examples() []sources.Example {
	return sources.Pair("https://meta.discourse.org/t/22706", "https://meta.discourse.org/t/2000000000")
}

// Match gives all posts of a topic one key, since the address of a post that was
// removed shows its neighbours. The group is the forum's root, which may be a folder.
func (*source) Match(ref link.Ref) (sources.Target, bool) {
	folder, rest, found := strings.Cut(ref.URL.Path(), "/t/")
	if !found || strings.Count(folder, "/") > 1 {
		return sources.Target{}, false
	}
	path := strings.Split(strings.TrimSuffix(rest, "/"), "/")
	if !sources.IsNumber(path[0]) {
		path = path[1:] // the slug
	}
	if len(path) == 0 || len(path) > 2 || !sources.IsNumber(path[len(path)-1]) {
		return sources.Target{}, false
	}
	id, err := strconv.ParseUint(path[0], 10, 31)
	if err != nil {
		return sources.Target{}, false
	}
	root := ref.URL.Origin() + folder
	return sources.Target{Key: link.URL(root + "/t/" + strconv.FormatUint(id, 10)), Group: root, Crawlable: true}, true
}

func topicID(key link.URL) string { return string(key[strings.LastIndexByte(string(key), '/')+1:]) }

type topic struct{ ID int }

func (s *source) Resolve(ctx context.Context, f sources.Fetcher, batch sources.Batch) ([]sources.Answer, error) {
	if notForum, _ := s.notForums.Peek(batch.Group); notForum || batch.Keep {
		return batch.Decline(), nil
	}
	address := batch.Group + "/latest.json?topic_ids=" + batch.Join(topicID, ",")
	resp, err := f.Fetch(ctx, sources.Request{URL: address, Once: true})
	if sources.HeldUp(err) {
		return nil, err
	}
	var reply struct {
		List struct{ Topics []topic } `json:"topic_list"`
	}
	// If the forum has moved, its pages say so.
	if err != nil || resp.URL.Origin() != batch.Keys[0].Origin() || resp.Decode(&reply) != nil || reply.List.Topics == nil {
		s.notForums.Get(batch.Group, func() (bool, error) { return true, nil })
		return batch.Decline(), nil
	}
	return sources.Each(batch, func(key link.URL) (sources.Answer, error) {
		id, _ := strconv.Atoi(topicID(key))
		// The list leaves out unlisted and muted topics, so an absence proves nothing.
		if !slices.Contains(reply.List.Topics, topic{id}) {
			return sources.Answer{Decline: true}, nil
		}
		return resp.Answer(link.OK, ""), nil
	}), nil
}
