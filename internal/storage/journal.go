package storage

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/storage/index"
	"github.com/holdfast/holdfast/link"
)

// An entry is one fact that is not an exchange. Exactly one field is set.
//
// Each commit writes its entries as the lines of one metadata record, since a
// record for each would be a fifth of the archive.
type entry struct {
	Capture  *Capture       `json:"capture,omitempty"`
	Verdict  *verdictEntry  `json:"verdict,omitempty"`
	Citation *citationEntry `json:"citation,omitempty"`
	Accept   *acceptEntry   `json:"accept,omitempty"`
	Redate   *redateEntry   `json:"redate,omitempty"`
	Run      *Run           `json:"run,omitempty"`
}

type verdictEntry struct {
	URL link.URL `json:"url"`
	Change
}

// A citationEntry with no lines says that the file no longer cites the URL.
type citationEntry struct {
	URL  link.URL `json:"url"`
	File string   `json:"file"`
	citedLines
}

type citedLines struct {
	At    time.Time `json:"at"`
	Lines []int     `json:"lines,omitempty"`
}

type acceptEntry struct {
	URL link.URL  `json:"url"`
	At  time.Time `json:"at"` // of the capture
}

const (
	fieldsType   = "application/warc-fields"
	entryField   = "holdfast: "
	versionField = "holdfast-format: "
)

func newJournal(entries []entry) *pendingRecord {
	journal := &pendingRecord{block: []warc.Block{bytes.NewReader(encodeJournal(entries))}}
	journal.Header = warc.Header{Type: warc.Metadata, ID: warc.NewID(), Date: time.Now(), ContentType: fieldsType}
	journal.entries = entries
	return journal
}

func encodeJournal(entries []entry) []byte {
	const usualLine = 256
	block := make([]byte, 0, usualLine*len(entries))
	for i := range entries {
		block = append(block, entryField...)
		block = append(block, index.Encode(&entries[i])...)
		block = append(block, "\r\n"...)
	}
	return block
}

// maxJournalLine is far above our longest entry, and bounds what a foreign file costs.
const maxJournalLine = 64 << 20

// decodeFields reads our lines from a warcinfo or metadata block, and passes over any others.
func decodeFields(block io.Reader) ([]entry, error) {
	var entries []entry
	lines := bufio.NewScanner(block)
	lines.Buffer(nil, maxJournalLine)
	var bad error
	for lines.Scan() {
		if version, ok := bytes.CutPrefix(lines.Bytes(), []byte(versionField)); ok {
			_, err := index.ParseVersion(string(version))
			bad = errors.Join(bad, err)
		}
		if data, ok := bytes.CutPrefix(lines.Bytes(), []byte(entryField)); ok && bad == nil {
			e, err := index.Decode[entry](data)
			if err != nil {
				bad = fmt.Errorf("unreadable entry %.80q", data)
			}
			entries = append(entries, e)
		}
	}
	// Damage explains a bad line, so it comes first.
	if err := lines.Err(); err != nil {
		return nil, err
	}
	return entries, bad
}
