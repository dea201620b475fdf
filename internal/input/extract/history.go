package extract

import (
	"cmp"
	"strings"

	"github.com/holdfast/holdfast/internal/input/extract/format"
	"github.com/holdfast/holdfast/internal/input/extract/site"
	"github.com/holdfast/holdfast/link"
)

// A History is the files as they were before a change. It must be safe for concurrent use.
type History interface {
	site.Files
	// Places returns the files that had the link which the named file has now.
	Places(file, written string) []string
}

// markBroken makes a link dead that led somewhere before the change and no longer does. That is
// evidence enough even for an anchor or a route, as the same rules found it then.
func (r *reader) markBroken(l *Link, now site.Lead, src source, doc *format.Doc, follow func(*site.Page) site.Lead) {
	if r.Before == nil || now.Reason == link.OK || now.Web != "" {
		return
	}
	for _, place := range r.Before.Places(src.path, l.Written) {
		then := follow(r.earlier.Page(place, src.input, doc))
		lostFile := then.Reason == link.FragmentMissing && now.Reason == link.FileMissing
		if then.Reason != link.OK && !lostFile {
			continue
		}
		reason := link.FileMissing
		if file, _, hasFragment := strings.Cut(now.Target, "#"); hasFragment && now.Reason != link.FileMissing && file != "" {
			reason = link.FragmentMissing
		}
		l.Finding, l.Warning, l.Broken = onDisk(reason, "before this change it led to "+then.Target), "", true
		l.Target = cmp.Or(l.Target, then.Target)
		return
	}
}
