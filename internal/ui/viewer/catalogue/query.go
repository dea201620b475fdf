package catalogue

import (
	"slices"
	"strings"

	"github.com/holdfast/holdfast/link"
)

// A Subset is a kind of link other than a verdict.
type Subset string

const (
	Saved    Subset = "saved"
	Unsaved  Subset = "unsaved"
	Drifted  Subset = "drifted"
	Fragment Subset = "fragment-missing"
	Changed  Subset = "changed" // from the start of the last run
	// These two are not in the totals.
	Dropped Subset = "no-longer-cited"
	Uncited Subset = "never-cited"
)

// A Query picks entries. The zero value picks those in the totals. A search looks through the others too.
type Query struct {
	// Words must all be in the URL, unless it is among the Ranked, which come first.
	Words  []string
	Ranked []link.URL

	Verdict link.Verdict
	Subset  Subset
	// Host is a pace key, and File the name of a file that cites the link.
	Host, File string
}

// Find returns the entries that q picks, with the newest trouble first, and how many it would pick with each verdict.
func (c *Catalogue) Find(q Query) (found []*Entry, tally Tally) {
	seen := make([]bool, len(c.Entries))
	consider := func(e *Entry) {
		isNew := !seen[e.number]
		seen[e.number] = true
		if !isNew || !c.admits(&q, e) {
			return
		}
		tally.add(e.Verdict, 1)
		if q.Verdict == "" || q.Verdict == e.Verdict {
			found = append(found, e)
		}
	}
	for _, u := range q.Ranked {
		entries := c.EntriesOf(u)
		for i := range entries {
			consider(&entries[i])
		}
	}
	words := make([]string, len(q.Words))
	for i, word := range q.Words {
		words[i] = fold(word)
	}
	for _, i := range c.pressing {
		if !seen[i] && !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(c.Entries[i].folded, word) }) {
			consider(&c.Entries[i])
		}
	}
	return found, tally
}

// Unlisted counts the working links on disk that q would pick if they had entries.
func (c *Catalogue) Unlisted(q Query) int {
	switch {
	case len(q.Words) > 0 || q.Subset != "" || q.Host != "":
		return 0
	case q.File != "":
		return c.WorkingIn[q.File]
	}
	return c.Working
}

func (c *Catalogue) admits(q *Query, e *Entry) bool {
	if !e.isOn(q.Host) {
		return false
	}
	if q.File != "" && !slices.ContainsFunc(e.Places, func(place link.Citation) bool { return place.File == q.File }) {
		return false
	}
	switch {
	case q.Subset == Dropped:
		return !e.Dropped.IsZero()
	case q.Subset == Uncited:
		return len(e.Places) == 0 && e.Dropped.IsZero()
	case !c.Counts(e) && len(q.Words) == 0:
		return false
	}
	switch q.Subset {
	case Saved:
		return !c.CopyOf(e).At.IsZero()
	case Unsaved:
		return c.HasCopies && e.URL != "" && c.CopyOf(e).At.IsZero()
	case Drifted:
		return e.Drifted
	case Fragment:
		return e.FragmentMissing
	case Changed:
		return c.News(e) != NoNews
	}
	return true
}
