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

func newMergeCommand(a *app) *cobra.Command {
	var exclude []string
	cmd := &cobra.Command{
		Use:   "merge STORE|FILE.warc[.gz]...",
		Short: "Join other stores and WARC files into the store",
		Long: `Merge adds to the store what it lacks of other stores, and of other tools' WARC
files. It does not change them, and merging twice changes nothing. To take URLs
down, merge a store with --exclude into a new one, and delete the old.

Exit status: 0, all was merged; 1, a source has damage, and the rest was merged;
2, the job could not be done.`,
		Example: "  holdfast merge --store all shard-*\n  holdfast merge wget.warc.gz\n  holdfast merge --store clean --exclude example.org/private/ .holdfast",
		Args:    arguments(1, -1, "one or more stores or WARC files"),
		RunE:    func(cmd *cobra.Command, args []string) error { return runMerge(cmd.Context(), a, args, exclude) },
	}
	cmd.Flags().StringArrayVar(&exclude, "exclude", nil, "leave out all that names a URL with this `pattern`: text with * for anything, or a regular expression")
	// The file's patterns say what not to check, which is no reason to drop a capture.
	cmd.Flags().SetAnnotation("exclude", commandLineOnly, []string{"true"})
	return cmd
}

func runMerge(ctx context.Context, a *app, paths, patterns []string) error {
	exclude, err := config.Patterns(patterns)
	if err != nil {
		return fmt.Errorf("--exclude: %w", err)
	}
	sources, err := merge.Find(paths, a.storeDir)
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
	fmt.Fprintln(a.stdout)
	return found
}
