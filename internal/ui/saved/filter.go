package saved

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/storage/recorded"
	"github.com/holdfast/holdfast/internal/storage/scratch"
	"github.com/holdfast/holdfast/link"
)

// A Filter picks what an export holds. The zero value picks all that is public.
type Filter struct {
	// Since is included and Until is not. Either may be zero.
	Since, Until time.Time
	// Hosts are pace keys. Each stands for the hosts below it too.
	Hosts    []string
	Verdicts []link.Verdict
	// IncludePrivate admits what was reached through a secret.
	IncludePrivate bool
}

// Publishable returns the pages that an export may hold, and the rule that they
// were picked by. That is nil if the filter includes what is private.
func (f Filter) Publishable(ctx context.Context, pages Pages, space *scratch.Space) (Pages, *recorded.Privacy, error) {
	if f.IncludePrivate {
		return pages, nil, nil
	}
	privacy, err := recorded.Survey(ctx, pages.Store, space)
	pages.Store = pages.Store.Filtered(privacy)
	return pages, privacy, err
}

// Last returns the last moment of the filter's range, or zero if it has no end.
func (f Filter) Last() time.Time {
	if f.Until.IsZero() {
		return time.Time{}
	}
	return f.Until.Add(-time.Nanosecond)
}

// Time reports whether t is in the filter's range.
func (f Filter) Time(t time.Time) bool {
	return !t.Before(f.Since) && (f.Until.IsZero() || t.Before(f.Until))
}

// Host reports whether u is on one of the filter's hosts.
func (f Filter) Host(u link.URL) bool {
	return len(f.Hosts) == 0 || slices.ContainsFunc(f.Hosts, func(host string) bool {
		return strings.HasSuffix("."+u.PaceKey(), "."+host)
	})
}

// Verdict reports whether v is one of the filter's verdicts.
func (f Filter) Verdict(v link.Verdict) bool {
	return len(f.Verdicts) == 0 || slices.Contains(f.Verdicts, v)
}
