// Package export writes what a store knows as a table, in JSON Lines, CSV or
// Parquet, with a manifest that says what the table holds and what it lacks.
package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/job/draft"
	"github.com/holdfast/holdfast/internal/job/export/wacz"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/storage/recorded"
	"github.com/holdfast/holdfast/internal/storage/scratch"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/link"
)

// A Table names a kind of row.
type Table string

const (
	Links Table = "links"
	Pages Table = "pages"
	HN    Table = "hn"
	Ranks Table = "ranks"
)

// A format is the end of a file's name.
type format string

const (
	jsonlFormat   format = ".jsonl"
	csvFormat     format = ".csv"
	parquetFormat format = ".parquet"
	waczFormat    format = ".wacz"
)

// A Job is one export to a file.
type Job struct {
	// To is the file, whose name gives the format.
	To string
	// Table is empty for a WACZ file.
	Table  Table
	Filter saved.Filter
	// Latest takes each link's newest capture, even if it has drifted.
	Latest bool
	// Software names the program and its version.
	Software string
}

func (j Job) format() format { return format(strings.ToLower(filepath.Ext(j.To))) }

// IsSite reports whether To names a folder. A site is not this package's to write.
func (j Job) IsSite() bool { return j.To != "" && os.IsPathSeparator(j.To[len(j.To)-1]) }

// Check says what is wrong with a job, in the words of the command line.
func (j Job) Check() error {
	for _, verdict := range j.Filter.Verdicts {
		if !slices.Contains(link.Verdicts(), verdict) {
			return fmt.Errorf("--verdict: %q is not alive, moved, dead, unknown or skipped", verdict)
		}
	}
	isTable := slices.Contains([]format{jsonlFormat, csvFormat, parquetFormat}, j.format())
	switch {
	case j.To == "":
		return errors.New("export needs --to FILE")
	case !j.Filter.Until.IsZero() && !j.Filter.Since.Before(j.Filter.Until):
		return errors.New("--until is excluded, so it must be later than --since")
	case isTable && j.Table == "":
		return fmt.Errorf("%s needs --table links, pages, hn or ranks", j.To)
	case j.Table == Ranks && len(j.Filter.Hosts)+len(j.Filter.Verdicts) > 0:
		return errors.New("the ranks table has no host and no verdict; --since and --until narrow it")
	case !isTable && j.Table != "":
		return fmt.Errorf("%s: a table goes to a .jsonl, .csv or .parquet file", j.To)
	case !isTable && j.format() != waczFormat && !j.IsSite():
		return fmt.Errorf("%s: the name must end in .jsonl, .csv, .parquet or .wacz, or in / for a site", j.To)
	}
	return nil
}

// An exporter is a job under way.
type exporter struct {
	Job
	// pages has only what may be published, and whole the rest too, to count it.
	pages    saved.Pages
	whole    *storage.Reader
	privacy  *recorded.Privacy // nil if nothing is left out as private
	drafts   *draft.Folder
	space    *scratch.Space
	manifest *Manifest
}

// Run writes the file of a job that passes [Job.Check], and its manifest. Neither appears unless both are whole.
func (j Job) Run(ctx context.Context, pages saved.Pages) (*Manifest, error) {
	x := &exporter{Job: j, pages: pages, whole: pages.Store}
	x.pages.Latest = j.Latest
	x.manifest = &Manifest{Command: j.command(), Software: j.Software, Created: time.Now().UTC().Truncate(time.Second),
		Table: j.Table, Counts: map[string]int{}, LeftOut: []Omission{}}
	draft.Sweep(filepath.Dir(j.To))
	var err error
	x.drafts, err = draft.NewFolder(filepath.Dir(j.To))
	if err != nil {
		return nil, fmt.Errorf("write %s: %w", j.To, err)
	}
	defer x.drafts.Remove()
	x.space = scratch.In(filepath.Dir(j.To))
	defer x.space.Close()

	data, err := x.newOutput(j.To)
	if err != nil {
		return nil, err
	}
	defer data.file.Close()
	if err := x.write(ctx, data); err != nil {
		return nil, err
	}
	x.manifest.File = data.describe()

	manifest, err := x.newOutput(j.To + manifestSuffix)
	if err != nil {
		return nil, err
	}
	defer manifest.file.Close()
	if err := x.manifest.write(manifest); err != nil {
		return nil, err
	}
	return x.manifest, publish(data, manifest)
}

func (x *exporter) write(ctx context.Context, w io.Writer) (err error) {
	if x.Table == "" {
		return x.writeWACZ(ctx, w)
	}
	x.pages, x.privacy, err = x.Filter.Publishable(ctx, x.pages, x.space)
	switch {
	case err != nil:
		return err
	case x.Table == Links:
		return writeTable(ctx, x, w, x.linkRows)
	case x.Table == Pages:
		return writeTable(ctx, x, w, x.pageRows)
	case x.Table == Ranks:
		return writeTable(ctx, x, w, x.rankRows)
	}
	return writeTable(ctx, x, w, x.itemRows)
}

func (x *exporter) writeWACZ(ctx context.Context, w io.Writer) error {
	summary, err := wacz.Write(ctx, w, x.pages, x.Filter, x.Software, x.space)
	x.manifest.Counts["pages"], x.manifest.Counts["records"] = summary.Pages, summary.Records
	x.manifest.omit(leftPrivate, summary.Private)
	x.manifest.omit(leftDrifted, summary.Drifted)
	return err
}

// writeTable writes the rows that produce emits.
func writeTable[Row any](ctx context.Context, x *exporter, w io.Writer, produce func(context.Context, func(*Row) error) error) error {
	out, rows := newEncoder[Row](w, x.format()), 0
	err := produce(ctx, func(row *Row) error {
		rows++
		return cmp.Or(ctx.Err(), out.write(row))
	})
	x.manifest.Counts["rows"] = rows
	if err != nil {
		return err
	}
	return out.close()
}

// each calls visit for every value, until an error or the end of ctx.
func each[T any](ctx context.Context, values iter.Seq2[T, error], visit func(T) error) error {
	for value, err := range values {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if err := visit(value); err != nil {
			return err
		}
	}
	return nil
}
