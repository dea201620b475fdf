// Package hntest stands in for Hacker News and its two APIs, over a given set
// of items. It keeps the quirks that matter to a client, for tests and demos.
package hntest

import (
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/holdfast/holdfast/sources/hackernews"
)

// The hosts that a [World] stands in for.
const (
	SiteHost     = "news.ycombinator.com"
	FirebaseHost = "hacker-news.firebaseio.com"
	AlgoliaHost  = "hn.algolia.com"
)

// PagesBeforeBlock is how many pages the site gives before it refuses all others.
const PagesBeforeBlock = 17

// A World is the site's content. Set its fields before it serves requests.
type World struct {
	// MaxItem starts as the highest id.
	MaxItem hackernews.ID
	// Unindexed items are not in Algolia yet, and Unpublished ones not in Firebase.
	Unindexed, Unpublished map[hackernews.ID]bool

	items map[hackernews.ID]hackernews.Item
	pages atomic.Int64
}

// New returns a world of items, whose authors are its users.
func New(items ...hackernews.Item) *World {
	w := &World{items: map[hackernews.ID]hackernews.Item{}}
	for _, it := range items {
		w.items[it.ID] = it
		w.MaxItem = max(w.MaxItem, it.ID)
	}
	return w
}

// Thread returns a made-up story and its comments, whose ids follow the story's.
// Each comment has up to three replies.
func Thread(story hackernews.ID, comments int) []hackernews.Item {
	const posted = 1_750_000_000
	items := []hackernews.Item{{
		ID: story, Type: hackernews.Story, By: "poster", Time: posted, Score: 42,
		Title: fmt.Sprint("Story ", story), Descendants: &comments,
	}}
	for i := range comments {
		id, parent := story+hackernews.ID(i+1), &items[i/3]
		parent.Kids = append(parent.Kids, id)
		items = append(items, hackernews.Item{
			ID: id, Type: hackernews.Comment, By: fmt.Sprint("reader", i%7), Time: posted + int64(i+1),
			Parent: parent.ID, Text: fmt.Sprintf("Comment %d isn&#x27;t long.<p>It has two parts.", id),
		})
	}
	return items
}

// Handlers returns the handler of each host.
func (w *World) Handlers() map[string]http.Handler {
	return map[string]http.Handler{SiteHost: w.Site(), FirebaseHost: w.Firebase(), AlgoliaHost: w.Algolia()}
}

// Handler serves all three hosts, by the request's Host.
func (w *World) Handler() http.Handler {
	mux := http.NewServeMux()
	for host, handler := range w.Handlers() {
		mux.Handle(host+"/", handler)
	}
	return mux
}

// Site returns the HTML site, which soon answers "Sorry." with no Retry-After.
func (w *World) Site() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/robots.txt", robots("Crawl-delay: 30\nDisallow: /context?\nDisallow: /reply?\nDisallow: /vote?"))
	mux.HandleFunc("/", func(rw http.ResponseWriter, r *http.Request) {
		it, ok := w.items[id(r.FormValue("id"))]
		switch {
		case w.pages.Add(1) > PagesBeforeBlock:
			http.Error(rw, "Sorry.", http.StatusTooManyRequests)
		case r.URL.Path == "/item" && !ok:
			fmt.Fprint(rw, "No such item.")
		default:
			fmt.Fprintf(rw, "<!doctype html><title>Hacker News</title><h1>%s</h1><p>%s",
				html.EscapeString(it.Title), html.EscapeString(hackernews.PlainText(it.Text)))
		}
	})
	return getOnly(mux)
}

// Firebase returns the API of items, users, lists and maxitem.
func (w *World) Firebase() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/robots.txt", robots("Allow: /*.json$\nAllow: /*.json?*$\nDisallow: /"))
	mux.HandleFunc("/v0/{path...}", func(rw http.ResponseWriter, r *http.Request) {
		kind, name, _ := strings.Cut(strings.TrimSuffix(r.PathValue("path"), ".json"), "/")
		list := hackernews.List(strings.TrimSuffix(kind, "stories"))
		it, exists := w.items[id(name)]
		switch {
		case kind == "item" && exists && !w.Unpublished[it.ID]:
			reply(rw, http.StatusOK, it)
		case kind == "user" && w.hasUser(name):
			reply(rw, http.StatusOK, hackernews.User{ID: name, Created: 1_200_000_000, Karma: 1})
		case kind == "maxitem":
			reply(rw, http.StatusOK, w.MaxItem)
		case slices.Contains(hackernews.Lists(), list):
			reply(rw, http.StatusOK, w.list(list))
		default:
			reply(rw, http.StatusOK, nil)
		}
	})
	return getOnly(mux)
}

func (w *World) hasUser(name string) bool {
	for _, it := range w.items {
		if it.By == name && name != "" {
			return true
		}
	}
	return false
}

// list ranks the newest first, but for top and best, which go by score.
func (w *World) list(list hackernews.List) []hackernews.ID {
	tag := map[hackernews.List]string{
		hackernews.AskStories: "ask_hn", hackernews.ShowStories: "show_hn", hackernews.JobStories: "job",
	}[list]
	if tag == "" {
		tag = "story"
	}
	ids := []hackernews.ID{}
	for _, id := range slices.Backward(slices.Sorted(maps.Keys(w.items))) {
		if it := w.items[id]; it.Live() && slices.Contains(w.tags(it), tag) {
			ids = append(ids, id)
		}
	}
	if list == hackernews.TopStories || list == hackernews.BestStories {
		slices.SortStableFunc(ids, func(a, b hackernews.ID) int { return w.items[b].Score - w.items[a].Score })
	}
	return ids[:min(len(ids), 500)]
}

func id(text string) hackernews.ID {
	n, _ := strconv.ParseInt(text, 10, 64)
	return hackernews.ID(n)
}

func robots(rules string) http.HandlerFunc {
	return func(rw http.ResponseWriter, _ *http.Request) { fmt.Fprintf(rw, "User-agent: *\n%s\n", rules) }
}

func reply(rw http.ResponseWriter, status int, body any) {
	rw.Header().Set("Content-Type", "application/json; charset=utf-8")
	rw.WriteHeader(status)
	json.NewEncoder(rw).Encode(body)
}

func getOnly(next http.Handler) http.HandlerFunc {
	return func(rw http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			rw.WriteHeader(http.StatusMethodNotAllowed)
			return
		}
		next.ServeHTTP(rw, r)
	}
}
