package hackernews

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// A List is one of the site's rankings.
type List string

const (
	TopStories  List = "top"
	NewStories  List = "new"
	BestStories List = "best"
	AskStories  List = "ask"
	ShowStories List = "show"
	JobStories  List = "job"
)

// Lists returns every list.
func Lists() []List {
	return []List{TopStories, NewStories, BestStories, AskStories, ShowStories, JobStories}
}

// APIURL returns the list's address in Firebase, which is the key that a collection keeps its [Ranking] under.
func (l List) APIURL() link.URL { return link.URL(firebaseAPI + l + "stories.json") }

// URL returns the list's page, which is the key that its [Ranking] is archived under when it is cited.
func (l List) URL() link.URL {
	for path, page := range listPages {
		if page.list == l {
			return link.URL(site + path)
		}
	}
	return ""
}

// A Ranking is a list as it stood at one time: the document that is archived.
type Ranking struct {
	List List `json:"list"`
	IDs  []ID `json:"ids"` // in rank order
	// Items are those of the first IDs. One that could not be had is nil.
	Items []*Item `json:"items"`
}

// ErrNotRanking is returned by [ParseRanking] for other JSON.
var ErrNotRanking = errors.New("not a Hacker News list")

// ParseRanking reads what [Ranking.Document] wrote.
func ParseRanking(document []byte) (Ranking, error) {
	var r Ranking
	if json.Unmarshal(document, &r) != nil || !slices.Contains(Lists(), r.List) {
		return Ranking{}, ErrNotRanking
	}
	return r, nil
}

// Document returns the ranking as JSON.
func (r Ranking) Document() []byte { return sources.Document(r, "kids") }
