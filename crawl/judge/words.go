package judge

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// fold returns text as words in lower case, with one space before and after
// each. In scripts that are written without spaces, each character is a word.
func fold(text string) string {
	out := make([]byte, 1, len(text)+2)
	out[0] = ' '
	for _, r := range text {
		switch {
		case 'a' <= r && r <= 'z' || '0' <= r && r <= '9':
			out = append(out, byte(r))
		case 'A' <= r && r <= 'Z':
			out = append(out, byte(r)|0x20)
		case r < utf8.RuneSelf || !unicode.IsLetter(r) && !unicode.IsMark(r):
			out = endWord(out)
		case r >= '\u0e00' && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai):
			out = endWord(utf8.AppendRune(endWord(out), r))
		default:
			out = utf8.AppendRune(out, unicode.ToLower(r))
		}
	}
	return string(endWord(out))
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

// byFirstWord lets one pass over a text find every phrase.
var byFirstWord = func() map[string][]phrase {
	index := make(map[string][]phrase)
	for topic, lists := range phrases {
		for text := range strings.SplitSeq(strings.Join(lists, "|"), "|") {
			text = fold(text)
			first := strings.Fields(text)[0]
			index[first] = append(index[first], phrase{text, topic})
		}
	}
	return index
}()

// mayStart spares most words the look-up in byFirstWord.
var mayStart = func() (set [1 << 13]bool) {
	for word := range byFirstWord {
		set[sketch(word)] = true
	}
	return set
}()

func sketch(word string) int {
	return (len(word)*521 + int(word[0])*67 + int(word[len(word)/2])*1031 + int(word[len(word)-1])) % (1 << 13)
}

// words yields each word of a folded text, with the position of the space before it.
func words(folded string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for at, i := 0, 1; i < len(folded); i++ {
			if folded[i] == ' ' {
				if !yield(at, folded[at+1:i]) {
					return
				}
				at = i
			}
		}
	}
}

// topicsOf returns what a text speaks of, and how many of its words belong to no phrase.
func topicsOf(text string) (found topic, otherWords int) {
	folded := fold(text)
	covered := 0
	for at, word := range words(folded) {
		var starting []phrase
		if mayStart[sketch(word)] {
			starting = byFirstWord[word]
		}
		for _, p := range starting {
			if strings.HasPrefix(folded[at:], p.text) {
				found |= p.topic
				covered = max(covered, at+len(p.text)-1)
			}
		}
		if at >= covered {
			otherWords++
		}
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
