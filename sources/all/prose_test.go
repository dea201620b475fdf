package all_test

import (
	"encoding/base64"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
	"github.com/holdfast/holdfast/sources/all"
	"github.com/holdfast/holdfast/sources/declared"
	st "github.com/holdfast/holdfast/sources/sourcetest"
)

// A described is a document with the prose that is wanted of it.
type described struct {
	key                link.URL
	document           string
	title, author, day string
	html               string
}

func inBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

var documents = []described{
	{"https://arxiv.org/abs/2101.00001", `{"title":"On\n  Lamps","summary":"  If a<b,\nit burns.\n  Then it ends.","authors":["A. Keeper","B. Wick"],"published":"2021-01-02T03:04:05Z"}`,
		"On Lamps", "A. Keeper, B. Wick", "2021-01-02", "<p>If a&lt;b, it burns.</p>\n<p>Then it ends.</p>"},
	{"https://stackoverflow.com/q/1", `{"question":{"title":"Why &quot;x&quot;?","body":"<p>Why?</p>","creation_date":86400,"owner":{"display_name":"Zo&#235;"}},
		"answers":[{"body":"<p>Low</p>"},{"body":"<p>High</p>","score":5,"is_accepted":true}]}`,
		`Why "x"?`, "Zoë", "1970-01-02", "<p>Why?</p>\n<h2>Accepted answer (score 5)</h2>\n<p>High</p>"},
	{"https://stackoverflow.com/a/2", `{"question":{"title":"Why?","owner":{"display_name":"Ann"}},"answers":[{"body":"<p>So</p>","owner":{"display_name":"Bo"}}]}`,
		"Why?", "Bo", "", "<h2>Question by Ann</h2>"},
	{"https://github.com/acme/tool", `{"resource":{"full_name":"acme/tool","name":"tool","owner":{"login":"acme"},"created_at":"2020-05-06T00:00:00Z"},
		"readme":{"name":"README.md","encoding":"base64","content":"` + inBase64("# Tool\n|a|\n|-|\n|b|") + `"}}`,
		"acme/tool", "acme", "2020-05-06", "<h1>Tool</h1>\n<table>"},
	{"https://github.com/acme/tool/issues/1", `{"resource":{"title":"A bug","user":{"login":"ann"}},"comments":[{"user":{"login":"bo"},"body":"*Yes*"}]}`,
		"A bug", "ann", "", "<h2>Comment by bo</h2>\n<p><em>Yes</em></p>"},
	{"https://github.com/acme/tool/issues/2", `{"resource":{"title":"Too many links","body":"` + strings.Repeat("[a](", 300) + `"}}`,
		"Too many links", "acme", "", "<pre>[a]("},
	{"https://github.com/acme/tool/commit/abcd", `{"resource":{"commit":{"message":"Mend\n\nWhy","author":{"name":"Ann"}},"files":[{"filename":"a","patch":"+<b>"}]}}`,
		"Mend", "Ann", "", "<p>Why</p>\n<h2>a</h2>\n<pre>+&lt;b&gt;</pre>"},
	{"https://github.com/acme/tool/tree/main/docs", `{"resource":[{"name":"a.md","html_url":"https://github.com/a"},{"name":"b","html_url":"javascript:x"}]}`,
		"acme/tool/main/docs", "acme", "", `<p><a href="https://github.com/a">a.md</a></p>`},
	{"https://gist.github.com/anonymous/1", `{"resource":{"owner":{"login":"ann"},"files":{"a.go":{"content":"package a"}}}}`,
		"a.go", "ann", "", "<pre>package a</pre>"},
	{"https://doi.org/10.1/a", `{"metadata":{"title":["On <i>E. coli</i>"],"author":[{"given":"A.","family":"Keeper"}],"issued":{"date-parts":[[2012,3]]},"abstract":"<jats:p>It grows.</jats:p>"}}`,
		"On E. coli", "A. Keeper", "2012-03-01", "<p>It grows.</p>"},
	{"https://doi.org/10.1/b", `{"handle":{"values":[{"type":"URL","data":{"value":"https://a.example/"}}]}}`,
		"doi:10.1/b", "", "", `href="https://a.example/"`},
	{"https://en.wikipedia.org/wiki/Lamp", `{"title":"Lamp","lastrevid":7,"permalink":"https://en.wikipedia.org/w/index.php?oldid=7"}`,
		"Lamp", "Contributors to en.wikipedia.org", "", "Revision 7"},
	{"https://www.youtube.com/watch?v=abcdefghijk", `{"title":"A <talk>","author_name":"Ann"}`, "A <talk>", "Ann", "", "A &lt;talk&gt;, on YouTube"},
	{"https://bsky.app/profile/a.example/post/1", `{"author":{"handle":"a.example"},"record":{"text":"Look\n<here>","createdAt":"2024-02-03T00:00:00.5Z"},
		"embed":{"record":{"author":{"displayName":"Bo"},"value":{"text":"Quoted"}}}}`,
		"a.example: Look <here>", "a.example", "2024-02-03", "<p>Look<br>\n&lt;here&gt;</p>\n<p>Quoting Bo: Quoted</p>"},
	{"https://bsky.app/profile/a.example", `{"handle":"a.example","displayName":"Ann","description":"Keeps lamps"}`, "Ann", "Ann", "", "Keeps lamps"},
	{"https://social.example/@a/1", `{"account":{"acct":"a"},"content":"<p>` + strings.Repeat("語", 40) + `</p>","created_at":"2023-05-28T11:57:00.378Z"}`,
		"a: " + strings.Repeat("語", 26) + "…", "a", "2023-05-28", "<p>語"},
	{"https://pubmed.ncbi.nlm.nih.gov/1/", `{"title":"On <i>E. coli</i>","authors":[{"name":"Keeper A"}],"sortpubdate":"1953/04/25 00:00","source":"Nature"}`,
		"On E. coli", "Keeper A", "1953-04-25", "Journal: Nature"},
	{"https://a.example/7", `{"title":"Ticket","author":"Ann","body":"It <b>broke","state":"open","votes":3}`,
		"Ticket", "Ann", "", "<p>It &lt;b&gt;broke</p>\n<p>state: open</p>\n<p>votes: 3</p>"},
	{"https://a.example/8", `[1]`, "https://a.example/8", "", "", "[1]"},
}

// readers are the sources of someone who reads a store, and has no token.
func readers(t testing.TB) sources.Registry {
	mine, _ := declared.New(declared.Spec{Name: "mine", URL: "https://a.example/{id}", API: "https://a.example/api/{id}"})
	r, err := all.New(all.Options{Declared: []sources.Source{mine}})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func (want described) check(t *testing.T) {
	t.Helper()
	got, ok := readers(t).Describe(want.key, []byte(want.document))
	day, _ := time.Parse(time.DateOnly, want.day)
	if !ok || !strings.HasPrefix(got.Title, want.title) || !strings.HasPrefix(got.Author, want.author) ||
		!got.Date.Truncate(24*time.Hour).Equal(day) || !strings.Contains(got.HTML, want.html) || strings.Contains(got.HTML, "javascript:") {
		t.Errorf("%s: %v, %+v", want.key, ok, got)
	}
}

func TestDescribe(t *testing.T) {
	for _, want := range documents {
		want.check(t)
		if _, ok := readers(t).Describe("https://elsewhere.example/a", []byte(want.document)); ok {
			t.Errorf("the document of %s is described under another site's key", want.key)
		}
	}
}

func TestDescribeSamples(t *testing.T) {
	const py = "https://github.com/sigmavirus24/github3.py"
	resource := func(name string) string { return `{"resource":` + st.Sample(t, "github/"+name+".json") + "}" }
	archived := func(url, name string) string {
		web, _ := st.Routes("", map[string]string{
			"/api/handles/": st.Sample(t, "doi/handle-found.json"), "/ra/10.1371": `[{"RA":"Crossref"}]`, "/ra/10.5061": `[{"RA":"DataCite"}]`,
			"/works/": st.Sample(t, name), "/dois/": st.Sample(t, name), "/api/query": st.Sample(t, name),
		})
		_, answer := resolve(t, web, url)
		return string(answer.Document)
	}
	for _, want := range []described{
		{py + "/issues/1", resource("issue"), "Construct _api attribute", "sigmavirus24", "2012-06-15", "<p>"},
		{py + "/releases/tag/v0.7.1", resource("release"), "v0.7.1", "sigmavirus24", "2013-10-26", "<li>Add dependency"},
		{"https://mastodon.social/@halcy/1", st.Sample(t, "mastodon/status.json"), "autumnal halcy: test?", "autumnal halcy", "2023-05-28", "Poll option"},
		{"https://doi.org/10.1371/a", archived("https://doi.org/10.1371/a", "doi/crossref-work.json"), "Methylphenidate", "Shankar Sadasivan, ", "2012-03-21", "PLoS ONE"},
		{"https://doi.org/10.5061/a", archived("https://doi.org/10.5061/a", "doi/datacite-doi.json"), "Data from: ", "Benjamin Ollomo", "2011-01-01", "Dryad"},
		{"https://arxiv.org/abs/quant-ph/0201082", archived("https://arxiv.org/abs/quant-ph/0201082", "arxiv/alive-old-id.xml"),
			"Quantum Computers", "Stephen Blaha", "2002-01-18", "32 pages"},
	} {
		want.check(t)
	}
}

func FuzzDescribe(f *testing.F) {
	for _, d := range documents {
		f.Add(d.document)
	}
	r := readers(f)
	f.Fuzz(func(t *testing.T, document string) {
		for _, d := range documents {
			if prose, _ := r.Describe(d.key, []byte(document)); strings.Contains(prose.Title+prose.Author, "\n") {
				t.Errorf("%s: %q by %q is not one line", d.key, prose.Title, prose.Author)
			}
		}
	})
}
