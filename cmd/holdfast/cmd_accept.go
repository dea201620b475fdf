package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/cache"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
)

func newAcceptCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "accept URL...",
		Short: "Accept a drifted page as it now stands",
		Long: `Accept makes the newest good capture the one that drift is measured from, and so
the link's copy. Archive the page first if only check has seen the change.`,
		Args: arguments(1, -1, "one URL or more"),
		RunE: func(_ *cobra.Command, args []string) error {
			return a.write(func(store *cache.Store) error { return runAccept(a, storage.Of(store), args) })
		},
	}
}

func runAccept(a *app, store *storage.Store, urls []string) error {
	for _, cited := range urls {
		ref, err := link.Parse(cited)
		if err != nil {
			return fmt.Errorf("%s: %w", link.Redact(cited), err)
		}
		at, err := store.Accept(ref.URL)
		if err != nil {
			return err
		}
		fmt.Fprintf(a.stdout, "%s: accepted as captured at %s\n", ref.URL, at.Format(time.RFC3339))
	}
	return nil
}
