// Package youtube answers for videos, playlists and channels, whose pages are a
// 200 even when they have been removed.
//
// oEmbed needs no key, and takes one link a request. With a key the Data API
// confirms fifty, and oEmbed is left the rest. The Data API's terms let its
// answers be kept for 30 days only, so what is archived is always oEmbed's.
package youtube

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

const (
	oEmbedAPI   = site + "oembed"
	oEmbedDelay = 200 * time.Millisecond
)

type source struct {
	key string
	// refusal is why the Data API turned the key down, after which it is not asked again.
	refusal atomic.Pointer[string]
}

// New returns the source. The Data API's key may be empty.
func New(key string) sources.Source { return &source{key: key} }

func (s *source) Info() sources.Info {
	info := sources.Info{
		Name: "youtube", Links: "YouTube videos, playlists and channels",
		APIs: []sources.API{{Prefix: oEmbedAPI, Delay: oEmbedDelay, InFlight: 2}},
	}
	if s.key != "" {
		info.BatchSize = batchSize
		// The daily quota is left to the API to count: when it is spent, oEmbed takes over.
		info.APIs = append(info.APIs, sources.API{
			Prefix: dataAPI, Delay: 100 * time.Millisecond, InFlight: 2, Header: http.Header{"X-Goog-Api-Key": {s.key}},
		})
	}
	return info
}

func (s *source) Examples() []sources.Example {
	examples := append(
		sources.Pair(site+"watch?v=jNQXAC9IVRw", site+"watch?v=holdfast000"),
		sources.Pair(site+"playlist?list=PLZHQObOWTQDPD3MizzM2xVFitgF8hE_ab", site+"playlist?list=PLholdfast000000000000000000000000")...)
	examples = append(examples, sources.Pair(site+"channel/UC_x5XG1OV2P6uZZ5FSM9Ttw", site+"channel/UCholdfast0000000000000A")...)
	if s.key != "" {
		examples = append(examples, sources.Pair(site+"@YouTube", site+"@holdfast-never-0123456789")...)
	}
	return examples
}

func (s *source) Match(ref link.Ref) (sources.Target, bool) {
	it := parse(ref.URL)
	// Only the Data API knows a channel by its name.
	if it.kind == "" || s.key == "" && (it.kind == handle || it.kind == user) {
		return sources.Target{}, false
	}
	return sources.Target{Key: it.key(), Group: string(it.kind)}, true
}

func (s *source) Resolve(ctx context.Context, f sources.Fetcher, batch sources.Batch) ([]sources.Answer, error) {
	var settled map[link.URL]sources.Answer
	if !batch.Keep {
		settled = s.askData(ctx, f, batch)
	}
	return sources.Each(batch, func(key link.URL) (sources.Answer, error) {
		if answer, ok := settled[key]; ok {
			return answer, nil
		}
		switch it := parse(key); {
		case it.kind == video || it.kind == playlist:
			return askOEmbed(ctx, f, it, batch.Keep)
		case it.kind == channel && !batch.Keep:
			return askUploads(ctx, f, it)
		}
		return sources.Answer{Decline: true}, nil
	}), nil
}

func askOEmbed(ctx context.Context, f sources.Fetcher, it item, keep bool) (answer sources.Answer, err error) {
	resp, err := sources.OEmbed(ctx, f, oEmbedAPI+"?format=json&", it.key())
	if err != nil {
		return answer, err
	}
	what := "playlist"
	if it.kind == video {
		what = "video"
	}
	// What 400 and 401 mean is known for videos alone.
	switch status := resp.Status; {
	case status == http.StatusOK:
		answer = resp.Answer(link.OK, "")
		if keep {
			answer.Document = sources.Document(json.RawMessage(resp.Body))
		}
		return answer, nil
	case status == http.StatusUnauthorized && it.kind == video:
		return resp.Answer(link.OK, "embedding is off, so there is no record to keep"), nil
	case status == http.StatusForbidden:
		return resp.Answer(link.Login, "the "+what+" is private"), nil
	case status == http.StatusNotFound, status == http.StatusBadRequest && it.kind == video:
		return resp.Answer(link.NotFound, "no such "+what), nil
	}
	return answer, resp.Unexpected()
}

// askUploads confirms a channel by the playlist of its uploads. One may have none, so only its page can deny it.
func askUploads(ctx context.Context, f sources.Fetcher, it item) (sources.Answer, error) {
	answer, err := askOEmbed(ctx, f, item{playlist, "UU" + strings.TrimPrefix(it.id, "UC")}, false)
	if sources.HeldUp(err) || answer.Verdict.Works() {
		return answer, err
	}
	return sources.Answer{Decline: true}, nil
}

// Saving implements [sources.Keyed].
func (s *source) Saving(u link.URL) time.Duration {
	if s.hasKey() || parse(u).kind == "" {
		return 0
	}
	return oEmbedDelay
}

// Remedy implements [sources.Keyed].
func (s *source) Remedy() string {
	if refusal := s.refusal.Load(); refusal != nil {
		return "see to HOLDFAST_YOUTUBE_KEY, which the Data API refused (" + *refusal + ")"
	}
	return "set HOLDFAST_YOUTUBE_KEY"
}
