package storage

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/internal/storage/index"
	"github.com/holdfast/holdfast/link"
)

// An exclusion matches the URLs that a store is not to name. It may be nil.
type exclusion func(url string) bool

func (x exclusion) url(u string) bool { return x != nil && u != "" && x(u) }

// Excludes reports whether the merge leaves out an answer from u, which may redirect to location.
func (m *Merger) Excludes(u link.URL, location string) bool { return m.exclude.answer(u, location) }

func (x exclusion) answer(u link.URL, location string) bool {
	if x == nil || location == "" {
		return x.url(string(u))
	}
	target, _ := u.Resolve(location)
	return x.url(string(u)) || x.url(string(target.URL))
}

func (x exclusion) record(p *fileRecord) bool {
	refresh, _ := document.ParseRefresh(p.http.Get("Refresh"))
	return x.answer(link.URL(p.TargetURI), cmp.Or(p.http.Get("Location"), refresh)) || x.url(p.http.Get("Referer"))
}

func (x exclusion) finding(u link.URL, f link.Finding) bool {
	return x != nil && (x.url(string(u)) || x.url(string(f.FinalURL)) || x.url(string(f.MovedTo)) ||
		slices.ContainsFunc(strings.Fields(f.Detail), func(word string) bool { return strings.ContainsAny(word, "./") && x(word) }))
}

// check returns a link's last check less what x matches, and false if that is the finding itself.
func (x exclusion) check(l Link) (Check, bool) {
	check := l.Last
	check.MissingAssets = slices.DeleteFunc(check.MissingAssets, func(u link.URL) bool { return x.url(string(u)) })
	return check, !x.finding(l.URL, check.Finding)
}

func (x exclusion) entry(e entry) bool {
	switch {
	case e.Capture != nil:
		return x.finding(e.Capture.URL, e.Capture.Finding)
	case e.Verdict != nil:
		return x.finding(e.Verdict.URL, e.Verdict.Finding)
	case e.Accept != nil:
		return x.url(string(e.Accept.URL))
	case e.Redate != nil:
		return x.url(string(e.Redate.URL))
	case e.Citation != nil:
		// What cites a link may itself be a page on the web.
		return x.url(string(e.Citation.URL)) || strings.Contains(e.Citation.File, "://") && x.url(e.Citation.File)
	}
	return false
}

// note matches a note that is kept under a host or an origin, if all of that is excluded, and one that names an excluded URL.
func (x exclusion) note(note index.Pair) bool {
	if x == nil {
		return false
	}
	_, key, _ := strings.Cut(string(note.Key), separator)
	if !strings.Contains(key, "://") {
		key = "https://" + key
	} else if x(key) {
		return true
	}
	return x(key+"/robots.txt") || slices.ContainsFunc(quotedURL.FindAll(note.Value, -1), func(quoted []byte) bool {
		var u string
		return json.Unmarshal(quoted, &u) == nil && x(u)
	})
}

var quotedURL = regexp.MustCompile(`(?i)"https?:(\\.|[^"\\])*"`)

// absentFrom reads a store's files, which a merge does not rewrite, for what x matches.
func (x exclusion) absentFrom(ctx context.Context, s *Store) error {
	if x == nil {
		return nil
	}
	files, err := s.Files()
	if err != nil {
		return err
	}
	for _, file := range files {
		found, err := file.scan(0, func(p *fileRecord) error {
			if x.record(p) || x.url(p.RefersToURI) || slices.ContainsFunc(p.entries, x.entry) {
				return fmt.Errorf("it already holds an excluded URL, in %s; take that down with prune --exclude", p.file)
			}
			return ctx.Err()
		})
		if err != nil {
			return err
		}
		if len(found.damage) > 0 {
			return fmt.Errorf("%s cannot be read, and may hold an excluded URL; merge the store into a new folder", found.damage[0].File)
		}
	}
	return nil
}
