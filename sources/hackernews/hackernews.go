// Package hackernews answers for Hacker News through its two APIs, and never
// loads the site, which blocks an address after a few pages.
//
// A verdict comes from Firebase and a thread from Algolia; each stands in for
// the other. [Source] serves the engine, [Client] makes typed calls, and
// [Thread] is the archived document.
package hackernews

import (
	"context"
	"errors"
	"fmt"

	"github.com/holdfast/holdfast/internal/memo"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// Name is the source's name, and the Via of its findings.
const Name = "hackernews"

// unissuedMargin is how far past maxitem an id must be to count as never
// issued. It is about two hours of posting.
const unissuedMargin = 1000

// pageRows is how many items the site shows on one page of a list.
const pageRows = 30

// Source is the Hacker News source. Use one for one run.
type Source struct {
	shared  *Client
	maxItem memo.Memo[struct{}, ID]
	places  memo.Memo[ID, place]
}

// New returns the source.
func New() *Source { return &Source{shared: NewClient(nil)} }

// Info implements [sources.Source].
func (s *Source) Info() sources.Info {
	return sources.Info{Name: Name, Links: "Hacker News items, users and lists", APIs: APIs()}
}

// client asks through f, and shares what the run has learned of outages.
func (s *Source) client(f sources.Fetcher) *Client {
	return &Client{f, s.shared.firebase, s.shared.algolia}
}

// Resolve implements [sources.Source].
func (s *Source) Resolve(ctx context.Context, f sources.Fetcher, batch sources.Batch) ([]sources.Answer, error) {
	c := s.client(f)
	return sources.Each(batch, func(key link.URL) (sources.Answer, error) {
		switch path, id := key.Path(), key.Query().Get("id"); path {
		case "/item":
			return s.item(ctx, c, parseID(id), batch.Keep)
		case "/user", "/submitted", "/threads":
			return user(ctx, c, path, id, batch.Keep)
		default:
			return list(ctx, c, path, batch.Keep)
		}
	}), nil
}

func (s *Source) item(ctx context.Context, c *Client, id ID, keep bool) (sources.Answer, error) {
	if id == 0 {
		return sources.Answer{Finding: link.Because(link.NeverIssued, "the id is not an item number")}, nil
	}
	var thread func() (*Thread, bool)
	it, err := c.Item(ctx, id)
	switch {
	case it == nil:
		tree, treeErr := c.tree(ctx, id)
		if tree == nil {
			if err = errors.Join(err, treeErr); err != nil {
				return sources.Answer{}, err
			}
			return s.absentItem(ctx, c, id)
		}
		if tree.item().Deleted {
			return firebaseSays(link.APIUnclear, "Algolia has only a blank"), nil
		}
		thread = func() (*Thread, bool) { return c.indexedThread(ctx, tree) }
	case it.Deleted:
		return firebaseSays(link.Deleted, ""), nil
	case it.Dead:
		return firebaseSays(link.Flagged, ""), nil
	default:
		thread = func() (*Thread, bool) { return c.Thread(ctx, *it) }
	}
	answer := firebaseSays(link.OK, "")
	if keep {
		t, complete := thread()
		t.Context = c.context(ctx, t.Item)
		answer.Document, answer.Partial = t.Document(), !complete
	}
	return answer, nil
}

// absentItem judges an id that neither API has. Ids are dense and both APIs can
// lag, so only one well past the newest is known to be wrong.
func (s *Source) absentItem(ctx context.Context, c *Client, id ID) (sources.Answer, error) {
	newest, err := s.maxItem.Get(struct{}{}, func() (ID, error) { return c.MaxItem(ctx) })
	if err != nil {
		return sources.Answer{}, err
	}
	if newest > 0 && id-unissuedMargin > newest {
		return firebaseSays(link.NeverIssued, "the id is past the newest item"), nil
	}
	return firebaseSays(link.APIUnclear, "neither API has the item yet"), nil
}

func user(ctx context.Context, c *Client, path, name string, keep bool) (sources.Answer, error) {
	account, err := c.User(ctx, name)

	if account == nil {
		var indexErr error
		if account, indexErr = c.indexedUser(ctx, name); account == nil {
			return firebaseSays(link.NotFound, "no such user, or one who never posted"), errors.Join(err, indexErr)
		}
	}
	answer := firebaseSays(link.OK, "")
	if !keep {
		return answer, nil
	}
	document := struct {
		*User
		Items []Hit `json:"items,omitempty"`
	}{User: account}
	if path != "/user" {
		q := Query{Author: name, Tags: []Tag{Tag(Story), Tag(Poll)}, Limit: pageRows}
		if path == "/threads" {
			q.Tags = []Tag{Tag(Comment)}
		}
		document.Items, err = c.Search(ctx, q)
		answer.Partial = err != nil
	}
	answer.Document = sources.Document(document)
	return answer, nil
}

func list(ctx context.Context, c *Client, path string, keep bool) (sources.Answer, error) {
	page, answer := listPages[path], firebaseSays(link.OK, "")
	ids, err := c.List(ctx, page.list)
	if err != nil {
		// Search shows that the list lives, but knows nothing of its ranks.
		if hits, _ := c.Search(ctx, Query{Tags: []Tag{page.tag}, Limit: 1}); len(hits) == 0 {
			return sources.Answer{}, err
		}
		answer.Partial = keep
	}
	if keep {
		items, err := c.Items(ctx, ids[:min(len(ids), pageRows)])
		answer.Partial = answer.Partial || err != nil
		answer.Document = Ranking{page.list, ids, items}.Document()
	}
	return answer, nil
}

// A place is where an item hangs.
type place struct {
	parent          ID // 0 for a story, and for an id that no item has
	removed, isLeaf bool
}

// HasAnchor implements [sources.Anchorer] for fragments that name a comment.
func (s *Source) HasAnchor(ctx context.Context, f sources.Fetcher, key link.URL, fragment string) (bool, error) {
	page, id := parseID(key.Query().Get("id")), AnchorOf(fragment)
	if key.Path() != "/item" || id == 0 {
		return false, fmt.Errorf("no API knows of #%s", fragment)
	}
	c := s.client(f)
	for depth := range MaxDepth {
		if id == page || id == 0 {
			return id == page, nil
		}
		at, err := s.places.Get(id, func() (place, error) { return c.place(ctx, id) })
		// The page keeps a row for a removed comment only to hold its replies.
		if err != nil || depth == 0 && at.removed && at.isLeaf {
			return false, err
		}
		id = at.parent
	}
	return false, fmt.Errorf("#%s is more than %d replies deep", fragment, MaxDepth)
}

func (c *Client) place(ctx context.Context, id ID) (place, error) {
	it, err := c.Item(ctx, id)
	if it != nil {
		return place{max(it.Parent, it.Poll), !it.Live(), len(it.Kids) == 0}, nil
	}
	tree, treeErr := c.tree(ctx, id)
	if tree != nil {
		return place{parent: tree.Parent}, nil
	}
	return place{}, errors.Join(err, treeErr)
}
