// Package doi answers for DOIs through the handle API. A DOI is alive if it is
// registered, whatever the publisher's site does to crawlers.
package doi

import (
	"context"
	"encoding/json"
	"net/http"
	"net/mail"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/memo"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

const (
	resolver    = "https://doi.org/"
	handleAPI   = resolver + "api/handles/"
	agencyAPI   = resolver + "ra/"
	crossrefAPI = "https://api.crossref.org/works/"
	dataciteAPI = "https://api.datacite.org/dois/"
)

type source struct {
	email    string
	agencies memo.Memo[string, string] // by prefix
}

// New returns the source. The agencies allow more if contact is an e-mail address.
func New(contact string) sources.Source {
	if address, err := mail.ParseAddress(strings.TrimPrefix(contact, "mailto:")); err == nil {
		return &source{email: address.Address}
	}
	return &source{}
}

func (s *source) Info() sources.Info {
	crossref := sources.API{Prefix: crossrefAPI, Delay: 200 * time.Millisecond}
	datacite := sources.API{
		Prefix: dataciteAPI, Delay: 100 * time.Millisecond, InFlight: 2,
		Budgets: []link.Budget{{Requests: 500, Per: 5 * time.Minute}},
	}
	if s.email != "" {
		crossref.Delay, crossref.InFlight, crossref.Query = 100*time.Millisecond, 3, map[string]string{"mailto": s.email}
		datacite.Budgets[0].Requests = 1000
	}
	return sources.Info{Name: "doi", Links: "DOIs on doi.org", APIs: []sources.API{
		{Prefix: handleAPI, Delay: 100 * time.Millisecond, InFlight: 4},
		{Prefix: agencyAPI, Delay: 100 * time.Millisecond, InFlight: 4},
		crossref, datacite,
	}}
}

func (*source) Examples() []sources.Example {
	fromDataCite := sources.Example{URL: resolver + "10.5061/dryad.8515", Exists: true}
	return append(sources.Pair(resolver+"10.1371/journal.pone.0033693", resolver+"10.1371/holdfast.never.existed"), fromDataCite)
}

var doiPath = regexp.MustCompile(`^/(?:doi:)?(10\.\d+(?:\.\d+)*/.+)$`)

// nameIn returns the DOI in u, or "". DOIs ignore the case of ASCII letters only.
func nameIn(u link.URL) string {
	path := []byte(link.Unescape(u.Path()))
	for i, b := range path {
		if 'A' <= b && b <= 'Z' {
			path[i] += 'a' - 'A'
		}
	}
	if name := doiPath.FindSubmatch(path); name != nil {
		return string(name[1])
	}
	return ""
}

func (*source) Match(ref link.Ref) (sources.Target, bool) {
	if site := sources.Site(ref.URL); site != "doi.org" && site != "dx.doi.org" {
		return sources.Target{}, false
	}
	name := nameIn(ref.URL)
	if name == "" {
		return sources.Target{}, false
	}
	return sources.Target{Key: link.URL(resolver + sources.EscapePath(name))}, true
}

// The handle API's response codes.
const (
	registered   = 1
	unregistered = 100
	noSuchValue  = 200
)

type handleRecord struct {
	Code   int           `json:"responseCode"`
	Values []handleValue `json:"values"`
}

type handleValue struct {
	Type string `json:"type"`
}

func (s *source) Resolve(ctx context.Context, f sources.Fetcher, batch sources.Batch) ([]sources.Answer, error) {
	return sources.Each(batch, func(key link.URL) (answer sources.Answer, err error) {
		name := nameIn(key)
		resp, err := sources.Get(ctx, f, handleAPI+sources.EscapePath(name)+"?type=URL")
		if err != nil {
			return answer, err
		}
		var record sources.Raw[handleRecord]
		if json.Unmarshal(resp.Body, &record) != nil {
			return answer, resp.Unexpected()
		}
		hasURL := slices.ContainsFunc(record.Fields.Values, func(v handleValue) bool { return v.Type == "URL" })
		switch code := record.Fields.Code; {
		case code == unregistered && resp.Status == http.StatusNotFound:
			return resp.Answer(link.NeverIssued, "the DOI is not registered"), nil
		case code == noSuchValue:
			return resp.Answer(link.APIUnclear, "the DOI is registered, but names no URL"), nil
		case code != registered || resp.Status != http.StatusOK || !hasURL:
			return answer, resp.Unexpected()
		}
		answer = resp.Answer(link.OK, "")
		if batch.Keep {
			metadata, err := s.metadata(ctx, f, name)
			answer.Partial = err != nil
			answer.Document = sources.Document(struct {
				Handle   json.RawMessage `json:"handle"`
				Metadata json.RawMessage `json:"metadata,omitempty"`
			}{record.JSON, metadata}, counters...)
		}
		return answer, nil
	}), nil
}

var counters = strings.Fields(`indexed is-referenced-by-count score
	viewCount viewsOverTime downloadCount downloadsOverTime citationCount citationsOverTime`)

// metadata returns nil if the DOI's agency has none that we can ask for.
func (s *source) metadata(ctx context.Context, f sources.Fetcher, name string) (json.RawMessage, error) {
	prefix, _, _ := strings.Cut(name, "/")
	agency, err := s.agencies.Get(prefix, func() (string, error) {
		var agencies []struct{ RA string }
		if err := getIfAny(ctx, f, agencyAPI+prefix, &agencies); err != nil || len(agencies) == 0 {
			return "", err
		}
		return agencies[0].RA, nil
	})
	var work struct {
		Message json.RawMessage `json:"message"`
		Data    struct {
			Attributes json.RawMessage `json:"attributes"`
		} `json:"data"`
	}
	switch agency {
	case "Crossref":
		err = getIfAny(ctx, f, crossrefAPI+sources.EscapePath(name), &work)
		return work.Message, err
	case "DataCite":
		err = getIfAny(ctx, f, dataciteAPI+sources.EscapePath(name), &work)
	}
	return work.Data.Attributes, err
}

// getIfAny leaves v alone after a 404.
func getIfAny(ctx context.Context, f sources.Fetcher, url string, v any) error {
	resp, err := sources.GetJSON(ctx, f, url, v)
	if resp != nil && resp.Status == http.StatusNotFound {
		return nil
	}
	return err
}
