// Package pubmed answers for articles in PubMed and PubMed Central, a hundred to
// a request. Their pages are behind a cookie challenge.
package pubmed

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

const api = "https://eutils.ncbi.nlm.nih.gov/entrez/eutils/esummary.fcgi"

// The groups, which are the API's names for the databases.
const (
	pubmed = "pubmed"
	pmc    = "pmc"
)

var keyPrefix = map[string]string{pubmed: "https://pubmed.ncbi.nlm.nih.gov/", pmc: "https://pmc.ncbi.nlm.nih.gov/articles/PMC"}

// maxDigits keeps out a number so large that the API would refuse the whole batch.
const maxDigits = 9

type source struct{}

// New returns the source.
func New() sources.Source { return source{} }

func (source) Info() sources.Info {
	return sources.Info{
		Name: "pubmed", Links: "PubMed and PubMed Central articles", BatchSize: 100,
		APIs: []sources.API{{Prefix: api, Delay: 400 * time.Millisecond}}, // the limit is 3 a second
	}
}

func (source) Examples() []sources.Example {
	return append(sources.Pair(keyPrefix[pubmed]+"13054692/", keyPrefix[pubmed]+"999999999/"),
		sources.Pair(keyPrefix[pmc]+"1182327/", keyPrefix[pmc]+"999999999/")...)
}

func (source) Match(ref link.Ref) (sources.Target, bool) {
	var prefixes map[string]string
	switch sources.Site(ref.URL) {
	case "pubmed.ncbi.nlm.nih.gov":
		prefixes = map[string]string{pubmed: "/"}
	case "pmc.ncbi.nlm.nih.gov":
		prefixes = map[string]string{pmc: "/articles/pmc"}
	case "ncbi.nlm.nih.gov":
		prefixes = map[string]string{pubmed: "/pubmed/", pmc: "/pmc/articles/pmc"}
	}
	for database, prefix := range prefixes {
		id, ok := strings.CutPrefix(strings.ToLower(ref.URL.Path()), prefix)
		id = strings.TrimLeft(strings.TrimSuffix(id, "/"), "0")
		if ok && sources.IsNumber(id) && len(id) <= maxDigits {
			return sources.Target{Key: link.URL(keyPrefix[database] + id + "/"), Group: database}, true
		}
	}
	return sources.Target{}, false
}

// A summary is an article's record, or an error in its place.
type summary struct {
	Title, Error, Source string
	Authors              []struct{ Name string }
	Journal              string                           `json:"fulljournalname"`
	IDs                  []struct{ IDType, Value string } `json:"articleids"`
	PubMedDate           string                           `json:"sortpubdate"`
	PMCDate              string                           `json:"sortdate"`
}

func (source) Resolve(ctx context.Context, f sources.Fetcher, batch sources.Batch) ([]sources.Answer, error) {
	id := func(key link.URL) string {
		return strings.TrimSuffix(strings.TrimPrefix(string(key), keyPrefix[batch.Group]), "/")
	}
	var reply struct{ Result map[string]json.RawMessage }
	resp, err := sources.GetJSON(ctx, f, api+"?tool=holdfast&retmode=json&db="+batch.Group+"&id="+batch.Join(id, ","), &reply)
	if err != nil {
		return nil, err
	}
	return sources.Each(batch, func(key link.URL) (answer sources.Answer, err error) {
		record := reply.Result[id(key)]
		var article summary
		json.Unmarshal(record, &article) // a record that is absent or odd stays zero
		switch {
		case article.Error == "cannot get document summary":
			return resp.Answer(link.NotFound, "no such article"), nil
		case article.Error != "" || article.Title+article.Source == "":
			return answer, resp.Unexpected()
		}
		answer = resp.Answer(link.OK, "")
		if batch.Keep {
			answer.Document = sources.Document(record, "pmcrefcount")
		}
		return answer, nil
	}), nil
}
