package format

import (
	"html"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"mvdan.cc/xurls/v2"
)

// plainText reads prose and lists of URLs.
func (s *scan) plainText() {
	s.Refs = make([]Ref, 0, min(strings.Count(s.text, "://"), 1<<20))
	for at, line := range s.lines(0, len(s.text)) {
		if isListed(strings.TrimSpace(line)) {
			s.value(at, at+len(line), bare)
		} else {
			s.prose(at, at+len(line))
		}
	}
}

// isListed reports whether a line, if it is one URL, has no punctuation of a
// sentence or a table to be taken off.
func isListed(line string) bool {
	path, _, _ := strings.Cut(line, "?")
	last, _ := utf8.DecodeLastRuneInString(line)
	return !strings.Contains(path, "|") && (!unicode.IsPunct(last) || last == '/') && !strings.ContainsAny(line, "，。、")
}

// value reads a cell or a string: one link as it stands, or else prose.
func (s *scan) value(start, end int, how syntax) {
	text := strings.TrimLeftFunc(s.text[start:end], unicode.IsSpace)
	start = end - len(text)
	text = strings.TrimRightFunc(text, unicode.IsSpace)
	if _, isDOI := DOI(text); isDOI || isWeb(text) && len(text) > len("https://") && wordEnd(text) == len(text) && joint(text) < 0 {
		s.add(text, start, start+len(text), how)
	} else {
		s.prose(start, end)
	}
}

func isWeb(text string) bool {
	return hasPrefixFold(text, "https://") || hasPrefixFold(text, "http://")
}

// prose finds the http and https URLs in running text.
func (s *scan) prose(start, end int) {
	for at := start; ; {
		i := strings.Index(s.text[at:end], "://")
		if i < 0 {
			return
		}
		next := at + i + len("://")
		for from := max(at, at+i-len("https")); from <= at+i-len("http"); from++ {
			if isWeb(s.text[from:end]) {
				next = max(next, s.bareURL(from, end))
				break
			}
		}
		at = next
	}
}

// maxWord is as far as one URL is followed. It is too long to be asked for by then.
const maxWord = 32 << 10

// bareURL reads the URL that starts at start, and returns where it ends.
func (s *scan) bareURL(start, end int) int {
	word := s.text[start:min(end, start+maxWord)]
	before := s.text[max(0, start-32):start]
	var delimiter byte
	if before != "" && oneOf(before[len(before)-1], ",;'") {
		delimiter = before[len(before)-1]
	}
	url := word[:urlEnd(word, delimiter)]
	end, how := start+len(url), bare
	if strings.HasSuffix(before, `="`) || strings.HasSuffix(before, `='`) {
		if strings.Contains(before[strings.LastIndexAny(before, " \t\n")+1:], "xmlns") {
			return end
		}
		url, how = unescapeEntities(url), bare|markup
	}
	if n := len(s.Refs); url != "" {
		s.add(url, start, end, how)
		s.Refs[n].delimiter = delimiter
	}
	return end
}

var findURL = sync.OnceValue(func() *regexp.Regexp {
	strict, _ := xurls.StrictMatchingScheme(`https?://`) // the pattern is valid
	anchored := regexp.MustCompile(`^(?:` + strict.String() + `)`)
	anchored.Longest()
	return anchored
})

// urlEnd returns the length of the URL with which text starts, or 0 if what
// follows the scheme is not one.
func urlEnd(text string, delimiter byte) int {
	// Most URLs have only plain characters, and the regexp is slow.
	n := 0
	for n < len(text) && text[n] != delimiter && isPlain(text[n]) && !isJoint(text[n:]) {
		n++
	}
	rest := text[n:]
	if rest == "" || rest[0] == delimiter || oneOf(rest[0], " \t\r\n\"<>`|),;]\\") {
		if url := strings.TrimRight(text[:n], ".,;:!?"); len(url) > strings.Index(text, "//")+len("//") {
			return len(url)
		}
		return 0
	}
	end := len(findURL().FindString(text))
	for i := n; i <= max(end, n) && i < len(text); i++ {
		if text[i] == delimiter || isJoint(text[i:]) {
			return len(findURL().FindString(text[:i]))
		}
		if hasAnyPrefix(text[i:], "{{", "{%") || strings.HasPrefix(text[i-1:], "${") {
			return templateEnd(text)
		}
	}
	// A letter in another encoding must not pass for the URL's end.
	if r, size := utf8.DecodeRuneInString(text[end:]); r == utf8.RuneError && size == 1 && text[end] >= 0xc0 {
		return wordEnd(text)
	}
	return end
}

func isPlain(c byte) bool { return isAlphanumeric(c) || oneOf(c, "/.-_?=&%#:~+@,;!") }

func isAlphanumeric(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' }

// isJoint reports whether text starts with what joins two URLs in a row.
func isJoint(text string) bool {
	return (text[0] == ',' || text[0] == ';' || text[0] == '|') && isWeb(text[1:])
}

func joint(text string) int {
	for i := range len(text) {
		if isJoint(text[i:]) {
			return i
		}
	}
	return -1
}

func wordEnd(text string) int {
	if i := strings.IndexFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '"' || r == '<' }); i >= 0 {
		return i
	}
	return len(text)
}

// templateEnd is like wordEnd, but passes over whatever is in braces.
func templateEnd(text string) int {
	depth := 0
	for i := range len(text) {
		switch c := text[i]; {
		case c == '{':
			depth++
		case c == '}':
			depth--
		case c == '\r' || c == '\n' || depth <= 0 && oneOf(c, " \t\"'<>)`"):
			return i
		}
	}
	return len(text)
}

// Templated reports whether a link has a part that a generator fills in.
func Templated(url string) bool {
	return strings.ContainsAny(url, "{<") && containsAny(url, "{{", "{%", "${", "<%", "<?")
}

var entity = regexp.MustCompile(`&#?\w+;`)

// unescapeEntities leaves alone those without a semicolon, as in "?a=1&copy=2".
func unescapeEntities(text string) string {
	if !strings.Contains(text, ";") {
		return text
	}
	return entity.ReplaceAllStringFunc(text, html.UnescapeString)
}

var doiEscapes = strings.NewReplacer("#", "%23", "?", "%3F", "<", "%3C", ">", "%3E")

// DOI returns the URL that a name such as "doi:10.1000/182" stands for.
func DOI(text string) (url string, ok bool) {
	if !hasPrefixFold(text, "doi:") {
		return "", false
	}
	name := strings.TrimSpace(text[len("doi:"):])
	if !strings.HasPrefix(name, "10.") || !strings.Contains(name, "/") || strings.ContainsFunc(name, unicode.IsSpace) {
		return "", false
	}
	return "https://doi.org/" + doiEscapes.Replace(name), true
}
