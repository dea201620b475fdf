package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/job/dataset"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/report"
	"github.com/holdfast/holdfast/sources/hackernews"
)

// maxArticle keeps a story that links to a film from filling the disk.
const maxArticle = 20 << 20

type hnOptions struct {
	dataset.Job
	engine engineFlags
	format report.Format
	about  string
	strict bool
}

func newHNCommand(a *app) *cobra.Command {
	o := new(hnOptions)
	cmd := &cobra.Command{
		Use:   "hn [top|new|best|ask|show|job]",
		Short: "Collect Hacker News stories, comments and articles as a dataset",
		Long: `Hn collects one of Hacker News's lists, a range of ids, every story that a
search finds, or new items as they come, through the site's APIs. Run it again to
resume: it then asks only for what is new or was under 14 days old. holdfast export
makes the tables.

Exit status: 0, the collection is complete; 2, it is not, or the job could not be done.`,
		Example: `  holdfast hn top
  holdfast hn --query rust --since 2025-01-01 --until 2026-01-01 --comments --articles
  holdfast hn --about example.org/essay --comments
  holdfast hn --ids 8863-9000 --format jsonl
  holdfast hn --follow --type story`,
		Args: arguments(0, 1, "one list at most; a search goes after --query"),
		RunE: func(cmd *cobra.Command, args []string) error {
			o.List = hackernews.List(strings.Join(args, ""))
			if err := o.check(cmd); err != nil {
				return usageError{err, cmd.CommandPath()}
			}
			return o.run(cmd.Context(), a)
		},
	}
	for _, list := range hackernews.Lists() {
		cmd.ValidArgs = append(cmd.ValidArgs, string(list))
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Query, "query", "", "search for these `words`; double quotes make a phrase")
	flags.StringVar(&o.about, "about", "", "take stories that link to this page, in any spelling, or anywhere on this site (a `URL`)")
	flags.BoolVar(&o.Following, "follow", false, "take new items as they come, until a signal or --deadline")
	flags.StringVar(&o.User, "user", "", "take what this `name` posted")
	flags.Var(hostFlag(func(host string) { o.Domain = host }), "domain", "take stories that link to this host, or one below it")
	flags.Var(startFlag(&o.Since), "since", "take what was posted from this time, in UTC")
	flags.Var(startFlag(&o.Until), "until", "take what was posted before this time")
	flags.Var(countFlag(&o.MinPoints, 0), "min-points", "take stories with at least so many points")
	flags.Var(wordsFlag(&o.Types), "type", "take these types: story, poll, job, comment (a search takes the first three)")
	flags.Var(&parsed{"", "FIRST-LAST", func(text string) (err error) {
		o.IDs, err = dataset.ParseIDRange(text)
		return err
	}}, "ids", "take every item with these ids, the dead and deleted too")
	flags.BoolVar(&o.Comments, "comments", false, "take each story's whole thread")
	flags.BoolVar(&o.Articles, "articles", false, "archive the page that each story links to, without its assets")
	flags.BoolVar(&o.Refresh, "refresh", false, "ask again for what is over 14 days old, as to learn of deletions")
	flags.BoolVar(&o.strict, "strict", false, "exit with 1 if an article is dead or unknown")
	addListFormat(cmd, &o.format)

	o.engine.add(cmd, 0)
	o.engine.NoAssets, o.engine.WaitOutBudgets, o.engine.MaxSize = true, true, maxArticle
	size := flags.Lookup("max-size")
	size.DefValue, size.Usage = "20MiB", "the most bytes of one article"
	flags.SetAnnotation("max-size", commandLineOnly, []string{})
	return cmd
}

// check reads --about itself, since a flag's own error would repeat an address that holds a secret.
func (o *hnOptions) check(cmd *cobra.Command) (err error) {
	if cmd.Flags().Changed("about") {
		o.About, err = dataset.ParseAbout(o.about)
		if err != nil {
			return fmt.Errorf("--about: %w", err)
		}
	}
	return o.Check()
}

func (o *hnOptions) run(ctx context.Context, a *app) error {
	o.Note = a.console.note
	if o.streams() {
		o.Print = func(items []hackernews.Hit) error { return o.print(a, items) }
	}
	if a.console.progress != nil {
		o.Progress = a.console.progress.Update
	}
	if o.Following {
		return o.engine.open(ctx, a, func(ctx context.Context, newEngine func() *crawl.Engine, store *storage.Store) error {
			summary, err := o.Follow(ctx, newEngine, store)
			if err != nil {
				return err
			}
			return o.conclude(a, store, summary)
		})
	}
	return o.engine.run(ctx, a, func(ctx context.Context, engine *crawl.Engine, store *storage.Store) error {
		summary, err := o.Run(ctx, engine, store)
		if err != nil {
			return err
		}
		return o.conclude(a, store, summary)
	})
}

// streams reports whether items are printed as they come, and not in a table at the end.
func (o *hnOptions) streams() bool { return o.format == report.JSONL || o.Following }

func (o *hnOptions) print(a *app, items []hackernews.Hit) error {
	if isTerminal(a.stdout) {
		a.console.clear()
	}
	if o.format == report.JSONL {
		return report.Table(a.stdout, o.format, items, nil, nil)
	}
	return dataset.WriteLines(a.stdout, items)
}

func (o *hnOptions) conclude(a *app, store *storage.Store, summary dataset.Summary) (err error) {
	if o.Articles {
		// The run shows that the articles were cited, so that later spam does not displace them.
		store.SaveRun(storage.Run{Command: "hn", Started: a.started, Ended: time.Now()})
	}
	a.console.clear()
	if o.streams() {
		a.console.note(summary.String())
	} else {
		err = summary.WriteText(a.stdout)
	}
	for _, gap := range summary.Missing {
		a.console.print("missing", gap)
	}
	err = cmp.Or(err, summary.Incomplete())
	if err == nil && o.strict && summary.Articles.Dead+summary.Articles.Unknown > 0 {
		return errFindings
	}
	return err
}
