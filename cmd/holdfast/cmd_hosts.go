package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/cache"
	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/report"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/internal/web"
	"github.com/holdfast/holdfast/link"
)

type hostsOptions struct {
	engine engineFlags
	format report.Format
	forget []string
}

func newHostsCommand(a *app) *cobra.Command {
	o := new(hostsOptions)
	cmd := &cobra.Command{
		Use:   "hosts [HOST...]",
		Short: "Show what is known of each host's limits",
		Long: `Hosts shows each host's pace and the reason for it, what is left of its budgets
and quota, and whether it is parked. Parked and slowed hosts come first.`,
		RunE: func(_ *cobra.Command, args []string) error {
			if len(o.forget) > 0 {
				return a.write(func(store *cache.Store) error { return runForget(a, storage.Of(store), append(o.forget, args...)) })
			}
			return a.read(func(pages saved.Pages) error { return runHosts(a, o, pages.Store, args) })
		},
	}
	o.engine.addPace(cmd)
	addListFormat(cmd, &o.format)
	cmd.Flags().StringArrayVar(&o.forget, "forget", nil, "drop what is known of this `host`: parking, learned pace, budgets spent, robots.txt")
	return cmd
}

func runHosts(a *app, o *hostsOptions, store *storage.Reader, names []string) error {
	hosts, err := web.Hosts(store, a.terms(o.engine.Options))
	if err != nil {
		return err
	}
	hosts = slices.DeleteFunc(hosts, func(h web.Host) bool {
		return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return hostOf(name) == link.PaceKey(h.Name) })
	})
	return report.Hosts(a.stdout, o.format, hosts)
}

func runForget(a *app, store *storage.Store, names []string) error {
	for _, name := range names {
		if known, err := web.Forget(store, hostOf(name)); err != nil {
			return err
		} else if !known {
			return fmt.Errorf("nothing is known of the host %s", hostOf(name))
		}
		fmt.Fprintln(a.stdout, "forgot", report.Clean(hostOf(name)))
	}
	return nil
}

// hostOf takes a URL for its host.
func hostOf(name string) string {
	if ref, err := link.Parse(name); err == nil {
		return ref.URL.PaceKey()
	}
	return link.PaceKey(name)
}

// terms returns the pace that a run with these options would keep, for a command that makes no request.
func (a *app) terms(opts crawl.Options) web.Terms {
	return web.Terms{Delay: opts.Delay, PerHost: opts.PerHost, Rules: a.config.Paces()}
}
