package gather

import (
	"context"
	"errors"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/link"
)

// RunOffline reports on every link of the job with no request and no store. Those on the web are skipped.
func (j *Job) RunOffline(ctx context.Context, report crawl.Report) error {
	j.settled, j.Extract.Piece = map[settledKey]*link.Result{}, piece
	j.Extract.Offline, j.Extract.Resolves = true, nil
	for file := range j.files(ctx) {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		for _, l := range j.counted(file) {
			if l.Finding == nil {
				l.Finding = unasked(l.URL)
			}
			j.settle(l)
		}
	}
	for _, key := range j.order {
		if err := report(*j.settled[key]); err != nil {
			return err
		}
	}
	return nil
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
