package judge

import (
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/document"
	"github.com/holdfast/holdfast/link"
)

// How much prose a page has, in bytes, says what it can be.
const (
	maxShell  = 100 // no more than a script shell's "Loading"
	maxNotice = 250 // a sentence or two
	maxShort  = 700 // an error page with some advice; more is an article
)

// signs are what a successful answer shows of not being the page that was cited.
type signs struct {
	*Answer
	cited      link.URL
	redirected bool  // to another place, beyond a change of scheme or the like
	headlines  topic // of the title and the heading
	plain      topic // those that are all that a headline says
	prose      topic
}

func signsOf(cited link.URL, a *Answer) *signs {
	s := &signs{Answer: a, cited: cited, redirected: !samePlace(cited, a.URL)}
	p := a.Page
	if p.Kind != document.HTML && len(p.Prose) > maxNotice {
		return s // a file, whatever it says
	}
	for _, headline := range [...]string{p.Title, p.Heading} {
		if topics, _ := topicsOf(headline); topics&^filler != 0 {
			s.headlines |= topics
			s.plain |= plainTopics(headline)
		}
	}
	s.prose, _ = topicsOf(p.Prose)
	return s
}

func (s *signs) isNotice() bool { return len(s.Page.Prose) <= maxNotice }
func (s *signs) isShort() bool  { return len(s.Page.Prose) <= maxShort }

// isShell reports a page that its script has yet to fill.
func (s *signs) isShell() bool {
	return s.Page.Scripts && s.Page.Heading == "" && len(s.Page.Text) <= maxShell && s.prose&^filler == 0
}

func (s *signs) headline() string {
	if s.Page.Title != "" {
		return s.Page.Title
	}
	return s.Page.Heading
}

func (s *signs) alive() link.Finding { return s.finding(link.OK, "") }

// unconfirmed returns unknown for a page that is plainly not the one cited, and alive for any other.
func (s *signs) unconfirmed(plainly bool) link.Finding {
	if plainly {
		return s.finding(link.Suspect, s.headline())
	}
	return s.alive()
}

// gated reports a redirect to a login or consent page from a link that was not to one.
func (s *signs) gated() bool {
	if s.cited.RequestURI() == s.URL.RequestURI() && !s.redirected || s.Page.Kind != document.HTML {
		return false
	}
	if gatePath.MatchString(s.cited.RequestURI()) || namesGate(s.cited) && isFrontPage(s.cited) {
		return false
	}
	asks := s.Page.Password || s.headlines&signIn != 0
	switch {
	case namesGate(s.URL):
		return carriesReturn(s.URL) || s.Page.Password || s.plain&signIn != 0 || s.isShort() && (asks || s.isNotice())
	case carriesReturn(s.URL) && !carriesReturn(s.cited):
		return asks && s.isShort() || s.plain&signIn != 0
	}
	return s.redirected && (s.plain&signIn != 0 && (s.Page.Password || s.isShort()) ||
		s.Page.Password && s.isNotice() && (s.headlines|s.prose)&(pageMissing|missing) == 0)
}

// refusal recognises a challenge, a denial or an outage that is sent as a success.
func (s *signs) refusal() (link.Reason, bool) {
	switch {
	case s.Page.Kind != document.HTML || !s.isNotice():
	case s.plain&robotCheck != 0 || s.prose&robotCheck != 0 && s.Page.Scripts:
		return link.BotWall, true
	case s.plain&denied != 0:
		return link.Forbidden, true
	case s.plain&outage != 0:
		return link.Suspect, true
	}
	return "", false
}

// Parking services that draw their page by script leave only these traces.
var parkingMarkup = []string{
	`location.href="/lander"`, "/parking-lander/", "sedoparking.com", "parkingcrew.net",
	"window.park =", "/adsense/domains/caf.js", "data-adblockkey",
}

// parked suspects a domain that is parked or for sale.
func (s *signs) parked() (link.Finding, doubt) {
	p := s.Page
	if p.Kind != document.HTML {
		return link.Finding{}, nil
	}
	says := (s.headlines|s.prose)&forSale != 0
	declares := s.plain&forSale != 0 || s.sellsItself(p.Title) || s.sellsItself(p.Heading) ||
		s.isNotice() && s.sellsItself(p.Prose) || says && strings.EqualFold(link.PaceKey(p.Title), s.cited.PaceKey())
	drawn := s.isNotice() && slices.ContainsFunc(parkingMarkup, func(m string) bool { return hasMarkup(s.Answer, m) })
	sold := leftForMarketplace(s.cited, s.URL)
	if !declares && !drawn && !sold && !says {
		return link.Finding{}, nil
	}
	dead := s.finding(link.DomainParked, s.headline())
	// What a front page says of its domain needs no second opinion.
	if declares && s.isShort() && isFrontPage(s.URL) {
		return dead, nil
	}
	otherwise := s.unconfirmed(drawn || s.isShort() && (declares || says && s.isNotice()))
	return otherwise, func(p pair) link.Finding {
		switch {
		case sold && p.probe.URL.Domain() == s.URL.Domain():
			return dead
		case !p.probe.succeeded():
		case (declares || s.headlines&forSale != 0) && p.sameHeadlines():
			return dead
		case (drawn || s.isShort() || !s.Page.Scripts) && p.samePage():
			return dead
		}
		return otherwise
	}
}

// sellsItself reports a text such as "example.org is for sale" about the cited or the final domain.
func (s *signs) sellsItself(text string) bool {
	if !strings.Contains(text, "ale") && !strings.Contains(text, "ALE") {
		return false
	}
	folded := fold(text)
	for _, u := range [...]link.URL{s.cited, s.URL} {
		for _, verb := range [...]string{" is for sale", " may be for sale", " for sale", " is available for sale"} {
			if strings.Contains(folded, fold(u.Domain()+verb)) {
				return true
			}
		}
	}
	return false
}

// notFound suspects a "not found" page that is sent as a success.
func (s *signs) notFound() (link.Finding, doubt) {
	const either = pageMissing | missing
	inHeadline := s.headlines&either != 0
	inProse := s.prose&pageMissing != 0 || s.prose&missing != 0 && s.isShort()
	inAddress := s.cited != s.URL && namesError(s.URL) && !namesError(s.cited)
	if !inHeadline && !inProse && !inAddress || namesError(s.cited) && !s.redirected {
		return link.Finding{}, nil
	}
	plain := s.plain&either != 0
	if s.isShell() && !plain && !inAddress {
		return link.Finding{}, nil // an app with such a word in its name
	}
	otherwise := s.unconfirmed(s.isShort() && (plain || inAddress) || plain && inAddress ||
		s.isNotice() && ((s.headlines|s.prose)&pageMissing != 0 || s.opensWithMissing()))
	if s.isShell() && !inAddress || (s.headlines|s.prose)&outage != 0 && !inHeadline && !inProse {
		return otherwise, nil // No probe can show what the script will draw, or what an outage hides.
	}
	return otherwise, func(p pair) link.Finding {
		switch {
		case !p.probe.succeeded() && !p.probe.missing():
		case inAddress && samePlace(s.URL, p.probe.URL),
			p.samePage(),
			// Teasers and quotations may change from one request to the next.
			plain && p.sameHeadlines() && p.sameSize():
			return s.finding(link.Soft404, s.headline())
		case p.sameHeadlines() && p.sameSize() && p.sharesNotice():
			return s.finding(link.Suspect, s.headline())
		}
		if f, d := s.frontPage(); d != nil && f.Verdict != otherwise.Verdict {
			return d(p)
		}
		return otherwise
	}
}

// opensWithMissing reports prose whose first sentence is no more than "No such item" or the like.
func (s *signs) opensWithMissing() bool {
	sentence, _, _ := strings.Cut(s.Page.Prose, ". ")
	return plainTopics(sentence)&missing != 0
}

// frontPage suspects a deep link that lands on a front page.
func (s *signs) frontPage() (link.Finding, doubt) {
	if s.cited == s.URL || !isFrontPage(s.URL) || isFrontPage(s.cited) {
		return link.Finding{}, nil
	}
	unsure := s.finding(link.Suspect, "redirects to the front page")
	return unsure, func(p pair) link.Finding {
		switch {
		case !samePlace(s.URL, p.probe.URL) || !p.probe.succeeded():
			return s.alive()
		case s.isShell():
			return unsure // The path may live on in a fragment or a query, for the script.
		}
		return s.finding(link.FrontPage, "")
	}
}
