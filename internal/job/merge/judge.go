package merge

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/internal/page/judge"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
)

// As in a run: how much of a page a verdict rests on, and how many redirects are followed.
const (
	glance  = 256 << 10
	maxHops = 20
)

// Pages get a verdict, and what they load does not.
var assetType = regexp.MustCompile(`(?i)^(image|font|audio|video)/|css|script|font`)

// judge gives each imported answer its standing, and each redirect the capture that it leads to.
func (in *importer) judge(ctx context.Context) error {
	byURL := map[link.URL][]*answer{}
	for _, a := range in.answers {
		if _, err := in.store.Record(a.id); err == nil && !a.excluded {
			byURL[a.url] = append(byURL[a.url], a)
		}
	}
	for _, a := range in.answers {
		if a.url.RequestURI() == "/robots.txt" || a.excluded {
			continue
		}
		capture, record, err := in.follow(a, byURL)
		if err == nil && capture.RecordID != "" {
			isPage := !assetType.MatchString(record.ContentType) && a.url.RequestURI() != "/favicon.ico"
			err = in.merger.AddCapture(capture, isPage)
		}
		if err = cmp.Or(ctx.Err(), err); err != nil && !errors.Is(err, storage.ErrDamaged) {
			return err
		}
	}
	return nil
}

// follow returns the zero capture if the redirects lead out of the files.
func (in *importer) follow(start *answer, byURL map[link.URL][]*answer) (storage.Capture, storage.Record, error) {
	var movedTo link.URL
	permanent, passed := true, map[*answer]bool{}
	for at := start; at != nil && len(passed) <= maxHops; {
		passed[at] = true
		record, got, whole, err := in.read(at.id)
		if err != nil {
			return storage.Capture{}, record, err
		}
		hop, redirects := judge.Redirect(got)
		if _, walled := judge.Wall(got); redirects && !walled {
			target, _ := at.url.Resolve(hop.To)
			if permanent = permanent && hop.Permanent; permanent {
				movedTo = target.URL
			}
			at = nearest(byURL[target.URL], at.date, passed)
			continue
		}
		c := storage.Capture{URL: start.url, At: start.date, RecordID: at.id, Standing: storage.Bad}
		c.Finding, _ = judge.Judge(start.url, got)
		if c.Via = link.ViaWeb; at.url != start.url {
			c.FinalURL = at.url
		}
		if c.Verdict.Works() && movedTo != "" && movedTo != start.url {
			c.Verdict, c.Reason, c.MovedTo = link.Moved, link.PermanentRedirect, movedTo
		}
		if c.Verdict.Works() && whole && record.Status != http.StatusPartialContent {
			c.Standing = storage.Good
		}
		return c, record, nil
	}
	return storage.Capture{}, storage.Record{}, nil
}

// nearest returns the first of a URL's answers from a time on, or else the last before it.
func nearest(answers []*answer, from time.Time, passed map[*answer]bool) *answer {
	i, _ := slices.BinarySearchFunc(answers, from, func(a *answer, t time.Time) int { return a.date.Compare(t) })
	for _, a := range answers[i:] {
		if !passed[a] {
			return a
		}
	}
	if i > 0 && !passed[answers[i-1]] {
		return answers[i-1]
	}
	return nil
}

func (in *importer) read(id string) (_ storage.Record, _ *judge.Answer, whole bool, _ error) {
	record, err := in.store.Record(id)
	if err != nil {
		return record, nil, false, err
	}
	body, err := in.store.Open(record)
	if err != nil {
		return record, nil, false, err
	}
	defer body.Close()
	start, broken := io.ReadAll(io.LimitReader(body, glance))
	return record, &judge.Answer{URL: record.URL, Status: record.Status, Header: body.Header, Body: start,
		Page: document.Read(record.ContentType, start, document.Summary)}, broken == nil && !record.Truncated, nil
}
