package catalogue

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/holdfast/holdfast/internal/storage/scratch"
	"github.com/holdfast/holdfast/internal/ui/viewer/search"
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
	Ranked []search.Key

	Verdict link.Verdict
	Subset  Subset
	// Host is a pace key, and File the name of a file that cites the link.
	Host, File string
}

// Counts are what a query comes to.
type Counts struct {
	// Tally has how many entries it would pick with each verdict.
	Tally
	// Dropped and Uncited count the links on its host that are not in the totals.
	Dropped, Uncited int
}

// A finder is a query, ready to be put to rows.
type finder struct {
	*Catalogue
	Query
	// file is the number of the query's, or -1 if that cites no entry.
	file  int
	words [][]byte
	// ranks has the places of the Ranked.
	ranks map[search.Key]int32
}

// Find visits the entries that q picks, with the newest trouble first.
func (c *Catalogue) Find(ctx context.Context, q Query, visit func(Match)) (Counts, error) {
	f := &finder{Catalogue: c, Query: q, file: -1, ranks: make(map[search.Key]int32, len(q.Ranked))}
	if number, known := c.fileNumbers[q.File]; known {
		f.file = number
	}
	for _, word := range q.Words {
		f.words = append(f.words, []byte(fold(word)))
	}
	for rank, key := range q.Ranked {
		f.ranks[key] = int32(rank)
	}
	if len(q.Ranked) == 0 {
		return f.scan(ctx, func(m Match, _ int32) { visit(m) })
	}

	// The order is known only at the end, so each match waits in as few bytes as will do.
	type ranked struct {
		position scratch.Position
		rank     int32
		verdict  uint8
		flags    flags
		news     News
	}
	found := make([]ranked, 0, len(q.Ranked))
	counts, err := f.scan(ctx, func(m Match, rank int32) { found = append(found, ranked{m.position, rank, m.verdict, m.flags, m.News}) })
	slices.SortFunc(found, func(a, b ranked) int { return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.position, b.position)) })
	for _, r := range found {
		visit(Match{position: r.position, verdict: r.verdict, flags: r.flags, News: r.news})
	}
	return counts, err
}

// scan ranks those that are not among the Ranked after them, as they come.
func (f *finder) scan(ctx context.Context, visit func(m Match, rank int32)) (counts Counts, _ error) {
	last := int32(len(f.Ranked))
	for data, err := range f.rows.All(ctx) {
		if err != nil {
			return counts, err
		}
		files, host, folded := row(data).split()
		if f.Host != "" && f.Host != string(host) {
			continue
		}
		m := row(data).match(files)
		switch {
		case f.isInTotals(m):
		case m.has(isDropped):
			counts.Dropped++
		default:
			counts.Uncited++
		}
		rank, isRanked := f.ranks[row(data).key()]
		if !isRanked && !f.spells(folded) || !f.admits(m) {
			continue
		}
		if !isRanked {
			rank = last
			last++
		}
		counts.add(m.Verdict(), 1)
		if f.Verdict == "" || f.Verdict == m.Verdict() {
			visit(m, rank)
		}
	}
	return counts, nil
}

func (f *finder) spells(folded []byte) bool {
	return !slices.ContainsFunc(f.words, func(word []byte) bool { return !bytes.Contains(folded, word) })
}

func (f *finder) isInTotals(m Match) bool { return m.has(isCited) || !f.HasFiles }

func (f *finder) admits(m Match) bool {
	switch {
	case f.File != "" && !m.isIn(f.file):
		return false
	case f.Subset == Dropped:
		return m.has(isDropped)
	case f.Subset == Uncited:
		return !m.has(isCited | isDropped)
	case !f.isInTotals(m) && len(f.Words) == 0:
		return false
	}
	switch f.Subset {
	case Saved:
		return m.has(isSaved)
	case Unsaved:
		return f.HasCopies && m.has(isOnWeb) && !m.has(isSaved)
	case Drifted:
		return m.has(isDrifted)
	case Fragment:
		return m.has(lacksFragment)
	case Changed:
		return m.News != NoNews
	}
	return true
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
