package format

import (
	"path"
	"strings"

	"github.com/holdfast/holdfast/internal/memo"
)

// formulaEnd returns the end of the formula that starts at start, or start if none does.
func (p *inline) formulaEnd(start int) int {
	rest := p.text[start:p.end]
	switch {
	case strings.HasPrefix(rest, "$$"):
		return p.displayEnd(start+len("$$"), "$$", "$$")
	case strings.HasPrefix(rest, `\[`):
		return p.displayEnd(start+len(`\[`), `\[`, `\]`)
	case strings.HasPrefix(rest, `\(`):
		return p.displayEnd(start+len(`\(`), `\(`, `\)`)
	case strings.HasPrefix(rest, `\begin{`):
		return p.displayEnd(start+len(`\begin{`), `\begin{`, `\end{`)
	case rest[0] != '$':
		return start
	}
	// As in Pandoc, which keeps "$5 and $6" apart from a formula.
	body, after, closed := strings.Cut(rest[1:], "$")
	if !closed || body != strings.TrimSpace(body) || after != "" && oneOf(after[0], "0123456789") {
		return start
	}
	return start + len(body) + len("$$")
}

// displayEnd looks past the block, since a line of a formula can look like the start of a list.
func (s *scan) displayEnd(body int, opener, closer string) int {
	text := s.text[body:]
	if next := strings.Index(text, opener); next >= 0 {
		text = text[:next+len(opener)]
	}
	formula, _, closed := strings.Cut(text, closer)
	if !closed || containsAny(formula, "\n\n", "\n\r\n") {
		return body
	}
	return body + len(formula) + len(closer)
}

var (
	texMacro  = memo.Regexp(`^\\[a-zA-Z]+(\{|$)`)
	mediaFile = memo.Regexp(`(?i)^\.(png|jpe?g|gif|webp|avif|mp[34]|zip)$`)
)

// isFormula reports whether what is written as a link's destination is the
// argument of a function. Dollars and escaped brackets stand in prose too, so
// what is plainly an address counts as one anywhere.
func (s *scan) isFormula(at int, destination string) bool {
	if at >= s.formula {
		return texMacro().MatchString(destination)
	}
	name, _, _ := strings.Cut(destination, "#")
	isAddress := name == "" || containsAny(name, "://", "mailto:") || hasAnyPrefix(name, "/", "./", "../") ||
		Named(name) != Binary || mediaFile().MatchString(path.Ext(name))
	return !isAddress
}
