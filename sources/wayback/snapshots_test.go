package wayback_test

import (
	"net/http"
	"testing"

	"github.com/holdfast/holdfast/link"
	st "github.com/holdfast/holdfast/sources/sourcetest"
	"github.com/holdfast/holdfast/sources/wayback"
)

const replay = "https://web.archive.org/web/"

func TestMatchSnapshots(t *testing.T) {
	st.ExpectKeys(t, wayback.New(), map[string]link.URL{
		"http://web.archive.org/web/2019/a.example/b?c=d": replay + "2019/a.example/b?c=d",
		replay + "20200601120000id_/http://a.example/":    replay + "20200601120000id_/http://a.example/",
		replay + "*/a.example":                            "", replay + "2019*/a.example": "", replay + "2019/": "", "https://web.archive.org/": "",
	})
}

func TestSnapshotVerdicts(t *testing.T) {
	for _, test := range []struct {
		status              int
		header, value, body string
		want                link.Reason
	}{
		{200, "Memento-Datetime", "then", "This URL has been excluded from the Wayback Machine, says an essay.", link.OK},
		{404, "Memento-Datetime", "then", "", link.NotFound},
		{503, "Memento-Datetime", "then", "", link.OddStatus},
		{200, "X-Archive-Src", "a.warc.gz", "Got an HTTP 301 response at crawl time", link.OK},
		{200, "Server", "nginx", "This URL has been excluded from the Wayback Machine.", link.Gone},
		{403, "X-Archive-Wayback-Runtime-Error", "AdministrativeAccessControlException: Blocked Site Error", "", link.Gone},
		{200, "Server", "nginx", "Temporarily offline", link.APIUnclear},
		{404, "Server", "nginx", "", link.NotFound},
		{503, "Server", "nginx", "", link.APIDown},
	} {
		web := &st.Web{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set(test.header, test.value)
			st.Reply(test.status, test.body)(w, r)
		})}
		st.Expect(t, wayback.New(), web, st.Reasons{replay + "2019/a.example": test.want})
	}
}
