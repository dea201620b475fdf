package robots

import (
	"strconv"
	"strings"
)

// A rule is an Allow or Disallow line.
type rule struct {
	pattern  string // normalised; a "*" is a wildcard
	anchored bool   // the line ended in "$"
	allow    bool
}

func newRule(value string, allow bool) rule {
	value, anchored := strings.CutSuffix(value, "$")
	pieces := strings.Split(value, "*")
	for i, piece := range pieces {
		pieces[i] = normalise(piece)
	}
	return rule{strings.Join(pieces, "*"), anchored, allow}
}

// precedence puts the longest rule first, and Allow first in a tie (§2.2.2).
func (r rule) precedence() int {
	n := 2 * len(r.pattern)
	if r.anchored {
		n += 2
	}
	if r.allow {
		n++
	}
	return n
}

// matches never backtracks: the earliest place for each piece of the pattern
// leaves the most room for the others.
func (r rule) matches(target string) bool {
	piece, rest, more := strings.Cut(r.pattern, "*")
	target, found := strings.CutPrefix(target, piece)
	for found && more {
		piece, rest, more = strings.Cut(rest, "*")
		if !more && r.anchored {
			return strings.HasSuffix(target, piece)
		}
		_, target, found = strings.Cut(target, piece)
	}
	return found && (!r.anchored || target == "")
}

const (
	unreserved = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~"
	// A delimiter differs from its escape. Three are left out, and so always
	// escaped: "*" and "$", which a rule can name only that way (§2.2.3), and
	// "'", which URL parsers escape in a query.
	delimiters = ":/?#[]@!&()+,;="
	upperHex   = "0123456789ABCDEF"
)

// normalise gives each byte of a path and query a single spelling (§2.2.2).
func normalise(s string) string {
	plain := len(s) - len(strings.TrimLeft(s, unreserved+delimiters))
	if plain == len(s) {
		return s
	}
	out := []byte(s[:plain])
	for i := plain; i < len(s); i++ {
		c, literal := s[i], unreserved+delimiters
		if c == '%' && i+2 < len(s) {
			if escaped, err := strconv.ParseUint(s[i+1:i+3], 16, 8); err == nil {
				c, literal = byte(escaped), unreserved
				i += 2
			}
		}
		if strings.IndexByte(literal, c) >= 0 {
			out = append(out, c)
		} else {
			out = append(out, '%', upperHex[c>>4], upperHex[c&15])
		}
	}
	return string(out)
}
