package snapshots

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
	"github.com/holdfast/holdfast/sources/wayback"
)

const (
	// maxPending is how many captures are under way at once, well within an account's sessions.
	maxPending = 3
	// The service gives a capture two minutes, once it has left the queue.
	maxCaptureTime = 5 * time.Minute
	// maxFailures is how many links in a row may get no answer before the service is left alone.
	maxFailures = 3
)

// A capture is a candidate that the service is working on.
type capture struct {
	*candidate
	job wayback.Job
}

var errHourIsUp = errors.New("one run takes an hour at most")

// work returns why it did not finish the queue.
func (j *Job) work(ctx context.Context, queue []*candidate) error {
	end, failures := time.Now().Add(runFor), 0
	for i, c := range queue {
		if j.Progress != nil {
			j.Progress(link.Progress{Done: i, Total: len(queue), WaitingFor: wayback.Host})
		}
		if time.Now().After(end) {
			return errors.Join(j.await(ctx, 0), errHourIsUp)
		}
		if err := j.await(ctx, maxPending-1); err != nil {
			return err
		}
		err := j.take(ctx, c)
		if err == nil {
			failures = 0
			continue
		}
		failures++
		if failures == maxFailures || isRefusal(err) || ctx.Err() != nil {
			return err
		}
		// The index times out for some addresses, which must not head the queue every night.
		j.noteTry(c)
		j.fail(c, err)
	}
	return j.await(ctx, 0)
}

// isRefusal reports whether err means that nothing more is to be asked in this run.
func isRefusal(err error) bool {
	_, isStated := errors.AsType[*wayback.SaveError](err)
	reason := sources.Reason(err)
	return isStated || errors.Is(err, wayback.ErrKeys) || reason == link.Throttled || reason.Unasked()
}

// take starts a link's capture, if it needs one.
func (j *Job) take(ctx context.Context, c *candidate) error {
	if j.Guard.Check(ctx, wayback.Host, c.url, c.result) != nil {
		if ctx.Err() == nil {
			j.summary.Withheld++
		}
		return ctx.Err()
	}
	at, err := j.existing(ctx, c)
	if err != nil {
		return err
	}
	if !at.IsZero() {
		standings.Put(j.Store, string(c.url), standing{Snapshot: at})
		j.summary.Had++
		return nil
	}
	job, err := wayback.Save(ctx, j.fetcher, c.url)
	if err != nil && !isOfPage(err) {
		return err
	}
	// If the run ends before the capture, a later one finds its snapshot.
	j.noteTry(c)
	if err != nil {
		j.fail(c, err)
	} else {
		j.pending = append(j.pending, capture{c, job})
	}
	return nil
}

// existing returns the time of a snapshot near the link's day, or else of one so
// recent that another would add nothing. It returns zero if there is neither.
func (j *Job) existing(ctx context.Context, c *candidate) (time.Time, error) {
	cited, now := j.day(ctx, c), time.Now()
	for _, day := range []time.Time{cited, now} {
		snapshot, found, err := wayback.Nearest(ctx, j.fetcher, c.url, day)
		if !found {
			return time.Time{}, err
		}
		if snapshot.Time.Sub(cited).Abs() <= near || now.Sub(snapshot.Time) <= near {
			return snapshot.Time, nil
		}
		if now.Sub(cited) <= near {
			break
		}
	}
	return time.Time{}, nil
}

// await asks after the pending captures in turn, at the API's pace, until so many are left.
func (j *Job) await(ctx context.Context, left int) error {
	for len(j.pending) > left {
		c := j.pending[0]
		j.pending = j.pending[1:]
		at, err := c.job.Status(ctx, j.fetcher)
		switch {
		case isOfPage(err):
			j.fail(c.candidate, err)
		case err != nil:
			return err
		case !at.IsZero():
			standings.Put(j.Store, string(c.url), standing{Snapshot: at})
			j.summary.Saved++
		case time.Since(c.Tried) > maxCaptureTime:
			j.fail(c.candidate, errors.New("the capture is still pending"))
		default:
			j.pending = append(j.pending, c)
		}
	}
	return nil
}

func isOfPage(err error) bool {
	stated, ok := errors.AsType[*wayback.SaveError](err)
	return ok && stated.OfPage()
}

func (j *Job) noteTry(c *candidate) {
	c.Tries, c.Tried = c.Tries+1, time.Now()
	standings.Put(j.Store, string(c.url), c.standing)
}

func (j *Job) fail(c *candidate, why error) {
	j.summary.Failed++
	j.Note(fmt.Sprintf("the Wayback Machine did not save %s: %v", c.url, why))
}
