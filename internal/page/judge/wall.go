package judge

import (
	"bytes"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/page/document"
)

// A signature matches an answer that has everything it names.
type signature struct {
	wall     string
	statuses []int
	header   string // in canonical case; with the value, unless that is empty
	value    string
	title    string // how the title starts
	text     string // in the visible text
	markup   string // in the body, but not in its visible text
	blank    bool   // the page has no visible text
}

var (
	forbidden = []int{403}
	refusing  = []int{401, 403, 405, 429, 503}
)

const cookieTest = "a cookie test"

// A vendor's name in Server, its cookies and its ordinary scripts come with good
// pages too, so none of them is here. Nor is Cloudflare's 1015, a throttle.
var signatures = []signature{
	{wall: "Cloudflare", header: "Cf-Mitigated", value: "challenge"},
	{wall: "Cloudflare", markup: "_cf_chl_opt"},
	{wall: "Cloudflare", title: "Just a moment", statuses: refusing},
	{wall: "Cloudflare", title: "Just a moment", markup: "/cdn-cgi/challenge-platform/"},
	{wall: "Cloudflare", title: "Just a moment", text: "Enable JavaScript and cookies"},
	{wall: "Cloudflare", title: "Just a moment", text: "Checking your browser"},
	{wall: "Cloudflare", title: "Attention Required!", statuses: forbidden},
	{wall: "Cloudflare", title: "Attention Required! | Cloudflare", text: "you have been blocked"},
	{wall: "Cloudflare", text: "error code: 1020", statuses: forbidden},
	{wall: "Cloudflare", text: "error code: 1010", statuses: forbidden},
	{wall: "AWS WAF", header: "X-Amzn-Waf-Action", value: "challenge"},
	{wall: "AWS WAF", header: "X-Amzn-Waf-Action", value: "captcha"},
	{wall: "Akamai", title: "Access Denied", text: "errors.edgesuite.net"},
	{wall: "Akamai", title: "Access Denied", header: "Server", value: "AkamaiGHost"},
	{wall: "Akamai", markup: "sec-if-cpt-container"},
	{wall: "Akamai", markup: "/_sec/verify?provider=interstitial"},
	{wall: "DataDome", header: "X-Dd-B", statuses: refusing},
	{wall: "DataDome", header: "X-Datadome-Cid", statuses: forbidden},
	{wall: "DataDome", markup: "captcha-delivery.com", statuses: refusing},
	{wall: "DataDome", markup: "captcha-delivery.com", text: "Please enable JS"},
	{wall: "Anubis", markup: `id="anubis_challenge"`},
	{wall: "Anubis", markup: "/.within.website/x/cmd/anubis/"},
	{wall: "Anubis", title: "Making sure you're not a bot!"},
	{wall: "LinkedIn", statuses: []int{999}},
	{wall: "Vercel", header: "X-Vercel-Mitigated", value: "challenge"},
	{wall: "Vercel", title: "Vercel Security Checkpoint"},
	{wall: "Imperva", text: "Incapsula incident ID"},
	{wall: "Imperva", markup: "/_Incapsula_Resource?CWUDNSAI"},
	{wall: "Imperva", markup: "/_Incapsula_Resource?SWJIYLWA", blank: true},
	{wall: "Imperva", markup: "content.incapsula.com/jsTest", blank: true},
	{wall: "Imperva", title: "Pardon Our Interruption", text: "you were a bot"},
	{wall: "PerimeterX", title: "Access to this page has been denied"},
	{wall: "PerimeterX", markup: "px-captcha", statuses: refusing},
	{wall: "Sucuri", title: "Sucuri WebSite Firewall", statuses: refusing},
	{wall: "Sucuri", markup: "sucuri_cloudproxy", blank: true},
	{wall: "DDoS-Guard", title: "DDoS-Guard", statuses: refusing},
	{wall: "F5", title: "Request Rejected", text: "Your support ID is"},
	{wall: "F5", markup: `onload="challenge()"`, blank: true},
	{wall: "Fastly", title: "Client Challenge", markup: "/_fs-ch-"},
	{wall: "SiteGround", header: "Sg-Captcha", value: "challenge"},
	{wall: "Amazon", markup: "/errors/validateCaptcha"},
	{wall: "Amazon", markup: "To discuss automated access", statuses: refusing},
	{wall: "Distil", markup: "/distil_r_captcha.html", blank: true},
	{wall: "Imunify360", markup: "wsidchk"},
	{wall: "Imunify360", title: "One moment, please...", text: "request is being verified"},
	{wall: cookieTest, markup: "slowAES", blank: true},
	{wall: cookieTest, title: "Client Validation", blank: true},
	{wall: cookieTest, text: "ookies must be enabled", statuses: []int{203}},
}

const (
	// maxWallText is more than a wall has to say. A success with more is an article about one.
	maxWallText = 2000
	// wallSearch is how much of a body is searched for markup. A success with more is a real page.
	wallSearch = 128 << 10
)

// Wall names the bot wall that an answer comes from, whatever its status.
func Wall(a *Answer) (name string, ok bool) {
	a.searched.Do(func() { a.wall = findWall(a) })
	return a.wall, a.wall != ""
}

func findWall(a *Answer) string {
	readable := !a.succeeded() || a.Page.Kind == document.HTML && len(a.Page.Text) <= maxWallText
	for i := range signatures {
		if s := &signatures[i]; s.matchesHead(a) && s.matchesPage(a, readable) {
			return s.wall
		}
	}
	if isCookieChallenge(a) {
		return cookieTest
	}
	return ""
}

func (s *signature) matchesHead(a *Answer) bool {
	if s.statuses != nil && !slices.Contains(s.statuses, a.Status) {
		return false
	}
	return s.header == "" || slices.ContainsFunc(a.Header[s.header], func(value string) bool {
		return s.value == "" || strings.EqualFold(value, s.value)
	})
}

func (s *signature) matchesPage(a *Answer, readable bool) bool {
	if s.title == "" && s.text == "" && s.markup == "" {
		return true
	}
	// A shell is blank too, and may carry a vendor's ordinary script.
	if s.blank && (a.Page.Text != "" || a.Page.Mount) {
		return false
	}
	return readable && strings.HasPrefix(a.Page.Title, s.title) && strings.Contains(a.Page.Text, s.text) &&
		(s.markup == "" || hasMarkup(a, s.markup))
}

// hasMarkup reports whether the page uses a piece of markup, and does not just quote it.
func hasMarkup(a *Answer, markup string) bool {
	if a.succeeded() && len(a.Body) > wallSearch {
		return false
	}
	return bytes.Contains(a.Body[:min(len(a.Body), wallSearch)], []byte(markup)) && !strings.Contains(a.Page.Text, markup)
}

// SendsChallengeAs429 reports whether a wall sends its challenge as a 429, which is then no rate limit.
func SendsChallengeAs429(wall string) bool { return wall == "Vercel" }
