package wacz

import (
	"crypto/sha256"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/cache"
	"github.com/holdfast/holdfast/internal/dev/storetest"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/link"
)

func TestADrawnPageCanRunAgain(t *testing.T) {
	const page, shell = "https://app.test/tides", `<!doctype html><title>App</title><script src="/app.js"></script>`
	dir := t.TempDir()
	storetest.With(t, dir, func(opened *cache.Store) {
		store, at := storage.Of(opened), time.Now().Truncate(time.Second)
		keep := func(u link.URL, kind, body, posted string) string {
			exchange := storage.Exchange{URL: u, Began: at, Method: http.MethodGet, Status: http.StatusOK, Header: http.Header{"Content-Type": {kind}},
				Body: strings.NewReader(body), Sum: sha256.Sum256([]byte(body))}
			if posted != "" {
				exchange.Method, exchange.Posted = http.MethodPost, []byte(posted)
				exchange.Sent = http.Header{"Content-Type": {"application/json"}, "Content-Length": {strconv.Itoa(len(posted))}}
			}
			return must(store.KeepExchange(t.Context(), exchange)).ID
		}
		served := keep(page, "text/html", shell, "")
		loaded := []string{keep("https://cdn.test/app.js", "text/javascript", "draw()", ""), keep("https://api.test/", "application/json", `{"tides": 2}`, `{"slug": "tides"}`)}
		drawing, _, err := store.KeepDrawing(t.Context(), storage.Drawn{URL: page, HTML: []byte(essay), Loaded: loaded})
		if err != nil {
			t.Fatal(err)
		}
		alive := link.Because(link.OK, "")
		store.SaveCapture(storage.Capture{URL: page, At: at, RecordID: served, Standing: storage.Good, Finding: alive, Drawing: drawing})
		store.SaveCheck(storage.Link{URL: page}, storage.Check{At: at, Finding: alive})
	})
	// The filter takes no host but the page's, so the others come only as what it loaded.
	o := export(t, dir, saved.Filter{Hosts: []string{"app.test"}})
	if got := o.shows(t, page) + o.shows(t, "https://cdn.test/app.js"); got != shell+"draw()" {
		t.Errorf("a replay tool gets %q", got)
	}
	if index := string(o.files[indexPath]); !strings.Contains(index, "__wb_method=post&slug=tides") {
		t.Errorf("the POST is not in the index:\n%s", index)
	}
	if len(o.pages) != 1 || o.pages[0].Title != "On tides" || !strings.Contains(o.pages[0].Text, "twice a day") {
		t.Errorf("the pages are %+v", o.pages)
	}
}
