package github_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
	"github.com/holdfast/holdfast/sources/github"
	st "github.com/holdfast/holdfast/sources/sourcetest"
)

const (
	tool     = "https://github.com/acme/tool"
	notFound = `{"message":"Not Found"}`
)

func TestMatch(t *testing.T) {
	st.ExpectKeys(t, github.New("token"), map[string]link.URL{
		"http://www.github.com/Acme/Tool/?tab=readme#x":    tool,
		tool + "/pull/5/files/":                            tool + "/pull/5/files",
		tool + "/blob/main/A.md?plain=1":                   tool + "/blob/main/A.md?plain=1",
		"https://gist.github.com/ann/0123456789abcdef0123": "https://gist.github.com/0123456789abcdef0123",
		tool + "/issues/new":                               "",
		tool + "/issues/99999999999":                       "",
		tool + "/wiki/Home":                                "",
		"https://github.com/topics/go":                     "",
		"https://github.com/acme/a%22b":                    "",
		"https://github.com/acme/...git":                   "",
		"https://gist.github.com/ann":                      "",
	})
	st.ExpectKeys(t, github.New(""), map[string]link.URL{
		tool: "", tool + "/issues/1": "", tool + "/blob/main/a": "",
		tool + "/tree/main/docs": tool + "/tree/main/docs", tool + ".git": tool + ".git",
		tool + "/releases/download/v1/a.zip": tool + "/releases/download/v1/a.zip",
	})
}

// rest has no GraphQL, so a source with a token falls back.
func rest() (*st.Web, *http.ServeMux) {
	web, mux := st.Routes(notFound, map[string]string{
		"/repos/acme/tool":                    `{"html_url":"` + tool + `","private":false,"stargazers_count":3}`,
		"/repos/acme/tool/readme":             `{"content":"SGVsbG8="}`,
		"/repos/acme/tool/issues/1":           `{"html_url":"` + tool + `/pull/1"}`,
		"/repos/acme/tool/issues/2":           `{"html_url":"https://github.com/acme/other/issues/9","comments":1}`,
		"/repos/acme/other/issues/9/comments": `[{"body":"Moved here"}]`,
		"/repos/acme/other":                   `{"html_url":"https://github.com/acme/other","private":true,"temp_clone_token":"secret"}`,
		"/repos/acme/tool/releases/tags/v1":   `{"html_url":"` + tool + `/releases/tag/v1","assets":[{"name":"a.zip"}]}`,
		"/repos/acme/tool/commits/tags/v2":    `{"html_url":"` + tool + `/commit/abcd"}`,
	})
	mux.Handle("/repos/acme/old", http.RedirectHandler("/repos/acme/tool", http.StatusMovedPermanently))
	mux.Handle("/repos/acme/old/contents/docs", http.RedirectHandler("/repos/acme/tool/contents/docs?ref=main", http.StatusMovedPermanently))
	mux.Handle("/repos/acme/tool/issues/3", st.Reply(410, `{"message":"This issue was deleted"}`))
	mux.Handle("/repos/acme/tool/commits/dead", st.Reply(422, `{"message":"No commit found for SHA: dead"}`))
	mux.Handle("/repos/acme/blocked", st.Reply(451, `{"message":"Blocked","block":{"reason":"dmca"}}`))
	mux.HandleFunc("/repos/acme/tool/contents/{path...}", func(w http.ResponseWriter, r *http.Request) {
		switch ref, path := r.FormValue("ref"), r.PathValue("path"); {
		case ref != "" && ref != "main" && ref != "fix/a&b":
			st.Reply(404, `{"message":"No commit found for the ref"}`)(w, r)
		case path == "docs" || path == "":
			fmt.Fprint(w, `[{"name":"submodule","html_url":"https://github.com/else/where"},{"name":"a.md","html_url":"`+tool+`/blob/main/docs/a.md"}]`)
		default:
			st.Reply(404, notFound)(w, r)
		}
	})
	return web, mux
}

func TestREST(t *testing.T) {
	web, _ := rest()
	st.Expect(t, github.New("token"), web, st.Reasons{
		tool: link.OK, tool + "/tags": link.OK, tool + "/issues/1": link.OK, tool + "/issues/2": link.Renamed,
		tool + "/issues/3": link.Deleted, tool + "/issues/4": st.Declined, tool + "/commit/dead": link.NotFound,
		tool + "/tree/fix/a&b/docs": link.OK, tool + "/tree/master/docs": link.OK, tool + "/blob/main/gone": link.NotFound,
		tool + "/archive/main.zip": link.OK, tool + "/releases/tag/v1": link.OK, tool + "/releases/tag/v2": link.OK,
		tool + "/releases/tag/v3": link.NotFound, tool + "/releases/latest": st.Declined,
		tool + "/releases/download/v1/a.zip": link.OK, tool + "/releases/download/v1/b.zip": link.NotFound,
		"https://github.com/acme/blocked": link.LegalBlock, "https://github.com/acme/gone": link.NotFound,
		"https://github.com/some-new-feature": st.Declined,
	})
	for cited, want := range map[string]link.URL{
		"https://github.com/acme/old/tree/main/docs?x=1": tool + "/tree/main/docs?x=1",
		tool + "/issues/2": "https://github.com/acme/other/issues/9",
	} {
		if got := st.Check(github.New("token"), web, cited)[0]; got.MovedTo != want || got.FinalURL != want {
			t.Errorf("%s moved to %s, want %s", cited, got.MovedTo, want)
		}
	}
}

func TestAddressesThatOnlyTheSiteKnows(t *testing.T) {
	web, mux := rest()
	mux.Handle("/repos/acme/tool/branches/develop", http.RedirectHandler("/repos/acme/tool/branches/main", http.StatusMovedPermanently))
	mux.Handle("/repos/acme/tool/branches/main", st.Reply(200, `{"name":"main"}`))
	mux.Handle("/repos/acme/tool/issues/5", st.Reply(410, `{"message":"Issues are disabled for this repo"}`))
	mux.Handle("/repos/walled/", st.Reply(403, `{"message":"The organization has an IP allow list enabled"}`))
	mux.Handle("/gists/", st.Reply(403, `{"message":"Resource not accessible by integration"}`))
	st.Expect(t, github.New("token"), web, st.Reasons{
		tool + "/archive/main/tool-1.0.tar.gz": link.OK, tool + "/archive/fix/a&b.zip": link.OK, tool + "/commits/main.atom": link.OK,
		tool + "/archive/v9/tool-9.tar.gz": link.NotFound, tool + "/tree/v9.0/docs": link.NotFound, tool + "/tree/fix/a&b/gone/too": link.NotFound,
		tool + "/tree/develop/docs": link.OK, tool + "/archive/refs/heads/develop.zip": link.OK, tool + "/tree/develop/gone": link.NotFound,
		tool + "/tree/topic/docs": link.APIUnclear, tool + "/blob/topic/docs": st.Declined, tool + "/issues/5": st.Declined,
		"https://github.com/walled/tool": st.Declined, "https://gist.github.com/ann/1": st.Declined,
		"https://github.com/walled/tool/tree/main": link.Forbidden, "https://github.com/acme/gone/tree/topic": link.NotFound,
	})
}

func TestToken(t *testing.T) {
	for want, env := range map[string]map[string]string{
		"plain":  {"GITHUB_TOKEN": "plain"},
		"job":    {"GITHUB_TOKEN": "job", "GITHUB_SERVER_URL": "https://github.com"},
		"":       {"GITHUB_TOKEN": "enterprise", "GITHUB_SERVER_URL": "https://github.com.example.org"},
		"public": {"GITHUB_TOKEN": "enterprise", "GITHUB_SERVER_URL": "https://git.example.org", "GITHUB_COM_TOKEN": "public"},
	} {
		if got := github.Token(func(name string) string { return env[name] }); got != want {
			t.Errorf("%v gives %q, want %q", env, got, want)
		}
	}
	for token, want := range map[string]int{"ghs_job": 1000, "ghp_mine": 5000} {
		if got := github.New(token).Info().APIs[1].Budgets[0].Requests; got != want {
			t.Errorf("%s has %d requests an hour, want %d", token, got, want)
		}
	}
}

func TestGraphQL(t *testing.T) {
	web, mux := rest()
	field := regexp.MustCompile(`(a\d+):repository\(owner:\$\w+,name:\$(\w+)\)`)
	mux.HandleFunc("POST /graphql", func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			Query     string
			Variables map[string]string
		}
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil || strings.Contains(request.Query, `"`) {
			t.Errorf("query %s: %v", request.Query, err)
		}
		var data, problems []string
		for _, asked := range field.FindAllStringSubmatch(request.Query, -1) {
			switch alias, name := asked[1], request.Variables[asked[2]]; name {
			case "gone":
				data, problems = append(data, `"`+alias+`":null`), append(problems, `{"type":"NOT_FOUND","path":["`+alias+`"]}`)
			case "tool":
				data = append(data, `"`+alias+`":{"url":"`+tool+`","issueOrPullRequest":null}`)
			default:
				data = append(data, fmt.Sprintf(`"%s":{"url":"https://github.com/Acme/%s","isPrivate":%v,"object":{"oid":"1"}}`,
					alias, strings.Replace(name, "old", "new", 1), name == "secret"))
			}
		}
		fmt.Fprintf(w, `{"data":{%s},"errors":[%s]}`, strings.Join(data, ","), strings.Join(problems, ","))
	})
	want := st.Reasons{
		"https://github.com/acme/gone": link.NotFound, "https://github.com/acme/old": link.Renamed,
		`https://github.com/acme/x/blob/main/%22)%7Bviewer`: link.OK, tool + "/issues/2": link.Renamed,
	}
	for i := range 996 {
		want[fmt.Sprint("https://github.com/acme/r", i)] = link.OK
	}
	st.Expect(t, github.New("token"), web, want)
	st.ExpectRequests(t, web, "/graphql", 20)
	st.ExpectRequests(t, web, "/repos/", 1)
	if !st.Check(github.New("token"), web, "https://github.com/acme/secret")[0].Private {
		t.Error("a private repository is not marked")
	}
}

func TestArchive(t *testing.T) {
	web, _ := rest()
	answers := st.Archive(github.New("token"), web, tool, tool+"/issues/2", "https://github.com/acme/other", tool+"/tree/main/docs")
	for i, part := range []string{"SGVsbG8=", "Moved here", `"private":true`, "a.md"} {
		st.ExpectDocument(t, answers[i], part)
		if answers[i].Private != (i == 1 || i == 2) || strings.Contains(string(answers[i].Document), "secret") {
			t.Errorf("private %v: %s", answers[i].Private, answers[i].Document)
		}
	}
}

func TestTokenAdvice(t *testing.T) {
	st.Expect(t, github.New(""), st.Failing(link.OverBudget), st.Reasons{tool + "/tags": link.NeedsToken})
	st.Expect(t, github.New("token"), st.Failing(link.OverBudget), st.Reasons{tool: link.OverBudget})
	st.Expect(t, github.New("stale"), st.Always(401, `{"message":"Bad credentials"}`), st.Reasons{tool: link.NeedsToken})
}

func TestThrottle(t *testing.T) {
	spent := http.Header{"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {"600"}, "Date": {"Thu, 01 Jan 1970 00:00:00 GMT"}}
	for _, test := range []struct {
		status int
		header http.Header
		body   string
		wait   time.Duration
	}{
		{403, spent, "", 10 * time.Minute},
		{403, nil, `{"message":"You have exceeded a secondary rate limit"}`, time.Minute},
		{429, http.Header{"Retry-After": {"5"}}, "", 5 * time.Second},
		{200, spent, `{"errors":[{"type":"RATE_LIMITED"}]}`, 10 * time.Minute},
		{200, spent, `{"data":{}}`, 0},
		{403, nil, `{"message":"Resource protected"}`, 0},
	} {
		resp := &sources.Response{URL: "https://api.github.com/graphql", Status: test.status, Header: test.header, Body: []byte(test.body)}
		if got := github.New("token").Info().APIs[0].Throttle(resp); got != (sources.Throttle{Refused: test.wait > 0, Wait: test.wait}) {
			t.Errorf("%+v: got %+v", test, got)
		}
	}
}

func TestSamples(t *testing.T) {
	const hello, py = "octokit-fixture-org/hello-world", "sigmavirus24/github3.py"
	for _, test := range []struct {
		name, path string
		status     int
		want       link.Reason
	}{
		{"repo", hello, 200, link.OK},
		{"contents-dir", hello + "/tree/master", 200, link.OK},
		{"repo-renamed-target", "octokit-fixture-org/before", 200, link.Renamed},
		{"issue", py + "/issues/1", 200, link.OK},
		{"pull", py + "/pull/119", 200, link.OK},
		{"git-commit", py + "/commit/9ea7482", 200, link.OK},
		{"release", py + "/releases/tag/v0.7.1", 200, link.OK},
		{"repo-404", py, 404, link.NotFound},
		{"repo-451", py, 451, link.LegalBlock},
		{"repo-renamed-301", py, 301, link.APIUnclear}, // without its Location
	} {
		web := st.Always(test.status, st.Sample(t, "github/"+test.name+".json"))
		st.Expect(t, github.New("token"), web, st.Reasons{"https://github.com/" + test.path: test.want})
	}
}
