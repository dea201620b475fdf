package report

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"io"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/holdfast/holdfast/link"
)

const (
	flushAfter = 50 * time.Millisecond
	// A pipe on Linux takes this much whole or not at all, so a kill tears no line.
	flushSize = 4096
)

// A stream is a report with a line for each result, written soon after it comes.
type stream struct {
	encode func(*link.Result) ([]byte, error) // the line is valid until the next call
	tally  Tally

	mu      sync.Mutex // the timer flushes too
	w       io.Writer
	pending []byte
	timer   *time.Timer // set while a flush is due
	err     error
}

func (s *stream) Tally() Tally { return s.tally }

func (s *stream) Add(r link.Result) error {
	s.tally.Add(&r)
	line, err := s.encode(&r)
	if err != nil {
		return writeError(err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.pending)+len(line) > flushSize {
		s.writePending()
	}
	s.pending = append(s.pending, line...)
	if s.timer == nil {
		s.timer = time.AfterFunc(flushAfter, func() { s.flush() })
	}
	return s.err
}

func (s *stream) Close(Run) error { return s.flush() }

func (s *stream) flush() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.timer != nil {
		s.timer.Stop()
		s.timer = nil
	}
	s.writePending()
	return s.err
}

func (s *stream) writePending() {
	if s.err == nil && len(s.pending) > 0 {
		_, err := s.w.Write(s.pending)
		s.err = writeError(err)
	}
	s.pending = s.pending[:0]
}

func newJSONL(w io.Writer) *stream {
	var encoded bytes.Buffer
	var line []byte
	enc := json.NewEncoder(&encoded)
	enc.SetEscapeHTML(false)
	return &stream{w: w, encode: func(r *link.Result) ([]byte, error) {
		if r.Warnings == nil {
			r.Warnings = []link.Warning{}
		}
		if r.Cited == nil {
			r.Cited = []link.Citation{}
		}
		r.CheckedAt = r.CheckedAt.UTC()
		encoded.Reset()
		err := enc.Encode(r)
		line = appendSafeJSON(line[:0], encoded.Bytes())
		return line, err
	}}
}

const csvHeader = "url,verdict,reason,detail,via,status,final_url,moved_to,host,cached,checked_at,warnings,cited,was,change,captured_at,missing_assets,discussions\n"

func newCSV(w io.Writer) *stream {
	var line bytes.Buffer
	enc := csv.NewWriter(&line)
	return &stream{w: w, pending: []byte(csvHeader), encode: func(r *link.Result) ([]byte, error) {
		line.Reset()
		err := enc.WriteAll([][]string{csvRow(r)})
		return line.Bytes(), err
	}}
}

func csvRow(r *link.Result) []string {
	var archive link.Archived
	if r.Archive != nil {
		archive = *r.Archive
	}
	row := []string{
		r.URL, string(r.Verdict), string(r.Reason), r.Detail, r.Via, strconv.Itoa(r.Status),
		string(r.FinalURL), string(r.MovedTo), r.Host, strconv.FormatBool(r.Cached), timestamp(r.CheckedAt),
		joinWords(r.Warnings, " "), strings.Join(places(r.Cited), " | "), string(r.Was),
		string(archive.Change), timestamp(archive.CapturedAt), joinWords(archive.MissingAssets, " "), joinWords(r.Discussions, " "),
	}
	for i, text := range row {
		row[i] = Cell(Clean(text))
	}
	return row
}

func timestamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}
