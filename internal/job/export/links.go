package export

import (
	"context"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/storage/cited"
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
	Cited    bool         `parquet:"is_cited"`
}

func (x *exporter) linkRows(ctx context.Context, emit func(*linkRow) error) error {
	picks := func(c storage.Change) bool { return x.Filter.Time(c.At) && x.Filter.Verdict(c.Verdict) }
	wanted := func(l storage.Link) bool { return slices.ContainsFunc(l.History, picks) }
	private, err := x.eachLink(ctx, wanted, func(l storage.Link) error {
		isCited, err := cited.IsCited(x.whole, l.URL)
		if err != nil {
			return err
		}
		x.manifest.Counts["links"]++
		for i, c := range l.History {
			if !picks(c) {
				continue
			}
			err := emit(&linkRow{l.URL, l.URL.Host(), c.At, i == len(l.History)-1, c.Verdict, c.Reason, c.Detail, c.Via, int32(c.Status), c.FinalURL, c.MovedTo, isCited})
			if err != nil {
				return err
			}
		}
		return nil
	})
	x.manifest.omit(leftPrivate, private)
	return err
}

// eachLink visits what is public of the wanted links on the filter's hosts, in
// the order of their URLs. It counts those of which nothing is.
func (x *exporter) eachLink(ctx context.Context, wanted func(storage.Link) bool, visit func(storage.Link) error) (private int, err error) {
	err = each(ctx, x.whole.Links(), func(l storage.Link) (err error) {
		if !x.Filter.Host(l.URL) {
			return nil
		}
		shown := l
		if x.privacy != nil {
			shown, err = x.privacy.ShowLink(l)
		}
		switch {
		case err != nil:
			return err
		case len(shown.History) > 0 && wanted(shown):
			return visit(shown)
		case len(shown.History) == 0 && wanted(l):
			private++
		}
		return nil
	})
	return private, err
}
