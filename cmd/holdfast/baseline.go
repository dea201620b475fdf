package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize/english"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/input/gather"
	"github.com/holdfast/holdfast/internal/job/baseline"
	"github.com/holdfast/holdfast/internal/ui/report"
	"github.com/holdfast/holdfast/link"
)

// againstBaseline runs a check, and marks the results that the baseline has, or is now given.
func (o *checkOptions) againstBaseline(ctx context.Context, a *app, job *gather.Job, add crawl.Report, check func(crawl.Report) error) error {
	known, err := baseline.Read(baseline.Name)
	if err != nil {
		return err
	}
	err = check(func(result link.Result) error {
		isBad := result.Verdict == link.Dead || result.Verdict == link.Unknown
		result.InBaseline = known.Add(&result) || o.updateBaseline && isBad
		return add(result)
	})
	if err != nil || errors.Is(ctx.Err(), context.Canceled) {
		return err
	}
	stale := known.Finish(job.Covered())
	if !o.updateBaseline {
		o.report.remark(report.Remark{Title: "Stale in the baseline", Items: stale,
			Advice: "These links work now, or are no longer checked; --update-baseline drops them."})
		return nil
	}
	if err := known.Write(baseline.Name); err != nil {
		return fmt.Errorf("write %s: %w", baseline.Name, err)
	}
	a.console.note(fmt.Sprintf("%s has %s; commit it", baseline.Name, english.Plural(known.Len(), "link", "")))
	return nil
}
