// Package all lists the built-in sources.
package all

import (
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/sources"
	"github.com/holdfast/holdfast/sources/arxiv"
	"github.com/holdfast/holdfast/sources/bluesky"
	"github.com/holdfast/holdfast/sources/discourse"
	"github.com/holdfast/holdfast/sources/doi"
	"github.com/holdfast/holdfast/sources/github"
	"github.com/holdfast/holdfast/sources/hackernews"
	"github.com/holdfast/holdfast/sources/mastodon"
	"github.com/holdfast/holdfast/sources/pubmed"
	"github.com/holdfast/holdfast/sources/stackexchange"
	"github.com/holdfast/holdfast/sources/wayback"
	"github.com/holdfast/holdfast/sources/wikipedia"
	"github.com/holdfast/holdfast/sources/x"
	"github.com/holdfast/holdfast/sources/youtube"
)

// Options configures the sources. The zero value turns all on, without credentials.
type Options struct {
	Contact          string // as sent in the user agent; some APIs allow more with one
	GitHubToken      string
	StackExchangeKey string
	YouTubeKey       string
	Off              []string // names of sources to leave out
	// Declared sources go before the built-in ones. Off may name them too.
	Declared []sources.Source
}

// New returns fresh sources, for one run.
func New(opts Options) (sources.Registry, error) {
	registry := slices.Concat(opts.Declared, sources.Registry{
		hackernews.New(),
		stackexchange.New(strings.TrimSpace(opts.StackExchangeKey)),
		github.New(strings.TrimSpace(opts.GitHubToken)),
		doi.New(opts.Contact),
		arxiv.New(),
		wikipedia.New(opts.Contact),
		youtube.New(strings.TrimSpace(opts.YouTubeKey)),
		bluesky.New(),
		pubmed.New(),
		x.New(),
		wayback.New(),
		// Last, as they take any host.
		mastodon.New(),
		discourse.New(),
	})
	var names []string
	for _, source := range registry {
		name := source.Info().Name
		if slices.Contains(names, name) {
			return nil, fmt.Errorf("two sources are named %q; give the declared one another name", name)
		}
		names = append(names, name)
	}
	off := map[string]bool{}
	for _, typed := range opts.Off {
		name := strings.ToLower(strings.TrimSpace(typed))
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("no source is named %q; the sources are %s", typed, strings.Join(names, ", "))
		}
		off[name] = true
	}
	return slices.DeleteFunc(registry, func(source sources.Source) bool { return off[source.Info().Name] }), nil
}
