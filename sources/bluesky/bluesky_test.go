package bluesky_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources/bluesky"
	st "github.com/holdfast/holdfast/sources/sourcetest"
)

const profile = "https://bsky.app/profile/"

func TestMatch(t *testing.T) {
	st.ExpectKeys(t, bluesky.New(), map[string]link.URL{
		profile + "Ann.Example/post/3k/quotes?ref=x": profile + "ann.example/post/3k",
		profile + "did%3Aplc%3Aabc/":                 profile + "did:plc:abc",
		profile + "ann.example/lists/3k":             "",
		profile + "ann.example/post/a%26uris=b":      "",
	})
}

func network() *st.Web {
	web, mux := st.Routes("", map[string]string{
		"/xrpc/app.bsky.actor.getProfiles": `{"profiles":[{"did":"did:plc:ann","handle":"ann.example"}]}`,
	})
	mux.HandleFunc("/xrpc/com.atproto.identity.resolveHandle", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("handle") == "ann.example" {
			fmt.Fprint(w, `{"did":"did:plc:ann"}`)
		} else {
			st.Reply(400, `{"error":"InvalidRequest","message":"Unable to resolve handle"}`)(w, r)
		}
	})
	mux.HandleFunc("/xrpc/app.bsky.feed.getPosts", func(w http.ResponseWriter, r *http.Request) {
		var posts []string
		for _, uri := range r.URL.Query()["uris"] {
			switch path.Base(uri) {
			case "bad":
				st.Reply(400, `{"error":"InvalidRequest"}`)(w, r)
				return
			case "shy":
				posts = append(posts, `{"uri":"`+uri+`","author":{"labels":[{"val":"!no-unauthenticated"}]}}`)
			case "gone":
			default:
				posts = append(posts, `{"uri":"`+uri+`","likeCount":1,"record":{"text":"Hello"}}`)
			}
		}
		fmt.Fprintf(w, `{"posts":[%s]}`, strings.Join(posts, ","))
	})
	return web
}

const post = profile + "ann.example/post/"

func TestVerdicts(t *testing.T) {
	want := st.Reasons{
		post + "gone": link.Deleted, profile + "did:plc:ann/post/1": link.OK, profile + "lapsed.example/post/1": link.NotFound,
		profile + "ann.example": link.OK, profile + "lapsed.example": link.Deleted,
	}
	for i := range 40 {
		want[fmt.Sprint(post, i)] = link.OK
	}
	web := network()
	st.Expect(t, bluesky.New(), web, want)
	st.ExpectRequests(t, web, "resolveHandle", 2)
	st.ExpectRequests(t, web, "getPosts", 2)

	want[post+"bad"] = link.APIUnclear
	st.Expect(t, bluesky.New(), web, want)
}

func TestArchiveHonoursTheAuthor(t *testing.T) {
	answers := st.Archive(bluesky.New(), network(), post+"1", post+"shy")
	st.ExpectDocument(t, answers[0], `{"record":{"text":"Hello"}`)
	if answers[1].Verdict != link.Alive || answers[1].Document != nil {
		t.Errorf("%+v", answers[1])
	}
}

func TestSamples(t *testing.T) {
	var sample struct {
		Thread struct{ Post json.RawMessage }
	}
	if err := json.Unmarshal([]byte(st.Sample(t, "bluesky/post-thread.json")), &sample); err != nil {
		t.Fatal(err)
	}
	web := st.Always(200, `{"posts":[`+string(sample.Thread.Post)+`]}`)
	st.Expect(t, bluesky.New(), web, st.Reasons{profile + "did:plc:kvwvcn5iqfooopmyzvb4qzba/post/3kaheyt6vpc22": link.OK})
	web = st.Always(200, st.Sample(t, "bluesky/resolve-handle.json"))
	st.Check(bluesky.New(), web, profile+"bsky.app/post/1")
	st.ExpectRequests(t, web, "uris=at%3A%2F%2Fdid%3Aplc%3A", 1)
}
