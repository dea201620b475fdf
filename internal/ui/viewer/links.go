package viewer

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/holdfast/holdfast/internal/ui/viewer/catalogue"
	"github.com/holdfast/holdfast/link"
)

const (
	pageSize = 50
	maxWords = 32
)

var subsets = []catalogue.Subset{catalogue.Saved, catalogue.Unsaved, catalogue.Drifted, catalogue.Fragment, catalogue.Changed, catalogue.Dropped, catalogue.Uncited}

type linksPage struct {
	*snapshot
	catalogue.Query
	Text string
	// Path is the file as the request names it.
	Path     string
	Verdicts []link.Verdict
	Tally    catalogue.Tally
	// Rows are those from From to To, counting from 1, of Found.
	Rows            []row
	From, To, Found int
	// OnDisk counts the working links in the Tally that have no rows.
	OnDisk int
	// Previous and Next are the addresses of the pages beside this one, if there are any.
	Previous, Next string
	// ToIndex is as in [watcher].
	ToIndex int
}

func (v *Viewer) links(w http.ResponseWriter, r *http.Request) error {
	form := r.URL.Query()
	page := linksPage{Text: strings.TrimSpace(form.Get("q")), Verdicts: link.Verdicts(), Path: form.Get("file"), ToIndex: int(v.toIndex.Load())}
	page.Query = catalogue.Query{Words: strings.Fields(page.Text), Verdict: link.Verdict(form.Get("verdict")),
		Subset: catalogue.Subset(form.Get("only")), Host: link.PaceKey(form.Get("host"))}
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
		text, page.Words[0] = string(ref.Page()), string(ref.Page())
		if v.showComment(w, r, ref.URL) {
			return nil
		}
	}
	page.snapshot, err = v.snapshot(w)
	if err != nil {
		return err
	}
	page.File = storedName(page.snapshot, v.names(), page.Path)
	page.Ranked = v.index.Find(text)
	// A page past the end is the last one.
	var shown []catalogue.Match
	counts, err := page.Find(r.Context(), page.Query, func(m catalogue.Match) {
		if page.Found/pageSize < n {
			shown = append(shown[:page.Found%pageSize], m)
		}
		page.Found++
	})
	if err != nil {
		return err
	}
	page.Tally, page.OnDisk = counts.Tally, page.Unlisted(page.Query)
	page.Tally.Alive += page.OnDisk

	last := max((page.Found+pageSize-1)/pageSize, 1)
	n = min(n, last)
	page.From, page.To = (n-1)*pageSize+1, min(n*pageSize, page.Found)
	page.Rows = v.rows(page.snapshot, page.entries(shown), text)
	if n > 1 {
		page.Previous = page.With("page", strconv.Itoa(n-1))
	}
	if n < last {
		page.Next = page.With("page", strconv.Itoa(n+1))
	}
	return show(w, http.StatusOK, "links", page)
}

// Subsets returns those that the store can have.
func (p linksPage) Subsets() []catalogue.Subset {
	return slices.DeleteFunc(slices.Clone(subsets), func(s catalogue.Subset) bool {
		return s != p.Subset && (s == catalogue.Dropped && p.Dropped == 0 || s == catalogue.Uncited && p.Uncited == 0)
	})
}

// Filters returns the parameters that narrow the list, other than the search.
func (p linksPage) Filters() map[string]string {
	return map[string]string{"verdict": string(p.Verdict), "only": string(p.Subset), "host": p.Host, "file": p.Path}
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
