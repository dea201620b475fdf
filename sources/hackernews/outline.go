package hackernews

import (
	"cmp"
	"context"
	"html"
)

// A Context says where a comment that is read by itself was posted.
type Context struct {
	Story ID     `json:"story"`
	Title string `json:"title,omitempty"`
	URL   string `json:"url,omitempty"`
	// ParentBy is the author of the comment that it answers, if it answers one that can be read.
	ParentBy string `json:"parent_by,omitempty"`
}

// context follows a comment's parents up to its story. It returns nil if one of them cannot be had.
func (c *Client) context(ctx context.Context, comment Item) *Context {
	var found Context
	at := &comment
	for depth := 0; at.Parent != 0; depth++ {
		parent, _ := c.Item(ctx, at.Parent)
		if parent == nil {
			parent, _ = c.IndexedItem(ctx, at.Parent)
		}
		if parent == nil || depth == MaxDepth {
			return nil
		}
		if depth == 0 && parent.Type == Comment && parent.Live() {
			found.ParentBy = parent.By
		}
		at = parent
	}
	if at == &comment {
		return nil
	}
	found.Story, found.Title, found.URL = at.ID, at.Title, at.URL
	return &found
}

// Heading returns a story's title as text. A comment's names its author and its story.
func (t *Thread) Heading() string {
	if t.Title != "" {
		return oneLine(html.UnescapeString(t.Title))
	}
	heading := "A comment by " + cmp.Or(oneLine(t.By), "an unknown author")
	if t.Context != nil && t.Context.Title != "" {
		heading += " on “" + oneLine(html.UnescapeString(t.Context.Title)) + "”"
	}
	return heading
}

// Part returns the comment under t that has an id, with its replies and its context, or nil.
func (t *Thread) Part(id ID) *Thread {
	var part *Thread
	t.Walk(func(reply *Thread, _ int) {
		if reply.ID == id && reply.Readable() {
			part = reply
		}
	})
	if part == nil || part == t {
		return part
	}
	found := Context{Story: t.ID, Title: t.Title, URL: t.URL}
	if t.Context != nil {
		found = *t.Context
	}
	found.ParentBy = t.commenters()[part.Parent]
	return &Thread{Item: part.Item, Comments: part.Comments, Context: &found}
}

// commenters has an entry for each comment of the thread: its author, or "" if it cannot be read.
func (t *Thread) commenters() map[ID]string {
	authors := map[ID]string{}
	t.Walk(func(item *Thread, depth int) {
		if depth == 0 && item.Type != Comment {
			return
		}
		authors[item.ID] = ""
		if item.Readable() {
			authors[item.ID] = item.By
		}
	})
	return authors
}

// maxNesting is how deep an outline nests, since browsers and parsers bound a tree's depth.
const maxNesting = 100

// A Post is an item as a page shows it.
type Post struct {
	*Thread
	// Answers says whom a reply to a comment answers. It is empty for the others.
	Answers string
	// ByPoster says that the story's author wrote the comment.
	ByPoster bool
	Replies  []*Post
	// Below counts the replies at all depths.
	Below int
}

// Outline returns the thread for a page. Replies that are very deep follow one
// another in reading order, and only Answers tells their places.
func (t *Thread) Outline() *Post {
	authors := t.commenters()
	newPost := func(item *Thread) *Post {
		post := &Post{Thread: item, ByPoster: item != t && t.Type != Comment && item.By != "" && item.By == t.By}
		if author, isComment := authors[item.Parent]; isComment {
			post.Answers = cmp.Or(author, removedAuthor)
		}
		return post
	}
	var nest func(item *Thread, depth int) *Post
	nest = func(item *Thread, depth int) *Post {
		post := newPost(item)
		for _, reply := range item.Comments {
			if depth+1 < maxNesting {
				post.Replies = append(post.Replies, nest(reply, depth+1))
			} else {
				reply.Walk(func(deep *Thread, _ int) { post.Replies = append(post.Replies, newPost(deep)) })
			}
		}
		for _, reply := range post.Replies {
			post.Below += 1 + reply.Below
		}
		return post
	}
	root := nest(t, 0)
	if c := t.Context; c != nil && t.Parent != c.Story {
		root.Answers = cmp.Or(c.ParentBy, removedAuthor)
	}
	return root
}

const removedAuthor = "a removed comment"
