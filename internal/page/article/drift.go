package article

import (
	"slices"
	"unicode"
)

const (
	// minRuns is the fewest runs of words that are worth comparing.
	minRuns = 6
	// minKept is the share of a text that must survive for it to be the same text.
	minKept = 0.5
)

// Drifted reports whether the main text of first has largely been replaced in
// now. It is false if either has too little text to tell.
func Drifted(first, now Article) bool {
	was := runs(first.Text)
	if len(was) < minRuns {
		return false
	}
	// In a new design, another part of the page may be taken for its main text.
	is := runs(now.Text + "\n" + now.page)
	return len(is) >= minRuns && kept(was, is) < minKept
}

// Retains reports whether now still has most of the main text of first. Unlike
// [Drifted], it does not give a page with little to say the benefit of the doubt.
func Retains(first, now Article) bool {
	was := runs(first.Text)
	return len(was) < minRuns || kept(was, runs(now.Text+"\n"+now.page)) >= minKept
}

// kept returns the share of a's runs that are also in b.
func kept(a, b []uint64) float64 {
	n := 0
	for _, run := range a {
		if _, ok := slices.BinarySearch(b, run); ok {
			n++
		}
	}
	return float64(n) / float64(len(a))
}

// runs returns the sorted, distinct hashes of every three successive words.
// Letter case, digits and punctuation do not count. In scripts that are written
// without spaces, each character is a word.
func runs(text string) []uint64 {
	const prime = 1099511628211 // FNV's
	var hashes []uint64
	var word, last, beforeLast uint64
	endWord := func() {
		if word == 0 {
			return
		}
		if beforeLast != 0 {
			hashes = append(hashes, (beforeLast*prime^last)*prime^word)
		}
		word, last, beforeLast = 0, word, last
	}
	for _, r := range text {
		switch {
		case !unicode.IsLetter(r) && !unicode.IsMark(r):
			endWord()
		case r >= '\u0e00' && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar):
			endWord()
			word = uint64(r) * prime
			endWord()
		default:
			word = (word ^ uint64(unicode.ToLower(r))) * prime
		}
	}
	endWord()
	slices.Sort(hashes)
	return slices.Compact(hashes)
}
