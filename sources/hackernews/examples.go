package hackernews

import "github.com/holdfast/holdfast/sources"

// Examples implements [sources.Exemplifier].
func (*Source) Examples() []sources.Example {
	return append(sources.Pair(site+"/item?id=8863", site+"/item?id=9000000000"),
		sources.Pair(site+"/user?id=pg", site+"/user?id=holdfast_never0")...)
}
