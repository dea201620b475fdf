package storage

import (
	"iter"
	"time"

	"github.com/holdfast/holdfast/link"
)

// A Citing is where one file has cited one URL since a time. With no lines, it no longer does.
type Citing struct {
	File  string
	URL   link.URL
	At    time.Time
	Lines []int
}

// AllCitations yields every pair of a file and a URL that it cites or once did, by file.
func (r *Reader) AllCitations() iter.Seq2[Citing, error] {
	return func(yield func(Citing, error) bool) {
		for c, err := range r.cited("") {
			if !yield(Citing{c.File, c.URL, c.At, c.Lines}, err) {
				return
			}
		}
	}
}
