// Package warctest checks WARC files with other people's tools, for tests.
package warctest

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/nlnwa/gowarc/v3"
)

// Validate fails the test unless gowarc, in strict mode, accepts every record of a file.
func Validate(t testing.TB, file []byte) {
	t.Helper()
	validator, err := gowarc.NewWarcFileReaderFromStream(bytes.NewReader(file), 0, gowarc.WithStrictValidation())
	if err != nil {
		t.Fatal(err)
	}
	defer validator.Close()
	for record, err := range validator.Records() {
		if err != nil || len(record.Validation) > 0 {
			t.Fatalf("gowarc, at offset %d: %v %v", record.Offset, err, record.Validation)
		}
		record.Close()
	}
}

// Text returns a compressed file's records, as zcat does.
func Text(t testing.TB, file []byte) string {
	t.Helper()
	var text []byte
	members, err := gzip.NewReader(bytes.NewReader(file))
	if err == nil {
		text, err = io.ReadAll(members)
	}
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// A Line is one of a CDXJ index.
type Line struct {
	Key, Time, URL, MIME   string
	Status, Offset, Length int64
}

// ParseIndex reads a CDXJ index, whose numbers may be quoted.
func ParseIndex(t testing.TB, index []byte) (lines []Line) {
	t.Helper()
	for text := range strings.Lines(string(index)) {
		var fields struct {
			URL, MIME              string
			Status, Offset, Length json.Number
		}
		parts := strings.SplitN(text, " ", 3)
		if len(parts) != 3 || json.Unmarshal([]byte(parts[2]), &fields) != nil {
			t.Fatalf("malformed index line %q", text)
		}
		line := Line{Key: parts[0], Time: parts[1], URL: fields.URL, MIME: fields.MIME}
		line.Status, _ = fields.Status.Int64()
		line.Offset, _ = fields.Offset.Int64()
		line.Length, _ = fields.Length.Int64()
		lines = append(lines, line)
	}
	return lines
}

// Places returns what two indexes of one file must agree on, sorted.
func Places(lines []Line) (places []string) {
	for _, l := range lines {
		places = append(places, fmt.Sprintf("%s %.14s %d+%d", l.Key, l.Time, l.Offset, l.Length))
	}
	slices.Sort(places)
	return places
}

// Warcio returns the index that npm's warcio makes of a file, or skips the test.
func Warcio(t testing.TB, path string) []Line {
	t.Helper()
	if _, err := exec.LookPath("warcio"); err != nil {
		t.Skip("npm's warcio is not on PATH")
	}
	index, err := exec.Command("warcio", "cdx-index", path).Output()
	if err != nil {
		t.Fatalf("warcio: %v", err)
	}
	return ParseIndex(t, index)
}
