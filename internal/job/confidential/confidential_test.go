package confidential_test

import (
	"net/http"
	"testing"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/job/confidential"
	"github.com/holdfast/holdfast/link"
)

func newGuard(t *testing.T, pages ...string) *confidential.Guard {
	web := webtest.InMemory()
	t.Cleanup(web.Close)
	web.Handle("inside.test", webtest.Site{})
	web.Break("inside.test", webtest.PrivateAddress)
	opts := crawl.Defaults()
	opts.Network = web.Network()
	opts.Rules = []crawl.Rule{{Host: "members.test", Header: http.Header{"Cookie": {"a=b"}}}}
	return confidential.New(opts, pages...)
}

func TestLinkFromAPrivatePageIsPrivate(t *testing.T) {
	guard := newGuard(t, "https://ann:pw@wiki.test/", "https://feed.test/a?token=1", "https://blog.test/")
	for _, test := range []struct {
		files   []string
		private bool
	}{
		{nil, false},
		{[]string{"https://blog.test/post"}, false},
		{[]string{"https://wiki.test/plan", "posts/a.md"}, false},
		{[]string{"https://wiki.test/plan"}, true},
		{[]string{"https://feed.test/b", "https://members.test/", "https://blog.test/draft?token=1"}, true},
	} {
		result := link.Result{Finding: link.Because(link.OK, "")}
		for _, file := range test.files {
			result.Cited = append(result.Cited, link.Citation{File: file})
		}
		if err := guard.Check(t.Context(), "party.test", "https://docs.test/d/1", result); (err != nil) != test.private {
			t.Errorf("cited in %q: %v", test.files, err)
		}
	}
}

func TestStoredResultDoesNotVouchForAHost(t *testing.T) {
	result := link.Result{Finding: link.Because(link.OK, ""), Cached: true}
	if newGuard(t).Check(t.Context(), "party.test", "https://inside.test/plan", result) == nil {
		t.Error("a private host that an earlier run was allowed to ask passes for public")
	}
}
