package hackernews

import (
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/memo"
	"github.com/holdfast/holdfast/link"
)

// An Article is what the spellings of a page's address share, as in
// "example.org/2020/essay". It is a key to compare, not an address to ask.
type Article string

var (
	// mobileLabel is the "m" of m.example.org and of en.m.wikipedia.org.
	mobileLabel = memo.Regexp(`^([^.]+\.)?(?:m|mobile)\.([^.]+\..+)`)
	indexPage   = memo.Regexp(`/index\.(html?|php)/*$`)
	tracking    = memo.Regexp(`(?i)^(utm_\w+|mtm_\w+|mc_[ce]id|__?hs\w+|(fb|g|d|ms|y|tw)clid|[gw]braid|igshid|mkt_tok|_ga|_gl|ref_src|ref_url|smid|cmpid|ncid|guccounter)(=|$)`)
	// These names select content on some sites, so only a value that names a referrer counts.
	referrer = memo.Regexp(`(?i)^(ref|referrer|source|src|via)=(hn|hacker[-_]?news|news\.ycombinator\.com|rss|feed|twitter|reddit|producthunt|newsletter)$`)
)

// ArticleOf leaves out the scheme, "www." or "m.", a final slash or index.html,
// tracking parameters, the order of the other parameters, needless escapes, and
// a fragment unless it is a script's route.
func ArticleOf(ref link.Ref) Article {
	u := ref.URL
	key := mobileLabel().ReplaceAllString(u.PaceKey(), "$1$2")
	if port, has := strings.CutPrefix(u.Authority(), u.Host()+":"); has {
		key += ":" + port
	}
	key += plain(strings.TrimRight(indexPage().ReplaceAllString(u.Path(), ""), "/"))

	_, query, _ := strings.Cut(u.RequestURI(), "?")
	var params []string
	for param := range strings.SplitSeq(query, "&") {
		if param != "" && !tracking().MatchString(param) && !referrer().MatchString(param) {
			params = append(params, plain(param))
		}
	}
	if len(params) > 0 {
		slices.Sort(params)
		key += "?" + strings.Join(params, "&")
	}
	if route := strings.TrimRight(ref.Fragment, "/"); len(route) > 1 && strings.ContainsAny(route[:1], "!/") {
		key += "#" + plain(route)
	}
	return Article(key)
}

var delimiter = memo.Regexp(`(?i)%(2[356F]|3[DF])`)

// plain undoes escapes, but for those of the marks that divide an address.
func plain(escaped string) string {
	text := link.Unescape(delimiter().ReplaceAllStringFunc(escaped, func(escape string) string {
		return "%25" + strings.ToUpper(escape[1:])
	}))
	if strings.ToValidUTF8(text, "") != text {
		return escaped
	}
	return text
}

// Article returns the page that a story links to, or "" if it links to none.
func (it *Item) Article() Article {
	ref, err := link.Parse(it.URL)
	if err != nil {
		return ""
	}
	return ArticleOf(ref)
}

// Site returns the article's host, which is also the Article of the site's front page.
func (a Article) Site() Article {
	if end := strings.IndexAny(string(a), "/?#"); end >= 0 {
		return a[:end]
	}
	return a
}

// MayBe reports whether a can have moved to other, or have it as its canonical
// address. A site that names its front page for every article is not believed.
func (a Article) MayBe(other Article) bool { return other != other.Site() || a == a.Site() }
