package crawl

import (
	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/storage/recorded"
	"github.com/holdfast/holdfast/link"
)

// change tells how a record differs from the capture before it. If its bytes differ
// and a reader would not notice, sameAs is the version that it goes on with.
func (r *run) change(before storage.Copy, now storage.Record, n need) (_ link.Change, sameAs string) {
	switch {
	case now.Digest == before.Record.Digest:
		return link.Unchanged, before.SameAs
	case n.asset || !r.looksAlike(before.Record, now):
		return link.Changed, ""
	}
	return link.Unchanged, before.Version()
}

// looksAlike is false if that cannot be told.
func (r *run) looksAlike(before, now storage.Record) bool {
	// A new record can be read only once it is indexed.
	if err := r.store.Sync(); err != nil {
		return false
	}
	r.parsing <- struct{}{}
	defer func() { <-r.parsing }()
	if before.Type != warc.Resource && now.Type != warc.Resource {
		return recorded.LookAlike(r.store.Reader, before, now)
	}
	older, olderErr := r.store.Content(before, document.MaxSize)
	newer, newerErr := r.store.Content(now, document.MaxSize)
	was, wasDescribed := r.opts.Sources.Describe(before.URL, older)
	is, isDescribed := r.opts.Sources.Describe(now.URL, newer)
	// A document with no body only vouches for the page that is kept beside it.
	return olderErr == nil && newerErr == nil && wasDescribed && isDescribed && was == is && is.HTML != ""
}
