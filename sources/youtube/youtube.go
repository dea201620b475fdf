// Package youtube answers for videos through oEmbed, because the page of a
// removed video is still a 200.
package youtube

import (
	"context"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"time"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

const api = "https://www.youtube.com/oembed"

type source struct{}

// New returns the source.
func New() sources.Source { return source{} }

func (source) Info() sources.Info {
	return sources.Info{Name: "youtube", Links: "YouTube videos", APIs: []sources.API{{Prefix: api, Delay: 200 * time.Millisecond, InFlight: 2}}}
}

// The site reads eleven characters, and ignores what follows them.
var videoID = regexp.MustCompile(`^[\w-]{1,11}`)

func (source) Match(ref link.Ref) (sources.Target, bool) {
	var id string
	switch sources.Site(ref.URL) {
	case "youtu.be":
		id = ref.URL.Path()[1:]
	case "youtube.com", "m.youtube.com", "music.youtube.com", "youtube-nocookie.com":
		path := sources.Segments(ref.URL)
		if len(path) == 1 && path[0] == "watch" {
			id = ref.URL.Query().Get("v")
		} else if len(path) == 2 && slices.Contains([]string{"embed", "shorts", "live", "v", "watch"}, path[0]) {
			id = path[1]
		}
	}
	// These two embed a playlist and a channel.
	if id = videoID.FindString(id); id == "" || id == "videoseries" || id == "live_stream" {
		return sources.Target{}, false
	}
	return sources.Target{Key: link.URL("https://www.youtube.com/watch?v=" + id)}, true
}

func (source) Resolve(ctx context.Context, f sources.Fetcher, batch sources.Batch) ([]sources.Answer, error) {
	return sources.Each(batch, func(key link.URL) (answer sources.Answer, err error) {
		resp, err := sources.Get(ctx, f, api+"?format=json&url="+url.QueryEscape(string(key)))
		if err != nil {
			return answer, err
		}
		switch resp.Status {
		case http.StatusUnauthorized:
			return resp.Answer(link.OK, "embedding is off, so there is no record to keep"), nil
		case http.StatusForbidden:
			return resp.Answer(link.Login, "the video is private"), nil
		case http.StatusBadRequest, http.StatusNotFound:
			return resp.Answer(link.NotFound, "no such video"), nil
		}
		var video sources.Raw[struct{ Title, Type string }]
		if resp.Decode(&video) != nil || video.Fields.Title+video.Fields.Type == "" {
			return answer, resp.Unexpected()
		}
		answer = resp.Answer(link.OK, "")
		if batch.Keep {
			answer.Document = sources.Document(video)
		}
		return answer, nil
	}), nil
}
