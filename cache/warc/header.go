// Package warc writes WARC 1.1 records, one gzip member each, and reads the
// WARC 1.0 and 1.1 files of any tool, compressed that way or plain.
package warc

import (
	"bufio"
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"golang.org/x/net/http/httpguts"
)

// A Type is the kind of a record.
type Type string

const (
	Info     Type = "warcinfo"
	Request  Type = "request"
	Response Type = "response"
	Revisit  Type = "revisit"
	Resource Type = "resource"
	Metadata Type = "metadata"
	// A Conversion is another form of a response's content.
	Conversion Type = "conversion"
)

// The values of [Header.Profile] on a revisit.
const (
	ProfileIdentical   = "http://netpreserve.org/warc/1.1/revisit/identical-payload-digest"
	ProfileNotModified = "http://netpreserve.org/warc/1.1/revisit/server-not-modified"
)

// maxHeader bounds a record's header, and also the HTTP head in its block.
const maxHeader = 4 << 20

var errLongHeader = fmt.Errorf("header is over %d MiB", maxHeader>>20)

// A Header holds a record's named fields. Empty ones are not written.
type Header struct {
	Type          Type
	ID            string // like every record ID, with its angle brackets
	Date          time.Time
	TargetURI     string
	ContentType   string
	BlockDigest   string
	PayloadDigest string
	Truncated     string
	ConcurrentTo  string
	IPAddress     string
	WarcinfoID    string
	Filename      string
	Profile       string
	RefersTo      string
	RefersToURI   string
	RefersToDate  time.Time
	Length        int64   // of the block
	Extra         []Field // other fields, and repeats of those above, in order
}

// A Field is one line of a header.
type Field struct{ Name, Value string }

// NewID returns a new record ID. IDs sort by the time they were made.
func NewID() string { return "<" + uuid.Must(uuid.NewV7()).URN() + ">" }

// Digest formats a SHA-256 sum as the value of a digest field.
func Digest(sum [32]byte) string { return "sha256:" + hex.EncodeToString(sum[:]) }

// The fields that [Header] does not hold as text.
const (
	dateField         = "WARC-Date"
	refersToDateField = "WARC-Refers-To-Date"
	lengthField       = "Content-Length"
)

type textField struct {
	name  string
	value *string
}

func (h *Header) textFields() [14]textField {
	return [...]textField{
		{"WARC-Type", (*string)(&h.Type)},
		{"WARC-Record-ID", &h.ID},
		{"WARC-Target-URI", &h.TargetURI},
		{"WARC-Warcinfo-ID", &h.WarcinfoID},
		{"WARC-Filename", &h.Filename},
		{"WARC-Concurrent-To", &h.ConcurrentTo},
		{"WARC-IP-Address", &h.IPAddress},
		{"WARC-Profile", &h.Profile},
		{"WARC-Refers-To", &h.RefersTo},
		{"WARC-Refers-To-Target-URI", &h.RefersToURI},
		{"WARC-Truncated", &h.Truncated},
		{"WARC-Payload-Digest", &h.PayloadDigest},
		{"WARC-Block-Digest", &h.BlockDigest},
		{"Content-Type", &h.ContentType},
	}
}

func (h *Header) checkMandatory() error {
	if h.Type == "" || h.ID == "" || h.Date.IsZero() {
		return errors.New("record lacks its type, ID or date")
	}
	return nil
}

var lineBreaks = strings.NewReplacer("\r", " ", "\n", " ")

// encode writes the header, up to and including its empty line.
func (h *Header) encode(b *bytes.Buffer) error {
	if err := h.checkMandatory(); err != nil {
		return err
	}
	field := func(name, value string) {
		b.WriteString(name)
		b.WriteString(": ")
		b.WriteString(lineBreaks.Replace(value))
		b.WriteString("\r\n")
	}
	b.WriteString("WARC/1.1\r\n")
	for _, f := range h.textFields() {
		if *f.value != "" {
			field(f.name, *f.value)
		}
	}
	field(dateField, h.Date.UTC().Format(time.RFC3339Nano))
	if !h.RefersToDate.IsZero() {
		field(refersToDateField, h.RefersToDate.UTC().Format(time.RFC3339Nano))
	}
	field(lengthField, strconv.FormatInt(h.Length, 10))
	for _, f := range h.Extra {
		if !httpguts.ValidHeaderFieldName(f.Name) {
			return fmt.Errorf("%q cannot name a field", f.Name)
		}
		field(f.Name, f.Value)
	}
	b.WriteString("\r\n")
	if b.Len() > maxHeader {
		return errLongHeader
	}
	return nil
}

// decode reads a header, leaving r at the block.
func (h *Header) decode(r *bufio.Reader) error {
	start, err := r.Peek(len(plainMagic))
	if !strings.HasPrefix(plainMagic, string(start)) {
		return errors.New("no WARC record starts here")
	}
	if err != nil {
		return err
	}
	_, fields, err := readHead(r)
	if err != nil {
		return err
	}
	h.Length = -1
	for _, f := range fields {
		if err := h.set(f); err != nil {
			return fmt.Errorf("malformed %s %.40q", f.Name, f.Value)
		}
	}
	if h.Length < 0 {
		return errors.New("record lacks its length")
	}
	// WARC 1.0's grammar put URIs in angle brackets, and wget follows it.
	for _, uri := range []*string{&h.TargetURI, &h.RefersToURI, &h.Profile} {
		if strings.HasPrefix(*uri, "<") {
			*uri = strings.TrimSuffix((*uri)[1:], ">")
		}
	}
	return h.checkMandatory()
}

func (h *Header) set(f Field) (err error) {
	for _, known := range h.textFields() {
		if *known.value == "" && strings.EqualFold(f.Name, known.name) {
			*known.value = f.Value
			return nil
		}
	}
	switch {
	case h.Date.IsZero() && strings.EqualFold(f.Name, dateField):
		h.Date, err = time.Parse(time.RFC3339, f.Value)
	case h.RefersToDate.IsZero() && strings.EqualFold(f.Name, refersToDateField):
		h.RefersToDate, err = time.Parse(time.RFC3339, f.Value)
	case h.Length < 0 && strings.EqualFold(f.Name, lengthField):
		h.Length, err = strconv.ParseInt(f.Value, 10, 64)
	default:
		h.Extra = append(h.Extra, f)
	}
	return err
}

// readHead reads a first line and the fields after it, up to an empty line. It
// joins folded lines and passes over lines that are no field. If the input ends
// first, it returns what there was and [io.EOF].
func readHead(r *bufio.Reader) (first string, fields []Field, err error) {
	text := make([]byte, 0, 1024)
	for lineStart, done := 0, false; !done; {
		var piece []byte
		piece, err = r.ReadSlice('\n')
		if err == nil && len(text) == lineStart && len(bytes.TrimRight(piece, "\r\n")) == 0 {
			break
		}
		if len(text) == lineStart && lineStart > 0 && len(piece) > 0 && (piece[0] == ' ' || piece[0] == '\t') {
			text = bytes.TrimSuffix(text[:lineStart-1], []byte("\r"))
		}
		text = append(text, piece...)
		if len(text) > maxHeader {
			return "", nil, errLongHeader
		}
		switch err {
		case nil:
			lineStart = len(text)
		case bufio.ErrBufferFull:
			lineStart = -1
		case io.EOF:
			done = true
		default:
			return "", nil, err
		}
	}
	first, rest, _ := strings.Cut(string(text), "\n")
	fields = make([]Field, 0, 16)
	for line := range strings.Lines(rest) {
		if name, value, ok := strings.Cut(line, ":"); ok && name != "" {
			fields = append(fields, Field{strings.Trim(name, blanks), strings.Trim(value, blanks)})
		}
	}
	return strings.Trim(first, blanks), fields, err
}

const blanks = " \t\r\n"
