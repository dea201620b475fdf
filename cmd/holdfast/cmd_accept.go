package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/cache"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/storage/recorded"
	"github.com/holdfast/holdfast/link"
)

func newAcceptCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "accept URL...",
		Short: "Accept a drifted page as it now stands",
		Long: `Accept makes the newest good capture the one that drift is measured from, and so
the link's copy. If only check has seen the change, the next capture is the one.`,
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
		if err := accept(a, store, ref.Page()); err != nil {
			return err
		}
	}
	return nil
}

func accept(a *app, store *storage.Store, u link.URL) error {
	known, err := store.Link(u)
	isCaptured := true
	if known.Last.Drifted {
		_, isCaptured, err = recorded.CapturedDrift(store.Reader, known)
	}
	if err != nil {
		return err
	}
	if isCaptured {
		at, err := store.Accept(u)
		if err == nil {
			fmt.Fprintf(a.stdout, "%s: accepted as captured at %s\n", u, at.Format(time.RFC3339))
		}
		return err
	}
	if err := store.AcceptFrom(u, known.Last.At); err != nil {
		return err
	}
	fmt.Fprintf(a.stdout, "%s: accepted as checked at %s\n", u, known.Last.At.Format(time.RFC3339))
	a.console.note("that version has no capture, so drift is measured again once holdfast archive has kept one")
	return nil
}
