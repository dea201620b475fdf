package dataset

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/job/confidential"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources/hackernews"
)

// A Selection says which items to collect: those of List, those of IDs, the new
// ones, or else what search finds. The other fields narrow any of the four.
type Selection struct {
	List hackernews.List
	IDs  IDRange
	// Following selects items as they are posted; see [Job.Follow].
	Following bool

	Query, User string
	// Domain is a pace key, and stands for the hosts below it too.
	Domain string
	// About is a page that the stories link to. A front page stands for its whole site.
	About hackernews.Article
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

func (r IDRange) firstBatch() []hackernews.ID {
	ids := make([]hackernews.ID, min(batchItems, r.Last-r.First+1))
	for i := range ids {
		ids[i] = r.First + hackernews.ID(i)
	}
	return ids
}

// ParseAbout reads the address of a page or a site, with or without its scheme.
func ParseAbout(text string) (hackernews.Article, error) {
	text = strings.TrimSpace(text)
	if !hasScheme.MatchString(text) {
		text = "https://" + text
	}
	ref, err := link.Parse(text)
	if err != nil {
		return "", errors.New("want the address of a page or a site, such as example.org/essay")
	}
	if ref.User != nil || ref.URL.HasSecret() || confidential.IsPrivateAsWritten(ref.URL) {
		return "", errors.New("that address seems to be private, and a search would tell it to Algolia")
	}
	return hackernews.ArticleOf(ref), nil
}

var hasScheme = regexp.MustCompile(`^[a-zA-Z]+:[^0-9]`)

func (s Selection) searches() bool { return s.List == "" && s.IDs == IDRange{} && !s.Following }

// Check says what is wrong with a selection, in the words of the command line.
func (s Selection) Check() error {
	switch {
	case s.searches() && s.Query+s.User+s.Domain == "" && s.About == "" && s.Since.IsZero() && s.Until.IsZero() && s.MinPoints == 0:
		return errors.New("name a list, or give --query, --about, --user, --domain, --since, --until, --min-points, --ids or --follow")
	case s.List != "" && !slices.Contains(hackernews.Lists(), s.List):
		return fmt.Errorf("%q is no list; the lists are %s", s.List, joined(hackernews.Lists(), ", "))
	case s.List != "" && s.IDs != IDRange{}:
		return errors.New("give a list or --ids, not both")
	case s.Following && (s.List != "" || s.IDs != IDRange{} || s.Query != "" || !s.Since.IsZero() || !s.Until.IsZero()):
		return errors.New("--follow takes what is new, so it goes with no list, --ids, --query, --since or --until")
	case s.Following && (s.MinPoints > 0 || s.Comments):
		return errors.New("--follow takes each item when it is posted, before it has points or replies, so it goes with neither --min-points nor --comments")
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
	case (s.MinPoints > 0 || s.Domain != "" || s.About != "") && slices.Equal(s.Types, []hackernews.Type{hackernews.Comment}):
		return errors.New("comments have neither points nor a link, so --type comment goes with no --min-points, --domain or --about")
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
	if s.About != "" && s.About != it.Article() && s.About != it.Article().Site() {
		return false
	}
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

// queries are the searches for the selection, at all times. They may find more than it admits.
func (s Selection) queries() []hackernews.Query {
	queries := []hackernews.Query{{Text: s.Query}}
	if s.Query == "" && s.About != "" {
		queries = s.About.Queries()
	} else if s.Query == "" && s.Domain != "" {
		queries = []hackernews.Query{{Text: s.Domain, InURL: true}}
	}
	types := s.Types
	if len(types) == 0 {
		types = storyTypes
	}
	tags := make([]hackernews.Tag, len(types))
	for i, kind := range types {
		tags[i] = hackernews.Tag(kind)
	}
	for i := range queries {
		queries[i].Author, queries[i].Tags = s.User, tags
	}
	return queries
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
	add(s.Following, "--follow")
	add(s.Query != "", "--query", quoted(s.Query))
	add(s.About != "", "--about", quoted(string(s.About)))
	add(s.User != "", "--user", s.User)
	add(s.Domain != "", "--domain", s.Domain)
	add(!s.Since.IsZero(), "--since", stamp(s.Since.Unix()))
	add(!s.Until.IsZero(), "--until", stamp(s.Until.Unix()))
	add(s.MinPoints > 0, "--min-points", strconv.Itoa(s.MinPoints))
	add(len(s.Types) > 0, "--type", joined(s.Types, ","))
	add(s.Comments, "--comments")
	return strings.Join(words, " ")
}

func quoted(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func stamp(seconds int64) string { return time.Unix(seconds, 0).UTC().Format(time.RFC3339) }

func joined[T ~string](words []T, separator string) string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = string(word)
	}
	return strings.Join(texts, separator)
}
