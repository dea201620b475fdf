// Package format finds the links in a file's bytes, and replaces them. It
// knows neither the disk nor the network.
package format

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/holdfast/holdfast/internal/page/document"
)

const (
	// MaxSize bounds any input, and what a compressed one unpacks to.
	MaxSize = 256 << 20
	// MaxMarkupSize bounds the formats that people write by hand.
	MaxMarkupSize = document.MaxSize
	// MaxLinks bounds the links of one input.
	MaxLinks = 5_000_000
	// MaxDepth bounds the nesting of Markdown's blocks and of a PDF's objects.
	MaxDepth = 100
)

// ErrBinary is returned for a file that is neither text nor a known format.
var ErrBinary = errors.New("a binary file of a kind that holdfast cannot read")

// TooLarge returns the error for an input of more than limit bytes.
func TooLarge(limit int) error { return fmt.Errorf("larger than the limit of %d MiB", limit>>20) }

// A Ref is a link as a file has it.
type Ref struct {
	URL string // the format's escapes undone, not resolved
	// Text is the words that a reader clicks, if the format has any.
	Text string
	// Offset:End is its span in the decoded text, empty if it has no exact one.
	Offset, End int
	Line        int  // 0 in formats without lines
	Ignored     bool // by a comment
	Sitemap     bool // an entry of a sitemap index
	Role        Role
	syntax      syntax
	delimiter   byte // would end the link if it were part of it
}

// A Doc is what was found in a file.
type Doc struct {
	Kind        Kind
	Refs        []Ref // in the order of the text
	Base        string
	Outline     // of HTML and Markdown, but for Partial; see [ReadOutline]
	FrontMatter bool
	Template    bool      // HTML that a generator has yet to fill in
	Date        time.Time // from the front matter
}

// A scan is a reader's state.
type scan struct {
	Doc
	text    string
	syntax  syntax         // of everything that is being read, such as a JSON string's content
	formula int            // where the last formula ends
	slugs   map[string]int // how many headings have each
	depth   int            // of the blocks that hold text
	samples []span         // code, where an ignore comment is only being shown

	// These are carried over from the earlier parts of a list.
	linesBefore   int
	cellSeparator byte
}

type span struct{ start, end int }

func (s *scan) at(part span) string { return s.text[part.start:part.end] }

// inSamples returns a test for offsets in code, which must be given in rising order.
func (s *scan) inSamples() func(offset int) bool {
	slices.SortFunc(s.samples, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	samples := s.samples
	return func(offset int) bool {
		for len(samples) > 0 && samples[0].end <= offset {
			samples = samples[1:]
		}
		return len(samples) > 0 && samples[0].start <= offset
	}
}

// Read finds the links in data. contentType is "" for a file.
func Read(kind Kind, contentType string, data []byte) (*Doc, error) {
	s, err := read(kind, contentType, data)
	if err != nil {
		return nil, err
	}
	return &s.Doc, nil
}

func read(kind Kind, contentType string, data []byte) (*scan, error) {
	s := &scan{Doc: Doc{Kind: kind}}
	return s, s.read(contentType, data)
}

func (s *scan) read(contentType string, data []byte) (err error) {
	defer catch(&err)
	kind := s.Kind
	r := readers[kind]
	if len(data) > r.limit {
		return TooLarge(r.limit)
	}
	if r.binary != nil {
		return r.binary(s, data)
	}
	s.text = string(decode(kind, contentType, data))
	if len(s.text) > r.limit {
		return TooLarge(r.limit)
	}
	if strings.Count(s.text, "\r") != strings.Count(s.text, "\r\n") {
		s.text = lineEnds.Replace(s.text)
	}
	if kind.IsProse() && kind != Notebook {
		s.withoutCode(r.text)
	} else {
		r.text(s)
	}
	slices.SortStableFunc(s.Refs, func(a, b Ref) int { return cmp.Compare(a.Offset, b.Offset) })
	line, counted := 1+s.linesBefore, 0
	for i := range s.Refs {
		ref := &s.Refs[i]
		line += strings.Count(s.text[counted:ref.Offset], "\n")
		ref.Line, counted = line, ref.Offset
		ref.Text = s.label(*ref)
	}
	s.applyIgnoreComments()
	s.applyProoferMarks()
	return nil
}

// A refusal is the panic with which a reader gives up, from however deep.
type refusal struct{ error }

// catch keeps a refusal, or a library's panic, to the file that caused it.
func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case refusal:
		*err = cause.error
	default:
		*err = fmt.Errorf("the reader failed: %v", cause)
	}
}

// decode returns data as UTF-8. Where no encoding is declared, other bytes stay
// as they are.
func decode(kind Kind, contentType string, data []byte) []byte {
	switch {
	case hasBOM(data):
		data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	case kind != HTML && kind != XML || len(data) > document.MaxSize || utf8.Valid(data):
	case kind == HTML:
		data = document.ToUTF8(cmp.Or(contentType, "text/html"), data)
	default:
		data = document.ToUTF8(cmp.Or(contentType, "application/xml"), data)
	}
	return data
}

// ToText returns a small file's content as UTF-8, with LF for a lone CR.
func ToText(data []byte) string { return lineEnds.Replace(string(decode(Text, "", data))) }

// lineEnds turns a lone CR into LF, which moves nothing.
var lineEnds = strings.NewReplacer("\r\n", "\r\n", "\r", "\n")

// add records the link url, which is written at start:end in the given syntax.
func (s *scan) add(url string, start, end int, how syntax) {
	if url == "" || hasPrefixFold(url, "data:") || hasPrefixFold(url, "javascript:") {
		return
	}
	if doi, ok := DOI(url); ok {
		url, how = doi, derived
	}
	s.keep(Ref{URL: url, Offset: start, End: end, syntax: s.syntax | how})
}

func (s *scan) keep(ref Ref) {
	if len(s.Refs) == MaxLinks {
		panic(refusal{fmt.Errorf("more than the limit of %d links", MaxLinks)})
	}
	s.Refs = append(s.Refs, ref)
}

// An unescaped is text that was written with escapes.
type unescaped struct {
	text []byte
	at   []int32 // for each byte of text, where it was written
	end  int
}

func (u *unescaped) append(text string, start, end int) {
	u.text, u.end = append(u.text, text...), end
	for range len(text) {
		u.at = append(u.at, int32(start))
	}
}

// within reads text that is held inside s's text, and keeps the spans true.
func (s *scan) within(u *unescaped, how syntax, read func(*scan)) {
	inner := scan{Doc: Doc{Kind: s.Kind}, text: string(u.text), syntax: s.syntax | how, depth: s.depth + 1}
	read(&inner)
	at := append(u.at, int32(u.end))
	for _, ref := range inner.Refs {
		ref.Offset, ref.End = int(at[ref.Offset]), int(at[ref.End])
		s.keep(ref)
	}
	for _, sample := range inner.samples {
		s.samples = append(s.samples, span{int(at[sample.start]), int(at[sample.end])})
	}
	s.Anchors = append(s.Anchors, inner.Anchors...)
}

// lines yields each line of start:end, without its line end, and its offset.
func (s *scan) lines(start, end int) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		at := start
		for line := range strings.Lines(s.text[start:end]) {
			if !yield(at, strings.TrimRight(line, "\r\n")) {
				return
			}
			at += len(line)
		}
	}
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

func isBlank(line string) bool { return indentOf(line) == len(line) }

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

// oneOf reports whether set has the byte c.
func oneOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }
