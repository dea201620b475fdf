package main

import (
	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/job/diagnose"
	"github.com/holdfast/holdfast/internal/ui/report"
)

func newSourcesCommand(a *app) *cobra.Command {
	var format report.Format
	var contact string
	var off []string
	cmd := &cobra.Command{
		Use:   "sources",
		Short: "List the sites that are asked through their APIs",
		Args:  arguments(0, 0, "no arguments"),
		RunE: func(*cobra.Command, []string) error {
			inUse, err := a.sources(contact, off)
			if err != nil {
				return err
			}
			known, err := a.sources(contact, nil)
			if err != nil {
				return err
			}
			return diagnose.Sources(a.stdout, format, known, inUse)
		},
	}
	addListFormat(cmd, &format)
	cmd.Flags().StringVar(&contact, "contact", "", "show the limits that hold with this contact `address`")
	cmd.Flags().StringSliceVar(&off, "no-source", nil, "show this `source` as switched off")
	return cmd
}
