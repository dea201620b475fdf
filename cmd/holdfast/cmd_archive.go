package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/input/extract"
	"github.com/holdfast/holdfast/internal/input/gather"
	"github.com/holdfast/holdfast/internal/job/confidential"
	"github.com/holdfast/holdfast/internal/job/discussions"
	"github.com/holdfast/holdfast/internal/job/snapshots"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources/wayback"
)

const waybackKeysVariable = "HOLDFAST_WAYBACK_KEYS"

type archiveOptions struct {
	checkOptions
	discussions, wayback bool
}

func newArchiveCommand(a *app) *cobra.Command {
	o := &archiveOptions{checkOptions: checkOptions{keep: true}}
	cmd := &cobra.Command{
		Use:   "archive INPUT...",
		Short: "Check every link, and keep each page and thread",
		Long: `Archive is check, and keeps each page with its assets and each thread with its
comments. Later runs ask conditionally, and store only what has changed.
` + inputsHelp + `

Exit status: 0, even with dead links, unless --strict; 2, the job could not be done.`,
		Example: "  holdfast archive posts/\n  holdfast archive --no-assets urls.csv\n  holdfast archive --discussions --wayback posts/",
	}
	o.attach(cmd, a, 0)
	o.engine.addNoAssets(cmd)
	cmd.Flags().BoolVar(&o.discussions, "discussions", false, "keep the Hacker News threads about each public link; this tells Algolia the links")
	cmd.Flags().BoolVar(&o.wayback, "wayback", false, "have the Wayback Machine save each public link that it lacks; needs "+waybackKeysVariable)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if o.discussions || o.wayback {
			return o.runWithServices(cmd, a, args)
		}
		return runCheck(cmd, a, &o.checkOptions, args)
	}
	return cmd
}

// runWithServices is a run that tells its public links to Algolia, the Wayback Machine or both.
func (o *archiveOptions) runWithServices(cmd *cobra.Command, a *app, args []string) error {
	keys, err := o.waybackKeys()
	if err != nil {
		return usageError{err, cmd.CommandPath()}
	}
	job, err := o.job(cmd, a, args)
	if err != nil {
		return err
	}
	opts, err := o.engine.options(a)
	if err != nil {
		return err
	}
	guard := confidential.New(opts)
	return o.engine.run(cmd.Context(), a, func(ctx context.Context, engine *crawl.Engine, store *storage.Store) error {
		job.Use(engine)
		threads := &discussions.Job{Engine: engine, Store: store, Guard: guard, MaxAge: opts.MaxAge.Captures}
		saves := &snapshots.Job{Engine: engine, Store: store, Guard: guard, Keys: keys, Note: a.console.note}
		pass, saw := gather.Pass(engine.Archive), (func(extract.File))(nil)
		if o.discussions {
			pass = threads.Archive
		}
		if o.wayback {
			pass, saw = saves.Watch(pass), saves.Saw
		}
		var passErr error
		watched := func(ctx context.Context, links iter.Seq[link.Mention], report crawl.Report) error {
			passErr = pass(ctx, guard.Watch(links), report)
			return passErr
		}
		outcome := o.report.run(a, store, cmd.Name(), true, func(report crawl.Report) error {
			return cmp.Or(job.Run(ctx, store, watched, saw, report), o.inputs.outcome(cmd.Context(), job))
		})
		if passErr != nil || job.Found() == 0 {
			return outcome
		}
		if o.discussions {
			outcome = cmp.Or(outcome, o.concludeDiscussions(a, threads.Summary()))
		}
		if o.wayback {
			outcome = cmp.Or(saveSnapshots(ctx, a, saves), outcome)
		}
		return outcome
	})
}

func (o *archiveOptions) waybackKeys() (wayback.Keys, error) {
	if !o.wayback {
		return "", nil
	}
	if o.engine.Shard.Count > 1 {
		return "", errors.New("--wayback does not go with --shard, since all the workers would share one account's limits")
	}
	keys, err := wayback.ParseKeys(os.Getenv(waybackKeysVariable))
	if err != nil {
		return "", fmt.Errorf("--wayback needs %s: %w", waybackKeysVariable, err)
	}
	return keys, nil
}

func (o *archiveOptions) concludeDiscussions(a *app, summary discussions.Summary) error {
	a.console.note(summary.String())
	for _, gap := range summary.Missing {
		a.console.print("missing", gap)
	}
	if o.report.strict && len(summary.Missing) > 0 {
		return errFindings
	}
	return nil
}

func saveSnapshots(ctx context.Context, a *app, job *snapshots.Job) error {
	if a.console.progress != nil {
		job.Progress = a.console.progress.Update
	}
	summary, err := job.Run(ctx)
	if errors.Is(err, wayback.ErrKeys) {
		return fmt.Errorf("%w in %s", err, waybackKeysVariable)
	}
	a.console.note(summary.String())
	return err
}
