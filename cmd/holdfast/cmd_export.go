package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/job/export"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/internal/ui/viewer"
)

func newExportCommand(a *app) *cobra.Command {
	job := &export.Job{Software: "holdfast/" + currentVersion()}
	cmd := &cobra.Command{
		Use:   "export --to FILE",
		Short: "Write a table, a WACZ file or a static site from the store",
		Long: `Export writes what the store holds. The end of --to gives the format:

  .jsonl, .csv, .parquet   the table that --table names
  .wacz                    the captures, for replay tools
  /                        a folder with a static site

A file gets a manifest beside it. Export works while another run is writing.`,
		Example: `  holdfast export --table hn --to hn.parquet
  holdfast export --table links --verdict dead --to dead.csv
  holdfast export --host example.org --to example.wacz`,
		Args: arguments(0, 0, "no argument; the file goes after --to"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := job.Check(); err != nil {
				return usageError{err, cmd.CommandPath()}
			}
			return a.read(func(pages saved.Pages) error { return runExport(cmd.Context(), a, job, pages) })
		},
	}
	flags, filter := cmd.Flags(), &job.Filter
	flags.StringVar(&job.To, "to", "", "the `file` or folder to write")
	addChoice(cmd, &job.Table, "table", "the table to write", string(export.Links), string(export.Pages), string(export.HN), string(export.Ranks))
	flags.Var(startFlag(&filter.Since), "since", "take what is from this time on, in UTC")
	flags.Var(startFlag(&filter.Until), "until", "take what is from before this time")
	flags.Var(hostFlag(func(host string) { filter.Hosts = append(filter.Hosts, host) }), "host", "take this host and those below it; may be repeated")
	flags.Var(wordsFlag(&filter.Verdicts), "verdict", "take these verdicts: alive, moved, dead, unknown, skipped")
	flags.BoolVar(&filter.IncludePrivate, "include-private", false, "take what was reached with credentials or a secret address too")
	flags.BoolVar(&job.Latest, "latest", false, "take each link's newest capture, even if it has drifted from what was cited")
	return cmd
}

func runExport(ctx context.Context, a *app, job *export.Job, pages saved.Pages) error {
	if job.IsSite() {
		return runExportSite(ctx, a, job, pages)
	}
	manifest, err := job.Run(ctx, pages)
	if err != nil {
		return err
	}
	for _, note := range manifest.Notes() {
		a.console.note(note)
	}
	return nil
}

func runExportSite(ctx context.Context, a *app, job *export.Job, pages saved.Pages) error {
	pages.Latest = job.Latest
	site, err := viewer.ExportSite(ctx, job.To, pages, job.Filter)
	if err != nil {
		return err
	}
	a.console.note(fmt.Sprintf("wrote %s (pages: %d)", job.To, site.Pages))
	for _, note := range export.Notes(site.Drifted, site.Private, site.NoArchive) {
		a.console.note(note)
	}
	return nil
}
