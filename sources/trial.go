package sources

import (
	"context"
	"slices"

	"github.com/holdfast/holdfast/link"
)

// An Exemplifier is a Source that can be tried against its live service.
type Exemplifier interface {
	// Examples returns links that the source takes as it is configured now: for
	// each way in which it asks, one that has long existed and one that never has.
	Examples() []Example
}

// An Example is a link whose fate is known.
type Example struct {
	URL    string
	Exists bool
}

// Pair returns the examples for a link that has long existed and one that never has.
func Pair(exists, never string) []Example { return []Example{{exists, true}, {never, false}} }

// Lookup answers urls in batches, as the engine does, but with no store and one
// batch at a time. A URL that source does not know is declined.
func Lookup(ctx context.Context, source Source, f Fetcher, keep bool, urls ...string) []Answer {
	keys := make([]link.URL, len(urls))
	groups := map[string][]link.URL{}
	byKey := map[link.URL]Answer{"": {Decline: true}}
	for i, url := range urls {
		ref, err := link.Parse(url)
		if err != nil {
			continue
		}
		target, _ := source.Match(ref)
		keys[i] = target.Key
		if _, seen := byKey[target.Key]; seen {
			continue
		}
		byKey[target.Key] = Answer{Finding: link.Because(target.Skip, "")}
		if target.Skip == "" {
			groups[target.Group] = append(groups[target.Group], target.Key)
		}
	}
	for group, members := range groups {
		for batch := range slices.Chunk(members, max(source.Info().BatchSize, 1)) {
			answers, err := source.Resolve(ctx, f, Batch{Group: group, Keys: batch, Keep: keep})
			if err != nil {
				answers = slices.Repeat([]Answer{Failed(err)}, len(batch))
			}
			for i, key := range batch {
				byKey[key] = answers[i]
			}
		}
	}
	answers := make([]Answer, len(urls))
	for i, key := range keys {
		answers[i] = byKey[key]
	}
	return answers
}
