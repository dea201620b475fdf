package report

import (
	"bufio"
	"fmt"
	"strings"
)

// writeMarkdown puts the summary first, as a comment is read from the top.
func writeMarkdown(w *bufio.Writer, d *digest, run Run) error {
	fmt.Fprintf(w, "## Link report\n\n**%s**\n", d.tally.summaryWith(run, code))
	for _, g := range d.sorted() {
		if g.section == alive && !d.Verbose {
			continue
		}
		word := ""
		if title := sections[g.section].title; g.title() != title {
			word = ": " + code(g.word)
		}
		fmt.Fprintf(w, "\n### %s%s (%s)\n", sections[g.section].title, word, number(g.count))
		if g.advice != "" && g.section != alive {
			fmt.Fprintf(w, "\n%s\n", g.advice)
		}
		if items := d.markdownItems(g); len(items) > 0 {
			fmt.Fprintf(w, "\n%s\n", strings.Join(items, "\n"))
		}
	}
	for _, remark := range run.Remarks {
		fmt.Fprintf(w, "\n### %s (%s)\n\n%s\n\n", remark.Title, number(len(remark.Items)), remark.Advice)
		items, more := remark.Listed(d.Verbose)
		for _, item := range items {
			fmt.Fprintln(w, "- "+code(item))
		}
		if more > 0 {
			fmt.Fprintln(w, "- "+andMore(more))
		}
	}
	return nil
}

func (d *digest) markdownItems(g *group) (items []string) {
	item := func(where, what, aside string) {
		if where != "" {
			what = code(where) + ": " + what
		}
		if aside != "" {
			what += " (" + code(aside) + ")"
		}
		items = append(items, "- "+what)
	}
	for _, s := range g.sortedSums() {
		if s.host != "" || s.detail != "" {
			item(s.host, plural(s.count, "link"), clip(s.detail, maxDetail))
		}
	}
	for _, r := range g.listed {
		item(place(firstCitation(&r)), autolink(r.URL), g.evidence(&r))
		for _, n := range d.notes(g, &r) {
			items = append(items, "  - "+n.format(autolink))
		}
	}
	if rest := g.unlisted(); rest != "" {
		item("", rest, "")
	}
	return items
}

// code writes text as a code span. Backslashes would stop Markdown, but not the
// mentions, issue references and bare links that forges look for afterwards.
func code(text string) string {
	text = Clean(text)
	longest := 0
	for ticks := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(ticks))
	}
	if longest > 0 || text == "" {
		text = " " + text + " "
	}
	fence := strings.Repeat("`", longest+1)
	return fence + text + fence
}

// autolink makes a web address a link that shows where it leads, and anything else code.
func autolink(text string) string {
	if !isWebAddress(text) || Clean(text) != text || strings.ContainsAny(text, " <>`\\") {
		return code(text)
	}
	return "<" + text + ">"
}
