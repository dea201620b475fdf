package format

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/holdfast/holdfast/internal/memo"
)

// json reads the strings of JSON and JSON Lines. It follows no structure, so
// nesting costs nothing and comments and templates do no harm.
func (s *scan) json() {
	for at := 0; at < len(s.text); {
		switch rest := s.text[at:]; {
		case rest[0] == '"':
			end, closed := s.stringEnd(at, len(s.text))
			if !closed && end == len(s.text) {
				panic(refusal{fmt.Errorf("cut off in the string on line %d", 1+s.linesBefore+strings.Count(s.text[:at], "\n"))})
			}
			s.quoted(at+1, end)
			at = end + 1
		case strings.HasPrefix(rest, "//"):
			at = s.after(at, "\n")
		default:
			at++
		}
	}
}

// stringEnd returns the offset of the quote that closes the one at start, or
// else that of the end of its line.
func (s *scan) stringEnd(start, end int) (_ int, closed bool) {
	quote := s.text[start]
	for at := start + 1; at < end; at++ {
		switch c := s.text[at]; {
		case c == '\\' && quote == '"', c == '\'' && quote == '\'' && strings.HasPrefix(s.text[at:end], "''"):
			at++
		case c == quote || c == '\n':
			return at, c == quote
		}
	}
	return end, false
}

// quoted reads the inside of a string that has backslash escapes.
func (s *scan) quoted(start, end int) {
	switch text := s.text[start:end]; {
	case !strings.Contains(text, `\`):
		s.value(start, end, verbatim)
	case containsAny(text, "://", `:\`, `\u003`):
		var u unescaped
		s.unescape(&u, start, end)
		s.within(&u, jsonEscaped, func(s *scan) { s.value(0, len(s.text), verbatim) })
	}
}

// unescape appends the inside of a JSON string to u.
func (s *scan) unescape(u *unescaped, start, end int) {
	for at := start; at < end; {
		text, size := s.text[at:at+1], 1
		if rest := s.text[at:end]; rest[0] == '\\' && len(rest) > 1 {
			text, size = rest[1:2], 2
			if i := strings.IndexByte("nrtbf", rest[1]); i >= 0 {
				text = "\n\r\t\b\f"[i : i+1]
			} else if r, ok := codeUnit(rest); ok {
				size = len(`\u0000`)
				if low, ok := codeUnit(rest[size:]); ok && utf16.IsSurrogate(r) {
					r, size = utf16.DecodeRune(r, low), 2*size
				}
				text = string(r)
			}
		}
		u.append(text, at, at+size)
		at += size
	}
}

func codeUnit(text string) (rune, bool) {
	if len(text) < len(`\u0000`) || !strings.HasPrefix(text, `\u`) {
		return 0, false
	}
	n, err := strconv.ParseUint(text[2:6], 16, 16)
	return rune(n), err == nil
}

// notebook reads a Jupyter notebook's Markdown cells.
func (s *scan) notebook() {
	s.members(span{0, len(s.text)}, func(key string, cells span) {
		if key != "cells" {
			return
		}
		s.members(cells, func(_ string, cell span) {
			fields := map[string]span{}
			s.members(cell, func(key string, value span) { fields[key] = value })
			if kind := fields["cell_type"]; s.text[kind.start:kind.end] == `"markdown"` {
				s.markdownCell(fields["source"])
			}
		})
	})
}

// markdownCell reads a string, or a list of strings.
func (s *scan) markdownCell(source span) {
	if source.end-source.start > MaxMarkupSize {
		panic(refusal{fmt.Errorf("a cell is %w", TooLarge(MaxMarkupSize))})
	}
	var u unescaped
	for at := source.start; at < source.end; at++ {
		if s.text[at] == '"' {
			end, _ := s.stringEnd(at, source.end)
			s.unescape(&u, at+1, end)
			at = end
		}
	}
	s.within(&u, jsonEscaped, (*scan).markdown)
}

// members visits the values of a JSON object or array.
func (s *scan) members(of span, visit func(key string, value span)) {
	d := json.NewDecoder(strings.NewReader(s.text[of.start:of.end]))
	opener, err := d.Token()
	if err == io.EOF {
		return
	}
	for err == nil && d.More() {
		var key json.Token
		if opener == json.Delim('{') {
			key, _ = d.Token() // Decode meets the same error
		}
		var value json.RawMessage
		if err = d.Decode(&value); err == nil {
			name, _ := key.(string)
			end := of.start + int(d.InputOffset())
			visit(name, span{end - len(value), end})
		}
	}
	if err != nil {
		panic(refusal{fmt.Errorf("not a valid notebook: %w", err)})
	}
}

var blockScalar = memo.Regexp(`^[|>][-+\d]*$`)

// yaml reads the scalars of YAML, and of TOML, which quotes and comments alike.
// It builds no tree, so an alias is never expanded and a template does no harm.
func (s *scan) yaml(start, end int) {
	block := -1 // lines indented further than this are a block of text
	for at, line := range s.lines(start, end) {
		if block >= 0 && (isBlank(line) || indentOf(line) > block) {
			s.prose(at, at+len(line))
			continue
		}
		block = -1
		if last := s.yamlLine(at, at+len(line)); blockScalar().MatchString(last) {
			block = len(line) - len(strings.TrimLeft(line, " -"))
			if strings.HasPrefix(line[block:], last) {
				block = indentOf(line)
			}
		}
	}
}

// yamlLine reads a line, and returns its last plain word.
func (s *scan) yamlLine(start, end int) string {
	plain, previous := start, byte(':') // previous is the last byte that is no space
	inURL := false                      // where a quote opens no string
	for at := start; at < end; at++ {
		inURL = strings.HasPrefix(s.text[at:end], "://") || inURL && !oneOf(s.text[at], " \t")
		switch c := s.text[at]; {
		case c == '#' && (at == start || oneOf(s.text[at-1], " \t")):
			end = at
		case (c == '"' || c == '\'') && oneOf(previous, ":-[{,=") && !inURL:
			s.prose(plain, at)
			closer, _ := s.stringEnd(at, end)
			if c == '"' {
				s.quoted(at+1, closer)
			} else {
				s.singleQuoted(at+1, closer)
			}
			at, plain, previous = closer, min(closer+1, end), c
		case c != ' ' && c != '\t':
			previous = c
		}
	}
	text := strings.TrimRight(s.text[plain:end], " \t")
	word := strings.LastIndexAny(text, " \t") + 1
	if key := strings.TrimSpace(text[:word]); (key == "-" || strings.HasSuffix(key, ":")) && !strings.HasSuffix(text, ",") && !strings.ContainsAny(key, "{[") {
		s.prose(plain, plain+word)
		s.value(plain+word, end, verbatim)
	} else {
		s.prose(plain, end)
	}
	return text[word:]
}

func (s *scan) singleQuoted(start, end int) {
	var u unescaped
	for at := start; at < end; at++ {
		from := at
		if s.text[at] == '\'' && at+1 < end {
			at++
		}
		u.append(s.text[at:at+1], from, at+1)
	}
	s.within(&u, singleQuoted, func(s *scan) { s.value(0, len(s.text), verbatim) })
}
