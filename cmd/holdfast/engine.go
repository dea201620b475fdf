package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/net/http/httpguts"

	"github.com/holdfast/holdfast/cache"
	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/config"
	"github.com/holdfast/holdfast/sources"
)

// engineFlags are the flags of every command that makes requests.
type engineFlags struct {
	crawl.Options
	deadline time.Duration
	proxy    string
	exclude  []string
	off      []string
	// registry has the sources of the run under way.
	registry sources.Registry
}

// addPace adds the flags that say how requests are made.
func (f *engineFlags) addPace(cmd *cobra.Command) {
	f.Options = crawl.Defaults()
	flags := cmd.Flags()
	flags.Var(durationFlag(&f.Delay, "250ms"), "delay", "the least time between two requests to a host; robots.txt can lengthen it")
	flags.Var(countFlag(&f.PerHost, 1), "per-host", "the most requests in flight to a host")
	flags.Var(durationFlag(&f.Timeout, "20s"), "timeout", "the time allowed to the headers, and for each 16 KiB of a body")
	flags.Var(durationFlag(&f.MaxWait, "60s"), "max-wait", "the most to wait for a host between two answers; more parks it")
	flags.BoolVar(&f.AllowPrivate, "allow-private", false, "ask loopback, private and link-local addresses too")
	flags.StringVar(&f.Contact, "contact", "", "an `address` for the user agent; some APIs allow far more with one")
	flags.StringVar(&f.proxy, "proxy", "", "an http, https or socks5 proxy's `URL`, in place of HTTPS_PROXY and its kin")
}

// add adds all the flags of a run. Its deadline is zero for none.
func (f *engineFlags) add(cmd *cobra.Command, deadline time.Duration) {
	f.addPace(cmd)
	f.deadline = deadline
	flags := cmd.Flags()
	shown := ""
	if deadline > 0 {
		shown = strings.TrimSuffix(deadline.String(), "0s")
	}
	flags.Var(durationFlag(&f.deadline, shown), "deadline", "end the run within this time, with a whole report; 0s for none")
	flags.Var(&parsed{"", "duration", func(text string) error {
		age, err := config.ParseDuration(text)
		f.MaxAge = crawl.MaxAge{Verdicts: age, Captures: age, Assets: age}
		return err
	}}, "max-age", "how long a working link is trusted; 0s asks again (default 24h, captures 12h, assets 30d)")
	flags.Var(sizeFlag(&f.MaxSize), "max-size", "the most bytes of one page with its assets")
	flags.StringArrayVar(&f.exclude, "exclude", nil, "skip URLs that contain this `pattern`: text with * for anything, or a regular expression")
	flags.StringSliceVar(&f.off, "no-source", nil, "check this `source`'s links as ordinary pages")
	flags.BoolVar(&f.PageFallback, "page-fallback", false, "load the page itself when its site's API is down")
	addChoice(cmd, &f.Render, "render", "which pages a browser draws before they are judged", string(crawl.RenderAuto), string(crawl.RenderNever), string(crawl.RenderAlways))
	flags.StringVar(&f.Browser, "browser", "", "the `path` of a Chromium, Chrome or Edge, in place of the one that is found")
	flags.BoolVar(&f.NoBrowserSandbox, "no-browser-sandbox", false, "run strangers' scripts without the browser's sandbox")
}

func (f *engineFlags) addShard(cmd *cobra.Command) {
	cmd.Flags().Var(shardFlag(&f.Shard), "shard", "take only this worker's share of the hosts")
}

func (f *engineFlags) options(a *app) (opts crawl.Options, err error) {
	opts = f.Options
	opts.Version, opts.Network, opts.Note = currentVersion(), a.network, a.console.note
	if a.console.progress != nil {
		opts.Progress = a.console.progress.Update
	}
	if opts.Timeout == 0 {
		return opts, errors.New("--timeout must be more than zero")
	}
	if !httpguts.ValidHeaderFieldValue(opts.Contact) {
		return opts, errors.New("--contact has a line break or a control character")
	}
	if _, err := exec.LookPath(opts.Browser); opts.Browser != "" && err != nil {
		return opts, fmt.Errorf("--browser: %w", err)
	}
	if opts.Exclude, err = config.Patterns(f.exclude); err != nil {
		return opts, fmt.Errorf("--exclude: %w", err)
	}
	if opts.Proxy, err = config.Proxy(f.proxy); err != nil {
		return opts, err
	}
	if opts.Rules, err = a.config.Rules(); err != nil {
		return opts, err
	}
	opts.Sources, err = a.sources(opts.Contact, f.off)
	return opts, err
}

// run calls use with an engine on the store, and a context that has the deadline.
func (f *engineFlags) run(ctx context.Context, a *app, use func(context.Context, *crawl.Engine, *storage.Store) error) error {
	return f.open(ctx, a, func(ctx context.Context, newEngine func() *crawl.Engine, store *storage.Store) error {
		engine := newEngine()
		defer engine.Close()
		return use(ctx, engine, store)
	})
}

// open is run for a job that outlasts one engine.
func (f *engineFlags) open(ctx context.Context, a *app, use func(context.Context, func() *crawl.Engine, *storage.Store) error) error {
	opts, err := f.options(a)
	if err != nil {
		return err
	}
	f.registry = opts.Sources
	if f.deadline > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, a.started.Add(f.deadline))
		defer cancel()
	}
	return a.write(func(store *cache.Store) error {
		defer a.console.clear()
		return use(ctx, func() *crawl.Engine { return crawl.New(store, opts) }, storage.Of(store))
	})
}

func (f *engineFlags) addNoAssets(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.NoAssets, "no-assets", false, "keep pages without their styles, images and scripts")
}
