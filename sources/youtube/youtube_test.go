package youtube_test

import (
	"testing"

	"github.com/holdfast/holdfast/link"
	st "github.com/holdfast/holdfast/sources/sourcetest"
	"github.com/holdfast/holdfast/sources/youtube"
)

const watch = "https://www.youtube.com/watch?v=abcdefghi_-"

func TestMatch(t *testing.T) {
	st.ExpectKeys(t, youtube.New(), map[string]link.URL{
		"https://youtu.be/abcdefghi_-&t=5": watch, "http://m.youtube.com/watch?t=5&v=abcdefghi_-": watch,
		"https://youtube.com/shorts/abcdefghi_-": watch, "https://www.youtube-nocookie.com/embed/abcdefghi_-": watch,
		"https://www.youtube.com/embed/videoseries?list=x": "", "https://www.youtube.com/@channel": "", "https://youtu.be": "",
	})
}

func TestVerdicts(t *testing.T) {
	for status, want := range map[int]link.Reason{400: link.NotFound, 401: link.OK, 403: link.Login, 404: link.NotFound, 500: link.APIDown} {
		st.Expect(t, youtube.New(), st.Always(status, "No"), st.Reasons{watch: want})
	}
	st.ExpectDocument(t, st.Archive(youtube.New(), st.Always(200, `{"title":"A talk"}`), watch)[0], "A talk")
}

func TestSamples(t *testing.T) {
	st.ExpectDocument(t, st.Archive(youtube.New(), st.Always(200, st.Sample(t, "youtube/oembed-alive.json")), watch)[0], "CKEditor")
	st.Expect(t, youtube.New(), st.Always(403, st.Sample(t, "youtube/oembed-private-403.txt")), st.Reasons{watch: link.Login})
}
