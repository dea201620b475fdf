package hackernews

import (
	"strconv"
	"strings"

	"github.com/holdfast/holdfast/link"
)

// An ID numbers an item. All types of item share one counter.
type ID int64

func (id ID) String() string { return strconv.FormatInt(int64(id), 10) }

// URL returns the item's page, which is also the key that its thread is archived under.
func (id ID) URL() link.URL { return link.URL(ThreadPrefix + id.String()) }

// APIURL returns the item's address in Firebase, which is the key that it is kept under without its replies.
func (id ID) APIURL() link.URL { return link.URL(ItemPrefix + id.String() + ".json") }

// The starts of every [ID.URL] and of every [ID.APIURL].
const (
	ThreadPrefix = site + "/item?id="
	ItemPrefix   = firebaseAPI + "item/"
)

// ItemAt returns the item that any spelling of a thread's URL names, or 0.
func ItemAt(u link.URL) ID {
	target, _ := new(Source).Match(link.Ref{URL: u})
	return parseID(strings.TrimPrefix(string(target.Key), ThreadPrefix))
}

// A Type is a type of item. Ask HN and Show HN posts are stories.
type Type string

const (
	Story      Type = "story"
	Comment    Type = "comment"
	Job        Type = "job"
	Poll       Type = "poll"
	PollOption Type = "pollopt"
)

// An Item has Firebase's fields, whichever API it came from. Only ID is certain.
type Item struct {
	ID     ID     `json:"id"`
	Type   Type   `json:"type,omitempty"`
	By     string `json:"by,omitempty"`
	Time   int64  `json:"time,omitempty"` // seconds since 1970
	Title  string `json:"title,omitempty"`
	URL    string `json:"url,omitempty"`
	Text   string `json:"text,omitempty"` // a stranger's HTML; see [PlainText]
	Score  int    `json:"score,omitempty"`
	Parent ID     `json:"parent,omitempty"`
	Poll   ID     `json:"poll,omitempty"`
	Parts  []ID   `json:"parts,omitempty"`
	Kids   []ID   `json:"kids,omitempty"`
	// Descendants counts the live comments. Comments and dead stories have no count.
	Descendants *int `json:"descendants,omitempty"`
	Dead        bool `json:"dead,omitempty"`
	Deleted     bool `json:"deleted,omitempty"`
}

// Live reports whether readers can see the item.
func (it *Item) Live() bool { return !it.Dead && !it.Deleted }

// CommentCount returns Descendants, or 0 for an item that has no count.
func (it *Item) CommentCount() int {
	if it.Descendants == nil {
		return 0
	}
	return *it.Descendants
}

// A User is an account that has posted.
type User struct {
	ID      string `json:"id"`
	Created int64  `json:"created,omitempty"`
	Karma   int    `json:"karma"`
	About   string `json:"about,omitempty"` // a stranger's HTML
}
