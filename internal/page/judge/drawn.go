package judge

import (
	"cmp"
	"strings"

	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/link"
)

// NeedsScript reports a page that shows nothing of its own until its script has run:
// a shell, a blank page, or one that only sends the reader on.
func NeedsScript(a *Answer) bool {
	p := a.Page
	return p.Kind == document.HTML && p.Scripts && !a.isPrefix() && (IsShell(a) || isBlank(p) || isHop(a))
}

func isBlank(p *document.Page) bool { return p.Text == "" && len(p.Media)+len(p.Frames) == 0 }

// IsDrawn reports whether a page, once a browser has run its script, has something for a reader.
func IsDrawn(served, drawn *Answer) bool {
	if !NeedsScript(served) {
		return true
	}
	before, after := served.Page, drawn.Page
	waits := len(after.Prose) <= maxShell && strings.HasPrefix(fold(after.Prose), " loading ")
	hasGrown := after.Text != before.Text || len(after.Media)+len(after.Frames) > len(before.Media)+len(before.Frames)
	return hasGrown && !waits && !isBlank(after)
}

// JudgeAbsent returns the finding for a drawn page whose script was told that some data
// does not exist, if that settles it: the page says so too, and needs no made-up one to confirm it.
func (c Cited) JudgeAbsent(drawn *Answer) (link.Finding, bool) {
	s := signsOf(c, drawn)
	r := s.notFound()
	return s.finding(link.Soft404, cmp.Or(drawn.Page.Heading, s.headline())), r.finding.Reason == link.Suspect && s.saysMissing()
}

// IsNotice reports a page that says no more than a sentence or two.
func IsNotice(a *Answer) bool { return len(a.Page.Prose) <= maxNotice && len(a.Page.Text) <= maxShort }
