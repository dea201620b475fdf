package mastodon_test

import (
	"testing"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources/mastodon"
	st "github.com/holdfast/holdfast/sources/sourcetest"
)

const ann = "https://social.example/@ann/"

func TestMatch(t *testing.T) {
	st.ExpectKeys(t, mastodon.New(), map[string]link.URL{
		"https://social.example/users/ann/statuses/1/": ann + "1", ann + "1?x": ann + "1", ann + "an-essay-1": "", ann + "video/1": "",
	})
}

const status = `{"id":"1","content":"Hello","account":{"followers_count":2}}`

func TestVerdicts(t *testing.T) {
	web, mux := st.Routes(`{"error":"Record not found"}`, map[string]string{
		"social.example/api/v1/instance":  `{}`,
		"social.example/api/v1/statuses":  `[` + status + `,{"id":"2","account":{}}]`,
		"older.example/api/v1/statuses/1": status,
		"shell.example/":                  "<html>",
	})
	mux.Handle("closed.example/", st.Reply(401, `{"error":"This API requires an authenticated user"}`))
	mux.Handle("essays.example/", st.Reply(404, "<html>"))
	st.Expect(t, mastodon.New(), web, st.Reasons{
		ann + "1": link.OK, ann + "2": link.OK, ann + "3": link.NotFound,
		"https://older.example/@a/1": link.OK, "https://older.example/@a/2": link.NotFound, "https://older.example/@a/3": link.NotFound,
		"https://closed.example/@a/1": link.Login,
		"https://shell.example/@a/1":  st.Declined, "https://essays.example/@a/1": st.Declined, "https://other-api.example/@a/1": st.Declined,
	})
	st.ExpectRequests(t, web, "social.example", 2)
	st.ExpectDocument(t, st.Archive(mastodon.New(), st.Always(200, status), ann+"1")[0], `{"account":{},"content":"Hello"`)

	for failure, want := range map[link.Reason]link.Reason{link.Disallowed: st.Declined, link.NoSuchDomain: st.Declined, link.Throttled: link.Throttled} {
		st.Expect(t, mastodon.New(), st.Failing(failure), st.Reasons{ann + "1": want})
	}
}

func TestSamples(t *testing.T) {
	web, _ := st.Routes(st.Sample(t, "mastodon/status-404.json"), map[string]string{
		"/api/v1/statuses/110446183735368325": st.Sample(t, "mastodon/status.json"), "/api/v1/instance": "{}",
	})
	st.Expect(t, mastodon.New(), web, st.Reasons{ann + "110446183735368325": link.OK, ann + "0": link.NotFound})
}
