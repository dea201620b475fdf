package saved

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources/hackernews"
)

// Addresses returns ref, and the pages that it has been found to move to.
func (p Pages) Addresses(ref link.Ref) ([]link.Ref, error) {
	known, err := p.Store.Link(ref.URL)
	addresses := []link.Ref{ref}
	for _, change := range known.History {
		moved := link.Ref{URL: change.MovedTo}
		if moved.URL != "" && hackernews.ArticleOf(ref).MayBe(hackernews.ArticleOf(moved)) && !slices.Contains(addresses, moved) {
			addresses = append(addresses, moved)
		}
	}
	return addresses, err
}

// Discussions returns the Hacker News stories that are known to link to a page, the most discussed first.
func (p Pages) Discussions(ref link.Ref) ([]hackernews.Item, error) {
	addresses, err := p.Addresses(ref)
	if err != nil {
		return nil, err
	}
	var stories []hackernews.Item
	for _, address := range addresses {
		more, err := p.StoriesAbout(hackernews.ArticleOf(address))
		if err != nil && !errors.Is(err, storage.ErrDamaged) {
			return nil, err
		}
		stories = append(stories, more...)
	}
	slices.SortFunc(stories, func(a, b hackernews.Item) int {
		return cmp.Or(cmp.Compare(b.CommentCount(), a.CommentCount()), cmp.Compare(b.Score, a.Score), cmp.Compare(a.ID, b.ID))
	})
	return slices.CompactFunc(stories, func(a, b hackernews.Item) bool { return a.ID == b.ID }), nil
}

// StoriesAbout returns what the last search for an article found.
func (p Pages) StoriesAbout(article hackernews.Article) ([]hackernews.Item, error) {
	kept, found, err := p.Store.Newest(article.SearchURL(), storage.Good, time.Time{})
	if !found || kept.Via != hackernews.Name {
		return nil, err
	}
	document, err := p.Store.Content(kept.Record, maxDocument)
	if err != nil {
		return nil, err
	}
	about, err := hackernews.ParseAbout(document)
	if err != nil {
		return nil, nil // another tool's capture of the same address
	}
	return about.Stories, nil
}
