package storage

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/holdfast/holdfast/internal/storage/index"
	"github.com/holdfast/holdfast/link"
)

// AddCapture records a capture that the store lacks and, for a page, its finding as a verdict of that time.
func (m *Merger) AddCapture(c Capture, isPage bool) error {
	c.At = stamp(c.At)
	err := m.addEntry(entry{Capture: &c})
	if err == nil && isPage {
		err = m.addEntry(entry{Verdict: &verdictEntry{c.URL, Change{c.At, c.Finding}}})
	}
	return err
}

func (m *Merger) addEntry(e entry) error {
	if m.exclude.entry(e) || e.Capture != nil && m.isLeft(e.Capture.RecordID) {
		return nil
	}
	known, err := m.store.knows(e)
	if known || err != nil {
		return err
	}
	if e.Capture != nil {
		m.Captures++
	}
	m.store.commits.add(nil, e)
	return m.wrote()
}

// knows reports whether the index already has an entry, or a later word on the same thing.
func (r *Reader) knows(e entry) (bool, error) {
	e = r.withTrueTime(e)
	switch {
	case e.Redate != nil:
		data, err := r.get(index.Redated, redatedKey(e.Redate.URL, e.Redate.Of, e.Redate.From))
		return data != nil, err
	case e.Capture != nil:
		c, err := r.lastCapture(e.Capture.URL, e.Capture.Standing, e.Capture.At)
		return c.At.Equal(e.Capture.At), err
	case e.Verdict != nil:
		l, err := r.wholeLink(e.Verdict.URL)
		return slices.ContainsFunc(l.History, func(c Change) bool { return c.At.Equal(e.Verdict.At) }), err
	case e.Accept != nil:
		l, err := r.wholeLink(e.Accept.URL)
		return slices.ContainsFunc(l.Acceptances, e.Accept.At.Equal), err
	case e.Citation != nil:
		data, err := r.get(index.Cited, e.Citation.File+separator+string(e.Citation.URL))
		if data == nil {
			return false, err
		}
		cited, err := index.Decode[citedLines](data)
		return !e.Citation.At.After(cited.At), err
	case e.Run != nil:
		data, err := r.get(index.Runs, e.Run.key())
		return data != nil, err
	}
	return true, nil
}

// wholeLink is [Reader.Link] with the repeats in its history.
func (r *Reader) wholeLink(u link.URL) (Link, error) {
	data, err := r.get(index.Links, string(u))
	if err != nil {
		return Link{}, err
	}
	return decodeLink(u, data)
}

// AddIndex takes what only the index of a store holds, after its files: its
// backlog, the checks that are newer than ours, and the notes that we lack.
func (m *Merger) AddIndex(ctx context.Context, from *Reader) error {
	for row, err := range backlog(from.index) {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		// A run that is writing may have added captures of records that came after the files were read.
		if err := m.addJournal(row.entries, new(losses)); err != nil {
			return err
		}
	}
	for theirs, err := range from.Links() {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if err := m.addCheck(theirs); err != nil {
			return err
		}
	}
	for note, err := range from.notes() {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if err := m.addNote(note); err != nil {
			return err
		}
	}
	return m.Sync()
}

func (m *Merger) addNote(note index.Pair) error {
	ours, err := m.store.get(index.Notes, string(note.Key))
	if ours != nil || err != nil || m.exclude.note(note) {
		return err
	}
	m.store.putRow(string(note.Key), note.Value)
	return m.wrote()
}

func (m *Merger) addCheck(theirs Link) error {
	ours, err := m.store.Link(theirs.URL)
	check, allowed := m.exclude.check(theirs)
	if ours.Accepted.After(theirs.Accepted) {
		check.Drifted, check.Compared = false, ""
	}
	if err != nil || len(ours.History) == 0 || !allowed || !check.outranks(ours.Last) {
		return err
	}
	m.store.commits.add(func(t *txn) error { return t.editLink(theirs.URL, func(l *Link) { l.Last = check }) })
	return m.wrote()
}

// outranks orders checks by time. Those of one time are of one capture, which a later run may have completed.
func (c Check) outranks(other Check) bool {
	switch {
	case isAhead(c.At, other.At):
		return false
	case !c.At.Equal(other.At):
		return c.At.After(other.At)
	case c.Settled != other.Settled:
		return c.Settled
	}
	a, b := index.Encode(c), index.Encode(other)
	return cmp.Or(len(a)-len(b), bytes.Compare(a, b)) > 0
}

// Finish ends each history with the link's newest finding. One store may have
// seen a link fail between two looks of another, which so recorded no change.
func (m *Merger) Finish(ctx context.Context) error {
	if err := m.Sync(); err != nil {
		return err
	}
	for l, err := range m.store.Links() {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if len(l.History) == 0 || !Differs(l.Last.Finding, l.History[len(l.History)-1].Finding) {
			continue
		}
		if err := m.addEntry(entry{Verdict: &verdictEntry{l.URL, Change{l.Last.At, l.Last.Finding}}}); err != nil {
			return err
		}
	}
	if err := m.Sync(); err != nil {
		return err
	}
	return m.end()
}
