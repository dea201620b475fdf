package export

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources/hackernews"
)

// A pageRow is a link's copy.
type pageRow struct {
	URL          link.URL     `parquet:"url"`
	Host         string       `parquet:"host,dict"`
	FinalURL     link.URL     `parquet:"final_url,optional"`
	CapturedAt   time.Time    `parquet:"captured_at,timestamp(millisecond)"`
	Verdict      link.Verdict `parquet:"verdict,dict"`
	ContentType  string       `parquet:"content_type,optional,dict"`
	Title        string       `parquet:"title,optional"`
	Author       string       `parquet:"author,optional"`
	Date         time.Time    `parquet:"date,optional,timestamp(millisecond)"`
	Language     string       `parquet:"language,optional,dict"`
	Text         string       `parquet:"text,optional"`
	Digest       string       `parquet:"digest"`
	File         string       `parquet:"warc_file,dict"`
	Offset       int64        `parquet:"warc_offset"`
	Length       int64        `parquet:"warc_length"`
	Drifted      bool         `parquet:"drifted"`
	CanonicalURL link.URL     `parquet:"canonical_url,optional"`
	License      string       `parquet:"license,optional,dict"`
	Markdown     string       `parquet:"markdown,optional"`
	OptOut       string       `parquet:"opt_out,optional,dict"`
}

var (
	leftUncaptured = Omission{What: "uncaptured", Why: "the link has no good capture in the range; the links table has its verdict"}
	leftToHN       = Omission{What: "hacker-news", Why: "its items are in the hn table"}
	leftNoText     = Omission{What: "text", Why: "the row has no text: the file is neither HTML, PDF nor plain text, or cannot be decoded"}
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
	wanted := func(l storage.Link) bool { return x.Filter.Verdict(l.Last.Verdict) }
	signals, err := x.pages.SiteSignals(ctx, x.space)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	cores := runtime.GOMAXPROCS(0)
	queue := make(chan chan page, lookAhead*cores)
	var private int
	var readErr error
	go func() {
		defer close(queue)
		var workers errgroup.Group
		workers.SetLimit(cores)
		private, readErr = x.eachLink(ctx, wanted, func(l storage.Link) error {
			result := make(chan page, 1)
			queue <- result
			workers.Go(func() error {
				result <- x.page(l, signals)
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
		err = cmp.Or(err, p.err)
		if err == nil && p.row != nil {
			if p.row.Drifted {
				x.manifest.omit(leftDrifted, 1)
			}
			err = emit(p.row)
		}
		if err != nil {
			cancel()
		}
	}
	x.manifest.omit(leftPrivate, private)
	return cmp.Or(err, readErr)
}

func (x *exporter) page(l storage.Link, signals *saved.SiteSignals) page {
	if l.Last.Via == hackernews.Name {
		return page{left: leftToHN}
	}
	kept, drifted, left, err := x.copyOf(l.URL)
	if left.What != "" || err != nil {
		return page{left: left, err: err}
	}

	record := kept.Record
	p := page{row: &pageRow{URL: l.URL, Host: l.URL.Host(), FinalURL: kept.FinalURL, CapturedAt: kept.At, Verdict: l.Last.Verdict,
		ContentType: record.ContentType, Digest: record.Digest, File: record.File, Offset: record.Offset, Length: record.Length, Drifted: drifted}}
	p.row.OptOut, err = x.optOuts(record, signals)
	if err == nil {
		err = x.fillText(p.row, record)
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
	return p
}

func (x *exporter) fillText(row *pageRow, record storage.Record) error {
	a, err := x.pages.Article(record)
	if err != nil {
		return err
	}
	row.Title, row.Author, row.Language, row.Text = a.Title, a.Author, a.Language, strings.TrimSpace(a.Text)
	row.CanonicalURL, row.License = a.Canonical, a.License
	if !a.Date.IsZero() {
		row.Date = a.Date.UTC()
	}
	markdown, err := a.Markdown()
	row.Markdown = strings.TrimSpace(markdown)
	return err
}

// optOuts returns those of a page and of its site, sorted and joined by spaces.
func (x *exporter) optOuts(record storage.Record, signals *saved.SiteSignals) (string, error) {
	own, err := x.pages.OptOuts(record)
	if err != nil {
		return "", err
	}
	refuses, err := signals.RefuseTraining(record.URL)
	if err != nil {
		return "", err
	}
	var names []string
	if refuses {
		names = append(names, string(saved.NoTraining))
	}
	for _, o := range own {
		names = append(names, string(o))
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " "), nil
}

// copyOf returns a link's copy within the filter's range, and whether a later capture differs; or why there is none.
func (x *exporter) copyOf(u link.URL) (_ storage.Copy, drifted bool, left Omission, _ error) {
	newest, found, err := x.pages.Store.Newest(u, storage.Good, x.Filter.Last())
	if err != nil {
		return newest, false, left, err
	}
	if !found || !x.Filter.Time(newest.At) {
		private, found, err := x.whole.Newest(u, storage.Good, x.Filter.Last())
		if found && x.Filter.Time(private.At) {
			return newest, false, leftPrivate, nil
		}
		return newest, false, leftUncaptured, err
	}
	kept, err := x.pages.Cited(newest)
	drifted = kept.At.Before(newest.At)
	switch {
	case err != nil:
		return kept, false, left, err
	case !x.Filter.Time(kept.At):
		return kept, false, leftDrifted, nil
	case kept.Record.Type != warc.Resource:
		return kept, drifted, left, nil
	case kept.Via == hackernews.Name:
		return kept, false, leftToHN, nil
	}
	beside, found, err := x.pages.Store.Newest(cmp.Or(kept.FinalURL, u), storage.Beside, x.Filter.Last())
	if found && x.Filter.Time(beside.At) && !kept.Record.Private {
		kept = beside
	}
	return kept, drifted, left, err
}
