// Package catalogue keeps in memory what lists and totals need of every link, so
// that a page costs no scan of the store.
package catalogue

import (
	"context"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/storage/cited"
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

	checked int64  // in Unix milliseconds
	folded  string // as cited, for searches
	number  int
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

// isOn reports whether the link is on the host with a pace key, or that is empty.
func (e *Entry) isOn(host string) bool {
	return host == "" || strings.Contains(string(e.URL), host) && e.URL.PaceKey() == host
}

// InTrouble reports whether the link needs attention.
func (e *Entry) InTrouble() bool {
	return e.Verdict != link.Alive && e.Verdict != link.Skipped || e.Drifted || e.FragmentMissing
}

// A Catalogue is a store at one moment. It never changes, and is safe for concurrent use.
type Catalogue struct {
	// Entries of one URL follow one another.
	Entries []Entry
	cited.Summary
	// Totals counts the links that are cited now or, in a store that has no files, all.
	Totals Tally
	// Dropped and Uncited count the others: those that were cited once, and the rest.
	Dropped, Uncited int
	// Days has the totals at the end of each day on which they changed, oldest first.
	Days []Day
	// Posts are the files that cite a link in trouble, the worst first.
	Posts []Post
	// LastRun is zero if no run has finished.
	LastRun storage.Run
	// HasCopies says that the copies are known, and Saved counts the links in Totals that have one.
	HasCopies bool
	Saved     int

	copies []Copy // by the entries' numbers
	// numbers finds a URL's first entry, and pressing lists all with the newest trouble first.
	numbers  map[link.URL]int
	pressing []int
	files    map[string]bool
}

// Load reads the links and their citations, but not their copies.
func Load(ctx context.Context, store *storage.Reader) (*Catalogue, error) {
	c := &Catalogue{numbers: map[link.URL]int{}, files: map[string]bool{}}
	var err error
	c.LastRun, err = cited.LastRun(store)
	if err != nil {
		return nil, err
	}
	ofFiles, ofOthers := history{}, history{}
	c.Summary, err = cited.Each(ctx, store, func(l cited.Link) {
		if _, known := c.numbers[l.URL]; !known && l.URL != "" {
			c.numbers[l.URL] = len(c.Entries)
		}
		c.Entries = append(c.Entries, newEntry(&l, len(c.Entries)))
		for _, place := range l.Places {
			c.files[place.File] = true
		}
		if len(l.Places) > 0 || !l.Dropped.IsZero() {
			ofFiles.add(&l)
		} else {
			ofOthers.add(&l)
		}
	})
	if err != nil {
		return nil, err
	}
	c.Days = ofOthers.days(0)
	if c.HasFiles {
		c.Days = ofFiles.days(c.Working)
	}
	c.count()
	c.Posts, c.pressing = rankPosts(c.Entries), rankEntries(c.Entries)
	return c, nil
}

func (c *Catalogue) count() {
	c.Totals.Alive = c.Working
	for i := range c.Entries {
		if e := &c.Entries[i]; c.Counts(e) {
			c.Totals.add(e.Verdict, 1)
		}
	}
	c.Dropped, c.Uncited = c.Uncounted("")
}

// Uncounted counts the links that are not in the totals, on one host unless that is empty.
func (c *Catalogue) Uncounted(host string) (dropped, uncited int) {
	for i := range c.Entries {
		switch e := &c.Entries[i]; {
		case c.Counts(e) || !e.isOn(host):
		case e.Dropped.IsZero():
			uncited++
		default:
			dropped++
		}
	}
	return dropped, uncited
}

// HasFile reports whether the file with a name cites any link.
func (c *Catalogue) HasFile(name string) bool { return c.files[name] || c.WorkingIn[name] > 0 }

// Counts reports whether an entry is in the totals.
func (c *Catalogue) Counts(e *Entry) bool { return len(e.Places) > 0 || !c.HasFiles }

func newEntry(l *cited.Link, number int) Entry {
	last := &l.Stored.Last
	e := Entry{URL: l.URL, Verdict: l.Verdict, Reason: l.Reason, Was: l.Was, Since: l.Since, Places: l.Places, Particulars: noParticulars,
		checked: last.At.UnixMilli(), folded: fold(l.Cited), number: number}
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

// EntriesOf returns the links that lead to u.
func (c *Catalogue) EntriesOf(u link.URL) []Entry {
	first, ok := c.numbers[u]
	end := first
	for ok && end < len(c.Entries) && c.Entries[end].URL == u {
		end++
	}
	return c.Entries[first:end]
}
