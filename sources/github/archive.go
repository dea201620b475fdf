package github

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/holdfast/holdfast/sources"
)

// omitted holds the members that carry a token or tell of its owner's rights,
// then the counters that would make every capture differ from the last.
var omitted = strings.Fields(`temp_clone_token download_url permissions security_and_analysis
	plan private_gists total_private_repos owned_private_repos disk_usage collaborators two_factor_authentication
	stargazers_count watchers watchers_count subscribers_count forks forks_count network_count download_count followers following`)

const (
	commentsPerPage = 100
	maxCommentPages = 30 // GitHub locks an issue at 2,500 comments
)

// document returns the resource, with a repository's README or an issue's comments.
func (c restClient) document(ctx context.Context, p page, subject object) (document []byte, partial bool) {
	parts := struct {
		Resource object   `json:"resource"`
		Readme   *object  `json:"readme,omitempty"`
		Comments []object `json:"comments,omitempty"`
	}{Resource: subject}
	partial = subject.Fields.Encoding == "none" || subject.Fields.Truncated
	switch {
	case p.kind == repository:
		resp, err := sources.GetJSON(ctx, c.fetcher, p.endpoint()+"/readme", &parts.Readme)
		partial = err != nil && (resp == nil || resp.Status != http.StatusNotFound)
	case p.kind == issue && subject.Fields.Comments > 0:
		parts.Comments, partial = c.comments(ctx, p)
	}
	return sources.Document(parts, omitted...), partial
}

func (c restClient) comments(ctx context.Context, p page) (all []object, partial bool) {
	for number := 1; number <= maxCommentPages; number++ {
		var comments []object
		address := fmt.Sprintf("%s/issues/%s/comments?per_page=%d&page=%d", p.endpoint(), p.names[0], commentsPerPage, number)
		if _, err := sources.GetJSON(ctx, c.fetcher, address, &comments); err != nil {
			break
		}
		if all = append(all, comments...); len(comments) < commentsPerPage {
			return all, false
		}
	}
	return all, true
}
