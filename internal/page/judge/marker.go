package judge

import (
	"strings"

	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/link"
)

// A marker knows a page that a registrar, a host or a server puts in a site's place.
// Unlike a comparison with a made-up path, it works for a link to the front page too.
type marker struct {
	reason link.Reason
	// title is the whole title in lower case, with "@" for the domain's name and "*" for any words.
	title  string
	markup string
}

var markers = []marker{
	{link.DomainParked, "*| network solutions", "js/ns.js"},
	{link.DomainParked, "parked at loopia", ""},
	{link.DomainParked, "@ is coming soon", "hover.com"},
	{link.DomainParked, "domain registered at safenames", ""},
	{link.DomainParked, "*", "homeads.home.pl"},
	{link.DomainParked, "domain details page", "cdn.sedo.com/c7r/domain-details/"},
	{link.DomainParked, "parked domain name on hostinger*", ""},

	// These may be put right in a day, so they are no proof.
	{link.Suspect, "@ is coming soon", ""},
	{link.Suspect, "@", "eurodns.com"},
	{link.Suspect, "@", "/js/fingerprint/iife.min.js"},
	{link.Suspect, "loading...", "&sid="},
	{link.Suspect, "account suspended", ""},
	{link.Suspect, "*", "/cgi-sys/suspendedpage.cgi"},
	{link.Suspect, "welcome to nginx!", ""},
	{link.Suspect, "apache2 *default page: it works", ""},
	{link.Suspect, "iis*", "iisstart.png"},
	{link.Suspect, "*домен не прописан*", ""},
	{link.Suspect, "*coming soon", "mojomarketplace.com"},
	{link.Suspect, "@*忍者ホームページ*", ""},

	{link.Login, "cookies op @*", ""},
}

// marked recognises a page by a marker.
func (s *signs) marked() ruling {
	if s.Page.Kind != document.HTML || s.fit == vouches {
		return ruling{}
	}
	title := strings.TrimPrefix(strings.ToLower(s.Page.Title), "www.")
	title = strings.ReplaceAll(title, s.URL.PaceKey(), "@")
	for _, m := range markers {
		// Where any site may have the title, a long text makes the markup a mere mention.
		if (m.title == "@" || m.title == "*") && len(s.Page.Prose) > maxWallText {
			continue
		}
		if matchesPattern(title, m.title) && (m.markup == "" || hasMarkup(s.Answer, m.markup)) {
			return certain(s.finding(m.reason, s.headline()))
		}
	}
	return ruling{}
}

// matchesPattern reports whether text is pattern, in which "*" stands for any bytes.
func matchesPattern(text, pattern string) bool {
	first, rest, wild := strings.Cut(pattern, "*")
	if !wild {
		return text == pattern
	}
	text, ok := strings.CutPrefix(text, first)
	for ok {
		var piece string
		piece, rest, wild = strings.Cut(rest, "*")
		if !wild {
			return strings.HasSuffix(text, piece)
		}
		_, text, ok = strings.Cut(text, piece)
	}
	return false
}
