package report

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/holdfast/holdfast/link"
)

// This file words what the formats have in common. Only the message methods
// clean strangers' text; the rest is cleaned by each format as it writes.

const (
	maxNoted  = 5   // further places or missing assets named under a link
	maxDetail = 200 // characters
)

// id names the group in formats that programs read.
func (g *group) id() string { return sections[g.section].id + "/" + g.word }

func (g *group) title() string {
	if g.word == "" || g.section == malformed || g.section == alive {
		return sections[g.section].title
	}
	return sections[g.section].title + ": " + g.word
}

func place(c link.Citation) string {
	if c.Line == 0 {
		return c.File
	}
	return c.File + ":" + strconv.Itoa(c.Line)
}

func places(cited []link.Citation) []string {
	out := make([]string, len(cited))
	for i, c := range cited {
		out[i] = place(c)
	}
	return out
}

// evidence gives the particulars that g's title and advice do not.
func (g *group) evidence(r *link.Result) string {
	switch g.section {
	case warned:
		if g.word == string(link.WarnNotRendered) {
			return clip(r.NotRendered, maxDetail)
		}
		return ""
	case changed, added:
		return ""
	case uncaptured:
		if r.Verdict.Works() {
			return joinWords(r.Warnings, ", ")
		}
		return string(r.Reason)
	}
	var parts []string
	if status := strconv.Itoa(r.Status); r.Status >= 300 && !strings.Contains(r.Detail, status) {
		parts = append(parts, status)
	}
	if r.Detail != "" {
		parts = append(parts, clip(r.Detail, maxDetail))
	}
	if !r.Verdict.Works() && r.Archive != nil && !r.Archive.CapturedAt.IsZero() {
		parts = append(parts, "last captured "+r.Archive.CapturedAt.UTC().Format(time.DateOnly))
	}
	return strings.Join(parts, "; ")
}

// A note is a line under a link: a label and what it names.
type note struct {
	label string
	items []string
	more  int // items left out
}

// leads returns the notes on where a link leads, or what it lacks.
func (d *digest) leads(g *group, r *link.Result) []note {
	switch {
	case g.section == moved && cmp.Or(r.MovedTo, r.FinalURL) != "":
		return []note{d.note("now at", string(cmp.Or(r.MovedTo, r.FinalURL)))}
	case g.topic == topic{warned, string(link.WarnAssetsMissing)} && r.Archive != nil && len(r.Archive.MissingAssets) > 0:
		all := d.note("missing", slices.Sorted(slices.Values(toStrings(r.Archive.MissingAssets)))...)
		notes := make([]note, len(all.items))
		for i := range notes {
			notes[i] = note{label: all.label, items: all.items[i : i+1]}
		}
		notes[len(notes)-1].more = all.more
		return notes
	case (g.level == failure || g.section.isUnknown()) && r.FinalURL != "" && string(r.FinalURL) != r.URL:
		return []note{d.note("ends at", string(r.FinalURL))}
	}
	return nil
}

// notes adds to the leads the places that cite r after the first.
func (d *digest) notes(g *group, r *link.Result) []note {
	notes := d.leads(g, r)
	if len(r.Discussions) > 0 {
		notes = append(notes, d.note("discussed at", toStrings(r.Discussions)...))
	}
	if len(r.Cited) > 1 && g.section != added && g.section != changed {
		notes = append(notes, d.note("also in", places(r.Cited[1:])...))
	}
	return notes
}

func (d *digest) note(label string, items ...string) note {
	if d.Verbose || len(items) <= maxNoted {
		return note{label, items, 0}
	}
	return note{label, items[:maxNoted], len(items) - maxNoted}
}

// format writes the note, passing each item through escape.
func (n note) format(escape func(string) string) string {
	items := make([]string, len(n.items))
	for i, item := range n.items {
		items[i] = escape(item)
	}
	text := n.label + " " + strings.Join(items, ", ")
	if n.more > 0 {
		text += " and " + number(n.more) + " more"
	}
	return text
}

// unlisted tells of the links that a list leaves out, if any.
func (g *group) unlisted() string {
	switch n := g.count - len(g.listed); {
	case n == 0 || len(g.sums) > 0:
		return ""
	case len(g.listed) == 0:
		return plural(n, "link") + " never asked"
	default:
		return andMore(n)
	}
}

func andMore(n int) string { return "and " + number(n) + " more; --verbose lists them all" }

// message says all about one link in a clean line, for formats with no headings.
func (d *digest) message(g *group, r *link.Result) string {
	text := r.URL
	if evidence := g.evidence(r); evidence != "" {
		text += " (" + evidence + ")"
	}
	for _, n := range d.leads(g, r) {
		text += " " + n.format(Clean)
	}
	return Clean(text + " - " + g.advice)
}

// subject names the links of a sum.
func (s *sum) subject() string {
	if s.host == "" {
		return plural(s.count, "link")
	}
	return plural(s.count, "link") + " on " + s.host
}

// message is to a sum what [digest.message] is to a link.
func (s *sum) message(g *group) string {
	text := s.subject()
	if s.detail != "" {
		text += " (" + clip(s.detail, maxDetail) + ")"
	}
	return Clean(text + " - " + g.advice)
}

// citations returns where to attach a message on r: nowhere is one place too.
func citations(r *link.Result) []link.Citation {
	if len(r.Cited) == 0 {
		return []link.Citation{{}}
	}
	return r.Cited
}

func isWebAddress(s string) bool {
	return strings.HasPrefix(s, "http://") || strings.HasPrefix(s, "https://")
}

func toStrings[T ~string](words []T) []string {
	out := make([]string, len(words))
	for i, w := range words {
		out[i] = string(w)
	}
	return out
}

func joinWords[T ~string](words []T, sep string) string { return strings.Join(toStrings(words), sep) }

// clip shortens s to at most width characters.
func clip(s string, width int) string {
	const ellipsis = "..."
	if runes := []rune(s); len(runes) > width {
		return string(runes[:max(width-len(ellipsis), 0)]) + ellipsis[:min(width, len(ellipsis))]
	}
	return s
}
