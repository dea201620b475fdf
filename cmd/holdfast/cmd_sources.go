package main

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/job/diagnose"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/report"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

type sourcesOptions struct {
	engine engineFlags
	format report.Format
	test   bool
}

func newSourcesCommand(a *app) *cobra.Command {
	var o sourcesOptions
	cmd := &cobra.Command{
		Use:   "sources",
		Short: "List the sites that are asked through their APIs, or test them",
		Long: `Sources lists the sites that are asked through their APIs, with their limits.
With --test it asks each API about things that have long existed and things that
never have, so that a changed API shows before a false verdict does.

Exit status of --test: 0, no surprise; 1, some; 2, the job could not be done.`,
		Example: "  holdfast sources\n  holdfast sources --test --no-source x",
		Args:    arguments(0, 0, "no arguments"),
		RunE:    func(cmd *cobra.Command, _ []string) error { return runSources(cmd.Context(), a, &o) },
	}
	addListFormat(cmd, &o.format)
	o.engine.addPace(cmd)
	cmd.Flags().BoolVar(&o.test, "test", false, "try each source against its live service")
	cmd.Flags().StringSliceVar(&o.engine.off, "no-source", nil, "switch this `source` off")
	return cmd
}

func runSources(ctx context.Context, a *app, o *sourcesOptions) error {
	inUse, err := a.sources(o.engine.Contact, o.engine.off)
	if err != nil {
		return err
	}
	if o.test {
		return testSources(ctx, a, o, inUse)
	}
	known, err := a.sources(o.engine.Contact, nil)
	if err != nil {
		return err
	}
	return diagnose.Sources(a.stdout, o.format, known, inUse)
}

// testSources opens the store for its budgets and parked hosts, and puts no verdict there.
func testSources(ctx context.Context, a *app, o *sourcesOptions, inUse sources.Registry) error {
	return o.engine.run(ctx, a, func(ctx context.Context, engine *crawl.Engine, _ *storage.Store) error {
		trials := diagnose.Try(ctx, inUse, engine.Fetcher)
		if err := errors.Join(ctx.Err(), diagnose.Trials(a.stdout, o.format, trials)); err != nil {
			return err
		}
		switch {
		case !slices.ContainsFunc(trials, func(t diagnose.Trial) bool { return t.Surprise != "" }):
			return nil
		case !slices.ContainsFunc(trials, func(t diagnose.Trial) bool { return t.Got != "" && t.Got != link.Unknown }):
			return errors.New("no API gave a verdict; is there a network?")
		}
		return errFindings
	})
}
