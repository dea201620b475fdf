package pubmed_test

import (
	"strings"
	"testing"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources/pubmed"
	st "github.com/holdfast/holdfast/sources/sourcetest"
)

const (
	site = "https://pubmed.ncbi.nlm.nih.gov/"
	pmc  = "https://pmc.ncbi.nlm.nih.gov/articles/PMC"
)

func TestMatch(t *testing.T) {
	st.ExpectKeys(t, pubmed.New(), map[string]link.URL{
		site + "012?dopt=Abstract": site + "12/", "http://www.ncbi.nlm.nih.gov/pubmed/12": site + "12/",
		pmc + "12": pmc + "12/", "https://www.ncbi.nlm.nih.gov/pmc/articles/pmc12/": pmc + "12/",
		pmc + "12/pdf/a.pdf": "", site + "?term=12": "", site + "1,2": "", site + "12345678901": "", "https://www.ncbi.nlm.nih.gov/12": "",
	})
}

func TestVerdicts(t *testing.T) {
	web := st.Always(200, `{"result":{"uids":["1","2","3"],"1":{"title":"A study","pmcrefcount":3},
		"2":{"error":"cannot get document summary"},"3":{"error":"backend failed"}}}`)
	st.Expect(t, pubmed.New(), web, st.Reasons{
		site + "1": link.OK, site + "2": link.NotFound, site + "3": link.APIUnclear, site + "4": link.APIUnclear, pmc + "1": link.OK,
	})
	st.ExpectRequests(t, web, "db=pubmed&id=1,2,3,4", 1)
	st.ExpectRequests(t, web, "db=pmc&id=1", 1)
	if got := st.Archive(pubmed.New(), web, site+"1")[0].Document; strings.TrimSpace(string(got)) != `{"title":"A study"}` {
		t.Errorf("the document is %s", got)
	}
}
