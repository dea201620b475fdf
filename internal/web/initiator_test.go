package web

import (
	"net/http"
	"testing"

	"github.com/holdfast/holdfast/internal/page/judge"
	"github.com/holdfast/holdfast/internal/web/fetch"
	"github.com/holdfast/holdfast/link"
)

func TestAPublicPageBorrowsNoHeadersOfItsTwin(t *testing.T) {
	c := &Client{opts: Options{Terms: Terms{Rules: []Rule{{Host: "acme.com", Header: http.Header{"Cookie": {"a=b"}}}}}}}
	for page, want := range map[link.URL]bool{"https://acme.com/": true, "https://www.acme.com/": false} {
		initiator := c.InitiatorOf(&Response{Answer: &judge.Answer{URL: page}, Wire: new(fetch.Response)})
		if got := c.IsPrivate(Request{URL: "https://acme.com/data", Initiator: initiator}); got != want {
			t.Errorf("a script on %s gets the cookie: %v", page, got)
		}
	}
}
