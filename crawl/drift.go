package crawl

import (
	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/page/article"
	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/internal/storage"
)

// baseline returns the capture that drift is measured from.
func (v *visit) baseline() (storage.Copy, bool, error) {
	if !v.run.hasCaptures {
		return storage.Copy{}, false, nil
	}
	return v.run.store.Oldest(v.url, storage.Good, v.prior.Accepted)
}

// compare finds out whether the page's main text has drifted from the baseline's.
func (v *visit) compare(baseline storage.Record, now Content) {
	if baseline.Digest == now.digest || baseline.Type == warc.Resource {
		v.check.Drifted, v.check.Compared = false, ""
		return
	}
	if document.KindOf(baseline.ContentType, nil) == document.Other {
		v.check.Drifted, v.check.Compared = isPage(now.Type), "" // a file has given way to a page
		return
	}
	const enough = 16
	pair := baseline.Digest[max(len(baseline.Digest)-enough, 0):] + now.digest[max(len(now.digest)-enough, 0):]
	if pair == v.check.Compared || !now.Whole {
		return
	}
	body, err := v.run.store.Content(baseline, document.MaxSize)
	if err != nil {
		return
	}
	first, firstErr := article.Extract(baseline.ContentType, body, baseline.URL)
	latest, latestErr := article.Extract(now.Type, now.Body, now.URL)
	v.check.Drifted, v.check.Compared = firstErr == nil && latestErr == nil && article.Drifted(first, latest), pair
}
