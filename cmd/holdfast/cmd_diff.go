package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/saved"
)

type diffOptions struct{ since, at time.Time }

func newDiffCommand(a *app) *cobra.Command {
	o := new(diffOptions)
	cmd := &cobra.Command{
		Use:   "diff URL",
		Short: "Show what changed in a page's text",
		Long: `Diff compares the main text of the newest good capture with the last version that
differs from it or, with --since, with the version of that time.`,
		Args: arguments(1, 1, "one URL"),
		RunE: func(_ *cobra.Command, args []string) error {
			return a.read(func(pages saved.Pages) error { return runDiff(a, o, pages, args[0]) })
		},
	}
	cmd.Flags().Var(endFlag(&o.since), "since", "compare with the capture of this date or time, or else the first")
	cmd.Flags().Var(endFlag(&o.at), "at", "take the capture of this date or time as the newer")
	cmd.Flags().SetAnnotation("since", commandLineOnly, []string{})
	return cmd
}

func runDiff(a *app, o *diffOptions, pages saved.Pages, cited string) error {
	newer, err := pages.FindPage(cited, o.at)
	if err != nil {
		return err
	}
	var older storage.Copy
	var found bool
	if o.since.IsZero() {
		older, found, err = pages.Before(newer)
	} else if older, found, err = pages.Store.Newest(newer.URL, newer.Standing, o.since); !found && err == nil {
		older, found, err = pages.Store.Oldest(newer.URL, newer.Standing, time.Time{})
	}
	var diff string
	if found {
		diff, err = pages.Diff(older, newer)
	}
	if err != nil {
		return err
	}
	if diff == "" {
		a.console.note("the text has not changed")
	}
	return printText(a.stdout, diff)
}
