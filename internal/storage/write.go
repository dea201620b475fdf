package storage

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/link"
)

// An Exchange is a request and its answer. The caller has taken the secrets out.
type Exchange struct {
	// ID is for an answer that has one already, from another tool's file.
	ID    string
	URL   link.URL
	Began time.Time
	Addr  string
	// Method is empty if the request is not known.
	Method string
	Sent   http.Header
	// Posted, unless it is nil, is a request body to keep.
	Posted []byte

	Status int
	Header http.Header
	Body   warc.Block // de-chunked, and still content-encoded
	Sum    [sha256.Size]byte
	// Truncated is WARC's word for why the body is not whole.
	Truncated string
	Private   bool
	// Unmodified is the record whose validators a 304 confirmed.
	Unmodified *Record
}

// KeepExchange appends an exchange to the archive, and returns the record that
// stands for it. A payload seen before costs one revisit record. A 304, and an
// answer that is as the URL's last one was, cost nothing: the record is the earlier one.
// Nothing refers to a new record until [Store.SaveCapture].
func (s *Store) KeepExchange(ctx context.Context, x Exchange) (Record, error) {
	if x.Unmodified != nil {
		return *x.Unmodified, nil
	}
	answer := newPending(warc.Response, x.URL, x.Began, x.Private)
	answer.ID = cmp.Or(x.ID, answer.ID)
	answer.ContentType, answer.IPAddress = "application/http;msgtype=response", x.Addr
	answer.status, answer.http = x.Status, x.Header
	answer.PayloadDigest, answer.Truncated = warc.Digest(x.Sum), x.Truncated
	answer.block = []warc.Block{bytes.NewReader(warc.ResponseHead(x.Status, x.Header, x.Body.Size()))}
	if x.Truncated == "" && x.ID == "" && x.Posted == nil {
		last, same, err := s.unchanged(ctx, answer, x.Body)
		if same || err != nil {
			return last, err
		}
	}
	// Given a revisit of a redirect, replay tools follow the Location of its original.
	if x.Truncated == "" && x.Status/100 != 3 {
		unlock, err := s.payloadLocks.lock(ctx, answer.PayloadDigest)
		if err != nil {
			return Record{}, err
		}
		defer unlock()
		original, found, err := s.samePayload(ctx, answer.record())
		if err != nil {
			return Record{}, err
		}
		if found {
			answer.revisit(warc.ProfileIdentical, original)
			answer.Truncated = "length"
		}
	}
	if answer.Type != warc.Revisit {
		answer.block = append(answer.block, interruptible{ctx, x.Body})
	}
	if x.Method == "" || answer.Type == warc.Revisit && x.Posted == nil {
		return s.keep(ctx, answer)
	}
	request := newPending(warc.Request, x.URL, x.Began, x.Private)
	request.ContentType, request.ConcurrentTo = "application/http;msgtype=request", answer.ID
	request.block = []warc.Block{bytes.NewReader(warc.RequestHead(x.Method, x.URL.RequestURI(), x.Sent)), bytes.NewReader(x.Posted)}
	return s.keep(ctx, answer, request)
}

// KeepDocument appends a JSON document that a source assembled, unless the store has those bytes for u.
func (s *Store) KeepDocument(ctx context.Context, u link.URL, document []byte, private bool) (Record, error) {
	return s.keepMade(ctx, newPending(warc.Resource, u, time.Now(), private), "application/json", document)
}

func newPending(kind warc.Type, u link.URL, date time.Time, private bool) *pendingRecord {
	d := new(pendingRecord)
	d.Header = warc.Header{Type: kind, ID: warc.NewID(), TargetURI: string(u), Date: stamp(date)}
	if private {
		d.Extra = []warc.Field{{Name: privateField, Value: "true"}}
	}
	return d
}

// stamp rounds a time to what every format that we write can carry.
func stamp(t time.Time) time.Time { return t.UTC().Truncate(time.Millisecond) }

func (d *pendingRecord) revisit(profile string, original Record) {
	d.Type, d.Profile, d.PayloadDigest = warc.Revisit, profile, original.Digest
	d.RefersTo, d.RefersToURI, d.RefersToDate = original.ID, string(original.URL), original.Date
}

// repoint makes a revisit that is being copied name another original.
func (d *pendingRecord) repoint(original Record) {
	d.revisit(d.Profile, original)
	d.packed, d.block = nil, []warc.Block{bytes.NewReader(warc.ResponseHead(d.status, d.http, -1))}
}

// samePayload finds a sound record that holds r's payload.
func (s *Store) samePayload(ctx context.Context, r Record) (Record, bool, error) {
	if original, ok := s.appender.original(r.payloadKey()); ok {
		return original, true, nil
	}
	original, found, err := s.payloadRecord(r)
	// The bytes in hand must not be given up for a copy that has rotted since an earlier run.
	if found && original.Date.Before(s.opened) {
		if s.check(ctx, original) != nil {
			return Record{}, false, ctx.Err()
		}
	}
	return original, found, err
}

// keep writes the records and returns the record of the first.
func (s *Store) keep(ctx context.Context, records ...*pendingRecord) (Record, error) {
	var err error
	if records[0].size() > largeRecord {
		err = s.appender.appendLarge(records...)
	} else {
		s.compressing <- struct{}{}
		err = s.appender.append(records...)
		<-s.compressing
	}
	if err != nil && ctx.Err() != nil {
		return Record{}, ctx.Err()
	}
	if err := s.commits.fail(err); err != nil {
		return Record{}, err
	}
	return records[0].record(), nil
}

// An interruptible lets a signal end the writing of a very large body.
type interruptible struct {
	ctx context.Context
	warc.Block
}

func (b interruptible) ReadAt(p []byte, offset int64) (int, error) {
	if err := b.ctx.Err(); err != nil {
		return 0, err
	}
	return b.Block.ReadAt(p, offset)
}

// SaveCapture records the standing of a visit.
func (s *Store) SaveCapture(c Capture) {
	c.At = stamp(c.At)
	last, err := s.lastCapture(c.URL, c.Standing, time.Time{})
	switch {
	case err != nil:
		s.commits.fail(err)
	case isAhead(last.At, c.At):
		ahead, err := s.capturesAhead(c.URL, c.At)
		s.commits.fail(err)
		var corrections []entry
		c.At, corrections = makeRoom(c.URL, captureSeries, ahead, c.At)
		s.commits.add(nil, append(corrections, entry{Capture: &c})...)
	case c.Repeats(last):
		s.commits.addQuiet(entry{Capture: &c})
	default:
		s.commits.add(nil, entry{Capture: &c})
	}
}

// SaveCheck records a look at a link, which the store knew as prior until now.
func (s *Store) SaveCheck(prior Link, check Check) {
	check.At = stamp(check.At)
	isNews := Differs(check.Finding, prior.Last.Finding)
	var entries []entry
	switch last := prior.Last.At; {
	case isAhead(last, check.At):
		whole, err := s.wholeLink(prior.URL)
		s.commits.fail(err)
		check.At, entries = makeRoom(prior.URL, verdictSeries, whole.verdictsAhead(check.At), check.At)
	case check.At.After(last):
	case isNews:
		check.At = last.Add(time.Millisecond) // or it would be buried under the older finding
	default:
		check.At = last
	}
	if check.FailingSince.After(check.At) {
		check.FailingSince = check.At
	}
	if isNews {
		entries = append(entries, entry{Verdict: &verdictEntry{prior.URL, Change{check.At, check.Finding}}})
	}
	check.DriftedAt = driftedAt(prior.Last, check)
	u := prior.URL
	s.commits.add(func(t *txn) error {
		return t.editLink(u, func(l *Link) { l.Last = check })
	}, entries...)
}

func driftedAt(last, check Check) time.Time {
	switch {
	case !check.Drifted:
		return time.Time{}
	case last.Drifted:
		return cmp.Or(last.DriftedAt, last.At)
	}
	return check.At
}

// Differs reports whether b is news after a. It leaves out what may vary from visit to visit, such as a temporary target.
func Differs(a, b link.Finding) bool {
	return a.Verdict != b.Verdict || a.Reason != b.Reason || a.MovedTo.Origin()+a.MovedTo.Path() != b.MovedTo.Origin()+b.MovedTo.Path()
}

// Accept makes u's newest good capture the one that drift is measured from, and returns its time.
func (s *Store) Accept(u link.URL) (time.Time, error) {
	newest, found, err := s.Newest(u, Good, time.Time{})
	if err == nil && !found {
		err = fmt.Errorf("%s: %w", u, ErrNoCapture)
	}
	if err != nil {
		return time.Time{}, err
	}
	return newest.At, s.AcceptFrom(u, newest.At)
}

// AcceptFrom has u's drift measured from its first good capture since a time, which may be yet to come.
func (s *Store) AcceptFrom(u link.URL, at time.Time) error {
	l, err := s.wholeLink(u)
	if err != nil {
		return err
	}
	ahead := slices.DeleteFunc(l.Acceptances, func(old time.Time) bool { return !isAhead(old, at) })
	at, corrections := makeRoom(u, captureSeries, ahead, at)
	return s.commits.add(nil, append(corrections, entry{Accept: &acceptEntry{u, at}})...).wait()
}

// SaveRun records the tally of a finished command.
func (s *Store) SaveRun(run Run) {
	run.Started, run.Ended = stamp(run.Started), stamp(run.Ended)
	s.commits.addQuiet(entry{Run: &run})
}
