package format

import (
	"bytes"
	"io"
	"iter"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// IsList reports whether the lines of a file of kind k can be read apart.
func (k Kind) IsList() bool { return k == Text || k == CSV || k == JSON }

// CanSplit reports whether [ReadList] finds in r what [Read] would: no comment
// reaches beyond its line, and the limit of links is not passed.
func CanSplit(r io.Reader, size int) bool {
	links := 0
	for part, err := range parts(r, size) {
		links += bytes.Count(part, []byte("://")) + bytes.Count(part, []byte(`:\/\/`))
		comments := bytes.Count(part, []byte(ignoreMark+"off")) + bytes.Count(part, []byte(ignoreMark+"ignore-"))
		if err != nil || links > MaxLinks || comments > 0 {
			return false
		}
	}
	return true
}

// ReadList finds the links of a list in parts of about size bytes. Their lines count
// from the start of the list, and their offsets from that of the part.
func ReadList(kind Kind, r io.Reader, size int) iter.Seq2[*Doc, error] {
	return func(yield func(*Doc, error) bool) {
		var before scan
		for part, err := range parts(r, size) {
			s := &scan{Doc: Doc{Kind: kind}, linesBefore: before.linesBefore, cellSeparator: before.cellSeparator}
			if err == nil {
				err = s.read("", part)
			}
			before = scan{linesBefore: s.linesBefore + strings.Count(s.text, "\n"), cellSeparator: s.cellSeparator}
			if !yield(&s.Doc, err) || err != nil {
				return
			}
		}
	}
}

// parts yields r as UTF-8, in whole lines. A part is valid until the next.
func parts(r io.Reader, size int) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		r := transform.NewReader(r, unicode.BOMOverride(transform.Nop))
		var buf bytes.Buffer
		for want := int64(size); ; {
			_, err := io.CopyN(&buf, r, want)
			if err != nil {
				if err == io.EOF {
					err = nil
				}
				yield(buf.Bytes(), err)
				return
			}
			end := lastRowEnd(buf.Bytes())
			if end == 0 {
				want *= 2 // so that one long line is not searched over and over
			} else if !yield(buf.Next(end), nil) {
				return
			}
		}
	}
}

// lastRowEnd returns the offset past the last line end that is outside quotes or,
// if a stray quote leaves none near the end, past the last of all.
func lastRowEnd(data []byte) int {
	const maxCell = 64 << 10
	last, quotes := 0, bytes.Count(data, []byte(`"`))
	for i := len(data) - 1; i >= 0 && (last == 0 || last-i < maxCell); i-- {
		switch {
		case data[i] == '"':
			quotes--
		case data[i] == '\n', data[i] == '\r' && i+1 < len(data) && data[i+1] != '\n':
			if quotes%2 == 0 {
				return i + 1
			}
			last = max(last, i+1)
		}
	}
	return last
}
