package hackernews

import (
	"context"
	"slices"
)

// maxWalk is the most items that one thread takes from Firebase. The largest
// threads have about 10,000.
const maxWalk = 50_000

// Thread returns root with its replies, and whether that is all of them. Root
// must be fresh from [Client.Item].
//
// It takes the cheapest route that proves complete: Algolia's tree, which stops
// at removed comments; then search; then Firebase, one request a comment.
func (c *Client) Thread(ctx context.Context, root Item) (t *Thread, complete bool) {
	t, complete = c.replies(ctx, root)
	options, _ := c.Items(ctx, root.Parts)
	for _, option := range options {
		if option == nil {
			complete = false
		} else {
			t.Options = append(t.Options, *option)
		}
	}
	return t, complete
}

func (c *Client) replies(ctx context.Context, root Item) (*Thread, bool) {
	comments := commentSet{}
	enough := func() bool {
		return root.Descendants != nil && comments.under(root).Count() >= *root.Descendants
	}
	if len(root.Kids) == 0 && (root.Descendants == nil || enough()) {
		return comments.under(root), true
	}
	// Without a count to compare with, Algolia only covers for Firebase's gaps.
	if tree, _ := c.tree(ctx, root.ID); tree != nil {
		tree.addReplies(comments)
	}
	if root.Descendants != nil && !enough() {
		c.addSearched(ctx, comments, root.ID)
		c.addParents(ctx, comments, root.ID)
	}
	complete := enough() || c.walk(ctx, comments, root) || enough()
	return comments.under(root), complete
}

// indexedThread is the thread when Firebase has nothing to give. With no count
// to compare with, it is complete only if search had its say.
func (c *Client) indexedThread(ctx context.Context, tree *node) (*Thread, bool) {
	root, comments := tree.item(), commentSet{}
	tree.addReplies(comments)
	if root.Type == Comment {
		// A reply whose parent was removed may belong under this comment, or not.
		complete := c.addSearched(ctx, comments, tree.Story) &&
			!slices.ContainsFunc(comments.absentParents(tree.Story), func(id ID) bool { return id > root.ID })
		return comments.under(root), complete
	}
	// Only Firebase has a poll's options.
	complete := c.addSearched(ctx, comments, root.ID) && root.Type != Poll
	t := comments.under(root)
	if complete && root.Type == Story {
		t.Descendants = new(t.Count())
	}
	return t, complete
}

// addSearched adds a story's comments, and reports whether the search ran to its end.
func (c *Client) addSearched(ctx context.Context, comments commentSet, story ID) bool {
	for hits, err := range c.SearchAll(ctx, Query{Tags: []Tag{Tag(Comment)}, Stories: []ID{story}}) {
		if err != nil {
			return false
		}
		comments.addHits(hits)
	}
	return true
}

// addParents adds the removed comments that hold live replies, as far as Firebase has them.
func (c *Client) addParents(ctx context.Context, comments commentSet, root ID) {
	asked := map[ID]bool{}
	for range MaxDepth {
		absent := slices.DeleteFunc(comments.absentParents(root), func(id ID) bool { return asked[id] })
		if len(absent) == 0 {
			return
		}
		parents, _ := c.Items(ctx, absent)
		for i, parent := range parents {
			asked[absent[i]] = true
			if parent != nil {
				comments[parent.ID] = *parent
			}
		}
	}
}

// walk adds everything under root in Firebase, and reports whether nothing was lacking.
func (c *Client) walk(ctx context.Context, comments commentSet, root Item) bool {
	complete, seen := true, map[ID]bool{root.ID: true}
	for level := []Item{root}; len(level) > 0; {
		var ids []ID
		for _, parent := range level {
			for _, id := range parent.Kids {
				if !seen[id] {
					seen[id] = true
					ids = append(ids, id)
				}
			}
		}
		if len(seen) > maxWalk {
			return false
		}
		items, _ := c.Items(ctx, ids)
		level = nil
		for _, it := range items {
			if it == nil {
				complete = false
				continue
			}
			comments[it.ID] = *it
			level = append(level, *it)
		}
	}
	return complete
}
