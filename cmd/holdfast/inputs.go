package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/input/extract"
	"github.com/holdfast/holdfast/internal/input/gather"
	"github.com/holdfast/holdfast/internal/input/gitref"
	"github.com/holdfast/holdfast/internal/ui/config"
	"github.com/holdfast/holdfast/internal/web/fetch"
	"github.com/holdfast/holdfast/link"
)

const inputsHelp = `An INPUT is a file, a folder, a glob, - for standard input, or a URL, which is itself the link.`

// lookUpTimeout is for a name that only this machine or its network can know.
const lookUpTimeout = 2 * time.Second

// inputFlags are the flags of every command that takes links from inputs.
type inputFlags struct {
	from, sites  []string
	base, root   string
	excludePaths []string
	changedSince string
	allowEmpty   bool

	failed bool
}

func (f *inputFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.from, "from", nil, "take the links of the page, feed or sitemap at this `URL`")
	flags.StringArrayVar(&f.sites, "site", nil, "walk the site at this `URL`, and take the links of every page")
	flags.StringVar(&f.base, "base", "", "the `URL` at which the input folder is published, for relative links")
	flags.StringVar(&f.root, "root", "", "the `folder` that is a built site; with --base, its links to itself are looked up there too")
	cmd.MarkFlagDirname("root")
	f.addFilters(cmd)
}

func (f *inputFlags) addFilters(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.changedSince, "changed-since", "", "take only the links added or broken since this git `ref`")
	cmd.Flags().StringArrayVar(&f.excludePaths, "exclude-path", nil, "read no file that matches this `pattern`, written as in .gitignore")
	cmd.Flags().BoolVar(&f.allowEmpty, "allow-empty", false, "succeed even if the inputs hold no link")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error { return excludeLycheeIgnored(cmd) }
}

// excludeLycheeIgnored takes each line of lychee's file in the working folder as an --exclude.
func excludeLycheeIgnored(cmd *cobra.Command) error {
	const name = ".lycheeignore"
	patterns, err := config.ReadPatterns(name)
	for _, pattern := range patterns {
		err = errors.Join(err, cmd.Flags().Set("exclude", pattern))
	}
	return err
}

// job returns the gathering of the command's links, which still lacks its engine.
func (f *inputFlags) job(cmd *cobra.Command, a *app, inputs, exclude []string) (*gather.Job, error) {
	if f.root != "" {
		if info, err := os.Stat(f.root); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("--root: %s is not a folder", f.root)
		}
	}
	if len(inputs)+len(f.from)+len(f.sites) == 0 && f.root != "" {
		inputs = []string{f.root}
	}
	if len(inputs)+len(f.from)+len(f.sites) == 0 {
		return nil, usageError{fmt.Errorf("%s takes a file, a folder, - or a URL", cmd.Name()), cmd.CommandPath()}
	}
	job := &gather.Job{Inputs: inputs, From: f.from, Sites: f.sites, Note: a.console.note, Failed: func(err error) {
		f.failed = true
		a.console.fail(err)
	}}
	job.Extract.Note, job.Extract.Stdin = job.Note, a.stdin
	job.Extract.Root, job.Extract.ExcludePaths = f.root, f.excludePaths
	job.Extract.Resolves = func(host string) bool {
		client := fetch.New(fetch.Options{Network: a.network, Timeout: lookUpTimeout})
		defer client.Close()
		return client.Resolves(cmd.Context(), host)
	}
	var err error
	if job.Exclude, err = config.Patterns(exclude); err != nil {
		return nil, fmt.Errorf("--exclude: %w", err)
	}
	if f.base != "" {
		ref, err := link.Parse(f.base)
		if err != nil {
			return nil, fmt.Errorf("--base: %w", err)
		}
		job.Extract.Base = ref.URL
	}
	if f.changedSince != "" {
		changes, err := gitref.Since(cmd.Context(), workTree(inputs), f.changedSince)
		if err != nil {
			return nil, fmt.Errorf("--changed-since: %w", err)
		}
		job.Extract.Before = changes
		job.Keep = func(l extract.Link) bool { return l.Broken || changes.Adds(l) }
	}
	job.Extract.Sites = job.Extract.NewSites(nil)
	return job, nil
}

// workTree returns a folder in the git work tree that the inputs are in.
func workTree(inputs []string) string {
	for _, input := range inputs {
		if info, err := os.Stat(input); err == nil && info.IsDir() {
			return input
		} else if err == nil {
			return filepath.Dir(input)
		}
	}
	return "."
}

// outcome returns the error that the inputs amount to, once the job has read them.
func (f *inputFlags) outcome(ctx context.Context, job *gather.Job) error {
	switch {
	case f.failed:
		return errReported
	case errors.Is(ctx.Err(), context.Canceled):
		return nil
	case job.Found() == 0 && !f.allowEmpty && f.changedSince == "":
		return errors.New("no link in any input; --allow-empty accepts that")
	}
	return nil
}
