package viewer

import (
	"net/http"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/ui/report"
	"github.com/holdfast/holdfast/internal/ui/viewer/catalogue"
	"github.com/holdfast/holdfast/internal/web"
	"github.com/holdfast/holdfast/link"
)

// The lengths of the overview's lists.
const (
	shownNews  = 8
	shownPosts = 6
	shownHosts = 12
)

// verdicts are in the order in which they are shown.
var verdicts = []link.Verdict{link.Alive, link.Moved, link.Unknown, link.Dead, link.Skipped}

type overviewPage struct {
	*snapshot
	Shares []share
	Plot   plot
	// Changes are the first of AllChanges links that changed.
	Changes    []row
	AllChanges int

	WorstPosts []catalogue.Post
	SlowHosts  []report.HostLine
	MoreHosts  int
}

// A share is one verdict's part of a bar, in percent.
type share struct {
	Verdict     link.Verdict
	Count       int
	From, Width float64
}

func (v *Viewer) overview(w http.ResponseWriter, r *http.Request) error {
	s, err := v.snapshot(w)
	if err != nil {
		return err
	}
	page := overviewPage{snapshot: s, Shares: sharesOf(s.Totals), Plot: newPlot(s.Catalogue), WorstPosts: v.posts(s.Posts, shownPosts)}
	// What changed for a reader comes first, in the order of its trouble, and then each lesser kind of news.
	var byKind [catalogue.FirstCopy + 1][]catalogue.Match
	counts, err := s.Find(r.Context(), catalogue.Query{Subset: catalogue.Changed}, func(m catalogue.Match) {
		if kind := max(m.News, catalogue.NewTarget); len(byKind[kind]) < shownNews {
			byKind[kind] = append(byKind[kind], m)
		}
	})
	if err != nil {
		return err
	}
	news := first(slices.Concat(byKind[:]...), shownNews)
	page.Changes, page.AllChanges = v.rows(s, s.entries(news), ""), counts.All()
	hosts := slowHosts(s)
	page.SlowHosts = first(hosts, shownHosts)
	page.MoreHosts = len(hosts) - len(page.SlowHosts)
	return show(w, http.StatusOK, "overview", page)
}

func sharesOf(tally catalogue.Tally) (shares []share) {
	from := 0.0
	for _, verdict := range verdicts {
		n := tally.Of(verdict)
		part := share{verdict, n, from, percent(n, tally.All())}
		shares, from = append(shares, part), from+part.Width
	}
	return shares
}

// slowHosts returns the hosts that are parked or slowed now.
func slowHosts(s *snapshot) (lines []report.HostLine) {
	for _, h := range s.Hosts {
		if waitIsOver(h) {
			h.Parked, h.ParkedUntil = "", time.Time{}
		}
		if h.Parked != "" || h.Slowed {
			lines = append(lines, report.DescribeHost(h))
		}
	}
	return lines
}

// waitIsOver is asked on each request, since time passes while the store stays as it is.
func waitIsOver(h web.Host) bool {
	return !h.ParkedUntil.IsZero() && h.ParkedUntil.Before(time.Now())
}

// Reachable counts the links that take a reader to their content.
func (p overviewPage) Reachable() int { return p.Totals.Alive + p.Totals.Moved }

func first[T any](all []T, n int) []T { return all[:min(len(all), n)] }

// A shortlist keeps the first few, in some order, of any number of values. Equal ones stay as they came.
type shortlist[T any] struct {
	size    int
	compare func(a, b T) int
	values  []T
}

func (s *shortlist[T]) add(value T) {
	s.values = append(s.values, value)
	if len(s.values) > 2*s.size {
		s.values = s.sorted()
	}
}

func (s *shortlist[T]) sorted() []T {
	slices.SortStableFunc(s.values, s.compare)
	return first(s.values, s.size)
}

func percent[N int | time.Duration](part, whole N) float64 {
	if whole == 0 {
		return 0
	}
	return 100 * float64(part) / float64(whole)
}
