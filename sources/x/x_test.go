package x_test

import (
	"testing"

	"github.com/holdfast/holdfast/link"
	st "github.com/holdfast/holdfast/sources/sourcetest"
	"github.com/holdfast/holdfast/sources/x"
)

const post = "https://x.com/ann/status/12"

func TestMatch(t *testing.T) {
	st.ExpectKeys(t, x.New(), map[string]link.URL{
		"http://mobile.twitter.com/Ann/statuses/12?s=20": post, "https://www.x.com/ann/status/12/photo/1": post,
		"https://twitter.com/i/web/status/12": "https://x.com/i/status/12",
		"https://x.com/ann":                   "", "https://x.com/ann/status/12a": "", "https://x.com/a%2Fb/status/12": "", "https://netflix.com/ann/status/12": "",
	})
}

func TestVerdicts(t *testing.T) {
	for status, want := range map[int]link.Reason{400: link.APIUnclear, 402: link.APIUnclear, 403: link.Login, 404: link.NotFound} {
		st.Expect(t, x.New(), st.Always(status, "{}"), st.Reasons{post: want})
	}
	st.Expect(t, x.New(), st.Always(404, ""), st.Reasons{"https://x.com/i/status/12": link.APIUnclear})
}

func TestNothingIsKept(t *testing.T) {
	if got := st.Archive(x.New(), st.Always(200, `{"html":"<p>Hello</p>"}`), post)[0]; got.Reason != link.OK || got.Document != nil {
		t.Errorf("%s, document %s", got.Reason, got.Document)
	}
}
