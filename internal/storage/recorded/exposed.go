package recorded

import (
	"cmp"
	"context"
	"slices"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/storage/scratch"
	"github.com/holdfast/holdfast/link"
)

// ExposedWithout returns the addresses that would pass for public if the store lost the URLs that
// gone matches: those that lack the mark, and are known to be private only by way of these.
func ExposedWithout(ctx context.Context, store *storage.Reader, space *scratch.Space, gone func(url string) bool) (map[link.URL]bool, error) {
	now, err := Survey(ctx, store, space)
	if err != nil || now.doubted.Len() == 0 {
		return nil, err
	}
	then, err := survey(ctx, store, space, gone)
	if err != nil {
		return nil, err
	}
	exposed := map[link.URL]bool{}
	consider := func(u link.URL) error {
		if !now.doubted.Has(u) || then.doubted.Has(u) || u.HasSecret() {
			return nil
		}
		private, err := now.Address(u)
		if private {
			exposed[u] = true
		}
		return err
	}
	for u, err := range now.unmarked.urls.All(ctx) {
		if err := cmp.Or(err, consider(u)); err != nil {
			return nil, err
		}
	}
	for l, err := range store.Links() {
		if err == nil && slices.ContainsFunc(l.History, func(c storage.Change) bool { return !c.Private }) {
			err = consider(l.URL)
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
	}
	return exposed, space.Err()
}
