package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources/hackernews"
)

// A Selection says which items to collect: those of List, those of IDs, or else
// what search finds. The other fields narrow any of the three.
type Selection struct {
	List hackernews.List
	IDs  IDRange

	Query, User string
	// Domain is a pace key, and stands for the hosts below it too.
	Domain string
	// Since is included and Until is not. Either may be zero.
	Since, Until time.Time
	MinPoints    int
	// Types are, if none is given, stories, polls and jobs for a search, and otherwise all.
	Types []hackernews.Type

	// Comments takes each story's whole thread.
	Comments bool
}

// storyTypes are the items that start a thread.
var storyTypes = []hackernews.Type{hackernews.Story, hackernews.Poll, hackernews.Job}

// An IDRange includes both its ends. The zero value is no range.
type IDRange struct{ First, Last hackernews.ID }

// ParseIDRange reads "FIRST-LAST", or one id.
func ParseIDRange(text string) (IDRange, error) {
	first, last, isRange := strings.Cut(text, "-")
	if !isRange {
		last = first
	}
	from, fromErr := strconv.ParseUint(strings.TrimSpace(first), 10, 62)
	to, toErr := strconv.ParseUint(strings.TrimSpace(last), 10, 62)
	if fromErr != nil || toErr != nil || from == 0 || to < from {
		return IDRange{}, errors.New("want FIRST-LAST, such as 8863-9000, with the lower id first")
	}
	return IDRange{hackernews.ID(from), hackernews.ID(to)}, nil
}

func (r IDRange) String() string { return fmt.Sprintf("%d-%d", r.First, r.Last) }

func (s Selection) searches() bool { return s.List == "" && s.IDs == IDRange{} }

// Check says what is wrong with a selection, in the words of the command line.
func (s Selection) Check() error {
	switch {
	case s.searches() && s.Query+s.User+s.Domain == "" && s.Since.IsZero() && s.Until.IsZero() && s.MinPoints == 0:
		return errors.New("name a list, or give --query, --user, --domain, --since, --until, --min-points or --ids")
	case s.List != "" && !slices.Contains(hackernews.Lists(), s.List):
		return fmt.Errorf("%q is no list; the lists are %s", s.List, joined(hackernews.Lists(), ", "))
	case s.List != "" && s.IDs != IDRange{}:
		return errors.New("give a list or --ids, not both")
	case s.Query != "" && !s.searches():
		return errors.New("--query searches the whole site, so it goes with neither a list nor --ids")
	case len(s.Query) > hackernews.MaxQuery:
		return fmt.Errorf("--query: search takes %d bytes at most, and this has %d", hackernews.MaxQuery, len(s.Query))
	case s.User != "" && !hackernews.IsUserName(s.User):
		return fmt.Errorf("--user: %q is not a Hacker News user name", s.User)
	case !s.Until.IsZero() && !s.Since.Before(s.Until):
		return errors.New("--until is excluded, so it must be later than --since")
	case s.Comments && slices.Contains(s.Types, hackernews.Comment):
		return errors.New("--comments takes the threads of stories, so it does not go with --type comment")
	case (s.MinPoints > 0 || s.Domain != "") && slices.Equal(s.Types, []hackernews.Type{hackernews.Comment}):
		return errors.New("comments have neither points nor a link, so --type comment goes with neither --min-points nor --domain")
	}
	for _, kind := range s.Types {
		if kind != hackernews.Comment && !slices.Contains(storyTypes, kind) {
			return fmt.Errorf("--type: %q is not story, poll, job or comment", kind)
		}
	}
	return nil
}

// admits applies everything but Query, which only search can judge.
func (s Selection) admits(it hackernews.Item) bool {
	filter := saved.Filter{Since: s.Since, Until: s.Until}
	if s.Domain != "" {
		filter.Hosts = []string{s.Domain}
		if ref, err := link.Parse(it.URL); err != nil || !filter.Host(ref.URL) {
			return false
		}
	}
	return filter.Time(time.Unix(it.Time, 0)) && (s.MinPoints == 0 || it.Score >= s.MinPoints) &&
		(s.User == "" || it.By == s.User) && (len(s.Types) == 0 || slices.Contains(s.Types, it.Type))
}

// query is the search for the selection, at all times. It may find more than the selection admits.
func (s Selection) query() hackernews.Query {
	q := hackernews.Query{Text: cmp.Or(s.Query, s.Domain), InURL: s.Query == "" && s.Domain != "", Author: s.User}
	types := s.Types
	if len(types) == 0 {
		types = storyTypes
	}
	for _, kind := range types {
		q.Tags = append(q.Tags, hackernews.Tag(kind))
	}
	return q
}

// String returns the command that makes the selection.
func (s Selection) String() string {
	words := []string{"holdfast hn"}
	add := func(given bool, word ...string) {
		if given {
			words = append(words, word...)
		}
	}
	add(s.List != "", string(s.List))
	add(s.IDs != IDRange{}, "--ids", s.IDs.String())
	add(s.Query != "", "--query", "'"+strings.ReplaceAll(s.Query, "'", `'\''`)+"'")
	add(s.User != "", "--user", s.User)
	add(s.Domain != "", "--domain", s.Domain)
	add(!s.Since.IsZero(), "--since", stamp(s.Since.Unix()))
	add(!s.Until.IsZero(), "--until", stamp(s.Until.Unix()))
	add(s.MinPoints > 0, "--min-points", strconv.Itoa(s.MinPoints))
	add(len(s.Types) > 0, "--type", joined(s.Types, ","))
	add(s.Comments, "--comments")
	return strings.Join(words, " ")
}

func stamp(seconds int64) string { return time.Unix(seconds, 0).UTC().Format(time.RFC3339) }

func joined[T ~string](words []T, separator string) string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = string(word)
	}
	return strings.Join(texts, separator)
}
