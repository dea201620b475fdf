package crawl

import (
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/storage/recorded"
)

// firstCapture returns the link's first good capture since it was last accepted.
func (v *visit) firstCapture() (storage.Copy, bool, error) {
	if !v.hasCaptures {
		return storage.Copy{}, false, nil
	}
	return v.store.Oldest(v.url, storage.Good, v.prior.Accepted)
}

// compare finds out whether the page's main text has drifted from the baseline's.
// If that cannot be told now, the last word stands.
func (v *visit) compare(first storage.Record, now Content) {
	if first.Digest == now.digest {
		v.check.Drifted, v.check.Compared = false, ""
		return
	}
	pair := endOf(first.Digest) + endOf(now.digest)
	if pair == v.check.Compared || !now.Whole {
		return
	}
	baseline, found, _ := recorded.Baseline(v.store.Reader, v.prior)
	if !found {
		return
	}
	drifted, err := recorded.Drifted(v.store.Reader, baseline.Record, recorded.Body{URL: now.URL, ContentType: now.Type, Content: now.Body})
	if err == nil {
		v.check.Drifted, v.check.Compared = drifted, pair
	}
}

// endOf returns enough of a digest to tell two versions of a page apart.
func endOf(digest string) string { return digest[max(len(digest)-16, 0):] }
