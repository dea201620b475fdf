package hackernews

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/memo"
)

// maxIndent keeps a long chain of replies readable, and the output's size linear.
const maxIndent = 24

// PlainText returns the thread with each reply indented under its parent.
func (t *Thread) PlainText() string {
	return t.render("    ", func(title string) string { return title }, Block.text)
}

// Markdown returns the thread with each reply quoted under its parent. Nothing
// that a poster wrote becomes markup, but for links and listings.
func (t *Thread) Markdown() string {
	return t.render("> ", func(title string) string { return "# " + title }, Block.markdown)
}

func (t *Thread) render(indent string, heading func(string) string, format func(Block) string) string {
	var out strings.Builder
	authors := t.commenters()
	t.Walk(func(item *Thread, depth int) {
		margin := func(depth int) string { return strings.Repeat(indent, max(0, min(depth, maxIndent))) }
		// The gap above an item is the parent's, which closes an elder sibling's quote.
		gap, own := margin(min(depth, maxIndent)-1), margin(depth)
		write := func(text string) {
			if out.Len() > 0 {
				out.WriteString(strings.TrimRight(gap, " ") + "\n")
			}
			gap = own
			for line := range strings.SplitSeq(text, "\n") {
				out.WriteString(own + line + "\n")
			}
		}
		if item.Title != "" || item.Context != nil {
			write(heading(format(paragraph(item.Heading()))))
		}
		if item.Context != nil {
			write(format(Block{Spans: []Span{linkSpan(string(item.Context.Story.URL()))}}))
		}
		if item.URL != "" {
			write(format(Block{Spans: []Span{linkSpan(item.URL)}}))
		}
		byline := item.Byline()
		if depth > maxIndent {
			byline += ", in reply to " + cmp.Or(authors[item.Parent], removedAuthor)
		} else if item.Context != nil && item.Context.ParentBy != "" {
			byline += ", in reply to " + item.Context.ParentBy
		}
		write(format(paragraph(byline)))
		if item.Live() {
			for _, block := range Blocks(item.Text) {
				write(format(block))
			}
		}
		for _, option := range item.Options {
			write(format(paragraph(fmt.Sprintf("%s (%s)", PlainText(option.Text), points(option.Score)))))
		}
	})
	return out.String()
}

// Byline says who posted the item and when, or why it cannot be read.
func (t *Thread) Byline() string {
	switch {
	case t.Missing:
		return "[removed]"
	case t.Deleted:
		return "[deleted]"
	case t.Dead:
		return "[dead]"
	}
	line := cmp.Or(t.By, "unknown") + ", " + time.Unix(t.Time, 0).UTC().Format("2006-01-02 15:04 UTC")
	if t.Score != 0 {
		line += ", " + points(t.Score)
	}
	return line
}

func points(score int) string {
	if score == 1 {
		return "1 point"
	}
	return fmt.Sprint(score, " points")
}

func paragraph(text string) Block { return Block{Spans: []Span{{Text: oneLine(text)}}} }

var (
	inlineMarkup = memo.Regexp("[\\\\`*_\\[\\]<>&#|~$]")
	// Other marks have a meaning only at the start of a line.
	leadingMarkup = memo.Regexp(`^(\d*)([-+=.)])`)
	backticks     = memo.Regexp("`+")
	autolinkSafe  = strings.NewReplacer("<", "%3C", ">", "%3E", " ", "%20")
)

func (b Block) markdown() string {
	if b.Code {
		text, fence := b.text(), "```"
		for _, run := range backticks().FindAllString(text, -1) {
			if len(run) >= len(fence) {
				fence = run + "`"
			}
		}
		return fence + "\n" + text + "\n" + fence
	}
	text := b.format(func(s Span) string {
		if s.Link {
			return "<" + autolinkSafe.Replace(s.Text) + ">"
		}
		return inlineMarkup().ReplaceAllString(s.Text, `\$0`)
	})
	return leadingMarkup().ReplaceAllString(text, `$1\$2`)
}
