package hackernews

import (
	"strconv"
	"strings"

	"github.com/holdfast/holdfast/internal/memo"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

var userName = memo.Regexp(`^[\w-]{1,64}$`)

// IsUserName reports whether an account could have this name.
func IsUserName(name string) bool { return userName().MatchString(name) }

// listPages holds each list's page, with the search that comes nearest to it.
var listPages = map[string]struct {
	list List
	tag  Tag
}{
	"/news":   {TopStories, FrontPage},
	"/newest": {NewStories, Tag(Story)},
	"/best":   {BestStories, FrontPage},
	"/ask":    {AskStories, AskHN},
	"/show":   {ShowStories, ShowHN},
	"/jobs":   {JobStories, Tag(Job)},
}

// Match implements [sources.Source].
func (s *Source) Match(ref link.Ref) (sources.Target, bool) {
	var target sources.Target
	switch sources.Site(ref.URL) {
	case "news.ycombinator.com":
		target = matchSite(ref.URL)
	case "hn.algolia.com":
		if path := sources.Segments(ref.URL); len(path) >= 2 && path[0] == "story" && parseID(path[1]) > 0 {
			target.Key = parseID(path[1]).URL()
		}
	}
	return target, target.Key != ""
}

func matchSite(u link.URL) (target sources.Target) {
	id := strings.TrimSpace(u.Query().Get("id"))
	switch path := u.Path(); path {
	case "/item", "/latest", "/context", "/reply":
		// Only the site knows what it makes of a number with something stuck to it.
		if digits := strings.Trim(id, "0123456789"); digits == "" || strings.HasPrefix(id, digits) {
			target.Key = parseID(id).URL()
		}
	case "/favorites":
		path = "/user"
		fallthrough
	case "/user", "/submitted", "/threads":
		if IsUserName(id) {
			target.Key = link.URL(site + path + "?id=" + id)
		}
	case "/vote", "/flag", "/fave", "/hide", "/collapse", "/submitlink", "/x", "/r", "/login", "/logout":
		target = sources.Target{Key: u, Skip: link.Action}
	case "/":
		path = "/news"
		fallthrough
	default:
		if _, ok := listPages[path]; ok {
			target.Key = link.URL(site + path)
		}
	}
	return target
}

// parseID returns 0, which no item has, for anything but a positive number.
func parseID(text string) ID {
	id, err := strconv.ParseUint(text, 10, 63)
	if err != nil {
		return 0
	}
	return ID(id)
}
