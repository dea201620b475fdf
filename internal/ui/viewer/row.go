package viewer

import (
	"net/url"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/ui/viewer/catalogue"
	"github.com/holdfast/holdfast/internal/ui/viewer/search"
	"github.com/holdfast/holdfast/link"
)

// A row is a link in a list.
type row struct {
	*catalogue.Entry
	search.Summary
	Copy catalogue.Copy
	News catalogue.News
	// File is the path of the first file that cites it, and OtherFiles counts the rest.
	File       string
	OtherFiles int
}

func (s *snapshot) entries(matches []catalogue.Match) (entries []*catalogue.Entry) {
	for _, m := range matches {
		entries = append(entries, s.Entry(m))
	}
	return entries
}

func (v *Viewer) rows(s *snapshot, entries []*catalogue.Entry, query string) []row {
	urls := make([]link.URL, len(entries))
	for i, e := range entries {
		urls[i] = e.URL
	}
	rows, names := make([]row, len(entries)), v.names()
	for i, summary := range v.index.Summaries(urls, query) {
		e := entries[i]
		rows[i] = row{Entry: e, Summary: summary, Copy: s.CopyOf(e), News: s.News(e)}
		if files := filesOf(e); len(files) > 0 {
			rows[i].File, rows[i].OtherFiles = names.Typed(files[0]), len(files)-1
		}
	}
	return rows
}

func filesOf(e *catalogue.Entry) (names []string) {
	for _, place := range e.Places {
		if len(names) == 0 || names[len(names)-1] != place.File {
			names = append(names, place.File)
		}
	}
	return names
}

// Short returns the link as it is cited, without what nearly every URL has.
func (r row) Short() string {
	if r.Spelling == "" {
		return shortURL(r.URL)
	}
	return strings.TrimPrefix(r.Spelling, "https://")
}

// Address returns that of the link's page or, if it is not on the web, of its file's.
func (r row) Address() string {
	switch {
	case r.URL != "":
		return address("/link", r.URL, time.Time{})
	case r.File != "":
		return "/file?name=" + url.QueryEscape(r.File)
	}
	return ""
}

// Happened words the row's news.
func (r row) Happened() string {
	switch {
	case r.News != catalogue.NewVerdict:
		return newsWords[r.News]
	case r.Was != r.Verdict:
		return "was " + string(r.Was)
	case r.FragmentMissing:
		return "lost its fragment"
	}
	return "has its fragment again"
}

var newsWords = map[catalogue.News]string{catalogue.NewDrift: "drifted", catalogue.NewTarget: "new target",
	catalogue.NewVersion: "new version", catalogue.NewLink: "new link", catalogue.FirstCopy: "first saved"}
