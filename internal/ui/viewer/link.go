package viewer

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/internal/ui/viewer/catalogue"
	"github.com/holdfast/holdfast/internal/ui/viewer/reading"
	"github.com/holdfast/holdfast/link"
)

const (
	shownCitations = 100
	shownEvents    = 100
)

type linkPage struct {
	storage.Link
	Title string
	// Finding is the last report's, and Since when its verdict became what it is.
	Finding link.Finding
	Since   time.Time
	// Dropped is when the last file stopped citing it.
	Dropped time.Time
	// Troubles has one for each spelling of the link that needs attention.
	Troubles    []trouble
	Cited       []link.Citation
	MoreCited   int
	Discussions discussions
	// Newest is zero if there is no copy. Otherwise Form says how it can be shown.
	Newest storage.Copy
	Form   reading.Form

	Strip strip
	// Events are the newest first.
	Events     []event
	MoreEvents int
	Compare    comparison
}

// An event stands for one in a history and for the Repeats of it that follow, up to Until.
type event struct {
	saved.Event
	// Accepted marks the entry of an acceptance.
	Accepted bool
	// Clock is the time of day, if another event has the same day.
	Clock   string
	Repeats int
	Until   time.Time
}

// A strip is a history on one line, measured in percent.
type strip struct {
	Start, End time.Time
	Bands      []share
	// Versions marks the captures that brought something new, and Visits the rest.
	Versions, Visits []float64
}

// A comparison is the choice of two among a link's captures.
type comparison struct {
	URL link.URL
	// Captures are the newest first.
	Captures []event
	From, To time.Time
}

func (v *Viewer) link(w http.ResponseWriter, r *http.Request) error {
	u, _, err := subject(r)
	if err != nil {
		return err
	}
	s, err := v.snapshot(w)
	if err != nil {
		return err
	}
	var page linkPage
	page.Link, err = v.pages.Store.Link(u)
	if err != nil {
		return err
	}
	err = whileDamaged(func() (err error) {
		page.Newest, err = reading.Nearest(v.pages, u, time.Time{})
		if err == nil {
			page.Form, err = reading.FormOf(v.pages.Store, page.Newest.Record)
		}
		return err
	})
	if err := storeFault(err); err != nil {
		return err
	}
	entries := s.EntriesOf(u)
	history, err := v.history(u)
	if p, ok := errors.AsType[*problem](err); ok && p.Status == http.StatusNotFound && len(entries) > 0 {
		err = nil // it is cited, and has never been asked about
	}
	if err != nil {
		return err
	}
	page.Discussions, err = v.discussions(u)
	if err != nil {
		return err
	}
	page.Title = v.index.Summaries([]link.URL{u}, "")[0].Title
	v.describe(&page, s, entries)
	if len(history) > 0 {
		page.Strip = newStrip(history, page.Last.At)
	}
	page.Compare, page.Events = newComparison(u, history, time.Time{}), condense(history, page.Accepted)
	if !r.URL.Query().Has("all") {
		page.Events, page.MoreEvents = first(page.Events, shownEvents), max(len(page.Events)-shownEvents, 0)
	}
	return show(w, http.StatusOK, "link", page)
}

// describe adds what the reports have said of the link's spellings.
func (v *Viewer) describe(page *linkPage, s *snapshot, entries []*catalogue.Entry) {
	page.Finding = page.Last.Finding
	var troubled []*catalogue.Entry
	for _, e := range entries {
		if e.Reason != link.FragmentMissing && e.Reason != page.Finding.Reason {
			page.Finding = link.Finding{Verdict: e.Verdict, Reason: e.Reason, Detail: e.Detail}
		}
		if e.Verdict == page.Finding.Verdict {
			page.Since = e.Since
		}
		if e.InTrouble() {
			troubled = append(troubled, e)
		}
		page.Cited, page.Dropped = append(page.Cited, e.Places...), e.Dropped
	}
	page.Troubles = v.troubles(s, first(troubled, shownCitations))
	slices.SortFunc(page.Cited, func(a, b link.Citation) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	page.Cited = slices.Compact(page.Cited)
	page.Cited, page.MoreCited = first(page.Cited, shownCitations), max(len(page.Cited)-shownCitations, 0)
	names := v.names()
	for i := range page.Cited {
		page.Cited[i].File = names.Typed(page.Cited[i].File)
	}
}

// history leaves out an API's documents where the page itself was kept too, since that is what is shown.
func (v *Viewer) history(u link.URL) ([]saved.Event, error) {
	events, err := v.pages.History(string(u))
	if err != nil {
		return nil, cmp.Or(storeFault(err), v.noCopy(u))
	}
	has := func(standing storage.Standing) func(saved.Event) bool {
		return func(e saved.Event) bool { return e.Capture != nil && e.Capture.Standing == standing }
	}
	if slices.ContainsFunc(events, has(storage.Beside)) {
		events = slices.DeleteFunc(events, has(storage.Good))
	}
	return events, nil
}

// noCopy says why the store cannot show u.
func (v *Viewer) noCopy(u link.URL) error {
	p := &problem{http.StatusNotFound, "No copy of this page", "It has not been archived, and the viewer does not go to the live web.", u}
	captures, err := v.pages.Store.CapturesOf(u)
	known, linkErr := v.pages.Store.Link(u)
	if slices.ContainsFunc(captures, func(c storage.Capture) bool { return c.Standing != storage.Bad }) {
		p.Title, p.Text = "The copy of this page is damaged", "holdfast verify finds all damage, and the next archive run fetches the page anew."
	} else if last := known.Last; last.Verdict != "" && !last.Verdict.Works() {
		p.Text = "It was " + string(last.Verdict) + " (" + string(last.Reason) + ") when it was last asked for, and has never been saved."
	}
	return cmp.Or(errors.Join(err, linkErr), error(p))
}

func isReadable(e saved.Event) bool { return e.Capture != nil && e.Capture.Change != "" }

func isVersion(e saved.Event) bool { return isReadable(e) && e.Capture.Change != link.Unchanged }

// condense folds each run of captures that say nothing new into the first of them.
func condense(history []saved.Event, accepted time.Time) []event {
	var events []event
	addAcceptance := func() {
		events = append(events, event{Event: saved.Event{At: accepted}, Accepted: true})
		accepted = time.Time{}
	}
	for _, e := range history {
		if !accepted.IsZero() && e.At.After(accepted) {
			addAcceptance()
		}
		if n := len(events); n > 0 && e.Capture != nil && events[n-1].Capture != nil {
			last := &events[n-1]
			if !isVersion(e) && e.Capture.Standing == last.Capture.Standing && e.Capture.Damaged == last.Capture.Damaged {
				last.Repeats, last.Until = last.Repeats+1, e.At
				continue
			}
		}
		events = append(events, event{Event: e})
	}
	if !accepted.IsZero() {
		addAcceptance()
	}
	slices.Reverse(events)
	times := make([]time.Time, len(events))
	for i, e := range events {
		times[i] = e.At
	}
	for i := range events {
		if layout := clockLayout(times, i); layout != "" {
			events[i].Clock = times[i].UTC().Format(layout)
		}
	}
	return events
}

// clockLayout returns as much of the time of day as tells one of some sorted times from the others, if any is needed.
func clockLayout(times []time.Time, i int) (layout string) {
	shares := func(unit time.Duration) bool {
		for _, step := range []int{-1, 1} {
			n := i + step
			for 0 <= n && n < len(times) && times[n].Equal(times[i]) {
				n += step
			}
			if 0 <= n && n < len(times) && times[n].Truncate(unit).Equal(times[i].Truncate(unit)) {
				return true
			}
		}
		return false
	}
	switch {
	case shares(time.Second):
		return "15:04:05.000"
	case shares(time.Minute):
		return "15:04:05"
	case shares(oneDay):
		return "15:04"
	}
	return ""
}

func newStrip(history []saved.Event, checked time.Time) strip {
	s := strip{Start: history[0].At, End: slices.MaxFunc([]time.Time{checked, history[len(history)-1].At}, time.Time.Compare)}
	// The margin gives the newest verdict a width.
	span := s.End.Sub(s.Start)
	span += span/40 + time.Millisecond
	for _, e := range history {
		switch x := percent(e.At.Sub(s.Start), span); {
		case e.Capture == nil:
			s.Bands = append(s.Bands, share{Verdict: e.Verdict, From: x, Width: 100 - x}) // the next is drawn over it
		case isVersion(e):
			s.Versions = append(s.Versions, x)
		case isReadable(e) && (len(s.Visits) == 0 || x-s.Visits[len(s.Visits)-1] > 0.8):
			s.Visits = append(s.Visits, x)
		}
	}
	return s
}

// newComparison picks the newest capture, up to the time to unless that is zero, and the last before it that differs.
func newComparison(u link.URL, history []saved.Event, to time.Time) comparison {
	c := comparison{URL: u}
	var times []time.Time
	for _, e := range slices.Backward(history) {
		if isReadable(e) {
			c.Captures = append(c.Captures, event{Event: e})
			times = append(times, e.At)
		}
	}
	for i, at := range times {
		c.Captures[i].Clock = at.UTC().Format(cmp.Or(clockLayout(times, i), "15:04"))
	}
	from := max(slices.IndexFunc(c.Captures, func(e event) bool { return !e.At.After(to) }), 0)
	differs := false
	for _, e := range c.Captures[from:] {
		c.From, c.To = e.At, c.Captures[from].At
		if differs {
			break
		}
		differs = isVersion(e.Event)
	}
	return c
}

// subject reads the link that a request is about, and the time that it asks for, if any.
func subject(r *http.Request) (link.URL, time.Time, error) {
	ref, err := link.Parse(r.URL.Query().Get("url"))
	if err != nil {
		return "", time.Time{}, badRequest("It needs the http or https URL of a link.")
	}
	at, err := timeParameter(r, "at")
	return ref.Page(), at, err
}

func timeParameter(r *http.Request, name string) (time.Time, error) {
	text := r.URL.Query().Get(name)
	if text == "" {
		return time.Time{}, nil
	}
	// The layout's fraction may be left out.
	t, err := time.Parse("20060102150405", text)
	if err != nil || t.Year() < 1970 || t.Year() > 2200 {
		return time.Time{}, badRequest("A time is written as in 20270131235900, in UTC.")
	}
	return t, nil
}
