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
	// News are the first of AllNews links that changed.
	News    []row
	AllNews int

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

func (v *Viewer) overview(w http.ResponseWriter, _ *http.Request) error {
	s, err := v.snapshot(w)
	if err != nil {
		return err
	}
	page := overviewPage{snapshot: s, Plot: newPlot(s.Catalogue), WorstPosts: first(s.Posts, shownPosts)}
	from := 0.0
	for _, verdict := range verdicts {
		n := s.Totals.Of(verdict)
		part := share{verdict, n, from, percent(n, s.Totals.All())}
		page.Shares, from = append(page.Shares, part), from+part.Width
	}

	changed, _ := s.Find(catalogue.Query{Subset: catalogue.Changed})
	var news []*catalogue.Entry
	for _, kind := range []catalogue.News{catalogue.NewVerdict, catalogue.NewVersion, catalogue.NewLink} {
		for _, e := range changed {
			if len(news) < shownNews && e.NewsSince(s.LastRun.Started) == kind {
				news = append(news, e)
			}
		}
	}
	page.News, page.AllNews = v.rows(news, ""), len(changed)

	hosts := slices.DeleteFunc(slices.Clone(s.Hosts), func(h web.Host) bool { return !h.Slowed && waitIsOver(h) })
	for _, h := range first(hosts, shownHosts) {
		if waitIsOver(h) {
			h.Parked, h.ParkedUntil = "", time.Time{}
		}
		page.SlowHosts = append(page.SlowHosts, report.DescribeHost(h))
	}
	page.MoreHosts = len(hosts) - len(page.SlowHosts)
	return show(w, http.StatusOK, "overview", page)
}

// waitIsOver is asked on each request, since time passes while the store stays as it is.
func waitIsOver(h web.Host) bool {
	return !h.ParkedUntil.IsZero() && h.ParkedUntil.Before(time.Now())
}

// Working counts the links that take a reader to their content.
func (p overviewPage) Working() int { return p.Totals.Alive + p.Totals.Moved }

// Happened words the news of a row.
func (p overviewPage) Happened(r row) string {
	switch r.NewsSince(p.LastRun.Started) {
	case catalogue.NewVerdict:
		return "was " + string(r.Was)
	case catalogue.NewVersion:
		if r.Drifted {
			return "drifted"
		}
		return "new version"
	}
	return "new link"
}

func first[T any](all []T, n int) []T { return all[:min(len(all), n)] }

func percent[N int | time.Duration](part, whole N) float64 {
	if whole == 0 {
		return 0
	}
	return 100 * float64(part) / float64(whole)
}
