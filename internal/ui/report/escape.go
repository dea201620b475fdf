package report

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// GitHub's runner obeys a log line that starts with the first of these, or has
// the second anywhere.
const (
	commandStart  = "::"
	commandAnyway = "##["
)

// isHazard reports whether r can move a cursor, start a line or reorder text.
func isHazard(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Clean makes a stranger's text safe to print within one line of a terminal or
// a build log. Line breaks and tabs become spaces. Other control characters,
// bidirectional controls and the openings of workflow commands become visible escapes.
func Clean(s string) string {
	var b strings.Builder
	for _, r := range s {
		switch {
		case r == '\n' || r == '\r' || r == '\t':
			b.WriteByte(' ')
		case !isHazard(r):
			b.WriteRune(r)
		case r < utf8.RuneSelf:
			fmt.Fprintf(&b, `\x%02x`, r)
		default:
			fmt.Fprintf(&b, `\u%04x`, r)
		}
	}
	s = b.String()
	if strings.HasPrefix(strings.TrimSpace(s), commandStart) {
		s = strings.Replace(s, commandStart, `\x3a:`, 1)
	}
	return strings.ReplaceAll(s, commandAnyway, `##\x5b`)
}

// Cell keeps a spreadsheet from running text as a formula, by putting an
// apostrophe before any that could be one. It is not for numbers.
func Cell(text string) string {
	first, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(text, unicode.IsSpace))
	if strings.ContainsRune("=+-@＝＋－＠", first) || strings.IndexAny(text, "\t\r\n") == 0 {
		return "'" + text
	}
	return text
}

// appendSafeJSON appends encoded JSON with the hazards that encoding/json lets
// through written as escapes. They occur only inside strings, whose values stay the same.
func appendSafeJSON(out, encoded []byte) []byte {
	start := 0
	for i := 0; i < len(encoded); {
		if c := encoded[i]; c < 0x7f && c != '[' {
			i++
			continue
		}
		r, size := utf8.DecodeRune(encoded[i:])
		if isHazard(r) || i >= 2 && string(encoded[i-2:i+1]) == commandAnyway {
			out = fmt.Appendf(append(out, encoded[start:i]...), `\u%04x`, r)
			start = i + size
		}
		i += size
	}
	return append(out, encoded[start:]...)
}
