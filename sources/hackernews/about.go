package hackernews

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/memo"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// Queries returns the searches that, between them, find every story that links
// to the article. They match words, so they find longer addresses too.
//
// An escape changes the words, so there is a search for each usual way to write one.
func (a Article) Queries() []Query {
	address, route, _ := strings.Cut(string(a), "#")
	address, params, _ := strings.Cut(address, "?")
	site, path, _ := strings.Cut(address, "/")
	paths := []string{path}
	if ref, err := link.Parse("https://example.org/" + path); err == nil {
		paths = append(paths, ref.URL.Path()[1:], sources.EscapePath(path))
	}
	var queries []Query
	for _, path := range paths {
		text := searchText(site + "/" + path + " " + plainWords(params+"&"+route))
		if !slices.ContainsFunc(queries, func(q Query) bool { return q.Text == text }) {
			queries = append(queries, Query{Text: text, InURL: true, Tags: []Tag{Tag(Story), Tag(Job)}})
		}
	}
	return queries
}

var plainWord = memo.Regexp(`^[\w.-]+$`)

// plainWords returns the names and values of a query that have only one spelling.
func plainWords(params string) string {
	words := strings.FieldsFunc(params, func(r rune) bool { return strings.ContainsRune("&=/!", r) })
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return !plainWord().MatchString(word) }), " ")
}

// operator is what Algolia would take for a phrase, or for a word to exclude.
var operator = memo.Regexp(`["\s]+-*`)

// searchText makes a query of an address. One that is too long loses its last words.
func searchText(address string) string {
	text := strings.TrimRight(operator().ReplaceAllString(address, " "), "/ ")
	if len(text) > MaxQuery {
		text = text[:max(strings.LastIndexAny(text[:MaxQuery], "/-. "), 0)]
	}
	return text
}

// ErrCrowded says that a search had more hits than it was allowed to page through.
var ErrCrowded = errors.New("too many stories have those words in their address")

// Stories returns the stories that link to the articles that are wanted, among
// those that q finds in so many requests. With [ErrCrowded] they are the newest.
func (c *Client) Stories(ctx context.Context, q Query, requests int, wanted func(Article) bool) ([]Hit, error) {
	var stories []Hit
	pages := 0
	for hits, err := range c.SearchAll(ctx, q) {
		if err != nil {
			return stories, err
		}
		pages++
		for _, hit := range hits {
			if wanted(hit.Article()) {
				stories = append(stories, hit)
			}
		}
		// Pages overlap by a second, so a full one may yield a few hits less.
		if pages >= requests && len(hits) > MaxHits*9/10 {
			return stories, ErrCrowded
		}
	}
	return stories, nil
}

// An About is the stories that link to an article: the document that is archived.
type About struct {
	Article Article `json:"article"`
	Stories []Item  `json:"stories"` // by id, without their text
}

// NewAbout takes each of the stories once.
func NewAbout(article Article, stories []Hit) About {
	about := About{Article: article, Stories: []Item{}}
	for _, story := range stories {
		story.Text = ""
		about.Stories = append(about.Stories, story.Item)
	}
	slices.SortFunc(about.Stories, func(a, b Item) int { return cmp.Compare(a.ID, b.ID) })
	about.Stories = slices.CompactFunc(about.Stories, func(a, b Item) bool { return a.ID == b.ID })
	return about
}

// ParseAbout reads what [About.Document] wrote.
func ParseAbout(document []byte) (About, error) {
	var about About
	if json.Unmarshal(document, &about) != nil || about.Article == "" {
		return About{}, errors.New("not a list of Hacker News stories")
	}
	return about, nil
}

// Document returns the stories as JSON.
func (a About) Document() []byte { return sources.Document(a) }

// SearchURL returns the key that the article's [About] is kept under.
func (a Article) SearchURL() link.URL {
	// With its slashes, a takedown's pattern for the article matches the key too.
	query := strings.ReplaceAll(url.QueryEscape(string(a)), "%2F", "/")
	if len(query) > link.MaxURLLength/2 {
		query = fmt.Sprintf("%x", sha256.Sum256([]byte(a)))
	}
	return link.URL(algoliaAPI + "search?restrictSearchableAttributes=url&query=" + query)
}
