package storage

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/storage/index"
	"github.com/holdfast/holdfast/link"
)

// Facts are ordered by their times, so one that was dated by a clock that was
// ahead would bury all that follow it. When a URL gets a new capture or verdict,
// those that are dated after the present are moved to just before it, in their order.

// earliestTrueTime is before any store was written. A clock that shows less has
// been reset, and is no reason to change a date: the new fact is dated after the old ones.
var earliestTrueTime = time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)

// A series is the facts of a URL that are ordered together.
type series string

const (
	captureSeries series = "capture" // with the acceptances, which name captures by time
	verdictSeries series = "verdict"
)

// A redateEntry corrects the time of a fact.
type redateEntry struct {
	URL  link.URL  `json:"url"`
	Of   series    `json:"of"`
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

func redatedKey(u link.URL, of series, from time.Time) string {
	return string(u) + separator + string(of) + separator + timeKey(from)
}

func decodeRedate(p index.Pair) (*redateEntry, error) {
	parts := strings.SplitN(string(p.Key), separator, 3)
	if len(parts) != 3 || len(parts[2]) != timeKeySize || len(p.Value) != timeKeySize {
		return nil, fmt.Errorf("%w: a bad correction of a time", ErrBadIndex)
	}
	return &redateEntry{link.URL(parts[0]), series(parts[1]), keyTime([]byte(parts[2])), keyTime(p.Value)}, nil
}

// isAhead reports whether an old fact's time cannot be right, if a fact of the time at is new now.
func isAhead(old, at time.Time) bool {
	now := time.Now()
	return old.After(now) && !at.After(now)
}

// makeRoom returns the time for a new fact, and the corrections that put the
// times ahead, which are sorted, before it.
func makeRoom(u link.URL, of series, ahead []time.Time, at time.Time) (time.Time, []entry) {
	if len(ahead) == 0 {
		return at, nil
	}
	if time.Now().Before(earliestTrueTime) {
		return ahead[len(ahead)-1].Add(time.Millisecond), nil
	}
	corrections := make([]entry, len(ahead))
	for i, from := range ahead {
		to := at.Add(-time.Duration(len(ahead)-i) * time.Millisecond)
		corrections[i].Redate = &redateEntry{u, of, from, to}
	}
	return at, corrections
}

// capturesAhead returns the times of u's captures that [isAhead] holds of.
func (r *Reader) capturesAhead(u link.URL, at time.Time) ([]time.Time, error) {
	captures, err := r.CapturesOf(u)
	var ahead []time.Time
	for _, c := range captures {
		if isAhead(c.At, at) {
			ahead = append(ahead, c.At)
		}
	}
	return slices.CompactFunc(ahead, time.Time.Equal), err
}

// verdictsAhead returns the times of l's changes and of its last check that [isAhead] holds of.
func (l Link) verdictsAhead(at time.Time) (ahead []time.Time) {
	for _, change := range l.History {
		if isAhead(change.At, at) {
			ahead = append(ahead, change.At)
		}
	}
	if isAhead(l.Last.At, at) {
		ahead = append(ahead, l.Last.At)
	}
	return slices.CompactFunc(ahead, time.Time.Equal)
}

// withTrueTime returns e as the corrections that get finds have it, so that the order of the two does not matter.
func (e entry) withTrueTime(get func(index.Bucket, string) []byte) entry {
	correct := func(u link.URL, of series, at *time.Time) {
		if to := get(index.Redated, redatedKey(u, of, *at)); len(to) == timeKeySize {
			*at = keyTime(to)
		}
	}
	switch {
	case e.Capture != nil:
		e.Capture = new(*e.Capture)
		correct(e.Capture.URL, captureSeries, &e.Capture.At)
	case e.Accept != nil:
		e.Accept = new(*e.Accept)
		correct(e.Accept.URL, captureSeries, &e.Accept.At)
	case e.Verdict != nil:
		e.Verdict = new(*e.Verdict)
		correct(e.Verdict.URL, verdictSeries, &e.Verdict.At)
	}
	return e
}

// withTrueTime passes over an error, which applying the entry meets again.
func (r *Reader) withTrueTime(e entry) entry {
	return e.withTrueTime(func(bucket index.Bucket, key string) []byte {
		value, _ := r.get(bucket, key)
		return value
	})
}

// applyRedate moves the facts that are in the index already.
func (t *txn) applyRedate(e *redateEntry) error {
	key := redatedKey(e.URL, e.Of, e.From)
	if t.Get(index.Redated, key) != nil {
		return nil
	}
	t.Put(index.Redated, key, []byte(timeKey(e.To)))
	if e.Of == captureSeries {
		t.moveCaptures(e.URL, e.From, e.To)
	}
	if t.links[e.URL] == nil && t.Get(index.Links, string(e.URL)) == nil {
		return nil
	}
	return t.editLink(e.URL, func(l *Link) {
		if e.Of == captureSeries {
			l.moveAcceptance(e.From, e.To)
		} else {
			l.moveChange(e.From, e.To)
		}
	})
}

func (l *Link) moveAcceptance(from, to time.Time) {
	if i := slices.IndexFunc(l.Acceptances, from.Equal); i >= 0 {
		l.Acceptances = slices.Delete(l.Acceptances, i, i+1)
		l.accept(to)
	}
}

func (l *Link) moveChange(from, to time.Time) {
	i := slices.IndexFunc(l.History, func(c Change) bool { return c.At.Equal(from) })
	if i < 0 {
		return
	}
	moved := Change{to, l.History[i].Finding}
	l.History = slices.Delete(l.History, i, i+1)
	l.addChange(moved)
	if !l.Last.At.Before(from) {
		newest := l.History[len(l.History)-1]
		l.Last = Check{At: newest.At, Finding: newest.Finding}
	}
}
