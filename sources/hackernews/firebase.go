package hackernews

import (
	"context"
	"net/url"

	"golang.org/x/sync/errgroup"

	"github.com/holdfast/holdfast/sources"
)

// fromFirebase returns nil for a null, and an error for a value that is not sound.
func fromFirebase[T any](ctx context.Context, c *Client, path string, sound func(*T) bool) (*T, error) {
	resp, err := c.firebase.fetch(ctx, c.fetcher, firebaseAPI+path+".json")
	if err != nil {
		return nil, err
	}
	var value *T
	if resp.Decode(&value) != nil || !sound(value) {
		return nil, resp.Unexpected()
	}
	return value, nil
}

// Item returns nil for an id that Firebase does not have, or not yet.
func (c *Client) Item(ctx context.Context, id ID) (*Item, error) {
	return fromFirebase(ctx, c, "item/"+id.String(), func(it *Item) bool { return it == nil || it.ID == id })
}

// Items is [Client.Item] for several ids at once, in their order. With an
// error, it still returns the items that it got.
func (c *Client) Items(ctx context.Context, ids []ID) ([]*Item, error) {
	items := make([]*Item, len(ids))
	var group errgroup.Group
	group.SetLimit(firebaseInFlight)
	for i, id := range ids {
		group.Go(func() (err error) {
			items[i], err = c.Item(ctx, id)
			return err
		})
	}
	return items, group.Wait()
}

// User returns nil for a name that is unknown or has never posted. Case matters.
func (c *Client) User(ctx context.Context, name string) (*User, error) {
	return fromFirebase(ctx, c, "user/"+url.PathEscape(name), func(u *User) bool { return u == nil || u.ID != "" })
}

// List returns a list's ids in rank order.
func (c *Client) List(ctx context.Context, list List) ([]ID, error) {
	return required[[]ID](ctx, c, url.PathEscape(string(list))+"stories")
}

// MaxItem returns the highest id so far.
func (c *Client) MaxItem(ctx context.Context) (ID, error) { return required[ID](ctx, c, "maxitem") }

func required[T any](ctx context.Context, c *Client, path string) (value T, err error) {
	found, err := fromFirebase(ctx, c, path, func(v *T) bool { return v != nil })
	if err != nil {
		return value, err
	}
	return *found, nil
}

// firebaseSays returns an answer that rests on Firebase, whose status is always 200.
var firebaseSays = (&sources.Response{Status: 200}).Answer
