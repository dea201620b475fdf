package judge

import (
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/link"
)

// Each suspicion returns the zero finding if it does not apply.

// Parking services that draw their page by script leave only these traces.
var parkingMarkup = []string{
	`location.href="/lander"`, "/parking-lander/", "sedoparking.com", "parkingcrew.net",
	"window.park =", "/adsense/domains/caf.js", "data-adblockkey",
}

// parked suspects a domain that is parked or for sale.
func (s *signs) parked() (link.Finding, doubt) {
	page := s.Page
	if page.Kind != document.HTML {
		return link.Finding{}, nil
	}
	says := s.isShort() && ((s.headlines|s.prose)&forSale != 0 || s.sellsItself(page.Prose))
	declares := s.plain&forSale != 0 || s.sellsItself(page.Title) || s.sellsItself(page.Heading) ||
		says && link.PaceKey(page.Title) == s.URL.PaceKey()
	drawn := s.isShort() && slices.ContainsFunc(parkingMarkup, func(m string) bool { return hasMarkup(s.Answer, m) })
	sold := leftForMarketplace(s.cited, s.URL)
	if !says && !declares && !drawn && !sold {
		return link.Finding{}, nil
	}
	dead := s.finding(link.DomainParked, s.headline())
	// What a front page says of its own domain needs no second opinion.
	if declares && s.isShort() && isFrontPage(s.URL) {
		return dead, nil
	}
	otherwise := s.unconfirmed(drawn || declares && s.isShort() || says && s.isNotice())
	return otherwise, func(p pair) link.Finding {
		if sold && p.probe.URL.Domain() == s.URL.Domain() ||
			p.probe.succeeded() && (p.samePage() || declares && p.sameHeadlines()) {
			return dead
		}
		return otherwise
	}
}

// sellsItself reports a text such as "example.org is for sale" about the cited or the final domain.
func (s *signs) sellsItself(text string) bool {
	if !strings.Contains(strings.ToLower(text), "for sale") {
		return false
	}
	folded := fold(text)
	for _, u := range [...]link.URL{s.cited, s.URL} {
		for _, offer := range [...]string{" is for sale", " may be for sale", " for sale", " is available for sale"} {
			if strings.Contains(folded, fold(u.Domain()+offer)) {
				return true
			}
		}
	}
	return false
}

// frontPage suspects a deep link that lands on a front page.
func (s *signs) frontPage() (link.Finding, doubt) {
	front := isFrontPage(s.URL)
	if s.cited == s.URL || !front && (!mayStandForFront(s.cited, s.URL) || s.mayBeNotFound()) || isFrontPage(s.cited) || s.plain&anyMissing != 0 {
		return link.Finding{}, nil
	}
	unsure := s.finding(link.Suspect, "redirects to the front page")
	unprobed := unsure
	if !front {
		unprobed = s.alive()
	}
	return unprobed, func(p pair) link.Finding {
		switch {
		case !samePlace(s.URL, p.probe.URL) || !p.probe.succeeded():
			return s.alive()
		case s.isShell():
			return unsure // The path may live on in a fragment or a query, for the script.
		}
		return s.finding(link.FrontPage, "")
	}
}

func (s *signs) mayBeNotFound() bool {
	f, _ := s.notFound()
	return f.Reason != ""
}

// notFound suspects a "not found" page that is sent as a success.
func (s *signs) notFound() (link.Finding, doubt) {
	plain := s.plain&anyMissing != 0
	says := s.headlines&anyMissing != 0 || s.prose&pageMissing != 0 || s.opensWithMissing()
	inAddress := s.cited != s.URL && namesError(s.URL) && !namesError(s.cited)
	vague := s.plain&mishap != 0 && s.isShort()
	if !says && !inAddress && !vague {
		return link.Finding{}, nil
	}
	firstSentence, _, _ := strings.Cut(s.Page.Prose, ". ")
	evident := s.isShort() && (plain || inAddress) || plain && inAddress ||
		s.isNotice() && (vague || (s.headlines|s.prose)&pageMissing != 0 || plainTopics(firstSentence)&missing != 0)
	otherwise := s.unconfirmed(evident)
	switch {
	case namesError(s.cited) && !s.redirected:
		return s.alive(), nil // The error page is what was cited.
	case isFrontPage(s.URL) && !evident && !plain:
		return otherwise, nil // Many hosts give their front page for a made-up path.
	case s.isShell() && !inAddress, (s.headlines|s.prose)&outage != 0 && !says:
		return otherwise, nil // No probe can show what a script will draw, or what an outage hides.
	}
	return otherwise, func(p pair) link.Finding {
		if !p.probe.succeeded() && !p.probe.missing() {
			return otherwise
		}
		// Teasers and quotations may change from one request to the next.
		alike := p.sameHeadlines() && p.sameSize()
		switch {
		case p.samePage(), plain && alike, inAddress && samePlace(s.URL, p.probe.URL):
			return s.finding(link.Soft404, s.headline())
		case alike && p.sharesNotice():
			return s.unconfirmed(true)
		}
		return otherwise
	}
}

// opensWithMissing reports a short page that says "not found", or the like, at its start.
func (s *signs) opensWithMissing() bool {
	const opening = 120
	if s.prose&missing == 0 || !s.isShort() {
		return false
	}
	topics, _ := topicsOf(s.Page.Prose[:min(len(s.Page.Prose), opening)])
	return topics&missing != 0
}
