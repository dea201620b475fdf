package all_test

import (
	"strings"
	"testing"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
	"github.com/holdfast/holdfast/sources/all"
	"github.com/holdfast/holdfast/sources/declared"
	st "github.com/holdfast/holdfast/sources/sourcetest"
)

// cited has links of every source, and of each way in which one asks.
var cited = []string{
	"https://news.ycombinator.com/item?id=1", "https://news.ycombinator.com/user?id=a", "https://news.ycombinator.com/",
	"https://stackoverflow.com/q/1", "https://github.com/a/b", "https://github.com/a/b/tree/c/d",
	"https://github.com/a/b/releases/download/c/d", "https://gist.github.com/a/1", "https://doi.org/10.1/a",
	"https://arxiv.org/abs/2401.00001v1", "https://en.wikipedia.org/wiki/A", "https://youtu.be/abcdefghijk",
	"https://bsky.app/profile/a.example/post/1", "https://bsky.app/profile/did:plc:a/post/1", "https://bsky.app/profile/a.example",
	"https://social.example/@a/1", "https://forum.example/t/a/1", "https://x.com/a/status/1", "https://commons.wikimedia.org/wiki/A",
	"https://www.youtube.com/playlist?list=PLa", "https://www.youtube.com/channel/UCa", "https://www.youtube.com/@a",
	"https://pubmed.ncbi.nlm.nih.gov/1/", "https://pmc.ncbi.nlm.nih.gov/articles/PMC1/", "https://de.wikibooks.org/wiki/A",
	"https://web.archive.org/web/2019/http://a.example/",
}

func registry(t testing.TB) sources.Registry {
	r, err := all.New(all.Options{Contact: "me@example.org", GitHubToken: "token", StackExchangeKey: "key", YouTubeKey: "key"})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// resolve archives a link through a fresh registry.
func resolve(t testing.TB, f sources.Fetcher, url string) (sources.Source, sources.Answer) {
	ref, _ := link.Parse(url)
	source, _ := registry(t).Match(ref)
	if source == nil {
		t.Fatalf("no source for %s", url)
	}
	return source, st.Archive(source, f, url)[0]
}

func TestOff(t *testing.T) {
	declare := func(name string) []sources.Source {
		source, _ := declared.New(declared.Spec{Name: name, URL: "https://a.example/{id}", API: "https://a.example/api/{id}"})
		return []sources.Source{source}
	}
	r, err := all.New(all.Options{Off: []string{"GitHub", "doi", "doi", "mine"}, Declared: declare("mine")})
	if err != nil || len(r) != len(registry(t))-2 || r.Named("github") != nil || r.Named("arxiv") == nil {
		t.Errorf("%d sources, %v", len(r), err)
	}
	for want, opts := range map[string]all.Options{`"hn"; the sources are hackernews,`: {Off: []string{"hn"}}, "two sources": {Declared: declare("doi")}} {
		if _, err := all.New(opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestFaultsAreNeverVerdicts(t *testing.T) {
	fetchers := []sources.Fetcher{st.Failing(link.NoSuchDomain), st.Failing(link.Refused), st.Always(503, "{}"), st.Always(429, ""), st.Always(418, "{}")}
	for _, body := range []string{"", "{}", `"text"`, "<html><p>Maintenance</p></html>", `{"items":`, `{"error":"x","message":"y"}`} {
		fetchers = append(fetchers, st.Always(200, body))
	}
	for _, url := range cited {
		for i, f := range fetchers {
			source, archived := resolve(t, f, url)
			for _, answer := range append(st.Check(source, f, url), archived) {
				if !answer.Decline && (answer.Verdict != link.Unknown || answer.Reason.Hardens()) {
					t.Errorf("%s, fetcher %d: %+v", url, i, answer.Finding)
				}
			}
		}
	}
}

func TestRequestsGoToTheSourcesAPIs(t *testing.T) {
	for _, url := range cited {
		web := st.Always(404, `{"message":"Not Found"}`)
		source, _ := resolve(t, web, url)
		apis := source.Info().APIs
		for _, req := range web.Requests("") {
			covered := len(apis) == 0
			for _, api := range apis {
				covered = covered || api.Covers(link.URL(req.URL))
			}
			if !covered {
				t.Errorf("%s: %s is outside the source's APIs", url, req.URL)
			}
		}
	}
}

func TestEverySourceHasExamplesThatItTakes(t *testing.T) {
	keyless, _ := all.New(all.Options{})
	for _, r := range []sources.Registry{keyless, registry(t)} {
		for _, source := range r {
			fates := map[bool]bool{}
			for _, example := range source.(sources.Exemplifier).Examples() {
				fates[example.Exists] = true
				ref, _ := link.Parse(example.URL)
				if taker, _ := r.Match(ref); taker != source {
					t.Errorf("%s does not take %s", source.Info().Name, example.URL)
				}
			}
			if len(fates) != 2 {
				t.Errorf("%s lacks an example that exists, or one that does not", source.Info().Name)
			}
		}
	}
}

func TestHintsNameTheKeysThatSaveMinutes(t *testing.T) {
	hints := func(r sources.Registry) string {
		savings := sources.NewSavings(r)
		for range 3000 {
			savings.Add("https://www.youtube.com/playlist?list=PLa")
			savings.Add("https://a.example/")
		}
		for range 400 {
			savings.Add("https://github.com/a/b")
		}
		return strings.Join(savings.Hints(), " ")
	}
	keyless, _ := all.New(all.Options{})
	if got, want := hints(keyless), "To save about 10 minutes on the youtube links, set HOLDFAST_YOUTUBE_KEY."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := hints(registry(t)); got != "" {
		t.Errorf("with keys: %s", got)
	}
}

// A key is a well-formed URL that is its own key, and can be resolved.
func FuzzMatch(f *testing.F) {
	for _, url := range cited {
		f.Add(url, "")
		f.Add(url, "%2F..%7C;%2C%22'é?a=%26#1")
	}
	r := registry(f)
	f.Fuzz(func(t *testing.T, url, suffix string) {
		ref, err := link.Parse(url + suffix)
		source, target := r.Match(ref)
		if err != nil || source == nil || len(target.Key) > link.MaxURLLength {
			return
		}
		key, _ := link.Parse(string(target.Key))
		if _, again := r.Match(key); key.URL != target.Key || again.Key != target.Key || again.Group != target.Group || again.Skip != target.Skip {
			t.Fatalf("%s has the key %s, which has the key %s", ref.URL, target.Key, again.Key)
		}
		st.Check(source, st.Always(404, `{"message":"Not Found"}`), string(target.Key))
	})
}

func FuzzBodies(f *testing.F) {
	for _, body := range []string{
		"null", "[]", "[null]", `{"id":1,"kids":[1,2],"descendants":3,"children":[{"id":1}]}`, `{"items":[null],"has_more":true}`,
		`{"html_url":"x","assets":[{}]}`, `{"query":{"pages":{"1":null}}}`, `{"posts":[null]}`, `<feed xmlns="http://www.w3.org/2005/Atom"><entry/></feed>`,
		`{"kind":"ListResponse","items":[{"id":"PLa"}]}`, `{"topic_list":{"topics":[{"id":1}]}}`, `{"result":{"1":{"title":"a"}}}`, `{"data":{"a0":{"url":"x"}}}`,
	} {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		for _, url := range cited {
			// Some APIs are asked only by a check.
			source, archived := resolve(t, st.Always(200, body), url)
			for _, answer := range []sources.Answer{archived, st.Check(source, st.Always(200, body), url)[0]} {
				if answer.Verdict == "" && !answer.Decline {
					t.Errorf("%s: no verdict", url)
				}
			}
		}
	})
}

func BenchmarkMatchOrdinaryLink(b *testing.B) {
	r, ref := registry(b), link.Ref{URL: "https://www.example.org/posts/2024/an-essay?ref=feed"}
	for b.Loop() {
		r.Match(ref)
	}
}
