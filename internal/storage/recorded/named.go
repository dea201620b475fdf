package recorded

import (
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
)

// crawlCommand is the one kind of run that finds its links by itself.
const crawlCommand = "crawl"

// isNamed reports whether somebody gave a link to holdfast: in a file, on the
// command line, or on another site's page that counts. A link that was only
// crawled or imported is not named.
func isNamed(store *storage.Reader, l storage.Link, counts func(page link.URL) bool) (bool, error) {
	citations, err := store.Citations(l.URL)
	if err != nil {
		return false, err
	}
	for _, citation := range citations {
		page, err := link.Parse(citation.File)
		isFile := err != nil
		if isFile || page.URL.PaceKey() != l.URL.PaceKey() && counts(page.URL) {
			return true, nil
		}
	}
	if len(citations) > 0 || len(l.History) == 0 {
		return false, nil
	}
	for _, change := range checks(l) {
		run, found, err := store.RunAt(change.At)
		if err != nil || found && run.Command != crawlCommand {
			return err == nil, err
		}
	}
	return false, nil
}

// checks returns a link's history, and after it its newest check.
func checks(l storage.Link) []storage.Change {
	last := storage.Change{At: l.Last.At, Finding: l.Last.Finding}
	return append(l.History[:len(l.History):len(l.History)], last)
}
