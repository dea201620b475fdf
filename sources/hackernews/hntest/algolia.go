package hntest

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/holdfast/holdfast/sources/hackernews"
)

// Algolia returns the API of trees, users and search. It has no removed item, a
// tree stops at a removed comment, and a search at its 1,000th hit. A search
// matches whole words, and refuses a filter on any number but the time.
func (w *World) Algolia() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/api/v1/items/{id}", func(rw http.ResponseWriter, r *http.Request) {
		if item := id(r.PathValue("id")); w.indexed(item) {
			reply(rw, http.StatusOK, w.tree(w.items[item], w.story(w.items[item])))
		} else {
			reply(rw, http.StatusNotFound, map[string]any{"error": "Not Found", "status": 404})
		}
	})
	mux.HandleFunc("/api/v1/users/{name}", func(rw http.ResponseWriter, r *http.Request) {
		if name := r.PathValue("name"); w.hasUser(name) {
			reply(rw, http.StatusOK, map[string]any{"username": name, "karma": 1})
		} else {
			http.Error(rw, "<html>Internal Server Error</html>", http.StatusInternalServerError)
		}
	})
	mux.Handle("/api/v1/search", w.search(func(h hit) int64 { return int64(h.Points) }))
	mux.Handle("/api/v1/search_by_date", w.search(func(h hit) int64 { return h.Time }))
	return getOnly(mux)
}

func (w *World) indexed(id hackernews.ID) bool {
	it, ok := w.items[id]
	return ok && it.Live() && !w.Unindexed[id]
}

func (w *World) story(it hackernews.Item) hackernews.ID {
	for range w.items { // bounds a circle of parents
		parent, ok := w.items[max(it.Parent, it.Poll)]
		if !ok {
			break
		}
		it = parent
	}
	return it.ID
}

// fields are common to a tree's nodes and to hits.
type fields struct {
	Author string        `json:"author"`
	Time   int64         `json:"created_at_i"`
	Title  string        `json:"title,omitempty"`
	URL    string        `json:"url,omitempty"`
	Points int           `json:"points,omitempty"`
	Parent hackernews.ID `json:"parent_id,omitempty"`
	Story  hackernews.ID `json:"story_id"`
}

func fieldsOf(it hackernews.Item, story hackernews.ID) fields {
	return fields{it.By, it.Time, it.Title, it.URL, it.Score, max(it.Parent, it.Poll), story}
}

type node struct {
	fields
	ID       hackernews.ID   `json:"id"`
	Type     hackernews.Type `json:"type"`
	Text     string          `json:"text,omitempty"`
	Children []node          `json:"children"`
}

func (w *World) tree(it hackernews.Item, story hackernews.ID) node {
	n := node{fieldsOf(it, story), it.ID, it.Type, it.Text, []node{}}
	for _, kid := range slices.Sorted(slices.Values(it.Kids)) {
		if w.indexed(kid) {
			n.Children = append(n.Children, w.tree(w.items[kid], story))
		}
	}
	return n
}

type hit struct {
	fields
	ID          hackernews.ID `json:"objectID,string"`
	StoryText   string        `json:"story_text,omitempty"`
	CommentText string        `json:"comment_text,omitempty"`
	Comments    *int          `json:"num_comments,omitempty"`
	Tags        []string      `json:"_tags"`
}

func (w *World) tags(it hackernews.Item) []string {
	tags := []string{string(it.Type), "author_" + it.By, fmt.Sprint("story_", w.story(it))}
	if it.Type == hackernews.Story {
		tags = append(tags, "front_page")
	}
	for prefix, tag := range map[string]string{"Ask HN": "ask_hn", "Show HN": "show_hn"} {
		if strings.HasPrefix(it.Title, prefix) {
			tags = append(tags, tag)
		}
	}
	return tags
}

func (w *World) search(rank func(hit) int64) http.HandlerFunc {
	return func(rw http.ResponseWriter, r *http.Request) {
		if complaint := refusal(r); complaint != "" {
			reply(rw, http.StatusBadRequest, map[string]any{"code": 400, "message": complaint})
			return
		}
		found, matches := []hit{}, matcher(r)
		for _, it := range w.items {
			h := hit{fields: fieldsOf(it, w.story(it)), ID: it.ID, StoryText: it.Text, Comments: it.Descendants, Tags: w.tags(it)}
			if it.Type == hackernews.Comment {
				h.StoryText, h.CommentText = "", it.Text
			}
			if w.indexed(it.ID) && matches(h) {
				found = append(found, h)
			}
		}
		slices.SortFunc(found, func(a, b hit) int { return cmp.Or(cmp.Compare(rank(b), rank(a)), cmp.Compare(b.ID, a.ID)) })

		number := func(name string, fallback int) int {
			n, _ := strconv.Atoi(r.FormValue(name))
			return min(cmp.Or(max(n, 0), fallback), hackernews.MaxHits)
		}
		size, page := number("hitsPerPage", 20), number("page", 0)
		if size*page >= hackernews.MaxHits {
			reply(rw, http.StatusOK, map[string]any{"hits": []hit{}, "nbHits": 0, "message": "you can only fetch the 1000 hits for this query"})
			return
		}
		reach := min(len(found), hackernews.MaxHits)
		reply(rw, http.StatusOK, map[string]any{
			"hits": found[min(size*page, reach):min(size*(page+1), reach)], "nbHits": len(found),
			"page": page, "nbPages": (reach + size - 1) / size, "hitsPerPage": size,
		})
	}
}

var (
	tagGroup      = regexp.MustCompile(`\([^)]*\)|[^,()]+`)
	numericFilter = regexp.MustCompile(`(\w+)([<>]=?|=)(-?\d+)`)
	word          = regexp.MustCompile(`[\pL\pN_]+|[+#$]`)
)

// refusal says why a search gets a 400, or nothing.
func refusal(r *http.Request) string {
	for _, filter := range numericFilter.FindAllStringSubmatch(r.FormValue("numericFilters"), -1) {
		if filter[1] != "created_at_i" {
			return fmt.Sprintf("invalid numeric attribute(%s), attribute not specified in numericAttributesForFiltering setting", filter[1])
		}
	}
	if len(r.FormValue("query")) > hackernews.MaxQuery {
		return "the query is too long"
	}
	return ""
}

// matcher returns the test for a request's tags, numericFilters and query.
func matcher(r *http.Request) func(hit) bool {
	var tests []func(hit) bool
	for _, group := range tagGroup.FindAllString(r.FormValue("tags"), -1) {
		choices := strings.Split(strings.Trim(group, "()"), ",")
		tests = append(tests, func(h hit) bool {
			return slices.ContainsFunc(h.Tags, func(tag string) bool { return slices.Contains(choices, tag) })
		})
	}
	for _, filter := range numericFilter.FindAllStringSubmatch(r.FormValue("numericFilters"), -1) {
		bound, _ := strconv.ParseInt(filter[3], 10, 64)
		tests = append(tests, func(h hit) bool {
			return strings.ContainsRune(filter[2], rune("<=>"[cmp.Compare(h.Time, bound)+1]))
		})
	}
	urlOnly := r.FormValue("restrictSearchableAttributes") == "url"
	if query := words(r.FormValue("query")); len(query) > 0 {
		tests = append(tests, func(h hit) bool {
			text := h.URL
			if !urlOnly {
				text = strings.Join([]string{h.URL, h.Title, h.StoryText, h.CommentText, h.Author}, " ")
			}
			return hasWords(words(text), query)
		})
	}
	return func(h hit) bool {
		return !slices.ContainsFunc(tests, func(test func(hit) bool) bool { return !test(h) })
	}
}

func words(text string) []string { return word.FindAllString(strings.ToLower(text), -1) }

// hasWords reports whether text has every word of a query, in any order. The last may be a word's start.
func hasWords(text, query []string) bool {
	last := len(query) - 1
	for _, wanted := range query[:last] {
		if !slices.Contains(text, wanted) {
			return false
		}
	}
	return slices.ContainsFunc(text, func(w string) bool { return strings.HasPrefix(w, query[last]) })
}
