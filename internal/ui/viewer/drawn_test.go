package viewer

import (
	"net/http"
	"testing"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
)

func TestARouteIsAPageOfItsOwn(t *testing.T) {
	dir, _ := storeOf(t,
		capture{url: "https://a.test/", kind: "text/html", at: may(1), body: htmlPage("Home", "The front page")},
		capture{url: "https://a.test/#/kelp", kind: "text/html", at: may(1), body: htmlPage("Kelp", "The page on kelp")})
	get(t, open(t, dir), newest("/read", "https://a.test/#/kelp"), http.StatusOK).has("main", "The page on kelp")
}

func TestADrawnPageIsShownAndFound(t *testing.T) {
	const page = "https://app.test/tides"
	dir, records := storeOf(t, capture{url: page, kind: "text/html", at: may(1), body: `<title>App</title><script src="/app.js"></script>`})
	write(t, dir, func(store *storage.Store) {
		drawn := storage.Drawn{URL: page, HTML: []byte(htmlPage("Tides", "Drawn barnacles")), PNG: []byte("\x89PNG picture")}
		drawing, _, err := store.KeepDrawing(t.Context(), drawn)
		check(t, err)
		store.SaveCapture(storage.Capture{URL: page, At: may(2), RecordID: records[0].ID, Standing: storage.Good, Finding: link.Because(link.OK, ""), Drawing: drawing})
	})
	v := open(t, dir)
	get(t, v, newest("/read", page), http.StatusOK).has("main", "Drawn barnacles")
	get(t, v, "/links?q=barnacles", http.StatusOK).has("main", "Tides")
	picture := get(t, v, newest("/link", page), http.StatusOK).attr(`img[src^="/screenshot"]`, "src")
	if got := get(t, v, picture, http.StatusOK).Body.String(); got != "\x89PNG picture" {
		t.Errorf("the screenshot is %q", got)
	}
}
