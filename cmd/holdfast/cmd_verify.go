package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/job/backup"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/report"
	"github.com/holdfast/holdfast/internal/ui/saved"
)

func newVerifyCommand(a *app) *cobra.Command {
	var repair bool
	cmd := &cobra.Command{
		Use:   "verify [BACKUP]",
		Short: "Check the store, or a backup, against its digests",
		Long: `Verify reads every record against its digest and the index against its checksums,
and looks for files that are gone. Pages whose capture is damaged are fetched anew
by the next run. With --repair it rebuilds the index from the WARC files.

Given a backup, in a folder or at s3://bucket/prefix, it checks that in place.

Exit status: 0, all is sound; 1, there is damage; 2, the job could not be done.`,
		Args: arguments(0, 1, "one backup at most"),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) == 0:
			case storage.HasIndex(args[0]):
				a.storeDir = args[0]
			case repair:
				return usageError{errors.New("--repair is for a store; backup --repair mends a backup"), cmd.CommandPath()}
			default:
				return runVerifyBackup(cmd.Context(), a, args[0])
			}
			if repair {
				return runRepair(cmd.Context(), a)
			}
			return runVerify(cmd.Context(), a)
		},
	}
	cmd.Flags().BoolVar(&repair, "repair", false, "rebuild the index from the WARC files")
	return cmd
}

func runVerify(ctx context.Context, a *app) error {
	var v storage.Verification
	err := a.read(func(pages saved.Pages) (err error) {
		v, err = pages.Store.Verify(ctx)
		return err
	})
	found := printDamage(a, v.Damage)
	if errors.Is(err, storage.ErrBadIndex) {
		a.console.fail(err)
		return errFindings
	} else if err != nil {
		return err
	}
	printSound(a, v)
	return found
}

func runVerifyBackup(ctx context.Context, a *app, place string) error {
	b, err := backup.At(ctx, place)
	if err != nil {
		return err
	}
	v, err := b.Verify(ctx)
	if err != nil {
		return err
	}
	found := printDamage(a, v.Damage)
	printSound(a, v)
	if found != nil {
		a.console.print("hint", "holdfast backup --repair sends again what the store still has")
	}
	return found
}

func printSound(a *app, v storage.Verification) {
	fmt.Fprintf(a.stdout, "%d sound records in %d files, %s\n", v.Records, v.Files, humanize.IBytes(uint64(v.Bytes)))
}

func runRepair(ctx context.Context, a *app) error {
	damage, err := storage.Repair(ctx, a.storeDir)
	if err != nil {
		return err
	}
	found := printDamage(a, damage)
	fmt.Fprintln(a.stdout, "the index has been rebuilt")
	return found
}

func printDamage(a *app, damage []storage.Damage) (found error) {
	for _, d := range damage {
		fmt.Fprintln(a.stdout, "damaged:", report.Clean(d.String()))
		found = errFindings
	}
	return found
}
