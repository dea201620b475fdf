package viewer

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/holdfast/holdfast/internal/ui/viewer/catalogue"
	"github.com/holdfast/holdfast/internal/ui/viewer/search"
	"github.com/holdfast/holdfast/link"
)

const (
	pageSize = 50
	maxWords = 32
)

var subsets = []catalogue.Subset{catalogue.Saved, catalogue.Unsaved, catalogue.Drifted, catalogue.Changed}

// A row is a link in a list.
type row struct {
	*catalogue.Entry
	search.Summary
}

func (v *Viewer) rows(entries []*catalogue.Entry, query string) []row {
	urls := make([]link.URL, len(entries))
	for i, e := range entries {
		urls[i] = e.URL
	}
	rows := make([]row, len(entries))
	for i, summary := range v.index.Summaries(urls, query) {
		rows[i] = row{entries[i], summary}
	}
	return rows
}

type linksPage struct {
	*snapshot
	catalogue.Query
	Text     string
	Verdicts []link.Verdict
	Subsets  []catalogue.Subset
	Tally    catalogue.Tally
	// Rows are those from From to To, counting from 1, of Found.
	Rows            []row
	From, To, Found int
	// Previous and Next are the addresses of the pages beside this one, if there are any.
	Previous, Next string
	// ToIndex is as in [watcher].
	ToIndex int
}

func (v *Viewer) links(w http.ResponseWriter, r *http.Request) error {
	form := r.URL.Query()
	page := linksPage{Text: strings.TrimSpace(form.Get("q")), Verdicts: link.Verdicts(), Subsets: subsets, ToIndex: int(v.toIndex.Load())}
	page.Query = catalogue.Query{Words: strings.Fields(page.Text), Verdict: link.Verdict(form.Get("verdict")),
		Subset: catalogue.Subset(form.Get("only")), Host: link.PaceKey(form.Get("host")), File: form.Get("file")}
	n, err := strconv.Atoi(cmp.Or(form.Get("page"), "1"))
	switch {
	case err != nil || n < 1:
		return badRequest("A page's number counts from 1.")
	case page.Verdict != "" && !slices.Contains(verdicts, page.Verdict), page.Subset != "" && !slices.Contains(subsets, page.Subset):
		return badRequest("The list has no such filter.")
	case len(page.Words) > maxWords:
		return &problem{http.StatusBadRequest, "That search is too long", "A search can have " + number(maxWords) + " words at most.", ""}
	}
	// A link that is pasted as it was cited may have parts that the store leaves out.
	text := page.Text
	if ref, err := link.Parse(text); err == nil && len(page.Words) == 1 {
		text, page.Words[0] = string(ref.URL), string(ref.URL)
	}
	page.snapshot, err = v.snapshot(w)
	if err != nil {
		return err
	}
	page.Ranked = v.index.Find(text)
	var found []*catalogue.Entry
	found, page.Tally = page.Find(page.Query)

	last := max((len(found)+pageSize-1)/pageSize, 1)
	n = min(n, last)
	page.From, page.To, page.Found = (n-1)*pageSize+1, min(n*pageSize, len(found)), len(found)
	page.Rows = v.rows(found[page.From-1:page.To], text)
	if n > 1 {
		page.Previous = page.With("page", strconv.Itoa(n-1))
	}
	if n < last {
		page.Next = page.With("page", strconv.Itoa(n+1))
	}
	return show(w, http.StatusOK, "links", page)
}

// Filters returns the parameters that narrow the list, other than the search.
func (p linksPage) Filters() map[string]string {
	return map[string]string{"verdict": string(p.Verdict), "only": string(p.Subset), "host": p.Host, "file": p.File}
}

// With returns the address of the list with one parameter changed.
func (p linksPage) With(name, value string) string {
	parameters := p.Filters()
	parameters["q"] = p.Text
	parameters[name] = value
	form := url.Values{}
	for name, value := range parameters {
		if value != "" {
			form.Set(name, value)
		}
	}
	return strings.TrimSuffix("/links?"+form.Encode(), "?")
}
