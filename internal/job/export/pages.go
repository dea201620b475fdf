package export

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/page/article"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources/hackernews"
)

// A pageRow is a link's newest good capture.
type pageRow struct {
	URL         link.URL     `parquet:"url"`
	Host        string       `parquet:"host,dict"`
	FinalURL    link.URL     `parquet:"final_url,optional"`
	CapturedAt  time.Time    `parquet:"captured_at,timestamp(millisecond)"`
	Verdict     link.Verdict `parquet:"verdict,dict"`
	ContentType string       `parquet:"content_type,optional,dict"`
	Title       string       `parquet:"title,optional"`
	Author      string       `parquet:"author,optional"`
	Date        time.Time    `parquet:"date,optional,timestamp(millisecond)"`
	Language    string       `parquet:"language,optional,dict"`
	Text        string       `parquet:"text,optional"`
	Digest      string       `parquet:"digest"`
	File        string       `parquet:"warc_file,dict"`
	Offset      int64        `parquet:"warc_offset"`
	Length      int64        `parquet:"warc_length"`
}

var (
	leftUncaptured = Omission{What: "uncaptured", Why: "the link has no good capture in the range; the links table has its verdict"}
	leftToHN       = Omission{What: "hacker-news", Why: "its items are in the hn table"}
	leftNoText     = Omission{What: "text", Why: "the row has no text: the page is neither HTML nor plain text, or cannot be decoded"}
)

// A page is what became of a link: a row, an omission, or both.
type page struct {
	row  *pageRow
	left Omission
	err  error
}

// lookAhead is how many pages a core may be ahead of a slow one.
const lookAhead = 8

// pageRows extracts on all cores, and emits in the order of the URLs.
func (x *exporter) pageRows(ctx context.Context, emit func(*pageRow) error) error {
	links, err := x.takeLinks(ctx, func(l storage.Link) bool { return x.Filter.Verdict(l.Last.Verdict) })
	if err != nil {
		return err
	}
	defer links.close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	cores := runtime.GOMAXPROCS(0)
	queue := make(chan chan page, lookAhead*cores)
	var readErr error
	go func() {
		defer close(queue)
		var workers errgroup.Group
		workers.SetLimit(cores)
		readErr = each(ctx, links.all, func(l storage.Link) error {
			result := make(chan page, 1)
			queue <- result
			workers.Go(func() error {
				result <- x.page(l)
				return nil
			})
			return nil
		})
	}()
	for result := range queue {
		p := <-result
		if p.left.What != "" {
			x.manifest.omit(p.left, 1)
		}
		if err = cmp.Or(err, p.err); err == nil && p.row != nil {
			err = emit(p.row)
		}
		if err != nil {
			cancel()
		}
	}
	x.manifest.omit(leftPrivate, links.withheld)
	return cmp.Or(err, readErr)
}

func (x *exporter) page(l storage.Link) page {
	if l.Last.Via == hackernews.Name {
		return page{left: leftToHN}
	}
	kept, found, err := x.newest(l.URL, storage.Good)
	if found && kept.Record.Type == warc.Resource {
		if kept.Via == hackernews.Name {
			return page{left: leftToHN}
		}
		var beside storage.Copy
		var hasPage bool
		if beside, hasPage, err = x.newest(cmp.Or(kept.FinalURL, l.URL), storage.Beside); hasPage && !kept.Record.Private {
			kept = beside
		}
	}
	switch {
	case err != nil:
		return page{err: err}
	case !found:
		return page{left: leftUncaptured}
	case kept.Record.Private && !x.Filter.IncludePrivate:
		return page{left: leftPrivate}
	}

	record := kept.Record
	p := page{row: &pageRow{URL: l.URL, Host: l.URL.Host(), FinalURL: kept.FinalURL, CapturedAt: kept.At, Verdict: l.Last.Verdict,
		ContentType: record.ContentType, Digest: record.Digest, File: record.File, Offset: record.Offset, Length: record.Length}}
	var a article.Article
	if record.Type == warc.Resource {
		a.Text, err = x.pages.Render(record, saved.Text)
	} else {
		a, err = x.pages.Article(record)
	}
	_, isDiskFault := errors.AsType[*fs.PathError](err)
	switch {
	case errors.Is(err, storage.ErrDamaged):
		return page{left: leftDamaged}
	case isDiskFault || errors.Is(err, storage.ErrInUse) || errors.Is(err, storage.ErrBadIndex):
		return page{err: err}
	case err != nil:
		p.left = leftNoText
	}
	p.row.Title, p.row.Author, p.row.Language, p.row.Text = a.Title, a.Author, a.Language, strings.TrimSpace(a.Text)
	if !a.Date.IsZero() {
		p.row.Date = a.Date.UTC()
	}
	return p
}

// newest returns the last capture within the filter's range.
func (x *exporter) newest(u link.URL, standing storage.Standing) (storage.Copy, bool, error) {
	var last time.Time
	if !x.Filter.Until.IsZero() {
		last = x.Filter.Until.Add(-time.Nanosecond)
	}
	kept, found, err := x.pages.Store.Newest(u, standing, last)
	return kept, found && x.Filter.Time(kept.At), err
}
