package main

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/cache"
	"github.com/holdfast/holdfast/internal/job/prune"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/config"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/internal/ui/viewer"
)

type pruneOptions struct {
	prune.Job
	exclude []string
	dryRun  bool
}

func newPruneCommand(a *app) *cobra.Command {
	o := new(pruneOptions)
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Pack the store's small files, thin out old captures, or take URLs down",
		Long: `Prune packs small files and drops nothing, unless given a --keep flag or --exclude.
With a --keep flag it also keeps each URL's first, newest, cited and accepted
captures, each version whose text differs, all assets, and all verdict history.
New files are read back before any old one is removed, so a kill or a full disk
loses nothing.

Exit status: 0, done; 1, the store has damage, and nothing was changed;
2, the job could not be done.`,
		Example: "  holdfast prune --keep-daily 7 --keep-monthly 12 --keep-yearly 10\n  holdfast prune --dry-run --exclude example.org/withdrawn/",
		Args:    arguments(0, 0, "no arguments"),
		RunE:    func(cmd *cobra.Command, _ []string) error { return runPrune(cmd.Context(), a, o) },
	}
	flags := cmd.Flags()
	flags.UintVar(&o.Policy.Daily, "keep-daily", 0, "keep each URL's last capture of its last `n` days, and thin out the rest")
	flags.UintVar(&o.Policy.Monthly, "keep-monthly", 0, "the same, of its last `n` months")
	flags.UintVar(&o.Policy.Yearly, "keep-yearly", 0, "the same, of its last `n` years")
	flags.StringArrayVar(&o.exclude, "exclude", nil, "take down all that names a URL with this `pattern`: text with * for anything, or a regular expression that starts with ^")
	flags.BoolVar(&o.dryRun, "dry-run", false, "show what would go and which hosts take the room, and change nothing")
	flags.BoolVar(&o.DropDamaged, "drop-damaged", false, "give up what is damaged or lost, so that the store verifies again")
	// The file's patterns say what not to check, which is no reason to drop a capture.
	flags.SetAnnotation("exclude", commandLineOnly, []string{"true"})
	flags.SetAnnotation("drop-damaged", commandLineOnly, []string{"true"})
	return cmd
}

func runPrune(ctx context.Context, a *app, o *pruneOptions) (err error) {
	matches, err := config.TakedownPatterns(o.exclude)
	if err != nil {
		return fmt.Errorf("--exclude: %w", err)
	}
	var matched atomic.Bool
	if matches != nil {
		o.Exclude = func(url string) bool {
			goes := matches(url)
			if goes {
				matched.Store(true)
			}
			return goes
		}
	}
	if o.dryRun {
		return a.read(func(pages saved.Pages) error {
			plan, err := o.Plan(ctx, pages.Store)
			if err := reportPlanDamage(a, plan, err); err != nil {
				return err
			}
			return prune.WritePlan(a.stdout, plan)
		})
	}
	// Opening for writing would make a store where there is none.
	if _, err := storage.StoreFiles(a.storeDir); err != nil {
		return err
	}
	return a.write(func(opened *cache.Store) error {
		plan, err := o.Run(ctx, storage.Of(opened))
		if err := reportPlanDamage(a, plan, err); err != nil {
			return err
		}
		fmt.Fprintln(a.stdout, prune.Summary(plan))
		if o.Exclude == nil {
			return nil
		}
		if !matched.Load() {
			a.console.note("nothing was taken down, as no URL in the store matches; a regular expression must start with ^, end with $ or have a backslash")
			return viewer.ForgetSearch(searchCacheDir(), a.storeDir) // a killed takedown may have left that alone
		}
		a.console.note("backups and exports still have what was taken down, a backup until backup --delete; add the patterns to exclude in holdfast.toml, or the next run fetches it again")
		return viewer.ForgetSearch(searchCacheDir(), a.storeDir)
	})
}

// reportPlanDamage names a plan's damage, and returns the error for the exit status.
func reportPlanDamage(a *app, plan *storage.PrunePlan, err error) error {
	if plan != nil {
		printDamage(a, plan.Damage)
	}
	if errors.Is(err, prune.ErrDamage) {
		a.console.print("hint", "nothing was changed; merge a backup in if there is one, then prune with --drop-damaged")
		return errFindings
	}
	return err
}
