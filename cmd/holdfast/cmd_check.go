package main

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/input/gather"
	"github.com/holdfast/holdfast/internal/job/baseline"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/sources"
)

// checkDeadline keeps a check under the ten minutes that many builds allow.
const checkDeadline = 9 * time.Minute

// checkOptions are the flags that check and archive share.
type checkOptions struct {
	inputs                  inputFlags
	engine                  engineFlags
	report                  reportFlags
	keep                    bool
	offline, updateBaseline bool // of check alone
}

func newCheckCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check INPUT...",
		Short: "Give a verdict on every link",
		Long: `Check gives every link a verdict: alive, moved, dead, unknown or skipped.
` + inputsHelp + `

Exit status: 0, nothing is dead; 1, something is; 2, the job could not be done.`,
		Example: "  holdfast check posts/\n  holdfast check --offline --fragments public/\n  holdfast check --changed-since origin/main --format github .\n  holdfast check --site http://localhost:1313/",
	}
	o := new(checkOptions)
	o.attach(cmd, a, checkDeadline)
	cmd.Flags().BoolVar(&o.offline, "offline", false, "check only the links to files, with no request and no store")
	cmd.Flags().BoolVar(&o.updateBaseline, "update-baseline", false, "write the dead and unknown links to "+baseline.Name+", so that they fail no later run")
	return cmd
}

func (o *checkOptions) attach(cmd *cobra.Command, a *app, deadline time.Duration) {
	o.inputs.add(cmd)
	o.engine.add(cmd, deadline)
	o.engine.addShard(cmd)
	o.report.add(cmd)
	cmd.Flags().BoolVar(&o.engine.Fragments, "fragments", false, "call a link dead whose #fragment is missing")
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return runCheck(cmd, a, o, args) }
}

func (o *checkOptions) job(cmd *cobra.Command, a *app, args []string) (*gather.Job, error) {
	job, err := o.inputs.job(cmd, a, args, o.engine.exclude)
	if err != nil {
		return nil, err
	}
	job.Extract.Fragments, job.Shard = o.engine.Fragments, o.engine.Shard
	o.report.sites = job.Extract.Sites
	return job, nil
}

func runCheck(cmd *cobra.Command, a *app, o *checkOptions, args []string) error {
	job, err := o.job(cmd, a, args)
	if err != nil {
		return err
	}
	if o.offline {
		return o.runOffline(cmd, a, job)
	}
	return o.engine.run(cmd.Context(), a, func(ctx context.Context, engine *crawl.Engine, store *storage.Store) error {
		pass := engine.Check
		if o.keep {
			pass = engine.Archive
		}
		job.Use(engine)
		check := func(report crawl.Report) error {
			err := job.Run(ctx, store, pass, nil, report)
			return cmp.Or(err, o.inputs.outcome(cmd.Context(), job))
		}
		if o.keep {
			return o.report.run(a, store, cmd.Name(), true, check)
		}
		o.report.savings = sources.NewSavings(o.engine.registry)
		return o.report.run(a, store, cmd.Name(), false, func(report crawl.Report) error {
			return o.againstBaseline(ctx, a, job, o.report.countSavings(report), check)
		})
	})
}

func (o *checkOptions) runOffline(cmd *cobra.Command, a *app, job *gather.Job) error {
	if len(job.From)+len(job.Sites) > 0 {
		return usageError{errors.New("--offline makes no request, so it does not go with --from or --site"), cmd.CommandPath()}
	}
	check := func(report crawl.Report) error {
		err := job.RunOffline(cmd.Context(), report)
		return cmp.Or(err, o.inputs.outcome(cmd.Context(), job))
	}
	return o.report.run(a, nil, cmd.Name(), false, func(report crawl.Report) error {
		return o.againstBaseline(cmd.Context(), a, job, report, check)
	})
}
