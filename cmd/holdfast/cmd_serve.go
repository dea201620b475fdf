package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/internal/ui/viewer"
)

func newServeCommand(a *app) *cobra.Command {
	var addr string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Open the store in a browser",
		Long: `Serve shows what has rotted and what was saved: an overview, a search of all
links, each link's history, and its pages and threads as they were. It prints its
URL, asks nothing of the network, and works while another run writes to the store.`,
		Example: "  holdfast serve\n  holdfast serve --addr 127.0.0.1:0   # any free port",
		Args:    arguments(0, 0, "no arguments"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.read(func(pages saved.Pages) error { return runServe(cmd.Context(), a, pages, addr) })
		},
	}
	cmd.Flags().StringVar(&addr, "addr", "127.0.0.1:8417", "the `host:port` to listen on; a port alone is on loopback")
	return cmd
}

func runServe(ctx context.Context, a *app, pages saved.Pages, addr string) error {
	if _, err := strconv.Atoi(addr); err == nil {
		addr = ":" + addr
	}
	host, port, err := net.SplitHostPort(addr)
	if err != nil {
		return usageError{fmt.Errorf("--addr: %w", err), "holdfast serve"}
	}
	if host == "" {
		host = "127.0.0.1"
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return fmt.Errorf("%w; choose another address with --addr", err)
	}
	bound := listener.Addr().(*net.TCPAddr)
	if !bound.IP.IsLoopback() {
		a.console.print("warning", "anyone who can reach this address can read the whole store, private captures included")
	}

	opts := viewer.Options{Host: host, Terms: a.terms(crawl.Defaults())}
	opts.CacheDir = searchCacheDir()
	v := viewer.New(pages, opts)
	defer v.Close()
	if bound.IP.IsUnspecified() {
		host = "localhost"
	}
	fmt.Fprintf(a.stdout, "http://%s/\n", net.JoinHostPort(host, strconv.Itoa(bound.Port)))
	return v.Serve(ctx, listener)
}

// searchCacheDir returns where the search indexes are kept, or "" if there is no such place.
func searchCacheDir() string {
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "holdfast", "search")
}
