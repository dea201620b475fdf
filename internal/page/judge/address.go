package judge

import (
	"path"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/memo"
	"github.com/holdfast/holdfast/link"
)

var (
	// A front page may be under a language, as in /en/, /pt-br/ or /us/en/index.html.
	frontPath = memo.Regexp(`(?i)^(/intl)?(/[a-z]{2}([-_][a-z0-9]{2,4})?){0,2}` +
		`(/(index|default|home|homepage|start|main|welcome)(\.\w+)?){0,2}/?$`)
	// These parameters choose a page, so that /?p=12 is not the front page.
	pageQuery = memo.Regexp(`(?i)[?&](p|\w*_?id|page|post|title|article|story|topic|node)=[^&]`)
	errorPath = memo.Regexp(`(?i)[/=]((error|page)[-_]?)?(404|not[-_]?found|error|missing|oops)([-_]?(error|page|not[-_]?found))?(\.\w+)?/?($|[?&])`)
	// Of the error pages, these are for a missing page and no other error.
	missingPath = memo.Regexp(`(?i)404|not[-_]?found|missing`)
	sectionPath = memo.Regexp(`(?i)^/(blogs?|news|docs|wiki|forums?|shop|store|portal|site|web|wp|wordpress|cms)/?$`)
	gateHost    = memo.Regexp(`^(login|signin|auth|sso|idp?|accounts?|consent|guce)\.`)
	gatePath    = memo.Regexp(`(?i)[/=:](wp-|service|user|cookie[-_]?)?` +
		`(log[-_]?[io]n|sign[-_]?(in|on|up)|sso|saml2?|oauth2?|auth|authorize|authenticate|authwall|sessions?/new|(collect)?consent|cookiewall|paywall|subscribe|register)($|[/?&.;])`)
	returnQuery = memo.Regexp(`(?i)[?&](next|continue|\w*(return|redirect|callback)\w*|dest(ination)?|goto|service|samlrequest)=`)
)

func isFrontPage(u link.URL) bool {
	return frontPath().MatchString(u.Path()) && !pageQuery().MatchString(u.RequestURI())
}

// mayStandForFront reports whether a link that landed on u may have been sent to
// what serves the site as a front page, such as /blog/.
func mayStandForFront(cited, u link.URL) bool {
	from, to := strings.Trim(cited.Path(), "/"), strings.Trim(u.Path(), "/")
	shallower := strings.HasSuffix(u.Path(), "/") || strings.Contains(from, "/")
	// A page that kept its name has only moved, and a folder's index is that folder.
	kept := strings.TrimSuffix(to, path.Ext(to)) == strings.TrimSuffix(path.Base(from), path.Ext(from)) || frontPath().MatchString(strings.TrimPrefix(cited.Path(), "/"+to))
	return !strings.Contains(to, "/") && shallower && !kept && !pageQuery().MatchString(u.RequestURI())
}

func namesError(u link.URL) bool { return errorPath().MatchString(u.RequestURI()) }

func namesMissing(u link.URL) bool {
	return missingPath().MatchString(errorPath().FindString(u.RequestURI()))
}

// namesSection reports a folder in which many sites keep all of their pages.
func namesSection(u link.URL) bool { return sectionPath().MatchString(u.Path()) }

func namesGate(u link.URL) bool {
	return gateHost().MatchString(u.Host()) || gatePath().MatchString(u.RequestURI())
}

// carriesReturn reports whether u says where to go back to, as a login page's address does.
func carriesReturn(u link.URL) bool { return returnQuery().MatchString(u.RequestURI()) }

// samePlace disregards the scheme, "www.", a final slash and the query.
func samePlace(a, b link.URL) bool {
	return a == b || a.PaceKey() == b.PaceKey() && strings.TrimSuffix(a.Path(), "/") == strings.TrimSuffix(b.Path(), "/")
}

var marketplaces = []string{
	"afternic.com", "atom.com", "bodis.com", "brandbucket.com", "buydomains.com", "dan.com", "domainagents.com",
	"domainmarket.com", "dropcatch.com", "dynadot.com", "efty.com", "godaddy.com", "hugedomains.com",
	"namecheap.com", "parkingcrew.net", "sav.com", "sedo.com", "sedoparking.com", "spaceship.com",
	"squadhelp.com", "undeveloped.com", "uniregistry.com",
}

// leftForMarketplace reports a redirect from elsewhere to a seller of domains.
func leftForMarketplace(cited, final link.URL) bool {
	return cited != final && slices.Contains(marketplaces, final.Domain()) && !slices.Contains(marketplaces, cited.Domain())
}

// offeredForSale reports a redirect to a marketplace's page for the cited
// domain itself. A short link to any other page there is just a link.
func offeredForSale(cited link.URL, a *Answer) bool {
	if !leftForMarketplace(cited, a.URL) {
		return false
	}
	where := strings.ToLower(a.URL.RequestURI() + " " + a.Page.Title + " " + a.Page.Heading)
	return strings.Contains(where, cited.Domain()) && !strings.Contains(where, "utm_source="+cited.Domain())
}
