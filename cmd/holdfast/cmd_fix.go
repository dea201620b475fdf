package main

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/job/fix"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
)

type fixOptions struct {
	inputs inputFlags
	engine engineFlags
	copies link.URL
	only   []fix.Kind
	write  bool
}

func newFixCommand(a *app) *cobra.Command {
	o := new(fixOptions)
	cmd := &cobra.Command{
		Use:   "fix INPUT...",
		Short: "Replace moved links, and point dead ones at a snapshot",
		Long: `Fix prints a diff that gives each moved link its permanent target, and each dead one
the Wayback Machine's snapshot nearest to the day it was cited. What it leaves, and
why, goes to standard error. It tells the Wayback Machine the dead links that are public.
An INPUT is a file or a folder.

Exit status: 0, the files hold no dead link now; 1, they do; 2, the job could not be done.`,
		Example: "  holdfast fix posts/\n  holdfast fix --write posts/\n  holdfast fix --only https --write posts/",
		Args:    arguments(1, -1, "files or folders"),
		RunE:    func(cmd *cobra.Command, args []string) error { return runFix(cmd, a, o, args) },
	}
	o.inputs.addFilters(cmd)
	o.engine.add(cmd, 0)
	cmd.Flags().BoolVar(&o.write, "write", false, "change the files")
	cmd.Flags().Var(&parsed{"", "URL", func(text string) (err error) {
		o.copies, err = fix.ParseCopies(text)
		return err
	}}, "copies", "point a dead link that has no snapshot at your copy, in the exported site that is published here")
	cmd.Flags().Var(&parsed{"", "kinds", o.addKinds}, "only", "make only these repairs: dead, moved, https, drifted (default dead,moved)")
	return cmd
}

func (o *fixOptions) addKinds(list string) error {
	for word := range strings.SplitSeq(list, ",") {
		kind := fix.Kind(strings.ToLower(strings.TrimSpace(word)))
		if !slices.Contains(fix.Kinds(), kind) {
			return errors.New("want dead, moved, https or drifted, or several with commas")
		}
		o.only = append(o.only, kind)
	}
	return nil
}

func runFix(cmd *cobra.Command, a *app, o *fixOptions, args []string) error {
	job, err := o.inputs.job(cmd, a, args, o.engine.exclude)
	if err != nil {
		return err
	}
	fixer := &fix.Fixer{TrustAlive: o.engine.MaxAge.Verdicts, Copies: o.copies, Only: o.only, Write: o.write, Note: job.Note, Failed: job.Failed,
		Diff: func(diff string) error {
			a.console.clear()
			return printText(a.stdout, diff)
		}}
	o.engine.MaxAge = crawl.MaxAge{}
	if fixer.Options, err = o.engine.options(a); err != nil {
		return err
	}
	return o.engine.run(cmd.Context(), a, func(ctx context.Context, engine *crawl.Engine, store *storage.Store) error {
		fixer.Engine, fixer.Store = engine, store
		tally, err := fixer.Run(ctx, job)
		if err == nil && job.Found() > 0 {
			a.console.note(tally.Summary(o.write))
		}
		if err = cmp.Or(err, o.inputs.outcome(cmd.Context(), job)); err == nil && tally.Dead > 0 {
			return errFindings
		}
		return err
	})
}
