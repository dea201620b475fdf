package judge

import (
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/memo"
	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/link"
)

// Each rule returns the zero ruling if it does not apply.

// Sellers of domains that draw their page by script leave only these traces.
var sellersMarkup = []string{
	`location.href="/lander"`, "/parking-lander/", "sedoparking.com", "parkingcrew.net",
	"window.park =", "/adsense/domains/caf.js", "data-adblockkey",
}

// domainForSale suspects a domain that is for sale, or has nothing but adverts.
func (s *signs) domainForSale() ruling {
	page := s.Page
	if page.Kind != document.HTML {
		return ruling{}
	}
	says := s.isShort() && ((s.headlines|s.prose)&forSale != 0 || s.sellsItself(page.Prose))
	declares := s.plain&forSale != 0 || s.sellsItself(page.Title) || s.sellsItself(page.Heading) ||
		says && link.PaceKey(page.Title) == s.URL.PaceKey()
	drawn := s.isShort() && slices.ContainsFunc(sellersMarkup, func(m string) bool { return hasMarkup(s.Answer, m) })
	sold := leftForMarketplace(s.cited, s.URL)
	if !says && !declares && !drawn && !sold {
		return ruling{}
	}
	dead := s.finding(link.DomainParked, s.headline())
	// What a front page says of its own domain needs no second opinion.
	if declares && s.isShort() && isFrontPage(s.URL) {
		return certain(dead)
	}
	otherwise := s.unconfirmed(drawn || declares && s.isShort() || says && s.isNotice())
	return ruling{otherwise, Serious, func(p pair) link.Finding {
		if sold && p.madeUpAnswer.URL.Domain() == s.URL.Domain() ||
			p.madeUpAnswer.succeeded() && (p.samePage() || declares && p.sameHeadlines()) {
			return dead
		}
		return s.ifStandIn(p, otherwise)
	}}
}

// offer matches the folded words that follow a domain's name when it is for sale.
var offer = memo.Regexp(`^(((is|may be) )?(available |a (\w+ ){1,3})?for sale|steht zum verkauf|is te koop|est à vendre|está (en|a la|à) ven[td]a|è in vendita|продается) `)

// sellsItself reports a text such as "example.org is for sale" about the cited or the final domain.
func (s *signs) sellsItself(text string) bool {
	if !strings.Contains(text, ".") {
		return false
	}
	text = strings.ToLower(text)
	for _, u := range [...]link.URL{s.cited, s.URL} {
		for _, after := range strings.Split(text, u.Domain())[1:] {
			if offer().MatchString(fold(after)[1:]) {
				return true
			}
		}
	}
	return false
}

// frontPage suspects a deep link that lands on a front page.
func (s *signs) frontPage() ruling {
	if s.cited == s.URL || isFrontPage(s.cited) || s.plain&anyMissing != 0 {
		return ruling{}
	}
	front := isFrontPage(s.URL)
	if !front && (!mayStandForFront(s.cited, s.URL) || s.notFound().applies()) {
		return ruling{}
	}
	unsure := s.finding(link.Suspect, "redirects to the front page")
	uncompared := unsure
	if !front {
		uncompared = s.alive()
	}
	return ruling{uncompared, Serious, func(p pair) link.Finding {
		switch {
		case !samePlace(s.URL, p.madeUpAnswer.URL) || !p.madeUpAnswer.succeeded():
			return s.ifStandIn(p, s.alive())
		case s.isShell():
			return unsure // The path may live on in a fragment or a query, for the script.
		case len(s.Page.Text) <= maxShort, s.barrier() != 0, s.Page.Password && s.isShort(), !front && !namesSection(s.URL):
			return unsure // Walls and outages send every path to one page too.
		}
		return s.finding(link.FrontPage, "")
	}}
}

// notFound suspects a "not found" page that is sent as a success.
func (s *signs) notFound() ruling {
	plain := s.plain&anyMissing != 0
	says := s.headlines&anyMissing != 0 || s.prose&pageMissing != 0 || s.opensWithMissing() ||
		s.prose&requestedPage != 0 && (s.isShort() || s.prose&missing != 0)
	inAddress := s.cited != s.URL && namesError(s.URL) && !namesError(s.cited)
	vague := s.plain&mishap != 0 && s.isShort()
	if !says && !inAddress && !vague {
		return ruling{}
	}
	firstSentence, _, _ := strings.Cut(s.Page.Prose, ". ")
	misfits := s.fit == differs && !isArticle(s.Page) && (plain || s.headlines&pageMissing != 0 || s.isShort() && s.saysMissing())
	evident := misfits || s.isShort() && (plain || inAddress) || plain && inAddress ||
		s.isNotice() && (vague || (s.headlines|s.prose)&(pageMissing|requestedPage) != 0 || plainTopics(firstSentence)&missing != 0)
	otherwise := s.unconfirmed(evident)
	switch {
	case namesError(s.cited) && !s.redirected:
		return certain(s.alive()) // The error page is what was cited.
	case isFrontPage(s.URL) && !evident && !plain:
		return ruling{} // Many hosts give their front page for a made-up path.
	case s.isShell() && !inAddress:
		return certain(otherwise) // No made-up path can show what a script will draw.
	}
	return ruling{otherwise, Serious, func(p pair) link.Finding {
		// Teasers and quotations may change from one request to the next.
		same := p.samePage() || plain && p.alike() || inAddress && samePlace(s.URL, p.madeUpAnswer.URL)
		switch {
		case same && s.saysMissing():
			return s.finding(link.Soft404, s.headline())
		case same, p.alike() && p.sharesNotice():
			return s.ifStandIn(p, s.unconfirmed(true))
		}
		return s.ifStandIn(p, otherwise)
	}}
}

// saysMissing reports words that make the page gone, and not just out of reach.
func (s *signs) saysMissing() bool {
	switch {
	case s.headlines&s.barrier() != 0:
		return false
	case s.plain&anyMissing != 0, s.headlines&pageMissing != 0:
		return true // whatever advice follows, such as to try again later
	case s.barrier() != 0, s.prose&(outage|upkeep) != 0:
		return false
	case s.Page.Mount && !s.isNotice():
		return false // The words may be in a template, which the script shows only when it is due.
	}
	return s.prose&pageMissing != 0 || s.prose&requestedPage != 0 && s.prose&missing != 0 ||
		s.headlines&missing != 0 && s.isShort() || s.opensWithMissing() || s.redirected && namesMissing(s.URL)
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
