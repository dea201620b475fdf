package main

import "github.com/spf13/cobra"

func newArchiveCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "archive INPUT...",
		Short: "Check every link, and keep each page and thread",
		Long: `Archive is check, and keeps each page with its assets and each thread with its
comments. Later runs ask conditionally, and store only what has changed.
` + inputsHelp + `

Exit status: 0, even with dead links, unless --strict; 2, the job could not be done.`,
		Example: "  holdfast archive posts/\n  holdfast archive --no-assets urls.csv",
	}
	o := &checkOptions{keep: true}
	o.attach(cmd, a, 0)
	o.engine.addNoAssets(cmd)
	return cmd
}
