package storage

import (
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/storage/index"
	"github.com/holdfast/holdfast/link"
)

// A captureRow is a capture with the next ones that differ from it only in their
// time, so that an unchanged page costs the index a few bytes a night. The rows
// of one URL and standing do not overlap in time.
type captureRow struct {
	Capture
	// Again has the milliseconds from each of those captures to the next.
	Again []int64 `json:"again,omitempty"`
}

// maxAgain keeps a row, which is rewritten whenever it grows, within a page of the index.
const maxAgain = 127

// Repeats reports whether c differs from other in nothing but its time.
func (c Capture) Repeats(other Capture) bool {
	c.At = other.At
	return c == other
}

// times returns those of the row's captures, in order.
func (row captureRow) times() []time.Time {
	times := append(make([]time.Time, 0, 1+len(row.Again)), row.At)
	for i, gap := range row.Again {
		times = append(times, times[i].Add(time.Duration(gap)*time.Millisecond))
	}
	return times
}

// packCaptures makes rows of captures that are in the order of their times.
func packCaptures(captures []Capture) (rows []captureRow) {
	for i, c := range captures {
		if last := len(rows) - 1; last >= 0 && c.Repeats(rows[last].Capture) && len(rows[last].Again) < maxAgain {
			rows[last].Again = append(rows[last].Again, c.At.Sub(captures[i-1].At).Milliseconds())
		} else {
			rows = append(rows, captureRow{Capture: c})
		}
	}
	return rows
}

// A captureQuery asks for the captures whose keys start with prefix.
type captureQuery struct {
	prefix string
	// from, unless zero, is the time to start at. The prefix is then that of one URL and standing.
	from    time.Time
	reverse bool
}

// allCaptures yields what q asks for, whatever the reader's filter.
func (r *Reader) allCaptures(q captureQuery) iter.Seq2[Capture, error] {
	return func(yield func(Capture, error) bool) {
		rows, err := r.rowsOf(q)
		if err != nil {
			yield(Capture{}, err)
			return
		}
		for row, err := range index.Each(r.index, rows, decodeValue[captureRow]) {
			if err != nil {
				yield(Capture{}, err)
				return
			}
			times := row.times()
			if q.reverse {
				slices.Reverse(times)
			}
			for _, at := range times {
				row.At = at
				if q.reaches(at) && !yield(row.Capture, nil) {
					return
				}
			}
		}
	}
}

func (q captureQuery) reaches(at time.Time) bool {
	if q.reverse {
		return q.from.IsZero() || !at.After(q.from)
	}
	return !at.Before(q.from)
}

func (r *Reader) rowsOf(q captureQuery) (index.Query, error) {
	rows := index.Query{Bucket: index.Captures, Prefix: q.prefix, Reverse: q.reverse}
	if q.from.IsZero() {
		return rows, nil
	}
	rows.From = q.prefix + timeKey(q.from)
	if q.reverse {
		return rows, nil
	}
	// The row that starts before that time may reach past it.
	before, err := r.index.Scan(index.Query{Bucket: index.Captures, Prefix: q.prefix, From: rows.From, Reverse: true, Limit: 1})
	if len(before) > 0 {
		rows.From = string(before[0].Key)
	}
	return rows, err
}

// lastCapture returns u's last capture of a standing, sound or not, up to the
// time at unless that is zero. If there is none, it returns a zero one.
func (r *Reader) lastCapture(u link.URL, standing Standing, at time.Time) (Capture, error) {
	for c, err := range r.allCaptures(captureQuery{capturePrefix(u, standing), at, true}) {
		return c, err
	}
	return Capture{}, nil
}

// A captureEdit adds a capture or, if that is nil, moves the one of the time from.
type captureEdit struct {
	capture  *Capture
	from, to time.Time
}

func (t *txn) addCapture(c *Capture) {
	prefix := capturePrefix(c.URL, c.Standing)
	t.captures[prefix] = append(t.captures[prefix], captureEdit{c, c.At, c.At})
}

func (t *txn) moveCaptures(u link.URL, from, to time.Time) {
	for _, standing := range []Standing{Good, Beside, Bad} {
		prefix := capturePrefix(u, standing)
		t.captures[prefix] = append(t.captures[prefix], captureEdit{nil, from, to})
	}
}

// editCaptures rewrites the rows of one URL and standing that edits fall in.
func (t *txn) editCaptures(prefix string, edits []captureEdit) error {
	first, last := timeKey(edits[0].from), ""
	for _, e := range edits {
		first, last = min(first, timeKey(e.from), timeKey(e.to)), max(last, timeKey(e.from), timeKey(e.to))
	}
	byTime := map[string]Capture{}
	for key, value := range t.Stored(index.Query{Bucket: index.Captures, Prefix: prefix, From: prefix + last, Reverse: true}) {
		row, err := index.Decode[captureRow](value)
		if err != nil {
			return err
		}
		for _, at := range row.times() {
			row.At = at
			byTime[timeKey(at)] = row.Capture
		}
		t.Put(index.Captures, string(key), nil)
		if string(key) <= prefix+first {
			break
		}
	}
	for _, e := range edits {
		if e.capture != nil {
			byTime[timeKey(e.to)] = *e.capture
		} else if moved, found := byTime[timeKey(e.from)]; found {
			delete(byTime, timeKey(e.from))
			moved.At = e.to
			byTime[timeKey(e.to)] = moved
		}
	}
	for _, row := range packCaptures(slices.SortedFunc(maps.Values(byTime), byCaptureTime)) {
		t.Put(index.Captures, prefix+timeKey(row.At), index.Encode(&row))
	}
	return nil
}

func byCaptureTime(a, b Capture) int { return a.At.Compare(b.At) }
