package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/job/backup"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/report"
)

type backupOptions struct {
	backup.Job
	every time.Duration
}

func newBackupCommand(a *app) *cobra.Command {
	o := new(backupOptions)
	cmd := &cobra.Command{
		Use:   "backup FOLDER|s3://BUCKET/PREFIX",
		Short: "Copy what is new in the store to a folder or a bucket",
		Long: `Backup verifies the store, and sends the sound files that the backup lacks. It is
safe during a run, and deletes nothing unless given --delete. To restore, merge the
backup; to check it in place, verify it.

A bucket is reached by the usual AWS settings, such as AWS_PROFILE, AWS_REGION,
AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. AWS_ENDPOINT_URL names another server.

Exit status: 0, done; 1, there is damage, and the rest was sent, or --delete had to
leave a file; 2, the job could not be done.`,
		Example: "  holdfast backup /mnt/backup/blog\n  holdfast backup s3://archive/blog\n  holdfast prune --exclude example.org/withdrawn/ && holdfast backup --delete s3://archive/blog",
		Args:    arguments(1, 1, "one folder or s3://bucket/prefix"),
		RunE:    func(cmd *cobra.Command, args []string) error { return runBackup(cmd.Context(), a, o, args[0]) },
	}
	flags := cmd.Flags()
	flags.BoolVar(&o.Delete, "delete", false, "remove from the backup the files that a prune has replaced, or a merge has taken in")
	flags.BoolVar(&o.Repair, "repair", false, "read the backup too, and send again the files that are damaged there")
	flags.BoolVar(&o.Quick, "quick", false, "verify only the files that are to be sent")
	flags.DurationVar(&o.every, "every", 0, "go on until a signal, with this `pause` between backups")
	for _, name := range []string{"delete", "repair", "every"} {
		flags.SetAnnotation(name, commandLineOnly, []string{"true"})
	}
	return cmd
}

func runBackup(ctx context.Context, a *app, o *backupOptions, place string) error {
	to, err := backup.At(ctx, place)
	if err != nil {
		return err
	}
	for {
		err := backUpOnce(ctx, a, o.Job, to)
		if o.every <= 0 || ctx.Err() != nil {
			return err
		}
		if err != nil && !errors.Is(err, errFindings) {
			a.console.fail(err)
		}
		select {
		case <-time.After(o.every):
		case <-ctx.Done():
			return nil
		}
	}
}

func backUpOnce(ctx context.Context, a *app, job backup.Job, to *backup.Backup) error {
	store, err := storage.OpenReader(a.storeDir)
	if err != nil {
		return err
	}
	defer store.Close()
	s, err := job.Run(ctx, store, to)
	found := printDamage(a, s.Damage)
	if err != nil {
		return err
	}
	fmt.Fprintf(a.stdout, "sent %s", amount(s.Sent))
	if job.Delete {
		fmt.Fprintf(a.stdout, " and deleted %s", amount(s.Deleted))
	}
	fmt.Fprintf(a.stdout, "; the backup has %s\n", amount(s.Held))
	switch {
	case found != nil:
		a.console.print("hint", "nothing damaged was sent, and nothing was deleted; merge the backup in to mend the store, then prune with --drop-damaged")
	case s.Superseded.Files > 0:
		a.console.note(fmt.Sprintf("--delete would remove %s that the store has replaced", amount(s.Superseded)))
	}
	if len(s.Unknown) > 0 {
		a.console.print("warning", fmt.Sprintf("the backup has %s that this store does not know, such as %s; --delete leaves such files until the backup has been merged in",
			english.Plural(len(s.Unknown), "file", ""), report.Clean(s.Unknown[0])))
		if job.Delete {
			return errFindings
		}
	}
	return found
}

func amount(a backup.Amount) string {
	return fmt.Sprintf("%s (%s)", english.Plural(a.Files, "file", ""), humanize.IBytes(uint64(a.Bytes)))
}
