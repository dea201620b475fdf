package youtube

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

const (
	dataAPI   = "https://www.googleapis.com/youtube/v3/"
	batchSize = 50
)

// filters holds, for each kind, the method and the parameter that names what is asked for.
var filters = map[kind]string{
	video: "videos?id=", playlist: "playlists?id=", channel: "channels?id=", handle: "channels?forHandle=", user: "channels?forUsername=",
}

type listed struct{ ID string }

func (s *source) hasKey() bool { return s.key != "" && s.refusal.Load() == nil }

// askData returns the answers that the Data API is sure of, which are none if it
// fails. It leaves out a private video or playlist just as it does a deleted one,
// and the site knows more names of users than it does.
func (s *source) askData(ctx context.Context, f sources.Fetcher, batch sources.Batch) map[link.URL]sources.Answer {
	k, size := kind(batch.Group), batchSize
	byName := k == handle || k == user
	if byName {
		size = 1
	}
	id := func(key link.URL) string { return parse(key).id }
	settled := map[link.URL]sources.Answer{}
	for keys := range slices.Chunk(batch.Keys, size) {
		resp, items := s.list(ctx, f, k, sources.Batch{Keys: keys}.Join(id, ","))
		if resp == nil {
			break
		}
		for _, key := range keys {
			switch {
			case slices.Contains(items, listed{id(key)}) || byName && len(items) > 0:
				settled[key] = resp.Answer(link.OK, "")
			case k == channel || k == handle:
				settled[key] = resp.Answer(link.NotFound, "no such channel")
			}
		}
	}
	return settled
}

// list returns no response unless it has the whole list.
func (s *source) list(ctx context.Context, f sources.Fetcher, k kind, ids string) (*sources.Response, []listed) {
	if !s.hasKey() {
		return nil, nil
	}
	address := dataAPI + filters[k] + url.QueryEscape(ids) + "&part=id"
	if k != video {
		address += "&maxResults=" + strconv.Itoa(batchSize) // it is 5 by default, and not for videos by id
	}
	resp, err := sources.Get(ctx, f, address)
	if err != nil {
		return nil, nil
	}
	var reply struct {
		Kind, NextPageToken string
		Items               []listed
		Error               struct{ Errors []struct{ Reason string } }
	}
	if json.Unmarshal(resp.Body, &reply) != nil {
		return nil, nil
	}
	if problems := reply.Error.Errors; len(problems) > 0 && refusesKey(resp.Status, problems[0].Reason) {
		s.refusal.Store(&problems[0].Reason)
	}
	if resp.Status != http.StatusOK || !strings.HasSuffix(reply.Kind, "ListResponse") || reply.NextPageToken != "" {
		return nil, nil
	}
	return resp, reply.Items
}

// refusesKey tells a key that is wrong, restricted or spent from a fault of one request.
func refusesKey(status int, reason string) bool {
	return sources.IsWord(reason) && (status == http.StatusForbidden || reason == "badRequest" || strings.HasPrefix(reason, "key"))
}
