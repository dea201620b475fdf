package confidential_test

import (
	"net/http"
	"testing"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/dev/webtest"
	"github.com/holdfast/holdfast/internal/job/confidential"
	"github.com/holdfast/holdfast/link"
)

func newGuard(t *testing.T) *confidential.Guard {
	web := webtest.InMemory()
	t.Cleanup(web.Close)
	web.Handle("inside.test", webtest.Site{})
	web.Break("inside.test", webtest.PrivateAddress)
	opts := crawl.Defaults()
	opts.Network = web.Network()
	opts.Rules = []crawl.Rule{{Host: "members.test", Header: http.Header{"Cookie": {"a=b"}}}}
	return confidential.New(opts)
}

func TestStoredResultDoesNotVouchForAHost(t *testing.T) {
	result := link.Result{Finding: link.Because(link.OK, ""), Cached: true}
	if newGuard(t).Check(t.Context(), "party.test", "https://inside.test/plan", result) == nil {
		t.Error("a private host that an earlier run was allowed to ask passes for public")
	}
}
