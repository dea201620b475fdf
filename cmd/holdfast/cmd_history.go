package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/report"
	"github.com/holdfast/holdfast/internal/ui/saved"
)

func newHistoryCommand(a *app) *cobra.Command {
	var format report.Format
	cmd := &cobra.Command{
		Use:   "history URL",
		Short: "Show a link's verdicts and captures over time",
		Args:  arguments(1, 1, "one URL"),
		RunE: func(_ *cobra.Command, args []string) error {
			return a.read(func(pages saved.Pages) error {
				events, err := pages.History(args[0])
				if err != nil {
					return err
				}
				return report.Table(a.stdout, format, events, []string{"TIME", "WHAT", "STATUS", "DETAIL"}, historyRow)
			})
		},
	}
	addListFormat(cmd, &format)
	return cmd
}

func historyRow(e saved.Event) []string {
	what, details := string(e.Verdict), []string{string(e.Reason), e.Detail, string(e.FinalURL)}
	switch c := e.Capture; {
	case c == nil:
	case c.Damaged:
		what, details = "capture", []string{"damaged"}
	case c.Cut:
		what, details = "bad capture", []string{"cut short"}
	case c.Standing == storage.Bad:
		what = "bad capture"
	case c.Standing == storage.Beside:
		what, details = "page capture", []string{string(c.Change), c.Digest[:min(len(c.Digest), 19)]}
	default:
		what, details = "capture", []string{string(c.Change), c.Digest[:min(len(c.Digest), 19)]}
	}
	status := "-"
	if e.Status != 0 {
		status = fmt.Sprint(e.Status)
	}
	return []string{e.At.Format(time.RFC3339), what, status, strings.Join(strings.Fields(strings.Join(details, " ")), " ")}
}
