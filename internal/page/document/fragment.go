package document

import (
	"regexp"
	"strings"

	"github.com/holdfast/holdfast/link"
)

// These fragments need no anchor: the top of the page, a text directive, a
// script's route or state ("page=2"), and a source viewer's line numbers.
var needsNoAnchor = regexp.MustCompile(`^$|^(?i:top)$|:~:|^[!/?]|^[\w.-]+=|^L\d+(C\d+)?(-L?\d+(C\d+)?)?$`)

// GitHub draws these by script, and only when asked for: comments, reviews and events, and the files of a diff.
var drawnByScript = regexp.MustCompile(`^((issue|discussion|commit)comment-|pullrequestreview-|discussion_r)\d+$|^(issue-|event-|r)\d{6,}$|^diff-[0-9a-f]{32}`)

// FragmentNames returns the anchors of which any one satisfies a fragment,
// given without its "#", or reports that every page does.
func FragmentNames(fragment string) (names []string, always bool) {
	decoded := link.Unescape(fragment)
	if needsNoAnchor.MatchString(decoded) || drawnByScript.MatchString(decoded) {
		return nil, true
	}
	names = []string{fragment}
	if decoded != fragment {
		names = append(names, decoded)
	}
	// Code forges prefix the anchors of a README, and a script finds them.
	return append(names, "user-content-"+strings.ToLower(decoded)), false
}
