package export

import (
	"errors"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/page/article"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources/hackernews"
)

// maxHead is how much of a page is read for its canonical address.
const maxHead = 512 << 10

// articleID returns the key that the spellings of a story's link share. It is
// that of the page's canonical address, or else of where the link has moved, as
// far as the store knows them.
func (x *exporter) articleID(ref link.Ref, known storage.Link) (hackernews.Article, error) {
	posted := hackernews.ArticleOf(ref)
	// What the server sends is the same for every route of a script.
	if strings.Contains(string(posted), "#") || len(known.History) == 0 {
		return posted, nil
	}
	canonical, err := x.canonical(ref.URL)
	if err != nil {
		return "", err
	}
	addresses, err := x.pages.Addresses(ref)
	addresses = append(addresses, link.Ref{URL: canonical})
	id := posted
	for _, address := range addresses {
		if other := hackernews.ArticleOf(address); address.URL != "" && !address.URL.HasSecret() && posted.MayBe(other) {
			id = other
		}
	}
	return id, err
}

// canonical reads the first capture, since a later one may be of whoever took the address over.
func (x *exporter) canonical(u link.URL) (link.URL, error) {
	kept, found, err := x.pages.Store.Oldest(u, storage.Good, time.Time{})
	if !found {
		return "", err
	}
	head, err := x.pages.Store.Content(kept.Record, maxHead)
	if errors.Is(err, storage.ErrInUse) || errors.Is(err, storage.ErrBadIndex) {
		return "", err
	}
	return article.CanonicalOf(kept.Record.ContentType, head, kept.Record.URL), nil
}
