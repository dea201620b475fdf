package hackernews_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/link"
	hn "github.com/holdfast/holdfast/sources/hackernews"
	"github.com/holdfast/holdfast/sources/hackernews/hntest"
	st "github.com/holdfast/holdfast/sources/sourcetest"
)

// spellings holds each article with addresses that name it. No two articles are the same page.
var spellings = map[hn.Article][]string{
	"blog.test":       {"http://blog.test", "https://www.Blog.test./index.html", "https://blog.test/?ref=hn#top", "https://blog.test/#/"},
	"blog.test:8080":  {"http://www.blog.test:8080/"},
	"blog.test/Essay": {"https://blog.test/Essay"},
	"blog.test/essay": {"https://m.blog.test/essay/", "http://www.blog.test/ess%61y?utm_source=x&fbclid=1#notes", "https://blog.test/essay/index.php/?"},

	"blog.test/essay/2":            {"https://blog.test/essay/2"},
	"blog.test/essay%2F2":          {"https://blog.test/essay%2f2"},
	"blog.test/essay?ref=main":     {"https://blog.test/essay?ref=main"},
	"blog.test/p?a=1&id=7":         {"https://blog.test/p?id=7&utm_medium=y&a=1", "https://blog.test/p/?a=%31&id=7"},
	"blog.test/p?id=8":             {"https://blog.test/p?id=8"},
	"blog.test/app#!/one":          {"https://blog.test/app/#!/one/"},
	"blog.test/app#/two":           {"https://blog.test/app#/two"},
	"blog.test/a -b \"c\"":         {"https://blog.test/a%20-b%20%22c%22"},
	"en.wiki.test/wiki/Café_(bar)": {"https://en.m.wiki.test/wiki/Café_(bar)", "https://en.wiki.test/wiki/Caf%C3%A9_(bar)", "https://en.wiki.test/wiki/Caf%c3%a9_%28bar%29"},
	"m.test/x":                     {"https://m.test/x"},
}

func TestSpellingsOfAnArticle(t *testing.T) {
	for want, urls := range spellings {
		for _, url := range urls {
			if got := (&hn.Item{URL: url}).Article(); got != want {
				t.Errorf("%s is %q, want %q", url, got, want)
			}
		}
	}
}

func TestQueriesFindEveryUsualSpelling(t *testing.T) {
	var items []hn.Item
	for _, urls := range spellings {
		for _, url := range urls {
			items = append(items, hn.Item{ID: hn.ID(len(items) + 1), Type: hn.Story, URL: url})
		}
	}
	client := hn.NewClient(serve(hntest.New(items...)))
	for article, urls := range spellings {
		found := map[string]bool{}
		for _, q := range article.Queries() {
			if strings.Contains(q.Text, `"`) || strings.Contains(q.Text, " -") {
				t.Errorf("%q has an operator", q.Text)
			}
			hits, err := client.Stories(t.Context(), q, 1, func(a hn.Article) bool { return a == article })
			if err != nil {
				t.Fatal(err)
			}
			for _, hit := range hits {
				found[hit.URL] = true
			}
		}
		for _, url := range urls {
			// Nobody escapes a letter or a digit, and search cannot see through that.
			if !found[url] && !strings.Contains(url, "%61") && !strings.Contains(url, "%31") {
				t.Errorf("%s is not found by %v", url, article.Queries())
			}
		}
	}
}

func TestStoriesStopsAtItsRequests(t *testing.T) {
	var items []hn.Item
	for i := range 2500 {
		items = append(items, hn.Item{ID: hn.ID(i + 1), Type: hn.Story, Time: int64(i + 1), URL: fmt.Sprint("https://big.test/", i)})
	}
	for requests, want := range map[int]error{1: hn.ErrCrowded, 2: hn.ErrCrowded, 3: nil} {
		web := serve(hntest.New(items...))
		_, err := hn.NewClient(web).Stories(t.Context(), hn.Article("big.test").Queries()[0], requests, func(hn.Article) bool { return true })
		if !errors.Is(err, want) {
			t.Errorf("%d requests: %v, want %v", requests, err, want)
		}
		st.ExpectRequests(t, web, "", requests)
	}
}

func FuzzArticle(f *testing.F) {
	for _, urls := range spellings {
		f.Add(urls[0])
	}
	f.Add("https://blog.test/" + strings.Repeat("é/", 2000) + "%ff%00")
	f.Fuzz(func(t *testing.T, url string) {
		ref, err := link.Parse(url)
		if err != nil {
			return
		}
		article := hn.ArticleOf(ref)
		for _, q := range article.Queries() {
			if len(q.Text) > hn.MaxQuery {
				t.Errorf("a query has %d bytes", len(q.Text))
			}
		}
		if key, err := link.Parse(string(article.SearchURL())); err != nil || key.URL != article.SearchURL() {
			t.Errorf("the key %s is no URL: %v", article.SearchURL(), err)
		}
	})
}

func FuzzParseLists(f *testing.F) {
	f.Add(hn.Ranking{List: hn.TopStories, IDs: []hn.ID{2, 1}, Items: []*hn.Item{nil, {ID: 1, Score: 3}}}.Document())
	f.Add(hn.NewAbout("blog.test", []hn.Hit{{Item: hn.Item{ID: 1}}}).Document())
	f.Fuzz(func(t *testing.T, document []byte) {
		if ranking, err := hn.ParseRanking(document); err == nil {
			if _, err := hn.ParseRanking(ranking.Document()); err != nil {
				t.Errorf("%s does not survive being written", document)
			}
		}
		if about, err := hn.ParseAbout(document); err == nil {
			if _, err := hn.ParseAbout(about.Document()); err != nil {
				t.Errorf("%s does not survive being written", document)
			}
		}
	})
}
