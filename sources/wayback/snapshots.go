package wayback

import (
	"bytes"
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

const replay = "https://web.archive.org/web/"

// snapshots answers for links into the Wayback Machine. It loads the link itself,
// since the limit for that is twenty times the index's.
type snapshots struct{}

// New returns the source for links to snapshots.
func New() sources.Source { return snapshots{} }

func (snapshots) Info() sources.Info {
	return sources.Info{
		Name: "wayback", Links: "snapshots in the Wayback Machine", KeepPage: true,
		// 80% of 600 a minute, as the Archive asks.
		APIs: []sources.API{{Prefix: replay, Delay: 125 * time.Millisecond, InFlight: 4, Throttle: throttle}},
	}
}

func (snapshots) Examples() []sources.Example {
	const when = replay + "20020120142510/"
	return sources.Pair(when+"http://example.com:80/", when+"http://holdfast-never-existed.example/")
}

// Match takes /web/TIME/URL, where the time may be cut short and may end in a mode such as "id_".
func (snapshots) Match(ref link.Ref) (sources.Target, bool) {
	if sources.Site(ref.URL) != "web.archive.org" {
		return sources.Target{}, false
	}
	rest, isReplay := strings.CutPrefix(ref.URL.RequestURI(), "/web/")
	when, original, _ := strings.Cut(rest, "/")
	if !isReplay || original == "" || !sources.IsWord(when) || !sources.IsNumber(when[:1]) {
		return sources.Target{}, false
	}
	return sources.Target{Key: link.URL(replay + rest), Crawlable: true}, true
}

// Resolve is for callers other than the engine, which loads a [sources.Judge]'s links itself.
func (s snapshots) Resolve(ctx context.Context, f sources.Fetcher, batch sources.Batch) ([]sources.Answer, error) {
	return sources.Each(batch, func(key link.URL) (answer sources.Answer, err error) {
		resp, err := sources.Get(ctx, f, string(key))
		if err != nil {
			return answer, err
		}
		if finding, ok := s.Judge(resp); ok {
			return sources.Answer{Finding: finding}, nil
		}
		if resp.Status != http.StatusOK {
			return answer, resp.Unexpected()
		}
		return resp.Answer(link.OK, ""), nil
	}), nil
}

// Judge implements [sources.Judge]. What a whole capture says is left to be judged as any page is.
func (snapshots) Judge(resp *sources.Response) (link.Finding, bool) {
	found := func(reason link.Reason, detail string) (link.Finding, bool) {
		return resp.Answer(reason, detail).Finding, true
	}
	isSuccess, isMissing := resp.Status/100 == 2, resp.Status == http.StatusNotFound || resp.Status == http.StatusGone
	if isCapture(resp) {
		switch {
		case isSuccess:
			return link.Finding{}, false
		case isMissing:
			return found(link.NotFound, "the snapshot is of an error page")
		}
		return found(link.OddStatus, "the snapshot is of a refusal or an error")
	}
	switch {
	case isExcluded(resp):
		return found(link.Gone, "the site is excluded from the Wayback Machine")
	case isMissing:
		return found(link.NotFound, "there is no such snapshot")
	case !isSuccess:
		return link.Finding{}, false
	// The Archive's own pages around a capture: a notice of a redirect, and a frame for a file.
	case resp.Header.Get("X-Archive-Src") != "" || bytes.Contains(resp.Body, []byte(`id="playback"`)):
		return found(link.OK, "")
	}
	return found(link.APIUnclear, "the Archive's answer is no snapshot")
}

// isCapture tells what the old site sent from what the Archive says (RFC 7089, section 2.1.1).
func isCapture(resp *sources.Response) bool { return resp.Header.Get("Memento-Datetime") != "" }

func isExcluded(resp *sources.Response) bool {
	return excluded.MatchString(resp.Header.Get("X-Archive-Wayback-Runtime-Error")) ||
		bytes.Contains(resp.Body, []byte("has been excluded from the Wayback Machine"))
}
