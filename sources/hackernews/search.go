package hackernews

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// MaxHits is the most that Algolia gives for one query, however it is paged.
const MaxHits = 1000

// MaxQuery is the most bytes of text that Algolia takes in a query.
const MaxQuery = 512

// ErrIncomplete says that more hits share one second than a query can return.
var ErrIncomplete = errors.New("the search cannot be completed")

// A Tag is a type of item, as in Tag(Story), or one of the constants.
type Tag string

const (
	AskHN     Tag = "ask_hn"
	ShowHN    Tag = "show_hn"
	FrontPage Tag = "front_page"
)

// A Query selects live items. Its zero fields select everything. The time is the
// only number that Algolia filters by: it refuses a filter on points or comments.
type Query struct {
	Text    string // words, matched without tolerance for typos; quotes make a phrase
	InURL   bool   // match Text against the story's URL alone
	Tags    []Tag  // any of them
	Author  string
	Stories []ID // any of these stories, and their comments
	// Since and Until bound the time of posting, to the second. Until is excluded.
	Since, Until time.Time
	Limit        int // for [Client.Search]; zero means [MaxHits]
	// Best has [Client.Search] give the most relevant hits, with the most points, and not the newest.
	Best bool
}

func (q Query) encode() (string, error) {
	var tags, filters []string
	if len(q.Tags) > 0 {
		tags = append(tags, anyOf("", q.Tags))
	}
	if len(q.Stories) > 0 {
		tags = append(tags, anyOf("story_", q.Stories))
	}
	if q.Author != "" {
		// A tag has no escapes, so a comma would start another one.
		if !IsUserName(q.Author) {
			return "", fmt.Errorf("%q is not a Hacker News user name", q.Author)
		}
		tags = append(tags, "author_"+q.Author)
	}
	if !q.Since.IsZero() {
		filters = append(filters, fmt.Sprint("created_at_i>=", q.Since.Unix()))
	}
	if !q.Until.IsZero() {
		filters = append(filters, fmt.Sprint("created_at_i<", q.Until.Unix()))
	}
	params := url.Values{"hitsPerPage": {strconv.Itoa(cmp.Or(q.Limit, MaxHits))}}
	if len(tags) > 0 {
		params.Set("tags", strings.Join(tags, ","))
	}
	if len(filters) > 0 {
		params.Set("numericFilters", strings.Join(filters, ","))
	}
	if q.Text != "" {
		params.Set("query", q.Text)
		params.Set("typoTolerance", "false")
	}
	if q.InURL {
		params.Set("restrictSearchableAttributes", "url")
	}
	return params.Encode(), nil
}

func anyOf[T Tag | ID](prefix string, values []T) string {
	tags := make([]string, len(values))
	for i, value := range values {
		tags[i] = prefix + fmt.Sprint(value)
	}
	if len(tags) == 1 {
		return tags[0]
	}
	return "(" + strings.Join(tags, ",") + ")"
}

// A Hit is an item found by search. It has no Kids.
type Hit struct {
	Item
	Story ID `json:"story,omitempty"` // the thread that it is in; a story's own id
}

type rawHit struct {
	ID          json.Number `json:"objectID"`
	Author      string      `json:"author"`
	Time        int64       `json:"created_at_i"`
	Title       string      `json:"title"`
	URL         string      `json:"url"`
	StoryText   string      `json:"story_text"`
	CommentText string      `json:"comment_text"`
	JobText     string      `json:"job_text"`
	Points      int         `json:"points"`
	Comments    *int        `json:"num_comments"`
	Parent      ID          `json:"parent_id"`
	Story       ID          `json:"story_id"`
	Tags        []Type      `json:"_tags"`
}

func (r *rawHit) hit() Hit {
	it := Item{
		ID: parseID(r.ID.String()), By: r.Author, Time: r.Time, Title: r.Title, URL: r.URL,
		Text: cmp.Or(r.CommentText, r.StoryText, r.JobText), Parent: r.Parent,
	}
	for _, kind := range []Type{Story, Job, Poll, PollOption, Comment} {
		if slices.Contains(r.Tags, kind) {
			it.Type = kind
		}
	}
	switch it.Type {
	case Comment:
		return Hit{it, r.Story}
	case PollOption:
		it.Score, it.Poll, it.Parent = r.Points, r.Parent, 0
		return Hit{it, cmp.Or(r.Story, it.Poll)}
	}
	it.Score, it.Descendants = r.Points, r.Comments
	return Hit{it, it.ID}
}

// Search returns the newest hits, with one request.
func (c *Client) Search(ctx context.Context, q Query) ([]Hit, error) {
	params, err := q.encode()
	if err != nil {
		return nil, err
	}
	endpoint := "search_by_date?"
	if q.Best {
		endpoint = "search?"
	}
	resp, err := c.algolia.fetch(ctx, c.fetcher, algoliaAPI+endpoint+params)
	if err != nil {
		return nil, err
	}
	var page struct {
		Hits    []rawHit `json:"hits"`
		Message string   `json:"message"` // a complaint, sent with a 200 and no hits
	}
	if resp.Decode(&page) != nil || page.Hits == nil || page.Message != "" {
		return nil, resp.Unexpected()
	}
	hits := make([]Hit, len(page.Hits))
	for i := range page.Hits {
		hits[i] = page.Hits[i].hit()
		// A hit from outside the window would send SearchAll round in circles.
		if hits[i].ID == 0 || !q.Until.IsZero() && hits[i].Time >= q.Until.Unix() {
			return nil, resp.Unexpected()
		}
	}
	return hits, nil
}

// SearchAll yields every hit once, newest first, a request's worth at a time.
// An error ends it. If that is [ErrIncomplete], all other hits were yielded first.
//
// To resume, set Until to one second after the last hit's time.
func (c *Client) SearchAll(ctx context.Context, q Query) iter.Seq2[[]Hit, error] {
	return func(yield func([]Hit, error) bool) {
		window := q
		window.Limit, window.Best = 0, false
		var incomplete error
		var previous map[ID]bool // windows overlap by a second
		for {
			hits, err := c.Search(ctx, window)
			if err != nil {
				yield(nil, err)
				return
			}
			var fresh []Hit
			current := make(map[ID]bool, len(hits))
			for _, hit := range hits {
				if !previous[hit.ID] && !current[hit.ID] {
					fresh = append(fresh, hit)
				}
				current[hit.ID] = true
			}
			if len(fresh) > 0 && !yield(fresh, nil) {
				return
			}
			if len(hits) < MaxHits {
				break
			}
			oldest := time.Unix(slices.MinFunc(hits, func(a, b Hit) int { return cmp.Compare(a.Time, b.Time) }).Time, 0)
			next := oldest.Add(time.Second)
			if next.Unix() == window.Until.Unix() {
				incomplete = fmt.Errorf("%w: %d hits or more at %s", ErrIncomplete, MaxHits, oldest.UTC().Format(time.RFC3339))
				next = oldest
			}
			window.Until, previous = next, current
		}
		if incomplete != nil {
			yield(nil, incomplete)
		}
	}
}
