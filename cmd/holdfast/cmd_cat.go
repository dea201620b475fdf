package main

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/link"
)

type catOptions struct {
	at      time.Time
	form    saved.Form
	page    bool
	latest  bool
	maxSize int64
}

func newCatCommand(a *app) *cobra.Command {
	o := &catOptions{maxSize: crawl.Defaults().MaxSize}
	cmd := &cobra.Command{
		Use:   "cat URL",
		Short: "Print the stored copy of a page or thread",
		Long: `Cat prints a link's copy: the body as the server sent it, with the content
encoding undone and redirects followed. For a link that a source answers, it
prints one JSON document.

With --as, text and markdown give the article or thread alone. For a page that
a script draws, html gives the drawn page and png its screenshot.

The copy of a cited link is its newest good capture that has not drifted.`,
		Example: "  holdfast cat https://example.org/essay\n  holdfast cat --at 2026-06-01 --as markdown https://example.org/essay",
		Args:    arguments(1, 1, "one URL"),
		RunE: func(_ *cobra.Command, args []string) error {
			return a.read(func(pages saved.Pages) error { return runCat(a, o, pages, args[0]) })
		},
	}
	cmd.Flags().Var(endFlag(&o.at), "at", "take the newest capture up to this date or time, in UTC")
	addChoice(cmd, &o.form, "as", "print what a reader sees, as", string(saved.Text), string(saved.Markdown), string(saved.HTML), string(saved.PNG))
	cmd.Flags().BoolVar(&o.page, "page", false, "print the page that was kept beside a source's document")
	cmd.Flags().BoolVar(&o.latest, "latest", false, "take the newest capture, even if it has drifted from what was cited")
	cmd.Flags().Var(sizeFlag(&o.maxSize), "max-size", "the most that a compressed body may unpack to")
	return cmd
}

func runCat(a *app, o *catOptions, pages saved.Pages, cited string) error {
	pages.Latest = o.latest
	find := pages.Find
	if o.page || o.form != "" {
		find = pages.FindPage
	}
	found, err := find(cited, o.at)
	if errors.Is(err, storage.ErrNoCapture) {
		return catComment(a, o, pages, cited, err)
	}
	if err != nil {
		return err
	}
	newest, _, err := pages.Store.Newest(found.URL, found.Standing, o.at)
	if err != nil {
		return err
	}
	if newest.At.After(found.At) {
		a.console.print("warning", fmt.Sprintf("this copy is of %s; a later capture, of %s, differs", found.At.Format(time.RFC3339), newest.At.Format(time.RFC3339)))
		a.console.print("hint", "--latest prints that one, holdfast diff shows the change, and holdfast accept moves on to it")
	}
	if found.Fallback {
		a.console.print("warning", "a newer capture is damaged; this one is of "+found.At.Format(time.RFC3339))
	}
	if found.Standing == storage.Bad {
		a.console.print("warning", "the only copy is not known to be complete")
	}
	switch o.form {
	case "":
		found.Record, err = pages.Store.Served(found)
	case saved.HTML:
		if document.KindOf(found.Record.ContentType, nil) != document.HTML {
			err = fmt.Errorf("%s is no web page, but %s", found.URL, found.Record.ContentType)
		}
	case saved.PNG:
		picture, err := pages.Store.Screenshot(found.Capture)
		if err != nil {
			return fmt.Errorf("%s: %w", found.URL, err)
		}
		_, err = a.stdout.Write(picture)
		return err
	default:
		text, err := pages.Render(found.Record, o.form)
		if err != nil {
			return err
		}
		return printText(a.stdout, text)
	}
	if err != nil {
		return err
	}
	body, err := pages.Store.Open(found.Record)
	if err != nil {
		return err
	}
	defer body.Close()
	if body.Header.Get("Content-Encoding") == "" {
		_, err = io.Copy(a.stdout, body)
		return err
	}
	if _, err := io.Copy(a.stdout, io.LimitReader(body, o.maxSize)); err != nil {
		return err
	}
	more, err := io.CopyN(io.Discard, body, 1)
	if more > 0 {
		return fmt.Errorf("%s unpacks to more than --max-size, %s", found.URL, sizeFlag(&o.maxSize))
	}
	if err != io.EOF {
		return err
	}
	return nil
}

// catComment prints a Hacker News comment from the copy of its thread. For any other link it returns absence.
func catComment(a *app, o *catOptions, pages saved.Pages, cited string, absence error) error {
	ref, _ := link.Parse(cited)
	found, err := pages.FindComment(ref.URL, o.at)
	if errors.Is(err, storage.ErrNoCapture) {
		return absence
	} else if err != nil {
		return err
	}
	switch o.form {
	case saved.Text:
		return printText(a.stdout, found.Thread.PlainText())
	case saved.Markdown:
		return printText(a.stdout, found.Thread.Markdown())
	}
	_, err = a.stdout.Write(found.Thread.Document())
	return err
}
