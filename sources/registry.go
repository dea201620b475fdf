package sources

import (
	"strings"

	"github.com/holdfast/holdfast/link"
)

// A Registry is the sources in use. The first that knows a link gets it.
type Registry []Source

// Match returns the source that knows ref, or nil.
func (r Registry) Match(ref link.Ref) (Source, Target) {
	for _, source := range r {
		if target, ok := source.Match(ref); ok {
			return source, target
		}
	}
	return nil, Target{}
}

// Judge returns the [Judge] that knows u, or nil.
func (r Registry) Judge(u link.URL) Judge {
	for _, source := range r {
		judge, ok := source.(Judge)
		if !ok {
			continue
		}
		if _, knows := judge.Match(link.Ref{URL: u}); knows {
			return judge
		}
	}
	return nil
}

// Covers reports whether u is one of the API's addresses.
func (a API) Covers(u link.URL) bool {
	scheme, rest, wild := strings.Cut(a.Prefix, "*")
	if !wild {
		// Without the origin's end, "https://api.example" would cover "https://api.example.evil".
		return strings.HasPrefix(string(u), a.Prefix) && strings.HasPrefix(a.Prefix+"/", u.Origin()+"/")
	}
	suffix, path, _ := strings.Cut(rest, "/")
	return strings.HasPrefix(string(u), scheme) && strings.HasSuffix(u.Origin(), suffix) &&
		strings.HasPrefix(u.RequestURI(), "/"+path)
}

// Named returns the source of that name, or nil.
func (r Registry) Named(name string) Source {
	for _, source := range r {
		if source.Info().Name == name {
			return source
		}
	}
	return nil
}
