package viewer

import (
	"cmp"
	"crypto/sha256"
	"encoding/xml"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/viewer/catalogue"
	"github.com/holdfast/holdfast/link"
)

const (
	feedFile = "feed.xml"
	// feedLength is how many of the newest events a feed has.
	feedLength = 100
)

// A loss is a link that has died or drifted.
type loss struct {
	cited   string
	target  string      // of a link on disk
	reason  link.Reason // empty for drift
	at      time.Time
	address string // of the page to open
	note    string
}

// The parts of Atom, RFC 4287, that are used.
type (
	atomFeed struct {
		XMLName xml.Name    `xml:"http://www.w3.org/2005/Atom feed"`
		ID      string      `xml:"id"`
		Title   string      `xml:"title"`
		Updated string      `xml:"updated"`
		Author  string      `xml:"author>name"`
		Links   []atomLink  `xml:"link"`
		Entries []atomEntry `xml:"entry"`
	}
	atomEntry struct {
		ID      string   `xml:"id"`
		Title   string   `xml:"title"`
		Updated string   `xml:"updated"`
		Link    atomLink `xml:"link"`
		Summary string   `xml:"summary"`
	}
	atomLink struct {
		Rel  string `xml:"rel,attr,omitempty"`
		Href string `xml:"href,attr"`
	}
)

// atomID stays the same for the same words, so that a reader shows each event once.
func atomID(words ...any) string {
	return uuid.NewHash(sha256.New(), uuid.NameSpaceURL, fmt.Appendln(nil, words...), 8).URN()
}

func newestFirst(a, b loss) int { return cmp.Or(b.at.Compare(a.at), strings.Compare(a.cited, b.cited)) }

// encodeFeed returns the losses as a feed that is in the folder at base.
func encodeFeed(store *storage.Reader, base string, losses []loss) []byte {
	slices.SortFunc(losses, newestFirst)
	updated := time.Unix(0, 0)
	if len(losses) > 0 {
		updated = losses[0].at
	}
	dir, _ := filepath.Abs(store.Dir())
	feed := atomFeed{ID: atomID(dir, base), Title: "Links that died or drifted", Updated: updated.UTC().Format(time.RFC3339), Author: "holdfast",
		Links: []atomLink{{"self", base + feedFile}}}
	for _, l := range losses {
		title, summary := "Drifted: ", "The text is no longer what was cited."
		if l.reason != "" {
			title, summary = "Dead: ", fmt.Sprintf("The link is dead (%s).", l.reason)
		}
		feed.Entries = append(feed.Entries, atomEntry{ID: atomID(title, l.cited, l.target, l.at.Unix()), Title: title + l.cited,
			Updated: l.at.UTC().Format(time.RFC3339), Link: atomLink{Href: l.address}, Summary: strings.TrimSpace(summary + " " + l.note)})
	}
	content, _ := xml.MarshalIndent(feed, "", "  ") // nothing in it can fail to encode
	return slices.Concat([]byte(xml.Header), content, []byte("\n"))
}

func (v *Viewer) feed(w http.ResponseWriter, r *http.Request) error {
	s, err := v.snapshot(w)
	if err != nil {
		return err
	}
	lost := func(e *catalogue.Entry) loss {
		if e.Drifted {
			return loss{cited: e.Cited(), at: cmp.Or(e.DriftedAt, e.Since)}
		}
		return loss{cited: e.Cited(), reason: e.Reason, at: e.Since}
	}
	newest := shortlist[*catalogue.Entry]{size: feedLength, compare: func(a, b *catalogue.Entry) int { return lost(b).at.Compare(lost(a).at) }}
	dead := 0
	_, err = s.Find(r.Context(), catalogue.Query{}, func(m catalogue.Match) {
		// The dead come newest first.
		if m.Verdict() == link.Dead && dead < feedLength {
			newest.add(s.Entry(m))
			dead++
		} else if m.Drifted() {
			newest.add(s.Entry(m))
		}
	})
	if err != nil {
		return err
	}
	var losses []loss
	origin := "http://" + r.Host
	for _, row := range v.rows(s, newest.sorted(), "") {
		l := lost(row.Entry)
		l.address, l.target = origin+row.Address(), row.Target
		if row.File != "" {
			l.note = "It is cited in " + row.File + "."
		}
		losses = append(losses, l)
	}
	w.Header().Set("Content-Type", "application/atom+xml; charset=utf-8")
	w.Write(encodeFeed(v.pages.Store, origin+"/", losses))
	return nil
}
