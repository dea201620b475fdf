package export

import (
	"context"
	"slices"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
)

// privateTest returns a test for whether any of some URLs has ever been fetched
// with credentials. It costs one pass over the records, and no read for a row.
//
// A run commits a record no later than its verdict, so the test is sound for
// every verdict that was read before this call.
func (x *exporter) privateTest(ctx context.Context) (func(...link.URL) bool, error) {
	private := map[link.URL]bool{}
	var err error
	if !x.Filter.IncludePrivate {
		err = each(ctx, x.pages.Store.Records(), func(record storage.Record) error {
			if record.Private {
				private[record.URL] = true
			}
			return nil
		})
	}
	return func(urls ...link.URL) bool {
		return len(private) > 0 && slices.ContainsFunc(urls, func(u link.URL) bool {
			if u == "" {
				return false
			}
			_, target := x.pages.Sources.Match(link.Ref{URL: u})
			return private[u] || private[target.Key]
		})
	}, err
}
