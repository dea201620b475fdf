package sources_test

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
	"github.com/holdfast/holdfast/sources/sourcetest"
)

const api = "https://api.recipes.example/v1/recipes/"

type recipes struct{}

func (recipes) Info() sources.Info {
	return sources.Info{
		Name:  "recipes",
		Links: "recipes on recipes.example",
		APIs: []sources.API{{
			Prefix:  api,
			Delay:   time.Second,
			Budgets: []link.Budget{{Requests: 1000, Per: time.Hour}},
		}},
	}
}

// Match gives /r/ID and /r/ID/any-title one key.
func (recipes) Match(ref link.Ref) (sources.Target, bool) {
	if sources.Site(ref.URL) != "recipes.example" {
		return sources.Target{}, false
	}
	path := sources.Segments(ref.URL)
	if len(path) < 2 || path[0] != "r" {
		return sources.Target{}, false
	}
	return sources.Target{Key: link.URL("https://recipes.example/r/" + url.PathEscape(path[1]))}, true
}

func (recipes) Resolve(ctx context.Context, f sources.Fetcher, batch sources.Batch) ([]sources.Answer, error) {
	return sources.Each(batch, func(key link.URL) (answer sources.Answer, err error) {
		resp, err := sources.Get(ctx, f, api+url.PathEscape(sources.Segments(key)[1]))
		if err != nil {
			return answer, err
		}
		if resp.Status == http.StatusNotFound {
			return resp.Answer(link.NotFound, "no such recipe"), nil
		}
		var recipe sources.Raw[struct{ Title string }]
		if resp.Decode(&recipe) != nil || recipe.Fields.Title == "" {
			return answer, resp.Unexpected() // unknown, never dead
		}
		answer = resp.Answer(link.OK, "")
		if batch.Keep {
			answer.Document = sources.Document(recipe, "views")
		}
		return answer, nil
	}), nil
}

func ExampleSource() {
	web, _ := sourcetest.Routes("", map[string]string{"/v1/recipes/7": `{"title": "Soup", "views": 31}`})
	answers := sourcetest.Archive(recipes{}, web, "https://recipes.example/r/7/soup", "https://recipes.example/r/8")
	fmt.Printf("%s %s%s\n", answers[0].Verdict, answers[0].Document, answers[1].Verdict)
	// Output:
	// alive {"title":"Soup"}
	// dead
}
