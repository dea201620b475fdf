package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/job/diagnose"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/web"
)

func newProbeCommand(a *app) *cobra.Command {
	var engine engineFlags
	cmd := &cobra.Command{
		Use:   "probe URL",
		Short: "Diagnose a host's rate limit, slowly",
		Long: fmt.Sprintf(`Probe asks for a URL every %v, or at the Crawl-delay, %d times at most. It stops at
the first refusal, and says who refused, at what rate, and which lines in
holdfast.toml would stay under the limit. A refusal may block you for a while.`, web.ProbeDelay, diagnose.ProbeRequests),
		Args: arguments(1, 1, "one URL"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return engine.run(cmd.Context(), a, func(ctx context.Context, engine *crawl.Engine, _ *storage.Store) error {
				sent := 0
				diagnosis, err := diagnose.Probe(ctx, web.Of(engine), args[0], func(status int) {
					sent++
					a.console.note(fmt.Sprintf("request %d: %d", sent, status))
				})
				if err != nil {
					return err
				}
				return diagnosis.Write(a.stdout)
			})
		},
	}
	engine.addPace(cmd)
	return cmd
}
