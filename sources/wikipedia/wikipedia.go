// Package wikipedia answers for pages of Wikipedia and the other Wikimedia wikis, fifty to a request.
package wikipedia

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

const (
	batchSize = 50
	// minBatch is the fewest pages of a sister wiki that are worth one of the few
	// calls allowed without a contact. The pages themselves tell the truth.
	minBatch = 10
	// maxTitle is in bytes: MediaWiki's 255, and room for a namespace.
	maxTitle = 400
	// maxTitleList keeps a request's URL under the servers' 8 KiB.
	maxTitleList = 7000
)

type source struct{ hasContact bool }

// New returns the source. Wikimedia allows far more to a user agent that has a contact.
func New(contact string) sources.Source { return source{contact != ""} }

func (s source) Info() sources.Info {
	apis := apisWithout
	if s.hasContact {
		apis = apisWithContact
	}
	return sources.Info{Name: "wikipedia", Links: "pages of Wikipedia and the other Wikimedia wikis", BatchSize: batchSize, KeepPage: true, APIs: apis}
}

func (source) Examples() []sources.Example {
	return sources.Pair("https://en.wikipedia.org/wiki/Hyperlink", "https://en.wikipedia.org/wiki/Holdfast_never_existed_0123456789")
}

// Saving implements [sources.Keyed].
func (s source) Saving(u link.URL) time.Duration {
	if s.hasContact || wikiOf(u) == "" {
		return 0
	}
	return time.Minute / callsWithout / batchSize
}

// Remedy implements [sources.Keyed].
func (source) Remedy() string { return "give --contact" }

func titleOf(u link.URL) string { return link.Unescape(strings.TrimPrefix(u.Path(), "/wiki/")) }

func (source) Match(ref link.Ref) (sources.Target, bool) {
	if !strings.HasPrefix(ref.URL.Path(), "/wiki/") {
		return sources.Target{}, false
	}
	host := wikiOf(ref.URL)
	title := strings.Trim(strings.ReplaceAll(titleOf(ref.URL), " ", "_"), "_")
	// These parameters show something other than the title's article, and the site
	// reads a title that is not UTF-8 in the wiki's old encoding.
	if host == "" || slices.ContainsFunc([]string{"oldid", "diff", "curid", "title", "action", "search"}, ref.URL.Query().Has) ||
		title == "" || len(title) > maxTitle || sources.IsDots(title) || !utf8.ValidString(title) || strings.ContainsFunc(title, unicode.IsControl) {
		return sources.Target{}, false
	}
	origin := "https://" + host
	key := link.URL(origin + "/wiki/" + readable.Replace(sources.EscapePath(title)))
	// A book is a folder of pages, which an encyclopedia's article is not.
	return sources.Target{Key: key, Group: origin, Crawlable: isSister(origin)}, true
}

// readable spells a key as the site spells its own links.
var readable = strings.NewReplacer("%28", "(", "%29", ")", "%2C", ",", "%3B", ";", "%21", "!", "%2A", "*", "&", "%26", "+", "%2B", "=", "%3D")

func (s source) Resolve(ctx context.Context, f sources.Fetcher, batch sources.Batch) ([]sources.Answer, error) {
	if !s.hasContact && len(batch.Keys) < minBatch && isSister(batch.Group) {
		return batch.Decline(), nil
	}
	answers := map[string]sources.Answer{}
	var chunks [][]string
	size := maxTitleList
	for _, key := range batch.Keys {
		title := titleOf(key)
		if strings.Contains(title, "|") { // the API's separator
			answers[title] = sources.Answer{Finding: link.Because(link.NotFound, "no title can hold a |")}
			continue
		}
		cost := len(url.QueryEscape(title + "|"))
		if size += cost; size > maxTitleList {
			chunks, size = append(chunks, nil), cost
		}
		chunks[len(chunks)-1] = append(chunks[len(chunks)-1], title)
	}
	for _, titles := range chunks {
		ask := func(titles []string) ([]sources.Answer, error) { return query(ctx, f, batch, titles) }
		for i, answer := range sources.Isolate(titles, ask) {
			answers[titles[i]] = answer
		}
	}
	return sources.Each(batch, func(key link.URL) (sources.Answer, error) { return answers[titleOf(key)], nil }), nil
}

// A rename is one step from the title asked for to the page's own.
type rename struct {
	From    string  `json:"from"`
	To      string  `json:"to"`
	Encoded *string `json:"fromencoded"`
}

// A page's flags are set by being there.
type page struct {
	ID       int64   `json:"pageid,omitempty"`
	Title    string  `json:"title"`
	URL      string  `json:"fullurl,omitempty"`
	Revision int64   `json:"lastrevid,omitempty"`
	Missing  *string `json:"missing,omitempty"`
	Known    *string `json:"known,omitempty"`
	Special  *string `json:"special,omitempty"`
	Invalid  *string `json:"invalid,omitempty"`
	Why      string  `json:"invalidreason,omitempty"`
	Category struct {
		Size int `json:"size"`
	} `json:"categoryinfo"`
}

// shown reports whether the site has something to show, which it may without a
// page of the wiki's own: a file on Commons, or the members of a category.
func (p page) shown() bool { return p.ID > 0 || p.Known != nil || p.Category.Size > 0 }

type reply struct {
	Query struct {
		Normalized []rename        `json:"normalized"`
		Converted  []rename        `json:"converted"`
		Redirects  []rename        `json:"redirects"`
		Interwiki  []page          `json:"interwiki"`
		Pages      map[string]page `json:"pages"`
	} `json:"query"`
}

func query(ctx context.Context, f sources.Fetcher, batch sources.Batch, titles []string) ([]sources.Answer, error) {
	var r reply
	resp, err := sources.GetJSON(ctx, f, batch.Group+"/w/api.php?action=query&format=json&redirects=1&converttitles=1&prop=info%7Ccategoryinfo&inprop=url&titles="+
		url.QueryEscape(strings.Join(titles, "|")), &r)
	if err != nil {
		return nil, err
	}
	answers := make([]sources.Answer, len(titles))
	for i, title := range titles {
		p, elsewhere := r.find(title)
		switch {
		case elsewhere || p.Special != nil:
			// Only the page itself tells where another wiki's prefix or a special page leads.
			answers[i] = sources.Answer{Decline: true}
		case p.shown():
			answers[i] = resp.Answer(link.OK, "")
			if batch.Keep {
				answers[i].Document = document(batch.Group, p)
			}
		case p.Invalid != nil || p.Missing != nil:
			answers[i] = resp.Answer(link.NotFound, cmp.Or(p.Why, "no such article"))
		default:
			answers[i] = sources.Failed(resp.Unexpected())
		}
	}
	return answers, nil
}

// find follows title to its page, which is zero if the reply does not have it.
func (r *reply) find(title string) (_ page, elsewhere bool) {
	is := func(other string) bool {
		return strings.ReplaceAll(other, "_", " ") == strings.ReplaceAll(title, "_", " ")
	}
	// Each step is taken once, since redirects can form a circle.
	steps := slices.Concat(r.Query.Normalized, r.Query.Converted, r.Query.Redirects)
	for {
		i := slices.IndexFunc(steps, func(step rename) bool { return is(step.From) || step.Encoded != nil && is(link.Unescape(step.From)) })
		if i < 0 {
			break
		}
		title = steps[i].To
		steps = slices.Delete(steps, i, i+1)
	}
	for _, p := range r.Query.Pages {
		if is(p.Title) {
			return p, false
		}
	}
	return page{}, slices.ContainsFunc(r.Query.Interwiki, func(p page) bool { return is(p.Title) })
}
