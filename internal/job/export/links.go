package export

import (
	"bufio"
	"cmp"
	"context"
	"encoding/gob"
	"io"
	"os"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
)

// A linkRow is a change of one link's verdict.
type linkRow struct {
	URL      link.URL     `parquet:"url"`
	Host     string       `parquet:"host,dict"`
	At       time.Time    `parquet:"found_at,timestamp(millisecond)"`
	Current  bool         `parquet:"is_current"`
	Verdict  link.Verdict `parquet:"verdict,dict"`
	Reason   link.Reason  `parquet:"reason,dict"`
	Detail   string       `parquet:"detail,optional"`
	Via      string       `parquet:"via,optional,dict"`
	Status   int32        `parquet:"status,optional"`
	FinalURL link.URL     `parquet:"final_url,optional"`
	MovedTo  link.URL     `parquet:"moved_to,optional"`
}

func (x *exporter) linkRows(ctx context.Context, emit func(*linkRow) error) error {
	picks := func(c storage.Change) bool { return x.Filter.Time(c.At) && x.Filter.Verdict(c.Verdict) }
	links, err := x.takeLinks(ctx, func(l storage.Link) bool { return slices.ContainsFunc(l.History, picks) })
	if err != nil {
		return err
	}
	defer links.close()
	defer func() { x.manifest.omit(leftPrivate, links.withheld) }()
	return each(ctx, links.all, func(l storage.Link) error {
		x.manifest.Counts["links"]++
		for i, c := range l.History {
			if !picks(c) {
				continue
			}
			err := emit(&linkRow{l.URL, l.URL.Host(), c.At, i == len(l.History)-1, c.Verdict, c.Reason, c.Detail, c.Via, int32(c.Status), c.FinalURL, c.MovedTo})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// A snapshot is the links as they were before the private ones were looked for,
// so that a run which writes meanwhile cannot slip one in. It waits on disk.
type snapshot struct {
	file           *os.File
	isPrivate      func(...link.URL) bool
	withheld       int
	includePrivate bool
}

// takeLinks takes a snapshot of the links on the filter's hosts that are wanted.
func (x *exporter) takeLinks(ctx context.Context, wanted func(storage.Link) bool) (*snapshot, error) {
	file, err := createBeside(x.To, 0o600)
	if err != nil {
		return nil, err
	}
	os.Remove(file.Name()) // where that works on an open file, a kill leaves nothing behind
	s, buffer := &snapshot{file: file, includePrivate: x.Filter.IncludePrivate}, bufio.NewWriter(file)
	links := gob.NewEncoder(buffer)
	err = each(ctx, x.pages.Store.Links(), func(l storage.Link) error {
		if !x.Filter.Host(l.URL) || !wanted(l) {
			return nil
		}
		l.Last = storage.Check{Finding: l.Last.Finding}
		return links.Encode(l)
	})
	if err = cmp.Or(err, buffer.Flush()); err == nil {
		s.isPrivate, err = x.privateTest(ctx)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// all yields the links that are not private, in the order of their URLs.
func (s *snapshot) all(yield func(storage.Link, error) bool) {
	links := gob.NewDecoder(io.NewSectionReader(s.file, 0, 1<<62))
	for {
		var l storage.Link
		err := links.Decode(&l)
		if err == io.EOF {
			return
		}
		if err == nil && s.hides(l) {
			s.withheld++
		} else if !yield(l, err) || err != nil {
			return
		}
	}
}

func (s *snapshot) hides(l storage.Link) bool {
	return l.Last.Private && !s.includePrivate || s.isPrivate(l.URL, l.Last.FinalURL) || slices.ContainsFunc(l.History, func(c storage.Change) bool {
		return c.Private && !s.includePrivate || s.isPrivate(c.FinalURL, c.MovedTo)
	})
}

func (s *snapshot) close() {
	s.file.Close()
	os.Remove(s.file.Name())
}
