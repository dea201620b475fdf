package judge

import (
	"path"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/link"
)

// standIn doubts a page that does not vouch for its link. It needs no phrases:
// whatever a host gives for any path is not the page that was cited.
func (s *signs) standIn() ruling {
	if s.Page.Kind != document.HTML || s.fit == vouches || s.isShell() || s.forwardsPath() {
		return ruling{}
	}
	// These may well be what any other path gives.
	mayBeFallback := isFrontPage(s.cited) || namesError(s.cited) || gatePath().MatchString(s.cited.RequestURI())
	otherwise, doubt := s.alive(), Slight
	stored := s.storedCopy()
	switch {
	case s.fit == differs && s.isBarrier() && !mayBeFallback:
		return certain(s.blocked(s.headline())) // A made-up path may well get a 404 where a real one meets a wall.
	case stored != nil && s.hasShrunkFrom(stored):
		otherwise, doubt = s.finding(link.Suspect, "the stored copy's text and title are gone"), Serious
	case stored != nil && s.hasReplaced(stored.Page):
		doubt = Serious
	case s.fit == untold && isArticle(s.Page) && !callsItselfFront(s.URL, s.Page):
		return ruling{}
	}
	if mayBeFallback {
		return certain(otherwise)
	}
	return ruling{otherwise, doubt, func(p pair) link.Finding { return s.ifStandIn(p, otherwise) }}
}

// ifStandIn returns unknown for a page that the made-up path gives too. That is
// no proof that the link is dead, since walls and outages match as well.
func (s *signs) ifStandIn(p pair, otherwise link.Finding) link.Finding {
	if s.fit == vouches || p.citedIsCatchAll() || !p.sameDestination() && !p.similarPage() {
		return otherwise
	}
	return s.blocked(strings.TrimSuffix("a made-up address gives the same page: "+s.headline(), ": "))
}

// isBarrier reports a short page that leads with a wall or an outage, or a
// longer one, as in several languages, whose headline says nothing else.
func (s *signs) isBarrier() bool {
	if s.plain&(outage|denied) != 0 && !isArticle(s.Page) {
		return true
	}
	asksPassword := s.Page.Password && s.headlines&signIn != 0
	return s.isShort() && (asksPassword || s.headlines&(outage|denied|robotCheck|gate) != 0) || s.isNotice() && s.prose&(outage|denied) != 0
}

// blocked returns unknown, with the reason that fits the page best. The detail is for one that none fits.
func (s *signs) blocked(detail string) link.Finding {
	switch barrier := s.barrier(); {
	case barrier&robotCheck != 0:
		return s.finding(link.BotWall, s.headline())
	case barrier&denied != 0:
		return s.finding(link.Forbidden, s.headline())
	case barrier&gate != 0, s.Page.Password && s.headlines&signIn != 0:
		return s.finding(link.Login, gateDetail)
	}
	return s.finding(link.Suspect, detail)
}

// forwardsPath reports a bare frame that passes the link's path on to another site.
func (s *signs) forwardsPath() bool {
	name := path.Base(s.cited.Path())
	return s.Page.Text == "" && name != "/" && slices.ContainsFunc(s.Page.Frames, func(source string) bool {
		address, _, _ := strings.Cut(source, "?")
		return strings.Contains(address, "/"+name)
	})
}

func (s *signs) storedCopy() *Answer {
	if s.stored == nil {
		return nil
	}
	return s.stored()
}

// hasReplaced reports a page with other headlines than the stored copy, or one in place of a file.
func (s *signs) hasReplaced(stored *document.Page) bool {
	return stored.Kind != s.Page.Kind || stored.Title != s.Page.Title && stored.Heading != s.Page.Heading
}

// hasShrunkFrom reports a sentence or two in place of an article, or a blank in place of any prose.
func (s *signs) hasShrunkFrom(stored *Answer) bool {
	if s.isPrefix() {
		return false
	}
	if s.Page.Text == "" && len(s.Page.Media)+len(s.Page.Frames) == 0 {
		return !Hollow(stored) && !isHop(s.Answer)
	}
	return len(s.Page.Text) <= maxNotice && len(stored.Page.Prose) > maxShort && s.hasReplaced(stored.Page)
}
