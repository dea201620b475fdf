package main

import (
	"bufio"
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/report"
)

type linksOptions struct {
	inputs inputFlags
	engine engineFlags
	format report.Format
}

func newLinksCommand(a *app) *cobra.Command {
	o := new(linksOptions)
	cmd := &cobra.Command{
		Use:   "links INPUT...",
		Short: "List the links found, with no request for them",
		Long: `Links prints each distinct link once, in the order found. With --format jsonl it
prints every mention, with its file and line.
` + inputsHelp,
		RunE: func(cmd *cobra.Command, args []string) error { return runLinks(cmd, a, o, args) },
	}
	o.inputs.add(cmd)
	o.engine.add(cmd, 0)
	addListFormat(cmd, &o.format)
	return cmd
}

func runLinks(cmd *cobra.Command, a *app, o *linksOptions, args []string) error {
	job, err := o.inputs.job(cmd, a, args, o.engine.exclude)
	if err != nil {
		return err
	}
	job.Extract.ListOnly = true
	list := func(ctx context.Context) error {
		out := bufio.NewWriter(a.stdout)
		err := report.Mentions(out, o.format, job.Mentions(ctx))
		return cmp.Or(err, out.Flush(), o.inputs.outcome(cmd.Context(), job))
	}
	if len(job.From)+len(job.Sites) == 0 {
		return list(cmd.Context())
	}
	return o.engine.run(cmd.Context(), a, func(ctx context.Context, engine *crawl.Engine, _ *storage.Store) error {
		job.Use(engine)
		return list(ctx)
	})
}
