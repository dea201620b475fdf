package report

import (
	"bufio"
	"fmt"
	"unicode/utf8"
)

// A style is the parameters of an ANSI colour sequence.
type style string

const faint style = "2"

var levelStyles = [...]style{fine: "1", notice: "1;36", warning: "1;33", failure: "1;31"}

const passStyle style = "1;32"

// maxColumn keeps one long file name from pushing every link to the right.
const maxColumn = 40

func (d *digest) paint(s style, text string) string {
	if !d.Color {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

func writeText(w *bufio.Writer, d *digest, run Run) error {
	for _, g := range d.sorted() {
		if g.section == alive && !d.Verbose {
			continue
		}
		fmt.Fprintf(w, "%s (%s)\n", d.paint(levelStyles[g.level], Clean(g.title())), number(g.count))
		if g.advice != "" && g.section != alive {
			fmt.Fprintln(w, d.paint(faint, g.advice))
		}
		for _, row := range aligned(d.rows(g)) {
			fmt.Fprintln(w, "  "+row)
		}
		if rest := g.unlisted(); rest != "" {
			fmt.Fprintln(w, "  "+d.paint(faint, rest))
		}
		fmt.Fprintln(w)
	}
	for _, remark := range run.Remarks {
		fmt.Fprintf(w, "%s (%s)\n%s\n", d.paint(levelStyles[notice], remark.Title), number(len(remark.Items)), d.paint(faint, remark.Advice))
		items, more := remark.Listed(d.Verbose)
		for _, item := range items {
			fmt.Fprintln(w, "  "+Clean(item))
		}
		if more > 0 {
			fmt.Fprintln(w, "  "+d.paint(faint, andMore(more)))
		}
		fmt.Fprintln(w)
	}
	outcome := passStyle
	if d.tally.Fails(d.Strict) {
		outcome = levelStyles[failure]
	} else if d.tally.Unknown > d.tally.KnownUnknown {
		outcome = levelStyles[warning]
	}
	fmt.Fprintln(w, d.paint(outcome, d.tally.summary(run)))
	return nil
}

// A row is a line of a group: where, then what.
type row struct {
	where, what string
	under       bool // it continues the row above
}

func (d *digest) rows(g *group) (rows []row) {
	aside := func(text string) string {
		if text == "" {
			return ""
		}
		return "  " + d.paint(faint, "("+Clean(text)+")")
	}
	for _, s := range g.sortedSums() {
		if s.host != "" || s.detail != "" {
			rows = append(rows, row{where: Clean(s.host), what: plural(s.count, "link") + aside(clip(s.detail, maxDetail))})
		}
	}
	for _, r := range g.listed {
		where := Clean(place(firstCitation(&r)))
		rows = append(rows, row{where: where, what: Clean(r.URL) + aside(g.evidence(&r))})
		for _, n := range d.notes(g, &r) {
			n.label = d.paint(faint, n.label)
			rows = append(rows, row{what: "  " + n.format(Clean), under: where != ""})
		}
	}
	return rows
}

func aligned(rows []row) []string {
	var column int
	for _, r := range rows {
		if width := utf8.RuneCountInString(r.where); width <= maxColumn {
			column = max(column, width)
		}
	}
	lines := make([]string, len(rows))
	for i, r := range rows {
		lines[i] = r.what
		if r.where != "" || r.under {
			lines[i] = fmt.Sprintf("%-*s  %s", column, r.where, r.what)
		}
	}
	return lines
}
