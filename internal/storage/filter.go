package storage

import (
	"iter"

	"github.com/holdfast/holdfast/internal/storage/index"
)

// A Filter decides what a [Reader] shows of the captures and links.
type Filter interface {
	ShowsCapture(Capture) (bool, error)
	// ShowLink returns what may be shown of a link: with no history, nothing.
	ShowLink(Link) (Link, error)
}

// Filtered returns a reader of the same store that knows only the captures and
// links that f shows. Records are not filtered. It lasts as long as r is open.
func (r *Reader) Filtered(f Filter) *Reader {
	filtered := *r
	filtered.filter = f
	return &filtered
}

// captures yields those of a scan that the filter shows.
func (r *Reader) captures(q captureQuery) iter.Seq2[Capture, error] {
	all := r.allCaptures(q)
	if r.filter == nil {
		return all
	}
	return func(yield func(Capture, error) bool) {
		for capture, err := range all {
			shown := false
			if err == nil {
				shown, err = r.filter.ShowsCapture(capture)
			}
			if !shown && err == nil {
				continue
			}
			if !yield(capture, err) || err != nil {
				return
			}
		}
	}
}

// shownLink decodes what the filter shows of a link.
func (r *Reader) shownLink(p index.Pair) (Link, error) {
	l, err := readLink(p)
	if err != nil || r.filter == nil {
		return l, err
	}
	return r.filter.ShowLink(l)
}
