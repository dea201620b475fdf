// Package report writes a run's results in each output format, and shows its
// progress on a terminal.
package report

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/link"
)

// A Format is a kind of report. A *Format is a command-line flag's value.
type Format string

const (
	Text     Format = "text"
	JSONL    Format = "jsonl"
	Markdown Format = "markdown"
	CSV      Format = "csv"
	SARIF    Format = "sarif"
	GitHub   Format = "github"
	JUnit    Format = "junit"
)

// Formats lists the name of every format.
func Formats() []string {
	return []string{string(Text), string(JSONL), string(Markdown), string(CSV), string(SARIF), string(GitHub), string(JUnit)}
}

// Set makes f the format of that name, if there is one.
func (f *Format) Set(name string) error {
	if !slices.Contains(Formats(), name) {
		return fmt.Errorf("unknown format %q: choose from %s", name, strings.Join(Formats(), ", "))
	}
	*f = Format(name)
	return nil
}

func (f Format) String() string { return string(f) }

// Type names the flag's argument in help texts.
func (Format) Type() string { return "format" }

// Options adjust a report.
type Options struct {
	Color   bool   // the text format may use terminal colours
	Strict  bool   // unknown links are failures
	Verbose bool   // list every link, and cut no list short
	Version string // of holdfast
}

// A Run is what the results do not tell of a run.
type Run struct {
	Elapsed time.Duration
	// BuildCommand would check the links that are unresolved, if one is known.
	BuildCommand string
	// Hints are sentences that end the summary.
	Hints []string
	// Remarks are printed by the formats for which [Format.ForPeople] is true.
	Remarks []Remark
}

// A Remark lists things that are no links of the run, such as pages that nothing leads to.
type Remark struct {
	Title, Advice string
	Items         []string
}

// Listed returns the items to print, and how many are left out.
func (r Remark) Listed(verbose bool) (items []string, more int) {
	if verbose || len(r.Items) <= maxListed {
		return r.Items, 0
	}
	return r.Items[:maxListed], len(r.Items) - maxListed
}

// String says it all in a line.
func (r Remark) String() string {
	items, more := r.Listed(false)
	return note{strings.ToLower(r.Title[:1]) + r.Title[1:] + ":", items, more}.format(Clean)
}

// ForPeople reports whether f is read as it stands, and not by a program.
func (f Format) ForPeople() bool { return f == Text || f == Markdown }

// A Reporter writes one report. It is not safe for concurrent use.
type Reporter interface {
	// Add takes one distinct link. Its error is that of an earlier write, if any failed.
	Add(link.Result) error
	// Close writes the rest of the report.
	Close(Run) error
	// Tally counts the links added so far.
	Tally() Tally
}

// New returns a Reporter that writes to w. [JSONL] and [CSV] write as results
// come, and the others on Close. The zero Format is [Text].
func New(w io.Writer, f Format, o Options) Reporter {
	switch f {
	case JSONL:
		return newJSONL(w)
	case CSV:
		return newCSV(w)
	case Markdown:
		return &gathered{w, writeMarkdown, digest{Options: o, forPeople: true}}
	case SARIF:
		return &gathered{w, writeSARIF, digest{Options: o}}
	case GitHub:
		return &gathered{w, writeGitHub, digest{Options: o}}
	case JUnit:
		return &gathered{w, writeJUnit, digest{Options: o}}
	}
	return &gathered{w, writeText, digest{Options: o, forPeople: true}}
}

// gathered is a report that is written at the end, from a digest.
type gathered struct {
	w io.Writer
	// write need not check its writes, as Flush returns their first error.
	write  func(*bufio.Writer, *digest, Run) error
	digest digest
}

func (g *gathered) Add(r link.Result) error {
	g.digest.add(&r)
	return nil
}

func (g *gathered) Tally() Tally { return g.digest.tally }

func (g *gathered) Close(run Run) error {
	w := bufio.NewWriter(g.w)
	if err := g.write(w, &g.digest, run); err != nil {
		return writeError(err)
	}
	return writeError(w.Flush())
}

func writeError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("write report: %w", err)
}
