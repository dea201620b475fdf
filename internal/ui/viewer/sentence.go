package viewer

import (
	"html"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/page/document"
)

// A sentence is the text around a link, and the link's own.
type sentence struct{ Before, Link, After string }

// A source is the lines of a file as it is now. The store keeps none of its text.
type source []string

func readSource(path string) source {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > document.MaxSize {
		return nil
	}
	content, _ := os.ReadFile(path)
	return strings.Split(string(document.ToUTF8("text/plain", content)), "\n")
}

const (
	// maxShift is how many lines a link may have moved since the run.
	maxShift = 50
	// reach is how many bytes on each side of a link are looked at, and sentenceSide how many are shown.
	reach, sentenceSide = 1500, 180
	// These stand for the link, and for the start and the end of its text.
	linkMark, startMark, endMark = "\x00", "\x01", "\x02"
)

// around returns the sentence of a link on or near a line, or nothing if the file no longer has it.
func (s source) around(cited string, line int) sentence {
	for shift := range 2 * maxShift {
		// 0, 1, -1, 2, -2 and so on
		i := line - 1 + (shift+1)/2*(2*(shift%2)-1)
		if i < 0 || i >= len(s) {
			continue
		}
		for _, written := range []string{cited, html.EscapeString(cited)} {
			if before, after, found := cutLink(s[i], written); found {
				return s.sentenceAt(i, before, after, cited)
			}
		}
		// A template or a base may have supplied the start of the link.
		if end := path.Base(cited); shift == 0 && len(end) > 2 {
			if before, after, found := cutLink(s[i], end); found && strings.HasSuffix(before, "/") {
				return s.sentenceAt(i, before, after, cited)
			}
		}
	}
	return sentence{}
}

// definition matches what comes before the address where Markdown or reStructuredText gives one a label.
var definition = regexp.MustCompile("^\\s*(?:\\[([^\\]^][^\\]]*)\\]|\\.\\. _`?([^:`]+)`?):\\s*<?$")

// sentenceAt returns the sentence of a link between two parts of a line. For a definition, that is where its label is first used.
func (s source) sentenceAt(i int, before, after, cited string) sentence {
	if match := definition.FindStringSubmatch(before); match != nil {
		label := regexp.QuoteMeta(match[1] + match[2])
		use, err := regexp.Compile(`(?i)\[([^\]]+)\]\[` + label + `\]|\[(` + label + `)\](?:\[\])?|` + "`?\\b(" + label + ")`?_\\b")
		for n := 0; err == nil && n < len(s); n++ {
			at := use.FindStringSubmatchIndex(s[n])
			if at != nil && n != i && !strings.HasPrefix(s[n][at[1]:], "(") {
				text := use.ExpandString(nil, "[$1$2$3](", s[n], at)
				i, before, after = n, s[n][:at[0]]+string(text), ")"+s[n][at[1]:]
				break
			}
		}
	}
	before, after = s.paragraphBefore(i)+before, after+s.paragraphAfter(i)
	return readSentence(lastBytes(before, reach)+linkMark+firstBytes(after, reach), cited)
}

var continuesLink = regexp.MustCompile(`^[.?]?[\w/#=&%-]`)

// cutLink passes over longer links that start with this one.
func cutLink(line, written string) (before, after string, found bool) {
	for at := 0; written != ""; {
		i := strings.Index(line[at:], written)
		if i < 0 {
			break
		}
		at += i + len(written)
		if !continuesLink.MatchString(firstBytes(line[at:], 2)) {
			return line[:at-len(written)], line[at:], true
		}
	}
	return "", "", false
}

// startsBlock matches a line that does not go on with the sentence of the one before.
var startsBlock = regexp.MustCompile(`^\s*($|[-*+>|#] |#+ |---|\d+[.)] |\[[^\]]+\]:|<(p|li|h\d|div|tr|td)\b|https?://)`)

func (s source) paragraphBefore(i int) (text string) {
	for n := i; n > max(i-3, 0) && !startsBlock.MatchString(s[n]) && strings.TrimSpace(s[n-1]) != ""; n-- {
		text = lastBytes(s[n-1], reach) + " " + text
	}
	return text
}

func (s source) paragraphAfter(i int) (text string) {
	for n := i + 1; n < min(i+4, len(s)) && !startsBlock.MatchString(s[n]); n++ {
		text += " " + firstBytes(s[n], reach)
	}
	return text
}

var (
	// ownLinks match the link with its markup. The group is its text.
	ownLinks = []*regexp.Regexp{
		regexp.MustCompile(`!?\[([^\]]*)\]\([^()]*\x00[^)]*\)`),
		regexp.MustCompile("`([^`<]*?)\\s*<\x00>`__?"),
		regexp.MustCompile(`(?is)<a\s[^>]*\x00[^>]*>(.*?)</a>`),
		regexp.MustCompile(`<[^<>]*\x00[^<>]*>()|\x00`),
	}
	otherLink   = regexp.MustCompile(`!?\[([^\]]*)\](\([^)]*\)|\[[^\]]*\])`)
	blockEdge   = regexp.MustCompile(`(?i)</?(p|li|h\d|div|td|th|nav|title|ul|ol)\b[^<>]*>`)
	tag         = regexp.MustCompile(`</?[a-zA-Z!][^<>]*>`)
	sentenceEnd = regexp.MustCompile(`[.!?]["”’)]?\s|[。！？\n]`)
	blanks      = regexp.MustCompile(`[ \t\r]+`)
)

// readSentence takes the markup out of text that has the linkMark.
func readSentence(text, cited string) sentence {
	i := slices.IndexFunc(ownLinks, func(own *regexp.Regexp) bool { return own.MatchString(text) })
	text = ownLinks[i].ReplaceAllString(text, startMark+"${1}"+endMark)
	text = blockEdge.ReplaceAllString(otherLink.ReplaceAllString(text, "$1"), "\n")
	text = blanks.ReplaceAllString(html.UnescapeString(tag.ReplaceAllString(text, "")), " ")

	before, rest, _ := strings.Cut(text, startMark)
	own, after, _ := strings.Cut(rest, endMark)
	if ends := sentenceEnd.FindAllStringIndex(before, -1); len(ends) > 0 {
		before = before[ends[len(ends)-1][1]:]
	}
	if end := sentenceEnd.FindStringIndex(after); end != nil {
		after = after[:end[1]]
	}
	if strings.TrimSpace(own) == "" {
		if strings.Trim(before+after, " \n-*") == "" {
			return sentence{} // the link stands alone
		}
		own = cited
	}
	if len(before) > sentenceSide {
		before = "…" + lastBytes(before, sentenceSide)
	}
	if len(after) > sentenceSide {
		after = firstBytes(after, sentenceSide) + "…"
	}
	return sentence{strings.TrimLeft(before, " -*>#"), firstBytes(own, sentenceSide), strings.TrimRight(after, " \n")}
}

func firstBytes(text string, n int) string { return strings.ToValidUTF8(text[:min(len(text), n)], "") }
func lastBytes(text string, n int) string  { return strings.ToValidUTF8(text[max(len(text)-n, 0):], "") }
