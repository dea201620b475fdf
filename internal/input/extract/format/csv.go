package format

import (
	"iter"
	"strings"

	"github.com/holdfast/holdfast/internal/memo"
)

// A cell is a field of a table. Its span leaves out the quotes.
type cell struct {
	span
	quoted, last bool
}

// csv reads a table of any separator. Unlike encoding/csv it tells where a
// cell is written, and a stray quote costs it no rows.
func (s *scan) csv() {
	if s.cellSeparator == 0 {
		s.cellSeparator = s.separator()
	}
	separator := s.cellSeparator
	for c := range s.cells(separator, len(s.text)) {
		first := len(s.Refs)
		s.value(c.start, c.end, verbatim)
		for i := first; i < len(s.Refs) && !c.quoted; i++ {
			ref := &s.Refs[i]
			ref.delimiter = separator
			if (span{ref.Offset, ref.End}) == c.span {
				ref.syntax |= quotable
			}
		}
	}
}

func (s *scan) cells(separator byte, end int) iter.Seq[cell] {
	stops := "\n" + string(separator)
	return func(yield func(cell) bool) {
		for at := 0; at < end; at++ {
			c, ok := s.quotedCell(at, stops)
			if ok {
				at = c.end
			} else {
				c.start = at
			}
			for at < len(s.text) && s.text[at] != '\n' && s.text[at] != separator {
				at++
			}
			if !ok {
				c.end = c.start + len(strings.TrimSuffix(s.text[c.start:at], "\r"))
			}
			if c.last = at == len(s.text) || s.text[at] == '\n'; !yield(c) {
				return
			}
		}
	}
}

func (s *scan) quotedCell(start int, stops string) (cell, bool) {
	body, ok := strings.CutPrefix(strings.TrimLeft(s.text[start:], " "), `"`)
	start = len(s.text) - len(body)
	for ok {
		if _, body, ok = strings.Cut(body, `"`); strings.HasPrefix(body, `"`) {
			body = body[1:]
			continue
		}
		rest := strings.TrimLeft(body, " \r")
		return cell{span: span{start, len(s.text) - len(body) - 1}, quoted: true}, ok && (rest == "" || oneOf(rest[0], stops))
	}
	return cell{}, false
}

// separator returns the one that gives the most rows of one width and the most
// cells that are links. For a single column, where a comma is part of its URL,
// it is the line end.
func (s *scan) separator() byte {
	best, bestScore := byte('\n'), 0
	for _, separator := range []byte("\t;,|") {
		rows := map[int]int{} // by width
		width, first, usual, links := 0, 0, 0, 0
		for c := range s.cells(separator, min(len(s.text), 64<<10)) {
			if width++; width > 1 && isWeb(strings.TrimLeft(s.text[c.start:c.end], " ")) {
				links++
			}
			if !c.last {
				continue
			}
			if width > 1 || c.end > c.start {
				if rows[width]++; rows[width] > rows[usual] || rows[width] == rows[usual] && width > usual {
					usual = width
				}
				if first == 0 && !strings.Contains(s.text[:c.end], "://") {
					first = width
				}
				first = max(first, 1)
			}
			width = 0
		}
		score := links
		if usual > 1 {
			score += rows[usual]
		}
		if first > 1 { // a header
			score++
		}
		if score > bestScore {
			best, bestScore = separator, score
		}
	}
	return best
}

var header = memo.Regexp(`(?i)^(?:.*[,;]"?(?:url|link)"?(?:[,;]|\r?\n)|"?(?:url|link)"?[,;])`)

// hasHeader reports whether text starts with the header of a table of links.
func hasHeader(text string) bool { return header().MatchString(text[:min(len(text), 1024)]) }
