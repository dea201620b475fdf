package viewer

import (
	"net/http"
	"testing"
)

func TestARouteIsAPageOfItsOwn(t *testing.T) {
	dir, _ := storeOf(t,
		capture{url: "https://a.test/", kind: "text/html", at: may(1), body: htmlPage("Home", "The front page")},
		capture{url: "https://a.test/#/kelp", kind: "text/html", at: may(1), body: htmlPage("Kelp", "The page on kelp")})
	get(t, open(t, dir), newest("/read", "https://a.test/#/kelp"), http.StatusOK).has("main", "The page on kelp")
}
