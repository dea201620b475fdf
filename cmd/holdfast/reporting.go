package main

import (
	"cmp"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/input/extract/site"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/report"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// reportFlags are the flags of every command that reports on links.
type reportFlags struct {
	format          report.Format
	strict, verbose bool

	sites   *site.Sites // of the inputs, if the command has any
	remarks []report.Remark
	savings *sources.Savings // of a check
}

// countSavings returns a report that also counts what keys would have saved on
// the links that the run asked about, or had no time for.
func (f *reportFlags) countSavings(next crawl.Report) crawl.Report {
	return func(result link.Result) error {
		if !result.Cached && result.Verdict != link.Skipped && result.Reason != link.OtherShard {
			f.savings.Add(result.URL)
		}
		return next(result)
	}
}

// remark adds a list to the report, unless it is empty.
func (f *reportFlags) remark(r report.Remark) {
	if len(r.Items) > 0 {
		f.remarks = append(f.remarks, r)
	}
}

// conclude returns what the results do not tell of a run. What a format for programs has no place for goes to the console.
func (f *reportFlags) conclude(a *app) report.Run {
	var run report.Run
	if f.sites != nil {
		run.BuildCommand = f.sites.BuildCommand()
		f.remark(report.Remark{Title: "Orphan pages", Items: f.sites.Orphans(), Advice: "No other page of the site links to these."})
	}
	if f.savings != nil {
		run.Hints = f.savings.Hints()
	}
	run.Elapsed, run.Remarks = time.Since(a.started), f.remarks
	if !f.format.ForPeople() {
		for _, remark := range f.remarks {
			a.console.note(remark.String())
		}
		for _, hint := range run.Hints {
			a.console.note(hint)
		}
	}
	return run
}

func (f *reportFlags) add(cmd *cobra.Command) {
	f.format = report.Text
	addChoice(cmd, &f.format, "format", "the report's format", report.Formats()...)
	cmd.Flags().BoolVar(&f.strict, "strict", false, "fail for unknown links as well as dead ones")
	cmd.Flags().BoolVarP(&f.verbose, "verbose", "v", false, "list every link, and cut no list short")
}

// run writes the report on what job finds, even if it ends in an error. A run
// that keeps pages fails for its findings only if it is strict. The store may be nil.
func (f *reportFlags) run(a *app, store *storage.Store, command string, keeps bool, job func(crawl.Report) error) error {
	onTerminal := isTerminal(a.stdout)
	reporter := report.New(a.stdout, f.format, report.Options{
		Color: onTerminal && os.Getenv("NO_COLOR") == "", Strict: f.strict, Verbose: f.verbose, Version: currentVersion()})
	err := job(a.monitoring.watch(reporter.Add))
	a.console.clear()
	tally := reporter.Tally()
	if tally.Links == 0 && err != nil {
		return err
	}
	if err == nil && store != nil {
		store.SaveRun(storage.Run{Command: command, Started: a.started, Ended: time.Now(), Verdicts: map[link.Verdict]int{
			link.Alive: tally.Alive, link.Moved: tally.Moved, link.Dead: tally.Dead, link.Unknown: tally.Unknown, link.Skipped: tally.Skipped}})
	}
	err = cmp.Or(err, reporter.Close(f.conclude(a)))
	if err == nil && tally.Fails(f.strict) && (f.strict || !keeps) {
		return errFindings
	}
	return err
}

// addListFormat adds --format to a command that prints a table or JSON Lines. The file's format is the report's.
func addListFormat(cmd *cobra.Command, format *report.Format) {
	*format = report.Text
	addChoice(cmd, format, "format", "the output's format", string(report.Text), string(report.JSONL))
	cmd.Flags().SetAnnotation("format", commandLineOnly, []string{})
}
