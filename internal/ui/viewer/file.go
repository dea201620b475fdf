package viewer

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/holdfast/holdfast/internal/storage/cited"
	"github.com/holdfast/holdfast/internal/ui/report"
	"github.com/holdfast/holdfast/internal/ui/viewer/catalogue"
	"github.com/holdfast/holdfast/link"
)

const (
	shownTroubles = 200
	shownFiles    = 500
)

// A groupPage is about the links of one file, or of one host.
type groupPage struct {
	*snapshot
	// Name is the file's path, or the host.
	Name  string
	Tally catalogue.Tally
	// Troubles are the first of AllTroubles.
	Troubles    []trouble
	AllTroubles int
}

func (p groupPage) Shares() []share { return sharesOf(p.Tally) }

// storedName returns the store's name for a file that a request names by its path, or by that name itself.
func storedName(s *snapshot, names *cited.Names, path string) string {
	if path == "" {
		return ""
	}
	if name := names.Of(path); s.HasFile(name) {
		return name
	}
	return path
}

func (v *Viewer) file(w http.ResponseWriter, r *http.Request) error {
	s, err := v.snapshot(w)
	if err != nil {
		return err
	}
	names := v.names()
	name := storedName(s, names, r.URL.Query().Get("name"))
	if name == "" {
		return badRequest("It needs the name of a file.")
	}
	page := groupPage{snapshot: s, Name: names.Typed(name)}
	type mention struct {
		entry *catalogue.Entry
		line  int
	}
	earliest := shortlist[mention]{size: shownTroubles, compare: func(a, b mention) int { return cmp.Compare(a.line, b.line) }}
	counts, err := s.Find(r.Context(), catalogue.Query{File: name}, func(m catalogue.Match) {
		if !m.InTrouble() {
			return
		}
		e := s.Entry(m)
		for _, place := range e.Places {
			if place.File == name {
				earliest.add(mention{e, place.Line})
				page.AllTroubles++
			}
		}
	})
	if err != nil {
		return err
	}
	page.Tally = counts.Tally
	page.Tally.Alive += s.WorkingIn[name]
	if page.Tally.All() == 0 {
		return &problem{http.StatusNotFound, "No links in this file", "It cites none now, or no run has read it.", ""}
	}

	mentions := earliest.sorted()
	var entries []*catalogue.Entry
	for _, m := range mentions {
		entries = append(entries, m.entry)
	}
	var text source
	if len(mentions) > 0 && !cited.IsPage(name) {
		text = readSource(page.Name)
	}
	for i, row := range v.rows(s, entries, "") {
		line := mentions[i].line
		row.File, row.OtherFiles = "", 0
		page.Troubles = append(page.Troubles, trouble{row, line, text.around(row.Cited(), line), v.steps(row, []string{page.Name})})
	}
	return show(w, http.StatusOK, "post", page)
}

// posts returns the first of some posts, under their paths from the working folder.
func (v *Viewer) posts(posts []catalogue.Post, n int) []catalogue.Post {
	posts, names := slices.Clone(first(posts, n)), v.names()
	for i := range posts {
		posts[i].File = names.Typed(posts[i].File)
	}
	return posts
}

func (v *Viewer) files(w http.ResponseWriter, _ *http.Request) error {
	s, err := v.snapshot(w)
	if err != nil {
		return err
	}
	return show(w, http.StatusOK, "posts", struct {
		*snapshot
		Shown []catalogue.Post
	}{s, v.posts(s.Posts, shownFiles)})
}

type hostPage struct {
	groupPage
	// Pace is nil for a host that is neither parked nor slowed.
	Pace *report.HostLine
	// Files are the first of the AllFiles that cite the host.
	Files    []catalogue.Post
	AllFiles int
	// Dropped and Uncited count its links that are not in the totals.
	Dropped, Uncited int
}

func (v *Viewer) hostPage(w http.ResponseWriter, r *http.Request) error {
	s, err := v.snapshot(w)
	if err != nil {
		return err
	}
	host := link.PaceKey(r.URL.Query().Get("name"))
	if host == "" {
		return badRequest("It needs the name of a host.")
	}
	page := hostPage{groupPage: groupPage{snapshot: s, Name: host}}
	posts := s.NewPostCounter()
	var troubled []catalogue.Match
	counts, err := s.Find(r.Context(), catalogue.Query{Host: host}, func(m catalogue.Match) {
		posts.Add(m)
		if m.InTrouble() {
			troubled = first(append(troubled, m), shownTroubles)
			page.AllTroubles++
		}
	})
	if err != nil {
		return err
	}
	page.Tally, page.Dropped, page.Uncited = counts.Tally, counts.Dropped, counts.Uncited
	for _, line := range slowHosts(s) {
		if line.Host == host {
			page.Pace = &line
		}
	}
	if page.Tally.All()+page.Dropped+page.Uncited == 0 && page.Pace == nil {
		return &problem{http.StatusNotFound, "No links on this host", "No run has been given one.", ""}
	}
	files := posts.Posts()
	page.Files, page.AllFiles = v.posts(files, shownCitations), len(files)
	page.Troubles = v.troubles(s, s.entries(troubled))
	return show(w, http.StatusOK, "host", page)
}
