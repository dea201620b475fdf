package github

import (
	"context"
	"net/http"
	"net/url"
	"path"
	"strings"
	"unicode"

	"github.com/holdfast/holdfast/sources"
)

// maxRefSegments is the most segments that are tried as one ref.
const maxRefSegments = 8

// A place is a path in the tree of a branch, tag or commit. No ref is the default branch.
type place struct{ ref, path string }

// inTree reports whether p's names hold a ref.
func (p page) inTree() bool { return p.kind == file || p.kind == archive }

// places returns the ways to read p's names, since a URL does not show where a ref ends.
func (p page) places() []place {
	first := p.names[0]
	if p.kind == archive {
		// The site takes a last segment after the ref as the name of the download.
		if ref := path.Dir(first); ref != "." && ref != "refs/tags" && ref != "refs/heads" {
			return []place{{ref: first}, {ref: ref}}
		}
		return []place{{ref: first}}
	}
	longest := min(len(p.names), maxRefSegments)
	if first == "main" || first == "master" || first == "HEAD" || isHash(first) {
		longest = 1
	}
	var places []place
	for n := 1; n <= longest; n++ {
		places = append(places, place{strings.Join(p.names[:n], "/"), strings.Join(p.names[n:], "/")})
	}
	return places
}

func isHash(ref string) bool { return len(ref) == 40 && commitName().MatchString(ref) }

// mayBeRenamed reports whether p's ref may be a branch, whose pages the site keeps
// after a rename. One that begins like a version is taken for a tag.
func (p page) mayBeRenamed() bool {
	if p.kind != file {
		return false
	}
	isVersion := strings.IndexFunc(strings.TrimPrefix(p.names[0], "v"), unicode.IsDigit) == 0
	return !isVersion && !isHash(p.names[0])
}

// lacksRef reports whether the repository is there, and the ref is not.
func lacksRef(resp *sources.Response) bool {
	return resp.Status == http.StatusNotFound && strings.HasPrefix(problemOf(resp).Message, noCommit)
}

// findFile returns the contents of the first of p's places that exists. If none
// does, it returns a response that lacks a ref only if they all do.
func (c restClient) findFile(ctx context.Context, p page) (*sources.Response, error) {
	var absence *sources.Response
	places := p.places()
	for _, at := range places {
		resp, err := c.contents(ctx, p, at)
		if err != nil || resp.Status != http.StatusNotFound {
			return resp, err
		}
		if absence == nil || lacksRef(absence) {
			absence = resp
		}
	}
	if !lacksRef(absence) {
		return absence, nil
	}
	at := places[0]
	if at.ref == "master" {
		// Where there is no master, the site leads to the default branch.
		return c.contents(ctx, p, place{path: at.path})
	}
	// Of the API's routes, only this one follows a branch that was renamed.
	resp, err := sources.Get(ctx, c.fetcher, p.endpoint()+"/branches/"+sources.EscapePath(strings.TrimPrefix(at.ref, "refs/heads/")))
	if err != nil {
		return nil, err
	}
	var branch resource
	if resp.Decode(&branch) != nil || branch.Name == "" {
		return absence, nil
	}
	return c.contents(ctx, p, place{branch.Name, at.path})
}

func (c restClient) contents(ctx context.Context, p page, at place) (*sources.Response, error) {
	address := p.endpoint() + "/contents/" + sources.EscapePath(at.path)
	if at.ref != "" {
		address += "?ref=" + url.QueryEscape(at.ref)
	}
	return sources.Get(ctx, c.fetcher, address)
}
