package merge

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"time"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/storage/recorded"
	"github.com/holdfast/holdfast/link"
)

// Pages get a verdict, and what they load does not.
var assetType = regexp.MustCompile(`(?i)^(image|font|audio|video)/|css|script|font`)

// judge gives each imported answer its standing, and each redirect the capture that it leads to.
func (in *importer) judge(ctx context.Context) error {
	byURL := map[link.URL][]*answer{}
	for _, a := range in.answers {
		if _, err := in.store.Record(a.keptAs); err == nil && !a.excluded {
			byURL[a.url] = append(byURL[a.url], a)
		}
	}
	for _, a := range in.answers {
		if a.url.RequestURI() == "/robots.txt" || a.excluded {
			continue
		}
		capture, record, err := in.follow(a, byURL)
		if err == nil && capture.RecordID != "" {
			isPage := !assetType.MatchString(record.ContentType) && a.url.RequestURI() != "/favicon.ico" && capture.Standing != storage.Beside
			before := in.merger.Captures
			err = in.merger.AddCapture(capture, isPage)
			if recorded.IsPrivate(capture.URL, capture.Finding) {
				in.private += in.merger.Captures - before
			}
		}
		if err := cmp.Or(ctx.Err(), err); err != nil && !errors.Is(err, storage.ErrDamaged) {
			return err
		}
	}
	return nil
}

// follow returns the zero capture if the redirects lead out of the files.
func (in *importer) follow(start *answer, byURL map[link.URL][]*answer) (storage.Capture, storage.Record, error) {
	first, err := in.store.Record(start.keptAs)
	if err != nil {
		return storage.Capture{}, first, err
	}
	hasTwin := start.keptAs != start.id
	chain, err := recorded.Follow(in.store.Reader, first, func(u link.URL, hops []storage.Record) (storage.Record, bool, error) {
		next := nearest(byURL[u], hops)
		if next == nil {
			return storage.Record{}, false, nil
		}
		hasTwin = hasTwin || next.keptAs != next.id
		record, err := in.store.Record(next.keptAs)
		return record, err == nil, err
	})
	end := chain.End
	if end == nil {
		return storage.Capture{}, first, err
	}
	c := storage.Capture{URL: start.url, At: start.date, RecordID: end.Record.ID, Standing: storage.Bad, Finding: recorded.Judge(start.url, end.Answer)}
	if hasTwin {
		c.At = c.At.Add(time.Millisecond) // the private capture has the time itself
	}
	c.Via = link.ViaWeb
	standing := storage.Good
	switch {
	case end.Record.Type == warc.Resource:
		c.Finding, standing = in.judgeDocument(end.Record)
	case in.hasDocument[start.url]:
		standing = storage.Beside
	}
	c.Private = end.Record.Private || slices.ContainsFunc(chain.Hops, func(hop storage.Record) bool { return hop.Private })
	if end.URL != start.url {
		c.FinalURL = end.URL
	}
	if c.Verdict.Works() && chain.MovedTo != "" && chain.MovedTo != start.url {
		c.Verdict, c.Reason, c.MovedTo = link.Moved, link.PermanentRedirect, chain.MovedTo
	}
	if c.Verdict.Works() && end.Whole {
		c.Standing = standing
	}
	return c, end.Record, nil
}

// nearest returns the first of a URL's answers since the last hop, or else the last before it. No hop comes twice.
func nearest(answers []*answer, hops []storage.Record) *answer {
	isNew := func(a *answer) bool {
		return !slices.ContainsFunc(hops, func(hop storage.Record) bool { return hop.ID == a.keptAs })
	}
	i, _ := slices.BinarySearchFunc(answers, hops[len(hops)-1].Date, func(a *answer, t time.Time) int { return a.date.Compare(t) })
	if later := slices.IndexFunc(answers[i:], isNew); later >= 0 {
		return answers[i+later]
	}
	if i > 0 && isNew(answers[i-1]) {
		return answers[i-1]
	}
	return nil
}
