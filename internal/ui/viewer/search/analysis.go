package search

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/bleve/v2/analysis"
	"github.com/blevesearch/bleve/v2/analysis/token/porter"
	segmenter "github.com/blevesearch/bleve/v2/analysis/tokenizer/unicode"
	"golang.org/x/text/unicode/norm"
)

// Fold returns text without what a search does not count: letter case, accents, and forms such as ligatures and full width.
func Fold(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(text)
	}
	return norm.NFC.String(strings.Map(func(r rune) rune {
		// Only this block is accents. The marks of other scripts are parts of their letters.
		if '\u0300' <= r && r <= '\u036f' {
			return -1
		}
		return r
	}, plainLetters.Replace(strings.ToLower(norm.NFKD.String(text)))))
}

// plainLetters has the letters that Unicode does not take apart.
var plainLetters = strings.NewReplacer("ß", "ss", "æ", "ae", "œ", "oe", "ø", "o", "ł", "l", "đ", "d", "ı", "i", "ς", "σ")

// isUnspaced reports whether r is of a script in which a word may be part of a longer run of letters.
func isUnspaced(r rune) bool {
	return r >= '\u0e00' && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

// maxGram is how many successive characters of such a script make one term.
const maxGram = 3

// An analyzer cuts text into stems. It splits at all punctuation, so that the parts of a URL or an identifier are words.
type analyzer struct {
	// query leaves out the short runs of characters that longer ones imply.
	query bool
}

func (a analyzer) Analyze(text []byte) analysis.TokenStream {
	var spaced []byte
	var grams analysis.TokenStream
	var run []rune
	for _, r := range Fold(string(text)) + " " {
		unspaced := isUnspaced(r)
		if unspaced {
			run = append(run, r)
		} else if len(run) > 0 {
			grams, run = a.appendGrams(grams, run), run[:0]
		}
		if unspaced || unicode.IsPunct(r) {
			r = ' '
		}
		spaced = utf8.AppendRune(spaced, r)
	}
	return append(porter.NewPorterStemmer().Filter(segmenter.NewUnicodeTokenizer().Tokenize(spaced)), grams...)
}

func (a analyzer) appendGrams(grams analysis.TokenStream, run []rune) analysis.TokenStream {
	shortest := 1
	if a.query {
		shortest = min(len(run), maxGram)
	}
	for size := shortest; size <= maxGram; size++ {
		for i := 0; i+size <= len(run); i++ {
			grams = append(grams, &analysis.Token{Term: []byte(string(run[i : i+size])), Type: analysis.Ideographic})
		}
	}
	return grams
}

// findWord returns the span of the first word that starts with a folded stem, or nil.
func findWord(text []byte, stem string) []int {
	var folded []byte
	var offsets []int // in text, of each byte of folded
	for at := 0; at < len(text); {
		size := 1
		if text[at] >= utf8.RuneSelf {
			size = max(norm.NFKC.NextBoundary(text[at:], true), 1)
			folded = append(folded, Fold(string(text[at:at+size]))...)
		} else {
			folded = append(folded, byte(unicode.ToLower(rune(text[at]))))
		}
		for len(offsets) < len(folded) {
			offsets = append(offsets, at)
		}
		at += size
	}
	offsets = append(offsets, len(text))

	first, _ := utf8.DecodeRuneInString(stem)
	isLetter := func(i int) bool {
		return !isUnspaced(first) && 0 <= i && i < len(folded) && 'a' <= folded[i] && folded[i] <= 'z'
	}
	for end, all := 0, string(folded); ; {
		i := strings.Index(all[end:], stem)
		if i < 0 {
			return nil
		}
		start := end + i
		for end = start + len(stem); isLetter(end); {
			end++
		}
		if !isLetter(start - 1) {
			return []int{offsets[start], offsets[end]}
		}
	}
}
