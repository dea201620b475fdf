package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/cache"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/config"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/internal/web/fetch"
	"github.com/holdfast/holdfast/sources"
	"github.com/holdfast/holdfast/sources/all"
	"github.com/holdfast/holdfast/sources/github"
)

// An app is what every command shares: the process's surroundings and the global flags.
type app struct {
	started time.Time
	stdin   io.Reader
	stdout  io.Writer
	console *console
	network fetch.Network

	storeDir, configPath string
	config               *config.File
	monitoring           monitoring
}

const (
	groupCheck   = "check"
	groupArchive = "archive"
	groupStore   = "store"
	groupHosts   = "hosts"
)

func newRootCommand(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "holdfast",
		Short: "Check and archive the links that you cite, without being throttled",
		Long: `holdfast checks and archives links. It asks a site's API where there is one,
keeps to each host's pace, and calls a link dead only on evidence.

Exit status: 0, nothing is dead; 1, something is; 2, the job could not be done;
130 or 143 after a signal.`,
		Version:       currentVersion(),
		SilenceErrors: true, SilenceUsage: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return a.configure(cmd) },
	}
	root.PersistentFlags().StringVar(&a.storeDir, "store", ".holdfast", "the `folder` that holds results and captures")
	root.PersistentFlags().StringVar(&a.configPath, "config", "", "read this `file` in place of ./"+config.DefaultName+", and trust it")
	root.MarkPersistentFlagDirname("store")
	root.MarkPersistentFlagFilename("config", "toml")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return usageError{err, cmd.CommandPath()} })

	for _, group := range []struct {
		id, title string
		commands  []func(*app) *cobra.Command
	}{
		{groupCheck, "Check links:", []func(*app) *cobra.Command{newCheckCommand, newLinksCommand, newFixCommand}},
		{groupArchive, "Keep pages:", []func(*app) *cobra.Command{newArchiveCommand, newCrawlCommand, newHNCommand}},
		{groupStore, "Use the store:", []func(*app) *cobra.Command{newCatCommand, newHistoryCommand, newDiffCommand, newAcceptCommand,
			newServeCommand, newExportCommand, newVerifyCommand, newPruneCommand, newBackupCommand, newMergeCommand}},
		{groupHosts, "Understand hosts:", []func(*app) *cobra.Command{newHostsCommand, newProbeCommand, newSourcesCommand}},
	} {
		root.AddGroup(&cobra.Group{ID: group.id, Title: group.title})
		for _, newCommand := range group.commands {
			cmd := newCommand(a)
			cmd.GroupID = group.id
			if slices.Contains(unattended, cmd.Name()) {
				a.monitoring.add(cmd)
			}
			root.AddCommand(cmd)
		}
	}
	return root
}

// arguments checks their number, and names what is missing. A negative most is no bound.
func arguments(least, most int, what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || most >= 0 && len(args) > most {
			return usageError{fmt.Errorf("%s takes %s", cmd.Name(), what), cmd.CommandPath()}
		}
		return nil
	}
}

// configure gives the command the file's values for the flags that the command line left out.
func (a *app) configure(cmd *cobra.Command) (err error) {
	if cmd.GroupID == "" {
		return nil // help and completion must work beside a broken file
	}
	a.config, err = config.Load(a.configPath, func(name string) bool {
		return slices.ContainsFunc(cmd.Root().Commands(), func(c *cobra.Command) bool { return c.Flag(name) != nil })
	})
	if err != nil {
		return err
	}
	flags, err := a.config.Flags(func(name string) bool {
		flag := cmd.Flag(name)
		return flag != nil && !flag.Changed && flag.Annotations[commandLineOnly] == nil
	})
	for _, flag := range flags {
		for _, value := range flag.Values {
			if err := cmd.Flags().Set(flag.Name, value); err != nil {
				return fmt.Errorf("%s: %w", flag.Where, err)
			}
		}
	}
	return err
}

// commandLineOnly annotates a flag that means something else here than the file's flag of that name.
const commandLineOnly = "command-line-only"

// sources returns the declared sources and then the built-in ones, less those that are off.
func (a *app) sources(contact string, off []string) (sources.Registry, error) {
	declared, err := a.config.Sources()
	if err != nil {
		return nil, err
	}
	return all.New(all.Options{Declared: declared, Contact: contact, Off: off,
		GitHubToken: github.Token(os.Getenv), YouTubeKey: os.Getenv("HOLDFAST_YOUTUBE_KEY"),
		StackExchangeKey: os.Getenv("HOLDFAST_STACKEXCHANGE_KEY")})
}

// write runs use with the store open for writing.
func (a *app) write(use func(*cache.Store) error) error {
	store, err := cache.Open(a.storeDir, cache.Options{Software: "holdfast/" + currentVersion()})
	if err != nil {
		return err
	}
	for _, damage := range storage.Of(store).Damage {
		a.console.print("warning", "damage in the store: "+damage.String())
	}
	err = use(store)
	if closeErr := store.Close(); closeErr != nil && (err == nil || errors.Is(err, errFindings) || errors.Is(err, errReported)) {
		return closeErr
	}
	return err
}

// read runs use with the store open for reading, which works while a run is writing.
func (a *app) read(use func(saved.Pages) error) error {
	registry, err := a.sources("", nil)
	if err != nil {
		return err
	}
	store, err := storage.OpenReader(a.storeDir)
	if err != nil {
		return err
	}
	defer store.Close()
	return use(saved.Pages{Store: store, Sources: registry})
}
