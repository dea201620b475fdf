package youtube_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
	st "github.com/holdfast/holdfast/sources/sourcetest"
	"github.com/holdfast/holdfast/sources/youtube"
)

const (
	site  = "https://www.youtube.com/"
	watch = site + "watch?v=abcdefghi_-"
	list  = site + "playlist?list="
)

func TestMatch(t *testing.T) {
	st.ExpectKeys(t, youtube.New(""), map[string]link.URL{
		"https://youtu.be/abcdefghi_-&t=5": watch, "http://m.youtube.com/watch?t=5&v=abcdefghi_-": watch,
		"https://youtube.com/shorts/abcdefghi_-": watch, "https://www.youtube-nocookie.com/embed/abcdefghi_-": watch,
		"https://www.youtube.com/embed/videoseries?list=x": "", "https://www.youtube.com/@channel": "", "https://youtu.be": "",
		watch + "&list=PLa": watch, "https://youtube.com/playlist?list=PLa&si=x": list + "PLa", site + "embed/videoseries?list=PLa": list + "PLa",
		list + "WL": "", list + "RDa": "", list + "PLa,PLb": "", site + "channel/UCa/videos": site + "channel/UCa", site + "c/ann": "",
	})
	st.ExpectKeys(t, youtube.New("key"), map[string]link.URL{
		site + "@Ann/about": site + "@ann", site + "user/Ann": site + "user/ann", site + "@%E8%AA%9E": site + "@%E8%AA%9E", site + "@ann/no-tab": "", site + "@": "",
	})
}

func TestVerdicts(t *testing.T) {
	for status, want := range map[int]link.Reason{400: link.NotFound, 401: link.OK, 403: link.Login, 404: link.NotFound, 500: link.APIDown} {
		st.Expect(t, youtube.New(""), st.Always(status, "No"), st.Reasons{watch: want})
	}
	st.ExpectDocument(t, st.Archive(youtube.New(""), st.Always(200, `{"title":"A talk"}`), watch)[0], "A talk")
}

func TestPlaylistsAndChannelsWithoutAKey(t *testing.T) {
	for status, want := range map[int]link.Reason{400: link.APIUnclear, 401: link.Login, 403: link.Login, 404: link.NotFound} {
		st.Expect(t, youtube.New(""), st.Always(status, "No"), st.Reasons{list + "PLa": want, site + "channel/UCa": st.Declined})
	}
	web := st.Always(200, `{"title":"A course"}`)
	st.Expect(t, youtube.New(""), web, st.Reasons{list + "PLa": link.OK, site + "channel/UCa": link.OK})
	st.ExpectRequests(t, web, "list%3DUUa", 1)
}

// service knows whatever is not named gone, or private.
func service() *st.Web {
	web, mux := st.Routes("", nil)
	mux.HandleFunc("/oembed", func(w http.ResponseWriter, r *http.Request) {
		switch asked := r.FormValue("url"); {
		case strings.Contains(asked, "gone"):
			w.WriteHeader(http.StatusNotFound)
		case strings.Contains(asked, "private"):
			w.WriteHeader(http.StatusForbidden)
		default:
			fmt.Fprint(w, `{"title":"From oEmbed"}`)
		}
	})
	mux.HandleFunc("/youtube/v3/{method}", func(w http.ResponseWriter, r *http.Request) {
		var items []string
		for id := range strings.SplitSeq(r.FormValue("id")+r.FormValue("forHandle")+r.FormValue("forUsername"), ",") {
			isPaged := r.PathValue("method") != "videos" && r.FormValue("maxResults") != "50" && len(items) == 5
			if !strings.Contains(id, "gone") && !strings.Contains(id, "private") && !isPaged {
				items = append(items, `{"id":"`+id+`"}`)
			}
		}
		fmt.Fprintf(w, `{"kind":"youtube#someListResponse","items":[%s]}`, strings.Join(items, ","))
	})
	return web
}

func TestBatchesWithAKey(t *testing.T) {
	want := st.Reasons{
		list + "PLgone": link.NotFound, list + "PLprivate": link.Login, watch: link.OK, site + "watch?v=gone": link.NotFound,
		site + "channel/UCa": link.OK, site + "channel/UCgone": link.NotFound,
		site + "@ann": link.OK, site + "@gone": link.NotFound, site + "user/ann": link.OK, site + "user/gone": st.Declined,
	}
	for i := range 98 {
		want[fmt.Sprint(list, "PL", i)] = link.OK
	}
	web := service()
	st.Expect(t, youtube.New("key"), web, want)
	st.ExpectRequests(t, web, "/playlists?", 2)
	st.ExpectRequests(t, web, "/oembed", 3)
}

func TestTheDataAPIsAnswersAreNeverKept(t *testing.T) {
	web := service()
	answers := st.Archive(youtube.New("key"), web, list+"PLa", site+"channel/UCa")
	st.ExpectDocument(t, answers[0], "From oEmbed")
	st.ExpectRequests(t, web, "googleapis", 0)
	if !answers[1].Decline {
		t.Error("a channel is not left to its page")
	}
}

func TestARefusedKeyIsSentOnce(t *testing.T) {
	for reason, status := range map[string]int{"quotaExceeded": 403, "badRequest": 400} {
		web, mux := st.Routes("", map[string]string{"/oembed": `{"title":"A talk"}`})
		mux.Handle("/youtube/v3/", st.Reply(status, `{"error":{"errors":[{"reason":"`+reason+`"}]}}`))
		source := youtube.New("key")
		st.Expect(t, source, web, st.Reasons{watch: link.OK, list + "PLa": link.OK, site + "@ann": st.Declined})
		st.ExpectRequests(t, web, "googleapis", 1)
		if keyed := source.(sources.Keyed); keyed.Saving(watch) == 0 || !strings.Contains(keyed.Remedy(), reason) {
			t.Errorf("after %s, the remedy is %q", reason, keyed.Remedy())
		}
	}
}

func TestSamples(t *testing.T) {
	st.ExpectDocument(t, st.Archive(youtube.New(""), st.Always(200, st.Sample(t, "youtube/oembed-alive.json")), watch)[0], "CKEditor")
	st.Expect(t, youtube.New(""), st.Always(403, st.Sample(t, "youtube/oembed-private-403.txt")), st.Reasons{watch: link.Login})
}
