package catalogue

import (
	"cmp"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/storage/cited"
	"github.com/holdfast/holdfast/internal/storage/scratch"
	"github.com/holdfast/holdfast/internal/ui/viewer/search"
	"github.com/holdfast/holdfast/link"
)

// An Entry is one link, as a report counts them.
type Entry struct {
	// URL is empty for a link that is not on the web.
	URL     link.URL
	Verdict link.Verdict
	Reason  link.Reason
	// Was is the verdict before this one, which has stood from Since.
	Was    link.Verdict
	Since  time.Time
	Places []link.Citation
	// Particulars is never nil, but most links share an empty one.
	*Particulars

	checked  int64 // in Unix milliseconds
	position scratch.Position
}

// Particulars are what few links have.
type Particulars struct {
	// Spelling is the link as it is cited, if that is not its URL.
	Spelling string
	// Target and Detail are those of a link in trouble.
	Target, Detail string
	// MovedTo is the new address with its fragment, and Retargeted when that last changed.
	MovedTo    string
	Retargeted time.Time

	Drifted, FragmentMissing bool
	DriftedAt, Accepted      time.Time
	// Dropped is when the last file stopped citing it.
	Dropped time.Time
}

var noParticulars = new(Particulars)

// Cited returns the link as it is written.
func (e *Entry) Cited() string {
	if e.Spelling != "" {
		return e.Spelling
	}
	return string(e.URL)
}

// InTrouble reports whether the link needs attention.
func (e *Entry) InTrouble() bool {
	return e.Verdict != link.Alive && e.Verdict != link.Skipped || e.Drifted || e.FragmentMissing
}

func newEntry(l *cited.Link, position scratch.Position) *Entry {
	last := &l.Stored.Last
	e := &Entry{URL: l.URL, Verdict: l.Verdict, Reason: l.Reason, Was: l.Was, Since: l.Since, Places: l.Places, Particulars: noParticulars,
		checked: last.At.UnixMilli(), position: position}
	p := Particulars{FragmentMissing: l.FragmentMissing, Accepted: l.Stored.Accepted, Dropped: l.Dropped}
	if l.Cited != string(l.URL) {
		p.Spelling = l.Cited
	}
	if l.Verdict != link.Alive || l.FragmentMissing {
		p.Target, p.Detail = l.Target, l.Detail
	}
	if last.Drifted && l.Verdict.Works() {
		p.Drifted, p.DriftedAt = true, last.DriftedAt
	}
	if l.Verdict == link.Moved {
		p.MovedTo = newAddress(l)
	}
	if h := l.Stored.History; l.Verdict == link.Moved && len(h) > 1 && h[len(h)-2].Verdict == link.Moved {
		p.Retargeted = h[len(h)-1].At
	}
	if p != *noParticulars {
		e.Particulars = new(p)
	}
	return e
}

// newAddress keeps the cited fragment, as fix does.
func newAddress(l *cited.Link) string {
	ref, _ := link.Parse(l.Cited)
	for _, fragment := range []string{ref.Fragment, l.MovedFragment} {
		if fragment != "" {
			return string(l.MovedTo) + "#" + fragment
		}
	}
	return string(l.MovedTo)
}

func fold(text string) string { return search.Fold(link.Unescape(text)) }

// A storedEntry is an entry as it waits on disk.
type storedEntry struct {
	URL     link.URL     `json:"u"`
	Verdict link.Verdict `json:"v"`
	Reason  link.Reason  `json:"r"`
	Was     link.Verdict `json:"w,omitempty"`
	Since   time.Time    `json:"s"`
	// Places has a file's number and a line in turn.
	Places      []int            `json:"p,omitempty"`
	Particulars *Particulars     `json:"x,omitempty"`
	Checked     int64            `json:"c"`
	Position    scratch.Position `json:"n"`
}

func (c *Catalogue) pack(e *Entry) storedEntry {
	s := storedEntry{URL: e.URL, Verdict: e.Verdict, Reason: e.Reason, Was: e.Was, Since: e.Since, Checked: e.checked, Position: e.position}
	if e.Particulars != noParticulars {
		s.Particulars = e.Particulars
	}
	for _, place := range e.Places {
		s.Places = append(s.Places, c.fileNumbers[place.File], place.Line)
	}
	return s
}

func (c *Catalogue) unpack(s storedEntry) *Entry {
	e := &Entry{URL: s.URL, Verdict: s.Verdict, Reason: s.Reason, Was: s.Was, Since: s.Since,
		Particulars: cmp.Or(s.Particulars, noParticulars), checked: s.Checked, position: s.Position}
	for place := range slices.Chunk(s.Places, 2) {
		e.Places = append(e.Places, link.Citation{File: c.files[place[0]], Line: place[1]})
	}
	return e
}
