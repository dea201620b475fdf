package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/report"
	"github.com/holdfast/holdfast/internal/ui/saved"
)

func newVerifyCommand(a *app) *cobra.Command {
	var repair bool
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Check the store against its digests",
		Long: `Verify reads every record against its digest and the index against its checksums,
and looks for files that are gone. Pages whose capture is damaged are fetched anew
by the next run. With --repair it rebuilds the index from the WARC files.

Exit status: 0, the store is sound; 1, there is damage; 2, the job could not be done.`,
		Args: arguments(0, 0, "no arguments"),
		RunE: func(cmd *cobra.Command, _ []string) error {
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
	fmt.Fprintf(a.stdout, "%d sound records in %d files, %s\n", v.Records, v.Files, humanize.IBytes(uint64(v.Bytes)))
	return found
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
