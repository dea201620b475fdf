package storage

import (
	"context"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/storage/index"
	"github.com/holdfast/holdfast/link"
)

// A Cite is a URL on a line of some file.
type Cite struct {
	URL  link.URL
	Line int
}

// SaveCitations records that file cites these URLs and no others. Only what
// changed is written. It sorts cites.
func (s *Store) SaveCitations(ctx context.Context, file string, cites []Cite) error {
	return s.SaveCiteList(ctx, file, &CiteList{held: cites})
}

// SaveCiteList is [Store.SaveCitations] for a list of any length, which it closes.
func (s *Store) SaveCiteList(ctx context.Context, file string, list *CiteList) error {
	defer list.Close()
	cites := list.merge()
	now := stamp(time.Now())
	save := func(u link.URL, at time.Time, lines []int) error {
		if cites.err != nil {
			return cites.err
		}
		s.commits.add(nil, entry{Citation: &citationEntry{u, file, citedLines{at, lines}}})
		return ctx.Err()
	}
	saveNext := func() error {
		u := cites.peek()
		return save(u, now, cites.take())
	}

	for old, err := range s.cited(file + separator) {
		for err == nil && cites.peek() != "" && cites.peek() < old.URL {
			err = saveNext()
		}
		var lines []int
		if cites.peek() == old.URL {
			lines = cites.take()
		}
		if err == nil && !slices.Equal(lines, old.Lines) {
			// The later entry stands, so this one must be later even if the clock was set back.
			err = save(old.URL, slices.MaxFunc([]time.Time{now, old.At.Add(time.Millisecond)}, time.Time.Compare), lines)
		}
		if err != nil {
			return err
		}
	}
	for cites.peek() != "" {
		if err := saveNext(); err != nil {
			return err
		}
	}
	return cites.err
}

func (r *Reader) cited(prefix string) iter.Seq2[citationEntry, error] {
	return index.Each(r.index, index.Query{Bucket: index.Cited, Prefix: prefix}, func(p index.Pair) (citationEntry, error) {
		file, u, _ := strings.Cut(string(p.Key), separator)
		lines, err := index.Decode[citedLines](p.Value)
		return citationEntry{link.URL(u), file, lines}, err
	})
}

// Mentions yields every citation in the store, by file. A mention's URL is the one to fetch.
func (r *Reader) Mentions() iter.Seq2[link.Mention, error] {
	return func(yield func(link.Mention, error) bool) {
		for c, err := range r.cited("") {
			if err != nil {
				yield(link.Mention{}, err)
				return
			}
			for _, line := range c.Lines {
				if !yield(link.Mention{URL: string(c.URL), Citation: link.Citation{File: c.File, Line: line}}, nil) {
					return
				}
			}
		}
	}
}

// Citations returns the places that cite u.
func (r *Reader) Citations(u link.URL) ([]link.Citation, error) {
	prefix := string(u) + separator
	var citations []link.Citation
	for file, err := range index.Each(r.index, index.Query{Bucket: index.Citations, Prefix: prefix}, func(p index.Pair) (string, error) { return string(p.Key[len(prefix):]), nil }) {
		var data []byte
		if err == nil {
			data, err = r.get(index.Cited, file+separator+string(u))
		}
		var cited citedLines
		if err == nil {
			cited, err = index.Decode[citedLines](data)
		}
		if err != nil {
			return nil, err
		}
		for _, line := range cited.Lines {
			citations = append(citations, link.Citation{File: file, Line: line})
		}
	}
	return citations, nil
}

// CitingFiles returns the files whose name starts with prefix and that have ever cited a link.
func (r *Reader) CitingFiles(prefix string) ([]string, error) {
	var files []string
	for q := (index.Query{Bucket: index.Cited, Prefix: prefix, Limit: 1}); ; {
		pairs, err := r.index.Scan(q)
		if len(pairs) == 0 {
			return files, err
		}
		file, _, _ := strings.Cut(string(pairs[0].Key), separator)
		files, q.From = append(files, file), file+"\x01"
	}
}
