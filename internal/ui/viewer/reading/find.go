package reading

import (
	"fmt"
	"time"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/link"
)

// Nearest returns the sound copy of u that was made nearest to at, or the link's copy if at is
// zero. It prefers the page that was kept beside an API's document. Without one, the error
// is [storage.ErrNoCapture].
func Nearest(pages saved.Pages, u link.URL, at time.Time) (storage.Copy, error) {
	key, err := pages.Key(string(u))
	if err != nil {
		return storage.Copy{}, err
	}
	best, found, err := nearest(pages.Store, key, storage.Good, at)
	if found && at.IsZero() {
		best, err = pages.Cited(best)
	}
	if err != nil || found && best.Record.Type != warc.Resource {
		return best, err
	}
	for _, address := range []link.URL{u, best.FinalURL, key} {
		if page, found, err := nearest(pages.Store, address, storage.Beside, at); found || err != nil {
			return page, err
		}
	}
	if !found {
		return best, fmt.Errorf("%s: %w", u, storage.ErrNoCapture)
	}
	return best, nil
}

func nearest(store *storage.Reader, u link.URL, standing storage.Standing, at time.Time) (storage.Copy, bool, error) {
	before, found, err := store.Newest(u, standing, at)
	if err != nil || at.IsZero() || found && before.At.Equal(at) {
		return before, found, err
	}
	after, foundAfter, err := store.Oldest(u, standing, at)
	if foundAfter && (!found || after.At.Sub(at) < at.Sub(before.At)) {
		return after, true, nil
	}
	return before, found, err
}
