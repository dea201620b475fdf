package wayback_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/link"
	st "github.com/holdfast/holdfast/sources/sourcetest"
	"github.com/holdfast/holdfast/sources/wayback"
)

const (
	page    = link.URL("https://a.example/?x=1&y=2")
	archive = "https://web.archive.org/web/"
)

var day = time.Date(2019, 6, 1, 0, 0, 0, 0, time.UTC)

func rows(stamps ...string) string {
	body := `[["timestamp","original","statuscode"]`
	for _, stamp := range stamps {
		body += fmt.Sprintf(`,["%s000000","http://a.example:80/","200"]`, stamp)
	}
	return body + "]"
}

func TestNearest(t *testing.T) {
	for name, answers := range map[string][]string{
		"sorted":          {rows("20190520", "20190701", "20190301", "20200101", "20150101")},
		"few":             {rows("20150101", "20190520", "20190600")},
		"closest ignored": {rows("20010101", "20020101", "20030101", "20040101", "20050101"), rows("20190520"), rows("20190701")},
	} {
		t.Run(name, func(t *testing.T) {
			web := &st.Web{}
			web.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.FormValue("url") != string(page) || !wayback.APIs()[0].Covers(link.URL(r.URL.String())) {
					t.Errorf("asked for %s", r.URL)
				}
				fmt.Fprint(w, answers[len(web.Requests(""))-1])
			})
			got, ok, err := wayback.Nearest(t.Context(), web, page, day)
			if got.URL != archive+"20190520000000/http://a.example/" || !got.Time.Equal(day.AddDate(0, 0, -12)) || !ok || err != nil {
				t.Errorf("%v, %v, %v", got, ok, err)
			}
			st.ExpectRequests(t, web, "", len(answers))
		})
	}
}

func TestNoSnapshot(t *testing.T) {
	for web, wantErr := range map[*st.Web]bool{
		st.Always(200, "[]"): false, st.Always(200, ""): false, st.Always(403, "Blocked Site Error"): false,
		st.Always(200, `[["timestamp","original","statuscode"],["20190101000000","javascript:x","200"]]`): false,
		st.Always(200, "<html>Temporarily offline</html>"):                                                true, st.Always(503, ""): true, st.Always(403, ""): true,
	} {
		if got, ok, err := wayback.Nearest(t.Context(), web, page, day); ok || (err != nil) != wantErr {
			t.Errorf("%v, %v, %v; want an error: %v", got, ok, err, wantErr)
		}
	}
}

func TestSamples(t *testing.T) {
	for _, test := range []struct {
		name      string
		status    int
		day, want string
	}{
		{"cdx-hit.txt", 200, "1997-01-01 00:00:00", archive + "19961231235847/http://www.nasa.gov/"},
		{"cdx-mixed-status.txt", 200, "2022-01-01 01:05:10", archive + "20220101010437/https://www.nasa.gov/"},
		{"cdx-bad-timestamps.txt", 200, "2000-08-01 00:00:00", archive + "20000311052312/http://www.usatoday.com/2000/century/tech/004.htm"},
		{"cdx-blocked-403.txt", 403, "2019-10-01 00:00:00", ""},
		{"snapshot-of-a-429.html", 429, "2015-01-29 00:00:00", ""},
	} {
		day, _ := time.Parse(time.DateTime, test.day)
		got, _, err := wayback.Nearest(t.Context(), st.Always(test.status, st.Sample(t, "wayback/"+test.name)), page, day)
		if string(got.URL) != test.want || (err != nil) != (test.status == 429) {
			t.Errorf("%s: %v, %v", test.name, got, err)
		}
	}
}

func FuzzNearest(f *testing.F) {
	f.Add(rows("20190520"))
	f.Add("example,a)/ 20190101000000 http://a.example/ text/html 200\n\nkey")
	f.Add("example,a)/ 20190101000000 http://a.example/../../../../x text/html 200")
	f.Fuzz(func(t *testing.T, body string) {
		got, ok, _ := wayback.Nearest(t.Context(), st.Always(200, body), page, day)
		if ok && !strings.HasPrefix(string(got.URL), archive+got.Time.Format("20060102150405")+"/http") {
			t.Errorf("%v", got)
		}
	})
}

// Whatever Save Page Now replies, a capture is never taken for begun without a job.
func FuzzSave(f *testing.F) {
	f.Add(`{"job_id":"../a?b"}`)
	f.Add(`{"status":"success","timestamp":"20190520000000"}`)
	f.Add(`{"status":"error","status_ext":"error:user-session-limit"}`)
	f.Fuzz(func(t *testing.T, body string) {
		web := st.Always(200, body)
		job, err := wayback.Save(t.Context(), web, page)
		if (job == "") == (err == nil) {
			t.Errorf("the job %q, with %v", job, err)
		}
		if at, err := wayback.Job("a").Status(t.Context(), web); err != nil && !at.IsZero() {
			t.Errorf("a snapshot of %v, with %v", at, err)
		}
	})
}
