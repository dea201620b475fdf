package github

import (
	"slices"
	"strconv"
	"strings"

	"github.com/holdfast/holdfast/internal/memo"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

const site = "https://github.com/"

// A kind is what a page shows.
type kind int

const (
	account kind = iota + 1
	repository
	issue // or a pull request
	commit
	file // or a folder
	archive
	release
	latestRelease
	asset
	gist
)

// A page is a URL on GitHub, taken apart.
type page struct {
	kind        kind
	owner, repo string // in lower case
	// names says which one: a number, a commit, a tag, a tag and an asset, or a
	// ref and a path. A ref or tag may itself take up several.
	names []string
	// tail is the URL after the repository's name, as cited.
	tail string
	// forbidden says that robots.txt keeps crawlers from the page.
	forbidden bool
}

var (
	ownerName  = memo.Regexp(`^\w[\w-]{0,38}$`)
	repoName   = memo.Regexp(`^[\w.-]{1,100}$`)
	commitName = memo.Regexp(`^([0-9a-fA-F]{4,64})(\.patch|\.diff)?$`)
	gistName   = memo.Regexp(`^([0-9a-f]{20,32}|\d+)$`)

	// reserved are the first segments that belong to GitHub and not to an account.
	reserved = strings.Fields(`about accelerator account advisories apps assets auth blog business careers case-studies
		codespaces collections contact copilot customer-stories customer-terms dashboard developer discussions downloads
		edu education enterprise enterprises events explore features gist git-guides github-copilot home images issues
		join login logout marketplace mcp mobile models new newsroom nonprofit notifications open-source organizations
		orgs pages partners personal plans premium-support press pricing pulls readme repos repositories resources roadmap
		search security services session sessions settings showcases signup site sitemap social-impact solutions spark
		sponsors stars team teams topics trending trust-center user-attachments users watching why-github`)

	// tabs are the pages that every repository has, and whether robots.txt forbids them.
	tabs = map[string]bool{
		"issues": false, "pulls": false, "releases": false, "commits": false,
		"branches": true, "tags": true, "forks": true, "stargazers": true, "watchers": true, "pulse": true,
	}
)

// parse returns a page of no kind for a URL that the API cannot answer for.
func parse(u link.URL) page {
	host := sources.Site(u)
	if host != "github.com" && host != "gist.github.com" {
		return page{}
	}
	path := sources.Segments(u)
	switch {
	case len(path) == 0 || !ownerName().MatchString(path[0]):
		return page{}
	case host == "gist.github.com":
		// A lone number may be a user's name.
		if id := path[len(path)-1]; gistName().MatchString(id) && (len(path) == 2 || len(path) == 1 && len(id) >= 20) {
			return page{kind: gist, names: []string{id}}
		}
		return page{}
	case slices.Contains(reserved, strings.ToLower(path[0])):
		return page{}
	case len(path) == 1:
		return page{kind: account, owner: strings.ToLower(path[0])}
	}
	repo, isClone := strings.CutSuffix(strings.ToLower(path[1]), ".git")
	if !repoName().MatchString(repo) || sources.IsDots(repo) || strings.HasSuffix(repo, ".wiki") || slices.ContainsFunc(path, sources.IsDots) {
		return page{}
	}
	p := page{kind: repository, forbidden: isClone}
	if len(path) > 2 {
		p = parseInRepository(path[2], path[3:])
		escaped, query, hasQuery := strings.Cut(u.RequestURI(), "?")
		p.tail = "/" + strings.Join(strings.FieldsFunc(escaped, func(r rune) bool { return r == '/' })[2:], "/")
		if hasQuery {
			p.tail += "?" + query
		}
	}
	p.owner, p.repo = strings.ToLower(path[0]), repo
	if isClone && p.tail == "" {
		p.tail = ".git"
	}
	return p
}

func parseInRepository(section string, rest []string) page {
	if len(rest) == 0 {
		if forbidden, ok := tabs[section]; ok {
			return page{kind: repository, forbidden: forbidden}
		}
		return page{}
	}
	switch section {
	case "issues", "pull":
		isTab := len(rest) == 2 && slices.Contains([]string{"files", "commits", "checks"}, rest[1])
		if number, err := strconv.ParseUint(rest[0], 10, 31); err == nil && (len(rest) == 1 || isTab) {
			return page{kind: issue, names: []string{strconv.FormatUint(number, 10)}}
		}
	case "commit":
		if sha := commitName().FindStringSubmatch(rest[0]); sha != nil && len(rest) == 1 {
			return page{kind: commit, names: sha[1:2]}
		}
	case "blob", "tree", "blame", "raw":
		return page{kind: file, names: rest, forbidden: section != "blob"}
	case "commits":
		// With more segments this may be the history of a file that is gone, which is still a page.
		if len(rest) == 1 {
			return page{kind: file, names: []string{strings.TrimSuffix(rest[0], ".atom")}, forbidden: true}
		}
	case "archive":
		ref := strings.Join(rest, "/")
		for _, suffix := range []string{".zip", ".tar.gz"} {
			if ref, ok := strings.CutSuffix(ref, suffix); ok && ref != "" {
				return page{kind: archive, names: []string{ref}, forbidden: true}
			}
		}
	case "releases":
		return parseRelease(rest[0], rest[1:])
	}
	return page{}
}

func parseRelease(section string, rest []string) page {
	switch {
	case section == "latest" && len(rest) == 0:
		return page{kind: latestRelease}
	case section == "latest" && len(rest) == 2 && rest[0] == "download":
		return page{kind: asset, names: rest[1:], forbidden: true}
	case section == "tag" && len(rest) > 0:
		return page{kind: release, names: []string{strings.Join(rest, "/")}}
	case section == "download" && len(rest) > 1:
		last := len(rest) - 1
		return page{kind: asset, names: []string{strings.Join(rest[:last], "/"), rest[last]}, forbidden: true}
	}
	return page{}
}

func (p page) fullName() string { return p.owner + "/" + p.repo }

// key keeps the tail, so that a moved link can keep it too.
func (p page) key() link.URL {
	switch p.kind {
	case gist:
		// Any user's name leads to the gist, and a short id needs one.
		if len(p.names[0]) < 20 {
			return link.URL("https://gist.github.com/anonymous/" + p.names[0])
		}
		return link.URL("https://gist.github.com/" + p.names[0])
	case account:
		return link.URL(site + p.owner)
	}
	return link.URL(site + p.fullName() + p.tail)
}

// movedTo returns p's address, given the API's address for it or for anything
// else in its repository. It returns "" if p has not moved.
func (p page) movedTo(current string) link.URL {
	ref, err := link.Parse(current)
	path := sources.Segments(ref.URL)
	if err != nil || sources.Site(ref.URL) != "github.com" || len(path) < 2 || p.repo == "" {
		return ""
	}
	name, tail := path[0]+"/"+path[1], p.tail
	if strings.EqualFold(name, p.fullName()) {
		return ""
	}
	// A transferred issue gets a new number.
	if p.kind == issue && len(path) > 3 && path[3] != p.names[0] {
		return ref.URL
	}
	return link.URL(site + sources.EscapePath(name) + tail)
}
