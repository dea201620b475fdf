package fix

import (
	"slices"
	"strings"

	"github.com/holdfast/holdfast/link"
)

// A Kind is a sort of repair.
type Kind string

const (
	Dead    Kind = "dead"    // a snapshot in place of a dead link
	Moved   Kind = "moved"   // the new address in place of a moved one
	HTTPS   Kind = "https"   // likewise, where nothing changes but the scheme
	Drifted Kind = "drifted" // a snapshot in place of a page that now says something else
)

// Kinds lists every kind of repair.
func Kinds() []Kind { return []Kind{Dead, Moved, HTTPS, Drifted} }

// makes reports whether the run makes repairs of a kind. A link that still works becomes a snapshot only on request.
func (f *Fixer) makes(kind Kind) bool {
	if len(f.Only) == 0 {
		return kind == Dead || kind == Moved
	}
	return slices.Contains(f.Only, kind)
}

// kindOf returns the repair that the run makes for a result, or "" for none.
func (f *Fixer) kindOf(result link.Result) Kind {
	switch {
	case result.Verdict == link.Dead && f.makes(Dead):
		return Dead
	case result.Verdict.Works() && slices.Contains(result.Warnings, link.WarnDrifted) && f.makes(Drifted):
		return Drifted
	case result.Verdict == link.Moved && f.makes(Moved):
		return Moved
	case result.Verdict == link.Moved && f.makes(HTTPS) && isUpgrade(result):
		return HTTPS
	}
	return ""
}

func isUpgrade(result link.Result) bool {
	ref, _ := link.Parse(result.URL)
	rest, isPlain := strings.CutPrefix(string(ref.URL), "http://")
	return isPlain && string(result.MovedTo) == "https://"+rest
}
