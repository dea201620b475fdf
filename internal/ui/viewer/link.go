package viewer

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/saved"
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
	// Since is when the verdict became what it is.
	Since     time.Time
	Cited     []link.Citation
	MoreCited int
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
	Captures []saved.Event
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
	history, err := v.history(u)
	if err != nil {
		return err
	}
	page.Title = v.index.Summaries([]link.URL{u}, "")[0].Title
	if e := s.Entry(u); e != nil {
		page.Cited, page.MoreCited = first(e.Cited, shownCitations), max(len(e.Cited)-shownCitations, 0)
		if e.Verdict == page.Last.Verdict {
			page.Since = e.Since
		}
	}
	page.Strip, page.Compare, page.Events = newStrip(history, page.Last.At), newComparison(u, history, time.Time{}), condense(history)
	if !r.URL.Query().Has("all") {
		page.Events, page.MoreEvents = first(page.Events, shownEvents), max(len(page.Events)-shownEvents, 0)
	}
	return show(w, http.StatusOK, "link", page)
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
func condense(history []saved.Event) []event {
	var events []event
	for _, e := range history {
		if n := len(events); n > 0 && e.Capture != nil && events[n-1].Capture != nil {
			last := &events[n-1]
			if !isVersion(e) && e.Capture.Standing == last.Capture.Standing && e.Capture.Damaged == last.Capture.Damaged {
				last.Repeats, last.Until = last.Repeats+1, e.At
				continue
			}
		}
		events = append(events, event{Event: e})
	}
	slices.Reverse(events)
	return events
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
	for _, e := range slices.Backward(history) {
		if isReadable(e) {
			c.Captures = append(c.Captures, e)
		}
	}
	from := max(slices.IndexFunc(c.Captures, func(e saved.Event) bool { return !e.At.After(to) }), 0)
	for _, e := range c.Captures[from:] {
		c.From, c.To = e.At, c.Captures[from].At
		if e.Capture.Digest != c.Captures[from].Capture.Digest {
			break
		}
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
	return ref.URL, at, err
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
