package document

import (
	"bytes"
	"sort"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
)

// A collector adds what it finds to a page. Its methods give positions within
// the text that they are handed, and whoever cut that text out of a larger one
// moves them to their place.
type collector struct {
	page  *Page
	want  Part
	depth int // of documents within documents
}

// add records the reference that is written at s as one of the Links or Assets.
func (c *collector) add(part Part, url []byte, s span) {
	if c.want&part == 0 || len(url) == 0 || hasPrefixFold(url, "data:") {
		return
	}
	refs := &c.page.Links
	if part == Assets {
		if url[0] == '#' || hasPrefixFold(url, "about:") || hasPrefixFold(url, "javascript:") {
			return
		}
		refs = &c.page.Assets
	}
	*refs = append(*refs, Ref{URL: withoutBreaks.Replace(string(url)), Offset: s.from, End: s.to})
}

// Browsers drop tabs and line breaks from anywhere in a URL.
var withoutBreaks = strings.NewReplacer("\t", "", "\n", "", "\r", "")

func (c *collector) link(text []byte)  { c.whole(Links, text) }
func (c *collector) asset(text []byte) { c.whole(Assets, text) }

func (c *collector) whole(part Part, text []byte) {
	s := trimmed(text, span{0, len(text)})
	c.add(part, text[s.from:s.to], s)
}

func trimmed(text []byte, s span) span {
	s.from = skip(text[:s.to], s.from, space)
	for s.to > s.from && classes[text[s.to-1]] == space {
		s.to--
	}
	return s
}

func hasPrefixFold(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && bytes.EqualFold(text[:len(prefix)], []byte(prefix))
}

// A reader collects the references in a text of one format.
type reader func(c *collector, text []byte)

// within reads an excerpt, and moves the references found to their place in its source.
func (c *collector) within(e *excerpt, read reader) {
	c.revise(func() { read(c, e.text) }, func(r *Ref) {
		r.Offset, r.End = e.source(r.Offset), e.sourceEnd(r.End)
	})
}

// revise applies change to each reference that collect adds.
func (c *collector) revise(collect func(), change func(*Ref)) {
	links, assets := len(c.page.Links), len(c.page.Assets)
	collect()
	for _, refs := range [][]Ref{c.page.Links[links:], c.page.Assets[assets:]} {
		for i := range refs {
			change(&refs[i])
		}
	}
}

// attribute reads an attribute of the current tag, if it is there.
func (c *collector) attribute(z *tokenizer, name string, read reader) {
	if s, ok := z.attribute(name); ok {
		e := unescaped(z.text, s)
		c.within(&e, read)
	}
}

// An excerpt is text with its character references undone, which can tell
// where in its source each of its bytes came from.
type excerpt struct {
	text   []byte
	from   int
	shifts []shift
}

// A shift says that text[at:] was copied from source[from:].
type shift struct{ at, from int32 }

func (e *excerpt) source(i int) int {
	n := sort.Search(len(e.shifts), func(n int) bool { return int(e.shifts[n].at) > i })
	if n == 0 {
		return e.from + i
	}
	return int(e.shifts[n-1].from) + i - int(e.shifts[n-1].at)
}

// sourceEnd is source for the end of a span, which leaves out the markup that follows it.
func (e *excerpt) sourceEnd(i int) int {
	n := sort.Search(len(e.shifts), func(n int) bool { return int(e.shifts[n].at) >= i })
	if n < len(e.shifts) && int(e.shifts[n].at) == i {
		return int(e.shifts[n].from)
	}
	return e.source(i)
}

func verbatim(source []byte, s span) excerpt {
	return excerpt{text: source[s.from:s.to:s.to], from: s.from}
}

func unescaped(source []byte, s span) excerpt {
	if bytes.IndexByte(source[s.from:s.to], '&') < 0 {
		return verbatim(source, s)
	}
	var e excerpt
	e.appendUnescaped(source, s)
	return e
}

func (e *excerpt) append(text []byte, from int) {
	e.shifts = append(e.shifts, shift{int32(len(e.text)), int32(from)})
	e.text = append(e.text, text...)
}

func (e *excerpt) appendUnescaped(source []byte, s span) {
	for i := s.from; i < s.to; i++ {
		if source[i] != '&' {
			continue
		}
		if char, size := characterReference(source[i:s.to]); size > 0 {
			e.append(source[s.from:i], s.from)
			e.append([]byte(char), i)
			s.from = i + size
		}
	}
	e.append(source[s.from:s.to], s.from)
}

// characterReference reads the reference that text starts with by the rule for
// attributes, under which "&copy=2" and "&notice" are none.
func characterReference(text []byte) (char string, size int) {
	numeric := len(text) > 1 && text[1] == '#'
	end := skip(text, 1, upper|lower|digit)
	if numeric {
		if end = skip(text, 2, digit); hasPrefixFold(text, "&#x") {
			end = len(text) - len(bytes.TrimLeft(text[3:], "0123456789abcdefABCDEF"))
		}
	}
	most := 1 // characters in the result; more means that only a part of the name is known
	if end < len(text) && text[end] == ';' {
		end, most = end+1, 2
	} else if end < len(text) && text[end] == '=' && !numeric {
		return "", 0
	}
	name := string(text[:end])
	if char = html.UnescapeString(name); char == name || utf8.RuneCountInString(char) > most {
		return "", 0
	}
	return char, end
}
