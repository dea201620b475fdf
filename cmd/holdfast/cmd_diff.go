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
		Long: `Diff compares the main text of the newest good capture with the cited copy, if it
has drifted from that, and otherwise with the last version that differs. With
--since, it compares it with the version of that time.`,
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
	newer, err := pages.WithLatest().FindPage(cited, o.at)
	if err != nil {
		return err
	}
	older, found, err := olderVersion(pages, newer, o.since)
	var diff string
	if found {
		diff, err = pages.Diff(older, newer)
	}
	if err != nil {
		return err
	}
	if diff == "" {
		return explainSameText(a, pages, newer)
	}
	return printText(a.stdout, diff)
}

func explainSameText(a *app, pages saved.Pages, newer storage.Copy) error {
	known, err := pages.Store.Link(newer.URL)
	if known.Last.Drifted && known.Last.At.After(newer.At) {
		a.console.note("the captures do not differ, but check has since found the page drifted; holdfast archive --max-age 0s captures it")
	} else {
		a.console.note("the text has not changed")
	}
	return err
}

// olderVersion returns the capture to compare newer with.
func olderVersion(pages saved.Pages, newer storage.Copy, since time.Time) (storage.Copy, bool, error) {
	if !since.IsZero() {
		older, found, err := pages.Store.Newest(newer.URL, newer.Standing, since)
		if found || err != nil {
			return older, found, err
		}
		return pages.Store.Oldest(newer.URL, newer.Standing, time.Time{})
	}
	cited, err := pages.Cited(newer)
	if err != nil || cited.At.Before(newer.At) {
		return cited, err == nil, err
	}
	return pages.Before(newer)
}
