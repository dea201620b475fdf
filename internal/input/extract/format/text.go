package format

import (
	"html"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/holdfast/holdfast/internal/memo"
)

// plainText reads prose and lists of URLs.
func (s *scan) plainText() {
	s.Refs = make([]Ref, 0, min(strings.Count(s.text, "://"), 1<<20))
	for at, line := range s.lines(0, len(s.text)) {
		if text := strings.TrimSpace(line); isListed(text) || hasPrefixFold(text, "doi:") {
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
	return isWeb(line) && (unicode.IsLetter(last) || unicode.IsDigit(last) || last == '/') &&
		!strings.Contains(path, "|") && !strings.ContainsFunc(line, isWidePunctuation)
}

// isWidePunctuation reports the marks that Chinese and Japanese set without a space.
func isWidePunctuation(r rune) bool { return r > '\u3000' && unicode.IsPunct(r) }

// value reads a cell or a string: one link as it stands, or else prose.
func (s *scan) value(start, end int, how syntax) {
	text := strings.TrimLeftFunc(s.text[start:end], unicode.IsSpace)
	start = end - len(text)
	text = strings.TrimRightFunc(text, unicode.IsSpace)
	if _, isDOI := DOI(text); isDOI || isWeb(text) && !isOnlyScheme(text) && wordEnd(text) == len(text) && !hasJoint(text) {
		s.add(text, start, start+len(text), how)
	} else {
		s.prose(start, end)
	}
}

func isWeb(text string) bool {
	return hasPrefixFold(text, "https://") || hasPrefixFold(text, "http://")
}

// isOnlyScheme reports whether url is a mention such as "https://...".
func isOnlyScheme(url string) bool {
	_, rest, _ := strings.Cut(url, "//")
	return strings.Trim(rest, "./…") == ""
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

// bareURL reads the URL that starts at start, and returns where it ends.
func (s *scan) bareURL(start, end int) int {
	before := s.text[max(0, start-32):start]
	var delimiter byte
	if before != "" && oneOf(before[len(before)-1], ",;'") {
		delimiter = before[len(before)-1]
	}
	url := s.text[start : start+urlEnd(s.text[start:end], delimiter)]
	end, how := start+len(url), bare
	if strings.HasSuffix(before, `="`) || strings.HasSuffix(before, `='`) {
		if strings.Contains(before[strings.LastIndexAny(before, " \t\n")+1:], "xmlns") {
			return end
		}
		url, how = unescapeEntities(url), bare|markup
	}
	if n := len(s.Refs); !isOnlyScheme(url) {
		s.add(url, start, end, how)
		s.Refs[n].delimiter = delimiter
	}
	return end
}

// urlEnd returns the length of the URL that starts text: up to a space, a quote
// or a bracket that is not its own, less the punctuation of its sentence.
func urlEnd(text string, delimiter byte) int {
	open := make([]int, 0, 4) // brackets
	n := 0
scan:
	for size := 1; n < len(text) && text[n] != delimiter; n += size {
		size = 1
		switch c, rest := text[n], text[n:]; {
		case isAlphanumeric(c) || c == '/':
		case hasAnyPrefix(rest, "{{", "{%", "${"):
			return templateEnd(text)
		case oneOf(c, "([{") && len(open) < cap(open):
			open = append(open, n)
		case oneOf(c, ")]}") && len(open) > 0:
			open = open[:len(open)-1]
		case c <= ' ' || oneOf(c, "\"<>`|\\^([{)]}") || isJoint(rest):
			break scan
		case c >= utf8.RuneSelf:
			var r rune
			if r, size = utf8.DecodeRuneInString(rest); size == 1 && c >= 0xc0 {
				continue // a letter in another encoding, which must not pass for the end
			}
			inWord := r == '’' && len(rest) > size && isAlphanumeric(rest[size]) || strings.ContainsRune("–·・", r)
			if size == 1 || unicode.IsSpace(r) || r == '\u200b' || unicode.IsPunct(r) && !inWord {
				break scan
			}
		}
	}
	if len(open) > 0 {
		n = open[0]
	}
	url := strings.TrimRight(text[:n], ".,;:!?'*")
	if strings.HasSuffix(url, "&amp") && strings.HasPrefix(text[len(url):n], ";") {
		return len(url) + 1
	}
	return len(url)
}

func isAlphanumeric(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' }

// isJoint reports whether text starts with what joins two URLs in a row.
func isJoint(text string) bool {
	return (text[0] == ',' || text[0] == ';' || text[0] == '|') && isWeb(text[1:])
}

func hasJoint(text string) bool {
	for i := range len(text) {
		if isJoint(text[i:]) {
			return true
		}
	}
	return false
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
	return strings.ContainsAny(url, "{<") && containsAny(url, "{{", "{%", "${", "<%", "<?") || strings.HasPrefix(url, "%PUBLIC_URL%")
}

var entity = memo.Regexp(`&#?\w+;`)

// unescapeEntities leaves alone those without a semicolon, as in "?a=1&copy=2".
func unescapeEntities(text string) string {
	if !strings.Contains(text, ";") {
		return text
	}
	return entity().ReplaceAllStringFunc(text, html.UnescapeString)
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
