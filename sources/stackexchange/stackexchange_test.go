package stackexchange_test

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
	st "github.com/holdfast/holdfast/sources/sourcetest"
	"github.com/holdfast/holdfast/sources/stackexchange"
)

const so = "https://stackoverflow.com"

func TestMatch(t *testing.T) {
	st.ExpectKeys(t, stackexchange.New(""), map[string]link.URL{
		"http://www.stackoverflow.com/questions/012/title?lq=1": so + "/q/12",
		so + "/q/12/345":                           so + "/q/12",
		so + "/questions/12/title#comment1_12":     so + "/q/12",
		so + "/a/13/345":                           so + "/a/13",
		so + "/questions/12/title/13#13":           so + "/a/13",
		so + "/questions/12#answer-13":             so + "/a/13",
		"https://unix.stackexchange.com/q/1":       "https://unix.stackexchange.com/q/1",
		so + "/questions/tagged/go":                "",
		so + "/q/1;2":                              "",
		"https://area51.stackexchange.com/q/1":     "",
		"https://stackexchange.com/questions/1":    "",
		"https://notstackoverflow.com/questions/1": "",
	})
}

func TestBatches(t *testing.T) {
	web, mux := st.Routes("", nil)
	mux.HandleFunc("/2.3/", func(w http.ResponseWriter, r *http.Request) {
		var items []string
		for id := range strings.SplitSeq(path.Base(r.URL.Path), ";") {
			if len(id) > 9 || r.FormValue("pagesize") != "100" || r.FormValue("site") != "stackoverflow.com" {
				t.Errorf("asked for %s", r.URL)
			}
			if !strings.HasSuffix(id, "7") {
				items = append(items, `{"post_id":`+id+`}`)
			}
		}
		fmt.Fprintf(w, `{"items":[%s],"has_more":false}`, strings.Join(items, ","))
	})
	want := st.Reasons{so + "/q/99999999999999999999": link.NeverIssued, so + "/q/0": link.NeverIssued}
	for id := 1; id <= 250; id++ {
		want[fmt.Sprint(so, "/q/", id)] = map[bool]link.Reason{true: link.Deleted, false: link.OK}[id%10 == 7]
	}
	st.Expect(t, stackexchange.New(""), web, want)
	st.ExpectRequests(t, web, "/2.3/", 3)
}

func TestAbsenceNeedsAWholeAnswer(t *testing.T) {
	for _, body := range []string{`{"items":[],"has_more":true}`, `{"items":[]}`, `{"items":[{"id":1}],"has_more":false}`} {
		st.Expect(t, stackexchange.New(""), st.Always(200, body), st.Reasons{so + "/q/1": link.APIUnclear})
	}
	noSite := st.Always(400, `{"error_id":400,"error_name":"bad_parameter","error_message":"No site found for name x"}`)
	st.Expect(t, stackexchange.New(""), noSite, st.Reasons{"https://x.stackexchange.com/q/1": st.Declined})
}

func TestTheSiteIsAskedAboutAnAbsence(t *testing.T) {
	const migrated = "https://superuser.com/questions/70/title"
	web, mux := st.Routes("", map[string]string{"/2.3/": list(""), "/questions/": "A question"})
	for from, to := range map[string]string{"/q/1": migrated, "/a/2": migrated + "/71", "/a/3": "/questions/9/title", "/q/4": "/questions/4/title"} {
		mux.Handle(from, http.RedirectHandler(to, http.StatusMovedPermanently))
	}
	mux.Handle("/q/6", st.Reply(503, ""))
	mux.Handle("/q/7", st.Reply(429, ""))
	mux.Handle("/q/8", st.Reply(403, ""))
	st.Expect(t, stackexchange.New(""), web, st.Reasons{
		so + "/q/1": link.Renamed, so + "/a/2": link.Renamed, so + "/a/3": link.Deleted, so + "/q/4": link.OK,
		so + "/q/5": link.Deleted, so + "/q/6": link.APIDown, so + "/q/7": link.Throttled, so + "/q/8": link.APIUnclear,
	})
	if got := st.Check(stackexchange.New(""), web, so+"/q/1")[0].MovedTo; got != migrated {
		t.Errorf("moved to %s", got)
	}
}

// A failing fetcher fails for one reason at each address that starts with prefix.
type failing struct {
	*st.Web
	prefix string
	reason link.Reason
}

func (w failing) Fetch(ctx context.Context, req sources.Request) (*sources.Response, error) {
	resp, err := w.Web.Fetch(ctx, req)
	if strings.HasPrefix(req.URL, w.prefix) {
		return nil, link.Fail(w.reason, "")
	}
	return resp, err
}

func TestAnAbsenceIsUnknownIfItsPageCannotBeHad(t *testing.T) {
	for reason, want := range map[link.Reason]link.Reason{
		link.Disallowed: link.APIUnclear, link.RobotsUnavailable: link.APIDown, link.NoSuchDomain: link.APIDown, link.Timeout: link.APIDown,
	} {
		st.Expect(t, stackexchange.New(""), failing{st.Always(200, list("")), so, reason}, st.Reasons{so + "/q/1": want})
	}
}

func TestAWallIsMetOnce(t *testing.T) {
	for prefix, pages := range map[string]int{so: 0, so + "/q/": 1} {
		web := st.Always(200, list(""))
		st.Expect(t, stackexchange.New(""), failing{web, prefix, link.BotWall}, st.Reasons{so + "/q/1": link.Deleted, so + "/q/2": link.Deleted})
		st.ExpectRequests(t, web, so+"/q/", pages)
	}
}

func TestThrottle(t *testing.T) {
	for body, want := range map[string]sources.Throttle{
		`{"items":[],"backoff":10}`:      {Wait: 10 * time.Second},
		`{"error_name":"bad_parameter"}`: {},
		`{"error_name":"throttle_violation","error_message":"too many, more requests available in 7200 seconds"}`: {Refused: true, Wait: 2 * time.Hour},
	} {
		if got := stackexchange.New("").Info().APIs[0].Throttle(&sources.Response{Body: []byte(body)}); got != want {
			t.Errorf("%s: %+v", body, got)
		}
	}
}

func list(items string) string {
	return `{"items":[` + items + `],"has_more":false,"quota_remaining":9}`
}

func TestArchive(t *testing.T) {
	web, mux := st.Routes("", map[string]string{
		"/2.3/posts/":      list(`{"post_id":1,"post_type":"question"},{"post_id":3,"post_type":"answer"}`),
		"/2.3/questions/1": list(`{"question_id":1,"body":"Why?","view_count":5,"content_license":"CC BY-SA 4.0"}`),
		"/2.3/answers/3":   list(`{"answer_id":3,"question_id":1,"body":"Second"}`),
	})
	if !st.Archive(stackexchange.New(""), web, so+"/q/1")[0].Partial {
		t.Error("whole without its answers")
	}
	mux.HandleFunc("/2.3/questions/1/answers", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("page") == "2" {
			fmt.Fprint(w, list(`{"answer_id":3,"question_id":1,"body":"Second"}`))
		} else {
			fmt.Fprint(w, `{"items":[{"answer_id":2,"question_id":1,"body":"First"}],"has_more":true}`)
		}
	})
	answers := st.Archive(stackexchange.New(""), web, so+"/q/1", so+"/a/3")
	st.ExpectDocument(t, answers[0], "Why?", "First", "Second", `4.0","question_id":1}}`)
	st.ExpectDocument(t, answers[1], "Why?", "Second")
}

func TestSamples(t *testing.T) {
	sample := func(name string) string { return st.Sample(t, "stackexchange/"+name+".json") }
	for name, id := range map[string]string{"question": "19294359", "answer": "17992906"} {
		web, _ := st.Routes("", map[string]string{"/2.3/": sample(name)})
		st.Expect(t, stackexchange.New(""), web, st.Reasons{so + "/q/" + id: link.OK, so + "/q/1": link.Deleted})
	}
	st.Expect(t, stackexchange.New(""), st.Always(400, sample("error-no-method")), st.Reasons{so + "/q/1": link.APIUnclear})
	web, _ := st.Routes("", map[string]string{
		"/2.3/posts/":                  list(`{"post_id":19401289,"post_type":"question"}`),
		"/2.3/questions/{ids}":         strings.ReplaceAll(sample("question"), "19294359", "19401289"),
		"/2.3/questions/{ids}/answers": sample("answers-of-two-questions"),
	})
	st.ExpectDocument(t, st.Archive(stackexchange.New(""), web, so+"/q/19401289")[0], "19405900", "19401432", "javascript")
}
