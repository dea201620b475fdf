package arxiv

import (
	"context"
	"encoding/xml"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// An entry is a paper's record, read as Atom and archived as JSON.
type entry struct {
	ID         string   `xml:"id" json:"id"`
	Title      string   `xml:"title" json:"title"`
	Summary    string   `xml:"summary" json:"summary,omitempty"`
	Authors    []string `xml:"author>name" json:"authors,omitempty"`
	Published  string   `xml:"published" json:"published,omitempty"`
	Updated    string   `xml:"updated" json:"updated,omitempty"`
	Comment    string   `xml:"comment" json:"comment,omitempty"`
	JournalRef string   `xml:"journal_ref" json:"journal_ref,omitempty"`
	DOI        string   `xml:"doi" json:"doi,omitempty"`
	Categories []struct {
		Term string `xml:"term,attr" json:"term"`
	} `xml:"category" json:"categories,omitempty"`
}

// A result is what one query found.
type result struct {
	resp    *sources.Response
	entries map[paper]entry
	newest  map[string]int // version, by id
	// exhaustive says that an id without an entry does not exist. It is false if
	// the feed lacks the control, was cut short, or holds an entry that we cannot tie to an id.
	exhaustive bool
}

// control is a paper that is known to exist. The API has spells in which it answers
// 200 with no entries, so each query ends with this one.
const control = "1706.03762"

func query(ctx context.Context, f sources.Fetcher, papers []paper) (result, error) {
	var ids []string
	for _, p := range papers {
		ids = append(ids, p.String())
	}
	slices.Sort(ids)
	ids = slices.Compact(ids)
	if !slices.Contains(ids, control) {
		ids = append(ids, control)
	}
	resp, err := sources.Get(ctx, f, api+"?"+url.Values{"id_list": {strings.Join(ids, ",")}, "max_results": {strconv.Itoa(len(ids))}}.Encode())
	if err != nil {
		return result{}, err
	}
	var feed struct {
		XMLName xml.Name `xml:"http://www.w3.org/2005/Atom feed"`
		Total   int      `xml:"totalResults"`
		Entries []entry  `xml:"entry"`
	}
	isFeed := xml.Unmarshal(resp.Body, &feed) == nil
	switch {
	case isFeed && resp.Status < 500 && len(feed.Entries) == 1 && strings.Contains(feed.Entries[0].ID, "/api/errors"):
		return result{}, resp.Rejected()
	case !isFeed || resp.Status != http.StatusOK:
		return result{}, resp.Unexpected()
	}
	r := result{resp, map[paper]entry{}, map[string]int{}, feed.Total <= len(feed.Entries)}
	for _, e := range feed.Entries {
		ref, _ := link.Parse(strings.TrimSpace(e.ID))
		p, _ := paperAt(ref.URL)
		asked := slices.Contains(ids, p.id) || slices.Contains(ids, p.String())
		if p.version == 0 || !asked {
			r.exhaustive = false
			continue
		}
		r.entries[p], r.newest[p.id] = e, max(r.newest[p.id], p.version)
	}
	r.exhaustive = r.exhaustive && r.newest[control] > 0
	return r, nil
}
