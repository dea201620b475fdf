package discourse_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources/discourse"
	st "github.com/holdfast/holdfast/sources/sourcetest"
)

const topics = "https://forum.example/t/"

func TestMatch(t *testing.T) {
	st.ExpectKeys(t, discourse.New(), map[string]link.URL{
		topics + "a-title/12": topics + "12", topics + "a-title/12/7?u=ann": topics + "12", topics + "12/7/": topics + "12", topics + "t/12": topics + "12",
		"http://a.example:8080/forum/t/a/12": "http://a.example:8080/forum/t/12",
		topics + "a-title":                   "", topics + "a/12.rss": "", topics + "a/12/7/8": "", topics + "a/12/print": "", topics + "a/99999999999": "",
		"https://a.example/a/b/t/a/12": "",
	})
}

// forum lists thirty of the topics asked for, but for the unlisted 13.
func forum() (*st.Web, *http.ServeMux) {
	web, mux := st.Routes("<h1>Not found</h1>", nil)
	mux.HandleFunc("forum.example/latest.json", func(w http.ResponseWriter, r *http.Request) {
		var listed []string
		for id := range strings.SplitSeq(r.FormValue("topic_ids"), ",") {
			if id != "13" && len(listed) < 30 {
				listed = append(listed, `{"id":`+id+`}`)
			}
		}
		fmt.Fprintf(w, `{"topic_list":{"topics":[%s]}}`, strings.Join(listed, ","))
	})
	return web, mux
}

func TestBatches(t *testing.T) {
	want := st.Reasons{}
	for id := 1; id <= 90; id++ {
		want[fmt.Sprint(topics, "title/", id, "/2")] = link.OK
		want[fmt.Sprint("https://shop.example/t/shirts/", id)] = st.Declined
	}
	want[topics+"title/13/2"] = st.Declined
	web, _ := forum()
	st.Expect(t, discourse.New(), web, want)
	st.ExpectRequests(t, web, "forum.example", 3)
	st.ExpectRequests(t, web, "shop.example", 1)
}

func TestPagesAreLeftTheRest(t *testing.T) {
	web, mux := forum()
	mux.Handle("old.example/", http.RedirectHandler("https://forum.example/latest.json?topic_ids=1", http.StatusMovedPermanently))
	st.Expect(t, discourse.New(), web, st.Reasons{"https://old.example/t/1": st.Declined})
	st.Expect(t, discourse.New(), st.Failing(link.Disallowed), st.Reasons{topics + "1": st.Declined})
	st.Expect(t, discourse.New(), st.Failing(link.Throttled), st.Reasons{topics + "1": link.Throttled})
	if !st.Archive(discourse.New(), web, topics+"1")[0].Decline {
		t.Error("a topic to be archived is not left to its page")
	}
}
