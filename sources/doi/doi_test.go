package doi_test

import (
	"testing"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources/doi"
	st "github.com/holdfast/holdfast/sources/sourcetest"
)

func TestMatch(t *testing.T) {
	st.ExpectKeys(t, doi.New(""), map[string]link.URL{
		"http://dx.doi.org/10.5555%2FAbC?via=x": "https://doi.org/10.5555/abc",
		"https://doi.org/10.5555/a%23b%3F%25":   "https://doi.org/10.5555/a%23b%3F%25",
		"https://doi.org/10.5555/..%2F..%2Fx":   "https://doi.org/10.5555%2F..%2F..%2Fx",
		"https://www.doi.org/the-identifier":    "",
	})
}

const record = `{"responseCode":1,"values":[{"type":"URL","data":{"value":"https://publisher.example/"}}]}`

func TestVerdictsAndArchive(t *testing.T) {
	web, mux := st.Routes(`{"responseCode":100}`, map[string]string{
		"/api/handles/10.1/a%23b": record, "/api/handles/10.2/b": record, "/api/handles/10.3/c": record,
		"/api/handles/10.1/bare": `{"responseCode":200}`,
		"/ra/10.1":               `[{"RA":"Crossref"}]`, "/ra/10.2": `[{"RA":"DataCite"}]`, "/ra/10.3": `[{"RA":"mEDRA"}]`,
		"api.crossref.org/works/": `{"message":{"title":["A paper"],"indexed":{}}}`,
	})
	mux.Handle("api.datacite.org/", st.Reply(503, ""))
	st.Expect(t, doi.New(""), web, st.Reasons{
		"https://doi.org/10.1/A%23B": link.OK, "https://doi.org/10.1/none": link.NeverIssued, "https://doi.org/10.1/bare": link.APIUnclear,
	})
	st.ExpectRequests(t, web, "", 3)
	answers := st.Archive(doi.New(""), web, "https://doi.org/10.1/a%23b", "https://doi.org/10.2/b", "https://doi.org/10.3/c")
	st.ExpectDocument(t, answers[0], `"metadata":{"title":["A paper"]}`)
	st.ExpectDocument(t, answers[2], "publisher.example")
	if !answers[1].Partial || answers[1].Verdict != link.Alive {
		t.Errorf("with the agency down: %+v", answers[1])
	}
}

func TestSamples(t *testing.T) {
	sample := func(name string) string { return st.Sample(t, "doi/"+name) }
	web, mux := st.Routes(sample("handle-not-found.json"), map[string]string{
		"/api/handles/10.5061/": sample("handle-found.json"), "/api/handles/10.1371/": sample("handle-found.json"),
		"/ra/10.5061": sample("agency.json"), "/ra/10.1371": `[{"RA":"Crossref"}]`,
		"/dois/": sample("datacite-doi.json"), "/works/10.1371/a": sample("crossref-work.json"),
	})
	mux.Handle("/works/", st.Reply(404, sample("crossref-404.txt")))
	st.Expect(t, doi.New(""), web, st.Reasons{"https://doi.org/10.14454/61y1-e521": link.NeverIssued})
	answers := st.Archive(doi.New(""), web, "https://doi.org/10.5061/a", "https://doi.org/10.1371/a", "https://doi.org/10.1371/b")
	for i, part := range []string{`"creators"`, `"container-title"`, `"responseCode":1`} {
		st.ExpectDocument(t, answers[i], part)
	}
}
