package diagnose_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/job/diagnose"
	"github.com/holdfast/holdfast/sources"
	st "github.com/holdfast/holdfast/sources/sourcetest"
	"github.com/holdfast/holdfast/sources/youtube"
)

// oEmbed gives record for all but the examples that never existed.
func oEmbed(record string) *st.Web {
	web, mux := st.Routes("", nil)
	mux.Handle("/youtube/v3/", st.Reply(http.StatusServiceUnavailable, ""))
	mux.HandleFunc("/oembed", func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.FormValue("url"), "holdfast") {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, record)
	})
	return web
}

func TestTry(t *testing.T) {
	for name, test := range map[string]struct {
		key           string
		web           *st.Web
		exists, never string // the surprises
	}{
		"sound":             {"", oEmbed(`{"title":"A talk"}`), "", ""},
		"denies everything": {"", st.Always(404, ""), "not-found: no such video", ""},
		"knows everything":  {"", st.Always(200, `{"title":"A talk"}`), "", "the API says that it exists"},
		"down":              {"", st.Always(503, ""), "api-down: www.youtube.com answered 503", "api-down: www.youtube.com answered 503"},
		"renamed a member":  {"", oEmbed(`{"type":"video","name":"A talk"}`), "its document has no title", ""},
		"stood in for":      {"key", oEmbed(`{"title":"A talk"}`), "www.googleapis.com answered 503", ""},
	} {
		trials := diagnose.Try(t.Context(), sources.Registry{youtube.New(test.key)}, func(sources.Info) sources.Fetcher { return test.web })
		if trials[0].Surprise != test.exists || trials[1].Surprise != test.never {
			t.Errorf("an API that is %s: %+v", name, trials[:2])
		}
	}
}
