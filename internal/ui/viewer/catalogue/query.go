package catalogue

import (
	"slices"
	"strings"

	"github.com/holdfast/holdfast/link"
)

// A Subset is a kind of link other than a verdict.
type Subset string

const (
	Saved   Subset = "saved"
	Unsaved Subset = "unsaved"
	Drifted Subset = "drifted"
	Changed Subset = "changed" // from the start of the last run
)

// A Query picks entries. The zero value picks all.
type Query struct {
	// Words must all be in the URL, unless it is among the Ranked, which come first.
	Words  []string
	Ranked []link.URL

	Verdict link.Verdict
	Subset  Subset
	// Host is a pace key, and File a file that cites the link.
	Host, File string
}

// Find returns the entries that q picks, with the newest trouble first, and how many it would pick with each verdict.
func (c *Catalogue) Find(q Query) (found []*Entry, tally Tally) {
	seen := make([]bool, len(c.Entries))
	consider := func(i int) {
		if e := &c.Entries[i]; !seen[i] && c.admits(q, e) {
			tally.add(e.Verdict, 1)
			if q.Verdict == "" || q.Verdict == e.Verdict {
				found = append(found, e)
			}
		}
		seen[i] = true
	}
	for _, u := range q.Ranked {
		if i, ok := c.places[u]; ok {
			consider(i)
		}
	}
	words := make([]string, len(q.Words))
	for i, word := range q.Words {
		words[i] = fold(word)
	}
	for _, i := range c.pressing {
		if !seen[i] && !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(c.Entries[i].folded, word) }) {
			consider(i)
		}
	}
	return found, tally
}

func (c *Catalogue) admits(q Query, e *Entry) bool {
	if q.Host != "" && (!strings.Contains(e.folded, q.Host) || e.URL.PaceKey() != q.Host) ||
		q.File != "" && !slices.ContainsFunc(e.Cited, func(cited link.Citation) bool { return cited.File == q.File }) {
		return false
	}
	switch q.Subset {
	case Saved:
		return !e.Copy.At.IsZero()
	case Unsaved:
		return c.HasCopies && e.Copy.At.IsZero()
	case Drifted:
		return e.Drifted
	case Changed:
		return !c.LastRun.Started.IsZero() && e.NewsSince(c.LastRun.Started) != NoNews
	}
	return true
}
