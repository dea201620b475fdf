package viewer

import (
	"cmp"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/holdfast/holdfast/internal/page/article"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/storage/recorded"
	"github.com/holdfast/holdfast/link"
)

type diffPage struct {
	comparison
	Passages []passage
	// NoText says that the captures are files, and SameBytes whether they are equal.
	NoText, SameBytes bool
	// Uncaptured has the steps to take if only a check has seen the page drift, at the time Checked.
	Uncaptured []step
	Checked    time.Time
}

// A passage is a stretch of text, or stands for Skipped paragraphs that did not change.
type passage struct {
	Pieces  []piece
	Changed bool
	Skipped int
}

type piece struct {
	Text           string
	Removed, Added bool
}

func (v *Viewer) diff(w http.ResponseWriter, r *http.Request) error {
	u, _, err := subject(r)
	from, fromErr := timeParameter(r, "from")
	to, toErr := timeParameter(r, "to")
	if err := cmp.Or(err, fromErr, toErr); err != nil {
		return err
	}
	history, err := v.history(u)
	if err != nil {
		return err
	}
	page := diffPage{comparison: newComparison(u, history, to)}
	known, err := v.pages.Store.Link(u)
	if err != nil {
		return err
	}
	if known.Last.Drifted && to.IsZero() {
		drift, isCaptured, err := recorded.CapturedDrift(v.pages.Store, known)
		if err := storeFault(err); err != nil {
			return err
		}
		if isCaptured {
			page.From = drift.From.At
		} else {
			page.Checked = known.Last.At
			page.Uncaptured = []step{{Label: "Capture it, and come back", Text: v.command("archive", "--max-age", "0s", string(u))},
				{Label: "Or accept it unseen", Text: v.command("accept", string(u))}}
			return show(w, http.StatusOK, "diff", page)
		}
	}
	times := []time.Time{cmp.Or(from, page.From), cmp.Or(to, page.To)}
	slices.SortFunc(times, time.Time.Compare)
	older, before, olderErr := v.text(u, times[0])
	newer, after, newerErr := v.text(u, times[1])
	for _, err := range []error{olderErr, newerErr} {
		if errors.Is(err, article.ErrNoText) {
			page.NoText = true
		} else if err != nil {
			return err
		}
	}
	page.From, page.To, page.SameBytes = older.At, newer.At, older.Record.Digest == newer.Record.Digest
	page.Passages = compare(before, after)
	return show(w, http.StatusOK, "diff", page)
}

func (v *Viewer) text(u link.URL, at time.Time) (found storage.Copy, text string, err error) {
	err = v.withCopy(u, at, func(c storage.Copy) (err error) {
		found = c
		text, err = v.pages.Wording(c.Record)
		return err
	})
	return found, text, err
}

// compare returns the paragraphs that differ, with one on each side, or nil if none does.
func compare(before, after string) []passage {
	older, newer := paragraphs(before), paragraphs(after)
	diffs := lcs.DiffLines(older, newer)
	if len(diffs) == 0 {
		return nil
	}
	var passages []passage
	keep := func(same []string, afterChange, beforeChange bool) {
		for i, text := range same {
			if i == 0 && afterChange || i == len(same)-1 && beforeChange {
				passages = append(passages, passage{Pieces: []piece{{Text: text}}})
			} else if n := len(passages); n > 0 && passages[n-1].Skipped > 0 {
				passages[n-1].Skipped++
			} else {
				passages = append(passages, passage{Skipped: 1})
			}
		}
	}
	done := 0
	for i, d := range diffs {
		keep(older[done:d.Start], i > 0, true)
		passages = append(passages, compareWords(strings.Join(older[d.Start:d.End], "\n\n"), strings.Join(newer[d.ReplStart:d.ReplEnd], "\n\n"))...)
		done = d.End
	}
	keep(older[done:], true, false)
	return passages
}

func paragraphs(text string) []string {
	return slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
}

// unspaced has the scripts that put no space between words, and their punctuation. In them, each character counts as a word.
const unspaced = `\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\x{3001}-\x{303f}\x{ff01}-\x{ff65}`

var wordAndSpace = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\s*(?:[` + unspaced + `]\pM*|[^\s` + unspaced + `]+)\s*`)
})

// words returns a text's words with the space around them, and bare.
func words(text string) (spaced, bare []string) {
	spaced = wordAndSpace().FindAllString(text, -1)
	for _, word := range spaced {
		bare = append(bare, strings.TrimSpace(word))
	}
	return spaced, bare
}

// compareWords marks the words that changed or, where most did, the old text and the new as wholes.
func compareWords(before, after string) []passage {
	older, olderBare := words(before + " ")
	newer, newerBare := words(after + " ")
	var pieces []piece
	done, kept := 0, len(older)
	for _, d := range lcs.DiffLines(olderBare, newerBare) {
		pieces = append(pieces, piece{Text: strings.Join(newer[done:d.ReplStart], "")},
			piece{Text: strings.Join(older[d.Start:d.End], ""), Removed: true}, piece{Text: strings.Join(newer[d.ReplStart:d.ReplEnd], ""), Added: true})
		done, kept = d.ReplEnd, kept-(d.End-d.Start)
	}
	if 2*kept > min(len(older), len(newer)) {
		return []passage{{Pieces: append(pieces, piece{Text: strings.Join(newer[done:], "")}), Changed: true}}
	}
	wholes := []passage{{Pieces: []piece{{Text: before, Removed: true}}, Changed: true}, {Pieces: []piece{{Text: after, Added: true}}, Changed: true}}
	return slices.DeleteFunc(wholes, func(p passage) bool { return p.Pieces[0].Text == "" })
}
