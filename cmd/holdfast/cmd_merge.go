package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/cache"
	"github.com/holdfast/holdfast/internal/job/merge"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/config"
)

type mergeOptions struct {
	exclude     []string
	public      bool
	skipMissing bool
}

func newMergeCommand(a *app) *cobra.Command {
	o := new(mergeOptions)
	cmd := &cobra.Command{
		Use:   "merge STORE|BACKUP|FILE.warc[.gz]|FILE.wacz...",
		Short: "Restore a backup, or join other stores, WARC and WACZ files into the store",
		Long: `Merge adds to the store what it lacks of other stores, of backups in a folder or
at s3://bucket/prefix, and of WARC and WACZ files. It does not change them, and
merging twice changes nothing.

Exit status: 0, all was merged; 1, a source has damage, and the rest was merged;
2, the job could not be done.`,
		Example: "  holdfast merge --store all shard-*\n  holdfast merge s3://archive/blog\n  holdfast merge wget.warc.gz\n  holdfast merge --store clean --exclude example.org/private/ .holdfast",
		Args:    arguments(1, -1, "one or more stores, backups or WARC files"),
		RunE:    func(cmd *cobra.Command, args []string) error { return runMerge(cmd.Context(), a, o, args) },
	}
	cmd.Flags().StringArrayVar(&o.exclude, "exclude", nil, "leave out all that names a URL with this `pattern`: text with * for anything, or a regular expression")
	// The file's patterns say what not to check, which is no reason to drop a capture.
	cmd.Flags().SetAnnotation("exclude", commandLineOnly, []string{"true"})
	cmd.Flags().BoolVar(&o.public, "public", false, "take what other tools fetched with cookies or credentials as public, so that exports hold it")
	cmd.Flags().SetAnnotation("public", commandLineOnly, []string{"true"})
	cmd.Flags().BoolVar(&o.skipMissing, "skip-missing", false, "pass over a source that is not there, such as a backup that is yet to be made")
	return cmd
}

func runMerge(ctx context.Context, a *app, o *mergeOptions, paths []string) error {
	exclude, err := config.Patterns(o.exclude)
	if err != nil {
		return fmt.Errorf("--exclude: %w", err)
	}
	sources, err := merge.Find(ctx, paths, merge.FindOptions{Destination: a.storeDir, SkipMissing: o.skipMissing})
	if err != nil {
		return err
	}
	sources.Public = o.public
	sources.Registry, err = a.sources("", nil)
	if err != nil {
		return err
	}
	var summary merge.Summary
	err = a.write(func(opened *cache.Store) (err error) {
		store := storage.Of(opened)
		summary, err = sources.Into(ctx, store, exclude)
		return err
	})
	if err != nil {
		return err
	}
	for _, warning := range summary.Warnings {
		a.console.print("warning", warning)
	}
	found := printDamage(a, summary.Damage)
	fmt.Fprintf(a.stdout, "records added: %d, captures added: %d", summary.Records, summary.Captures)
	if exclude != nil {
		fmt.Fprintf(a.stdout, ", records excluded: %d", summary.Excluded)
	}
	if summary.Private > 0 {
		fmt.Fprintf(a.stdout, ", taken as private: %d", summary.Private)
	}
	fmt.Fprintln(a.stdout)
	if summary.Private > 0 && !o.public {
		a.console.note("exports leave out what was fetched with a cookie, credentials or a secret address; if the cookies were harmless, merge with --public")
	}
	return found
}
