package gather

import (
	"context"
	"time"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/input/extract"
	"github.com/holdfast/holdfast/link"
)

// settled holds the distinct links that need no request, until all places that cite them are known.
type settled struct {
	byKey map[settledKey]*settledLink
	order []*settledLink
}

type settledKey struct{ url, target string }

// A settledLink is a fraction of the size of its result, as there may be a million.
type settledLink struct {
	settledKey
	finding *link.Finding // nil once it is dropped
	warning link.Warning
	cited   []link.Citation
}

func (s *settled) add(l extract.Link) {
	key := settledKey{link.Redact(l.URL), l.Target}
	known := s.byKey[key]
	if known == nil {
		if s.byKey == nil {
			s.byKey = map[settledKey]*settledLink{}
		}
		known = &settledLink{settledKey: key, finding: l.Finding, warning: l.Warning}
		s.byKey[key], s.order = known, append(s.order, known)
	}
	if last := len(known.cited) - 1; last < 0 || known.cited[last] != l.Citation {
		known.cited = append(known.cited, l.Citation)
	}
}

// drop forgets a link to the web.
func (s *settled) drop(url string) {
	if known := s.byKey[settledKey{url: url}]; known != nil {
		known.finding = nil
	}
}

var excluded = new(link.Because(link.Excluded, ""))

func (j *Job) settle(l extract.Link) {
	if j.Shard.Index > 0 {
		return
	}
	if j.excludes(l) {
		l.Finding, l.Warning = excluded, ""
	}
	j.settled.add(l)
}

// reportSettled reports the links in the order in which they were first found.
func (j *Job) reportSettled(ctx context.Context, report crawl.Report) error {
	late, stop := afterSignal(ctx, grace)
	defer stop()
	now := time.Now().UTC().Truncate(time.Second)
	for _, l := range j.settled.order {
		if late.Err() != nil {
			j.noteIfLate(late, unreported)
			break
		}
		if l.finding == nil {
			continue
		}
		result := link.Result{URL: l.url, Target: l.target, Finding: *l.finding, CheckedAt: now, Cited: l.cited}
		if l.warning != "" {
			result.Warnings = []link.Warning{l.warning}
		}
		if err := report(result); err != nil {
			return err
		}
	}
	return nil
}
