package pdf

import (
	"strings"
	"unicode"
)

// PDFium puts one of these where it has joined a word that was hyphenated at a line's end.
const joints = "\x02\ufffe"

var ligatures = strings.NewReplacer("ﬀ", "ff", "ﬁ", "fi", "ﬂ", "fl", "ﬃ", "ffi", "ﬄ", "ffl")

// tidy makes plain text of what PDFium gives.
func tidy(raw string) string {
	var text strings.Builder
	var inURL bool
	for i, r := range raw {
		inURL = !unicode.IsSpace(r) && (inURL || strings.HasPrefix(raw[i:], "://"))
		switch {
		case strings.ContainsRune(joints, r):
			// A typesetter adds no hyphen to an address.
			if inURL {
				text.WriteByte('-')
			}
		case r == '\n' || r == '\t' || !unicode.IsControl(r):
			text.WriteRune(r)
		}
	}
	return strings.TrimSpace(ligatures.Replace(text.String()))
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// JoinURLs returns a page's text with each address that wraps over lines made whole.
func JoinURLs(page string) string {
	var text strings.Builder
	var last string // the word before the line's end
	for i, line := range strings.Split(page, "\n") {
		line = strings.TrimSpace(line)
		first, _, several := strings.Cut(line, " ")
		joined := continuesURL(last, first)
		if i > 0 && !joined {
			text.WriteByte('\n')
		}
		text.WriteString(line)
		if joined && !several && len(last) < maxURL {
			last += first
		} else {
			last = line[strings.LastIndexByte(line, ' ')+1:]
		}
	}
	return text.String()
}

const maxURL = 2000

// continuesURL reports whether the first word of a line is the rest of an address that ends the line before.
func continuesURL(last, first string) bool {
	if first == "" || strings.Contains(first, "://") || strings.HasPrefix(first, "www.") {
		return false
	}
	if strings.HasSuffix(last, "http:") || strings.HasSuffix(last, "https:") {
		return strings.HasPrefix(first, "//")
	}
	if !strings.Contains(last, "://") {
		return false
	}
	end := last[len(last)-1:]
	if strings.Contains("-_=?&#~", end) || strings.HasSuffix(last, "://") || strings.HasSuffix(last, "www.") {
		return true
	}
	// An address may also end here, so the next word must be like no word of a sentence.
	word := strings.TrimRight(first, ".,;:)]>")
	switch {
	case word == "" || word == "and/or" || strings.ContainsAny(word[:1], "[(<"):
		return false
	case end == ".":
		return !unicode.IsUpper(rune(word[0])) && (strings.Contains(word, "/") || isEnding(word))
	case end == "/":
		return strings.ContainsAny(word, "/_=?#%") || isEnding(word[strings.LastIndexByte(word, '.')+1:]) && strings.Contains(word, ".") || isPaperID(word)
	}
	return strings.ContainsAny(word[:1], "/?&#%") && len(word) > 1
}

func isEnding(word string) bool {
	return strings.Contains(" html htm php aspx pdf txt com org net edu gov io ", " "+word+" ")
}

// isPaperID reports whether a word is a number such as 2101.00001, which is too long for a section's or a year.
func isPaperID(word string) bool {
	return len(word) > 6 && strings.Trim(word, "0123456789.v") == ""
}
