package github

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// An object is any REST resource. A folder is a list of them.
type object = sources.Raw[resource]

type resource struct {
	HTMLURL  string `json:"html_url"`
	Name     string `json:"name"`
	Private  *bool  `json:"private"`
	Comments int    `json:"comments"`
	// Encoding is "none" for a file too large to come with its content.
	Encoding  string     `json:"encoding"`
	Truncated bool       `json:"truncated"`
	Assets    []resource `json:"assets"`
}

// A problem is the body of an error.
type problem struct {
	Message string `json:"message"`
	Block   struct {
		Reason string `json:"reason"`
	} `json:"block"`
}

// problemOf is zero for a body of another shape.
func problemOf(resp *sources.Response) (p problem) {
	json.Unmarshal(resp.Body, &p)
	return p
}

type restClient struct {
	*source
	fetcher sources.Fetcher
}

func (c restClient) answer(ctx context.Context, p page, keep bool) (sources.Answer, error) {
	resp, err := c.find(ctx, p)
	if err != nil {
		return sources.Answer{}, err
	}
	if resp.Status != http.StatusOK {
		return judgeProblem(resp, p)
	}
	var subject object
	var entries []resource
	isFolder := p.inTree() && resp.Decode(&entries) == nil && len(entries) > 0
	if isFolder {
		subject = object{Fields: entries[0], JSON: resp.Body}
	} else if resp.Decode(&subject) != nil {
		return sources.Answer{}, resp.Unexpected()
	}
	if subject.Fields.HTMLURL == "" && subject.Fields.Name == "" {
		return sources.Answer{}, resp.Unexpected()
	}
	named := func(a resource) bool { return strings.EqualFold(a.Name, p.names[len(p.names)-1]) }
	if p.kind == asset && !slices.ContainsFunc(subject.Fields.Assets, named) {
		if subject.Fields.Assets == nil {
			return sources.Answer{}, resp.Unexpected()
		}
		return resp.Answer(link.NotFound, "the release has no such file"), nil
	}
	current, err := c.addressToday(ctx, p, resp, subject.Fields)
	if err != nil {
		return sources.Answer{}, err
	}
	answer := found(resp, p, current)
	if private := subject.Fields.Private; private != nil {
		answer.Private = *private
	}
	if keep {
		if answer.MovedTo != "" {
			// What lies under a transferred issue is not redirected.
			if moved := parse(answer.MovedTo); moved.kind == p.kind {
				p = moved
			}
		}
		answer.Private = answer.Private || subject.Fields.Private == nil && c.mayBePrivate(ctx, p)
		answer.Document, answer.Partial = c.document(ctx, p, subject)
	}
	return answer, nil
}

func judgeProblem(resp *sources.Response, p page) (sources.Answer, error) {
	switch problem := problemOf(resp); {
	case problem.Message == "":
	case !p.forbidden && siteMayDiffer(resp, p):
		return sources.Answer{Decline: true}, nil
	case resp.Status == http.StatusForbidden:
		return resp.Answer(link.Forbidden, problem.Message), nil
	case lacksRef(resp) && p.mayBeRenamed():
		return resp.Answer(link.APIUnclear, "no such branch, but the site may lead from its old name to a new one"), nil
	case resp.Status == http.StatusNotFound:
		return resp.Answer(link.NotFound, goneOrPrivate), nil
	case resp.Status == http.StatusGone:
		return resp.Answer(link.Deleted, problem.Message), nil
	case resp.Status == http.StatusUnprocessableEntity && strings.HasPrefix(problem.Message, noCommit):
		return resp.Answer(link.NotFound, "no such commit"), nil
	case resp.Status == http.StatusUnavailableForLegalReasons:
		return resp.Answer(link.LegalBlock, cmp.Or(problem.Block.Reason, problem.Message)), nil
	case resp.Status == http.StatusUnauthorized:
		return resp.Answer(link.NeedsToken, badToken), nil
	}
	return sources.Answer{}, resp.Unexpected()
}

// siteMayDiffer reports whether a visitor may get the page although the API gave a problem.
func siteMayDiffer(resp *sources.Response, p page) bool {
	switch resp.Status {
	case http.StatusForbidden:
		// A workflow's token is refused gists, and any token an organisation with an IP allow list.
		return true
	case http.StatusNotFound:
		// An account's name may be one of GitHub's own pages, an issue's number may
		// be a discussion's, and with no release the site shows the list.
		return p.kind == account || p.kind == issue || p.kind == latestRelease || lacksRef(resp) && p.mayBeRenamed()
	case http.StatusGone:
		// A repository that has turned its issues off may still have discussions.
		return strings.Contains(problemOf(resp).Message, "disabled")
	}
	return false
}

const noCommit = "No commit found"

func (p page) endpoint() string { return api + "repos/" + p.fullName() }

// find returns the response that tells whether p exists.
func (c restClient) find(ctx context.Context, p page) (*sources.Response, error) {
	address := p.endpoint()
	switch {
	case p.inTree():
		return c.findFile(ctx, p)
	case p.kind == account:
		address = api + "users/" + p.owner
	case p.kind == gist:
		address = api + "gists/" + p.names[0]
	case p.kind == issue:
		address += "/issues/" + p.names[0]
	case p.kind == commit:
		address += "/commits/" + p.names[0]
	case p.kind == latestRelease, p.kind == asset && len(p.names) == 1:
		address += "/releases/latest"
	case p.kind == release, p.kind == asset:
		address += "/releases/tags/" + sources.EscapePath(p.names[0])
	}
	resp, err := sources.Get(ctx, c.fetcher, address)
	if err != nil || p.kind != release || resp.Status != http.StatusNotFound {
		return resp, err
	}
	// A tag has a release's page even if no release was made of it.
	return sources.Get(ctx, c.fetcher, p.endpoint()+"/commits/tags/"+sources.EscapePath(p.names[0]))
}

// mayBePrivate reports whether p took the token to see. In doubt it says yes,
// which keeps a document out of exports.
func (c restClient) mayBePrivate(ctx context.Context, p page) bool {
	if c.token == "" || p.repo == "" {
		return false
	}
	repo, err := c.repository(ctx, p)
	return err != nil || repo.Private == nil || *repo.Private
}

// addressToday returns a page's address in p's repository, or "" if that has not moved.
func (c restClient) addressToday(ctx context.Context, p page, resp *sources.Response, subject resource) (string, error) {
	if !p.inTree() {
		return subject.HTMLURL, nil
	}
	// A submodule's address is in another repository, so a file's own proves nothing.
	if !resp.Moved {
		return "", nil
	}
	repo, err := c.repository(ctx, p)
	return repo.HTMLURL, err
}

func (c restClient) repository(ctx context.Context, p page) (resource, error) {
	return c.repositories.Get(p.fullName(), func() (repo resource, err error) {
		_, err = sources.GetJSON(ctx, c.fetcher, p.endpoint(), &repo)
		return repo, err
	})
}
