package sources

import (
	"fmt"
	"time"

	"github.com/holdfast/holdfast/link"
)

// A Keyed source is faster with a key, a token or a contact that the user can give it.
type Keyed interface {
	// Saving returns the time that the key would save on one link: zero if the
	// link is another site's, or the source has a key that works.
	Saving(u link.URL) time.Duration
	// Remedy says what the user can do, as in "set GITHUB_TOKEN".
	Remedy() string
}

// worthAHint is the least saving that is worth a user's trouble.
const worthAHint = 2 * time.Minute

// Savings adds up the time that keys would have saved a run. It is not safe for concurrent use.
type Savings struct{ tallies []savingsTally }

type savingsTally struct {
	Keyed
	name  string
	saved time.Duration
}

// NewSavings returns the savings of no links yet.
func NewSavings(r Registry) *Savings {
	s := &Savings{}
	for _, source := range r {
		if keyed, ok := source.(Keyed); ok {
			s.tallies = append(s.tallies, savingsTally{Keyed: keyed, name: source.Info().Name})
		}
	}
	return s
}

// Add counts a link that the run asked about, or ran out of time for.
func (s *Savings) Add(cited string) {
	ref, err := link.Parse(cited)
	if err != nil {
		return
	}
	for i := range s.tallies {
		s.tallies[i].saved += s.tallies[i].Saving(ref.URL)
	}
}

// Hints returns a sentence for each key that would save minutes.
func (s *Savings) Hints() []string {
	var hints []string
	for _, t := range s.tallies {
		if t.saved >= worthAHint {
			hints = append(hints, fmt.Sprintf("To save about %.0f minutes on the %s links, %s.", t.saved.Minutes(), t.name, t.Remedy()))
		}
	}
	return hints
}
