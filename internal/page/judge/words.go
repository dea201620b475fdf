package judge

import (
	"bytes"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// fold returns text as words in lower case, with one space before and after
// each. In scripts that are written without spaces, each character is a word.
func fold(text string) string { return string(appendFolded(make([]byte, 0, len(text)+2), text)) }

// foldedASCII holds each letter or digit in lower case, and a space for any other.
var foldedASCII = func() (table [utf8.RuneSelf]byte) {
	for b := range table {
		if table[b] = ' '; unicode.IsLetter(rune(b)) || unicode.IsDigit(rune(b)) {
			table[b] = byte(unicode.ToLower(rune(b)))
		}
	}
	return table
}()

func appendFolded(out []byte, text string) []byte {
	out = append(out, ' ')
	last := byte(' ')
	for _, r := range text {
		switch {
		case r < utf8.RuneSelf:
			if b := foldedASCII[r]; (b^' ')|(last^' ') != 0 {
				out, last = append(out, b), b
			}
			continue
		case !unicode.IsLetter(r) && !unicode.IsMark(r):
			out = endWord(out)
		case r >= '\u0e00' && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai):
			out = endWord(utf8.AppendRune(endWord(out), r))
		default:
			out = utf8.AppendRune(out, unicode.ToLower(r))
		}
		last = out[len(out)-1]
	}
	return endWord(out)
}

func endWord(text []byte) []byte {
	if text[len(text)-1] == ' ' {
		return text
	}
	return append(text, ' ')
}

type phrase struct {
	text  string // folded
	topic topic
}

// A phraseIndex lets one pass over a text find every phrase.
type phraseIndex struct {
	byFirstWord map[string][]phrase
	// mayStart spares most words the look-up in byFirstWord.
	mayStart [1 << 13]bool
}

var indexedPhrases = sync.OnceValue(func() *phraseIndex {
	index := &phraseIndex{byFirstWord: make(map[string][]phrase)}
	for topic, lists := range phrases {
		for text := range strings.SplitSeq(strings.Join(lists, "|"), "|") {
			text = fold(text)
			first := strings.Fields(text)[0]
			index.byFirstWord[first] = append(index.byFirstWord[first], phrase{text, topic})
			index.mayStart[sketch([]byte(first))] = true
		}
	}
	return index
})

func sketch(word []byte) uint {
	return (uint(len(word))*521 + uint(word[0])*67 + uint(word[len(word)/2])*1031 + uint(word[len(word)-1])) % (1 << 13)
}

var foldings = sync.Pool{New: func() any { return new([]byte) }}

// topicsOf returns what a text speaks of, and how many of its words belong to no phrase.
func topicsOf(text string) (found topic, otherWords int) {
	buffer := foldings.Get().(*[]byte)
	defer foldings.Put(buffer)
	folded := appendFolded((*buffer)[:0], text)
	*buffer = folded
	index := indexedPhrases()
	// at is the space before a word.
	for at, covered := 0, 0; at+1 < len(folded); {
		word := folded[at+1 : at+1+bytes.IndexByte(folded[at+1:], ' ')]
		if index.mayStart[sketch(word)] {
			for _, p := range index.byFirstWord[string(word)] {
				if end := at + len(p.text); end <= len(folded) && string(folded[at:end]) == p.text {
					found |= p.topic
					covered = max(covered, end-1)
				}
			}
		}
		if at >= covered {
			otherWords++
		}
		at += len(word) + 1
	}
	return found, otherWords
}

var separators = strings.NewReplacer(" - ", "|", " – ", "|", " — ", "|", " · ", "|", " • ", "|", " » ", "|", " :: ", "|", ": ", "|", "｜", "|", "_", "|")

// plainTopics returns the topics that some part of a headline states with no
// other word: "Page not found | Acme" does, and "Why 404 pages matter" does not.
func plainTopics(headline string) (found topic) {
	for part := range strings.SplitSeq(separators.Replace(headline), "|") {
		if topics, otherWords := topicsOf(part); otherWords == 0 {
			found |= topics
		}
	}
	return found
}
