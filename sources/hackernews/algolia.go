package hackernews

import (
	"context"
	"net/http"
	"net/url"

	"github.com/holdfast/holdfast/sources"
)

// A node is an item in Algolia's tree.
type node struct {
	ID       ID     `json:"id"`
	Type     Type   `json:"type"`
	Author   string `json:"author"`
	Time     int64  `json:"created_at_i"`
	Title    string `json:"title"`
	URL      string `json:"url"`
	Text     string `json:"text"`
	Points   int    `json:"points"`
	Parent   ID     `json:"parent_id"`
	Story    ID     `json:"story_id"`
	Children []node `json:"children"`
}

// tree returns an item with its replies, but for removed comments and all under
// them. It returns nil for an item that is unknown, removed or not yet indexed.
func (c *Client) tree(ctx context.Context, id ID) (*node, error) {
	resp, err := c.algolia.fetch(ctx, c.fetcher, algoliaAPI+"items/"+id.String())
	if err != nil || resp.Status == http.StatusNotFound {
		return nil, err
	}
	var root node
	if resp.Decode(&root) != nil || root.ID != id {
		return nil, resp.Unexpected()
	}
	return &root, nil
}

// IndexedItem stands in for [Client.Item] where Firebase has a gap. It returns nil unless Algolia has the item.
func (c *Client) IndexedItem(ctx context.Context, id ID) (*Item, error) {
	tree, err := c.tree(ctx, id)
	if tree == nil || tree.item().Deleted {
		return nil, err
	}
	return new(tree.item()), nil
}

func (n *node) item() Item {
	it := Item{ID: n.ID, Type: n.Type, By: n.Author, Time: n.Time, Title: n.Title, URL: n.URL, Text: n.Text, Parent: n.Parent}
	if n.Type == Comment {
		// Old trees keep a blank node for a deleted comment.
		it.Deleted = n.Author == "" && n.Text == ""
	} else {
		it.Score = n.Points
	}
	return it
}

// addReplies puts every comment under n into comments.
func (n *node) addReplies(comments commentSet) {
	for i := range n.Children {
		if child := &n.Children[i]; child.Type != PollOption {
			child.Parent = n.ID
			comments[child.ID] = child.item()
			child.addReplies(comments)
		}
	}
}

// indexedUser returns nil for a name that Algolia does not have.
func (c *Client) indexedUser(ctx context.Context, name string) (*User, error) {
	// An unknown name gets a 500, so that is neither retried nor counted as an outage.
	resp, err := c.fetcher.Fetch(ctx, sources.Request{URL: algoliaAPI + "users/" + url.PathEscape(name), Once: true})
	if err != nil || resp.Status == http.StatusNotFound || resp.Status == http.StatusInternalServerError {
		return nil, err
	}
	var user struct {
		Name  string `json:"username"`
		About string `json:"about"`
		Karma int    `json:"karma"`
	}
	if resp.Decode(&user) != nil || user.Name != name {
		return nil, resp.Unexpected()
	}
	return &User{ID: user.Name, About: user.About, Karma: user.Karma}, nil
}
