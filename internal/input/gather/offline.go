package gather

import (
	"context"
	"errors"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/link"
)

// RunOffline reports on every link of the job with no request and no store. Those on the web are skipped.
func (j *Job) RunOffline(ctx context.Context, report crawl.Report) error {
	j.settled, j.Extract.Piece = settled{}, piece
	j.Extract.Offline, j.Extract.Resolves = true, nil
	late, stop := afterSignal(ctx, grace)
	defer stop()
	for file := range j.files(ctx, late) {
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return context.Cause(ctx)
		}
		for _, l := range j.counted(file) {
			if l.Finding == nil {
				l.Finding = unasked(l.URL)
			}
			j.settle(l)
		}
	}
	j.noteIfLate(late, unread)
	return j.reportSettled(ctx, report)
}

var offline = new(link.Because(link.Offline, ""))

func unasked(url string) *link.Finding {
	switch _, err := link.Parse(url); {
	case err == nil:
		return offline
	case errors.Is(err, link.ErrNotHTTP):
		return new(link.Because(link.NotHTTP, ""))
	default:
		return new(link.Because(link.Malformed, err.Error()))
	}
}
