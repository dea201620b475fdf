package saved

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
)

// An Event is a change of verdict or, if Capture is set, a capture.
type Event struct {
	URL link.URL  `json:"url"`
	At  time.Time `json:"at"`
	link.Finding
	Capture *Captured `json:"capture,omitempty"`
}

// Captured describes a capture in a history.
type Captured struct {
	Standing storage.Standing `json:"standing"`
	// Change compares a good capture with the good one before it.
	Change  link.Change `json:"change,omitempty"`
	Digest  string      `json:"digest,omitempty"`
	File    string      `json:"file,omitempty"`
	Offset  int64       `json:"offset"`
	Cut     bool        `json:"cut,omitempty"`
	Damaged bool        `json:"damaged,omitempty"`
}

// History returns a link's verdicts and captures, oldest first.
func (p Pages) History(cited string) ([]Event, error) {
	key, err := p.Key(cited)
	if err != nil {
		return nil, err
	}
	ref, _ := link.Parse(cited)
	known, err := p.Store.Link(ref.Page())
	if err == nil && len(known.History) == 0 {
		known, err = p.Store.Link(key)
	}
	if err != nil {
		return nil, err
	}
	captures, err := p.Store.CapturesOf(key)
	if err != nil {
		return nil, err
	}

	var events []Event
	for _, change := range known.History {
		events = append(events, Event{URL: known.URL, At: change.At, Finding: change.Finding})
	}
	versions := map[storage.Standing]string{}
	for _, capture := range captures {
		record, err := p.Store.Record(capture.ContentID())
		damaged := errors.Is(err, storage.ErrDamaged)
		if err != nil && !damaged {
			return nil, err
		}
		c := &Captured{Standing: capture.Standing, Digest: record.Digest, File: record.File, Offset: record.Offset, Cut: record.Truncated, Damaged: damaged}
		version := storage.Copy{Capture: capture, Record: record}.Version()
		if previous, seen := versions[c.Standing]; c.Standing != storage.Bad && !damaged {
			versions[c.Standing] = version
			switch {
			case !seen:
				c.Change = link.New
			case previous == version:
				c.Change = link.Unchanged
			default:
				c.Change = link.Changed
			}
		}
		events = append(events, Event{key, capture.At, capture.Finding, c})
	}
	if len(events) == 0 {
		return nil, fmt.Errorf("%s: the store knows nothing of it", ref.URL)
	}
	slices.SortStableFunc(events, func(a, b Event) int { return a.At.Compare(b.At) })
	return events, nil
}

// indentJSON puts a document on lines, so that it can be read and compared.
func indentJSON(document []byte) string {
	var lines bytes.Buffer
	if json.Indent(&lines, document, "", "  ") != nil {
		return string(document)
	}
	return lines.String() + "\n"
}
