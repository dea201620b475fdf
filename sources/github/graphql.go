package github

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

const graphQL = api + "graphql"

// A graphQuery has an alias for each page. Text from URLs is only ever a variable.
type graphQuery struct {
	declarations, fields []string
	variables            map[string]string
}

func (q *graphQuery) variable(value string) string {
	name := fmt.Sprint("v", len(q.variables))
	q.variables[name] = value
	q.declarations = append(q.declarations, "$"+name+":String!")
	return "$" + name
}

func (q *graphQuery) add(alias string, p page) {
	var inner string
	switch p.kind {
	case gist, asset:
		return
	case account:
		q.fields = append(q.fields, fmt.Sprintf("%s:repositoryOwner(login:%s){url}", alias, q.variable(p.owner)))
		return
	case issue:
		inner = "issueOrPullRequest(number:" + p.names[0] + "){__typename}" // digits, by parse
	case commit:
		inner = "object(expression:" + q.variable(p.names[0]) + "){oid}"
	case file, archive:
		inner = "object(expression:" + q.variable(p.names[0]+":"+strings.Join(p.names[1:], "/")) + "){oid}"
	case release:
		inner = "release(tagName:" + q.variable(p.names[0]) + "){url}"
	case latestRelease:
		inner = "latestRelease{url}"
	}
	q.fields = append(q.fields, fmt.Sprintf("%s:repository(owner:%s,name:%s){url isPrivate %s}",
		alias, q.variable(p.owner), q.variable(p.repo), inner))
}

func (q *graphQuery) body() []byte {
	return sources.Document(struct {
		Query     string            `json:"query"`
		Variables map[string]string `json:"variables"`
	}{"query(" + strings.Join(q.declarations, ",") + "){" + strings.Join(q.fields, " ") + "}", q.variables})
}

type graphReply struct {
	Data   map[string]*graphNode `json:"data"`
	Errors []graphError          `json:"errors"`
}

type graphNode struct {
	URL           string    `json:"url"`
	IsPrivate     bool      `json:"isPrivate"`
	Issue         *struct{} `json:"issueOrPullRequest"`
	Object        *struct{} `json:"object"`
	Release       *struct{} `json:"release"`
	LatestRelease *struct{} `json:"latestRelease"`
}

// has reports whether the node holds what was asked for p.
func (n *graphNode) has(p page) bool {
	return n != nil && n.URL != "" && (p.kind == account || p.kind == repository ||
		n.Issue != nil || n.Object != nil || n.Release != nil || n.LatestRelease != nil)
}

type graphError struct {
	Type string            `json:"type"`
	Path []json.RawMessage `json:"path"`
}

func (r *graphReply) notFound(alias string) bool {
	return slices.ContainsFunc(r.Errors, func(e graphError) bool {
		return e.Type == "NOT_FOUND" && len(e.Path) == 1 && string(e.Path[0]) == `"`+alias+`"`
	})
}

// askGraph returns the answers that GraphQL is sure of. It is not sure of an
// absence inside a repository: an issue may be transferred, or a ref hold a slash.
func askGraph(ctx context.Context, f sources.Fetcher, keys []link.URL) (map[link.URL]sources.Answer, error) {
	alias := func(i int) string { return fmt.Sprint("a", i) }
	query := graphQuery{variables: map[string]string{}}
	for i, key := range keys {
		query.add(alias(i), parse(key))
	}
	if len(query.fields) == 0 {
		return nil, nil
	}
	resp, err := f.Fetch(ctx, sources.Request{URL: graphQL, Header: http.Header{"Content-Type": {"application/json"}}, Body: query.body()})
	if err != nil {
		if sources.Reason(err) == link.Timeout {
			return nil, nil // a heavy query; REST's are light
		}
		return nil, err
	}
	if resp.Status == http.StatusUnauthorized {
		return nil, resp.Fail(link.NeedsToken, badToken)
	}
	var reply graphReply
	if resp.Decode(&reply) != nil {
		return nil, nil
	}
	settled := map[link.URL]sources.Answer{}
	for i, key := range keys {
		switch p, node := parse(key), reply.Data[alias(i)]; {
		case node.has(p):
			answer := found(resp, p, node.URL)
			answer.Private = node.IsPrivate
			settled[key] = answer
		case node == nil && p.kind != account && reply.notFound(alias(i)):
			settled[key] = resp.Answer(link.NotFound, goneOrPrivate)
		}
	}
	return settled, nil
}
