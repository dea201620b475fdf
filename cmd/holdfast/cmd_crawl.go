package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/config"
)

type crawlOptions struct {
	engine  engineFlags
	report  reportFlags
	scope   crawl.Scope
	include []string
}

func newCrawlCommand(a *app) *cobra.Command {
	o := &crawlOptions{scope: crawl.Scope{Depth: -1}}
	cmd := &cobra.Command{
		Use:   "crawl URL...",
		Short: "Archive every page under each URL's folder",
		Long: `Crawl is archive, following links under each URL's folder on its host. A URL may
be a sitemap. A crawl that was killed or ran out of time resumes when it is run
again; a finished one starts from its seeds.

Exit status: 0, even with dead links, unless --strict; 2, the job could not be done.`,
		Example: "  holdfast crawl https://example.org/docs/\n  holdfast crawl --depth 2 --exclude '/tags/' https://example.org/",
		Args:    arguments(1, -1, "one URL or more"),
		RunE:    func(cmd *cobra.Command, args []string) error { return runCrawl(cmd, a, o, args) },
	}
	o.engine.add(cmd, 0)
	o.engine.addShard(cmd)
	o.engine.addNoAssets(cmd)
	o.report.add(cmd)
	flags := cmd.Flags()
	flags.Var(countFlag(&o.scope.Depth, 0), "depth", "follow at most this many links from a seed")
	flags.Var(countFlag(&o.scope.MaxPages, 1), "max-pages", "take at most this many pages")
	flags.StringArrayVar(&o.include, "include", nil, "follow only URLs that contain this `pattern`")
	flags.BoolVar(&o.scope.FollowTraps, "follow-traps", false, "go on where addresses seem to have no end, as in a calendar")
	return cmd
}

func runCrawl(cmd *cobra.Command, a *app, o *crawlOptions, seeds []string) (err error) {
	scope := o.scope
	scope.Seeds, scope.Label = seeds, fmt.Sprintf("%q %q", o.include, o.engine.exclude)
	if scope.Include, err = config.Patterns(o.include); err != nil {
		return fmt.Errorf("--include: %w", err)
	}
	return o.engine.run(cmd.Context(), a, func(ctx context.Context, engine *crawl.Engine, store *storage.Store) error {
		return o.report.run(a, store, cmd.Name(), true, func(report crawl.Report) error { return engine.Crawl(ctx, scope, report) })
	})
}
