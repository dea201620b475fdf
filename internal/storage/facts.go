package storage

import (
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"hash/fnv"
	"slices"
	"time"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/storage/index"
	"github.com/holdfast/holdfast/link"
)

// A Link is what the store knows of one URL's health.
type Link struct {
	URL link.URL `json:"-"`
	// Last is the newest check. It is zero for a link that was never asked.
	Last Check `json:"last"`
	// History has an entry for each change of verdict, oldest first.
	History []Change `json:"history"`
	// Accepted is the time of the capture that drift is measured from; zero for the first good one.
	Accepted time.Time `json:"accepted,omitzero"`
	// Acceptances has the time of each capture that was ever accepted, oldest first.
	Acceptances []time.Time `json:"acceptances,omitempty"`
}

func (l *Link) addChange(change Change) {
	i, found := slices.BinarySearchFunc(l.History, change.At, func(c Change, at time.Time) int { return c.At.Compare(at) })
	if !found {
		l.History = slices.Insert(l.History, i, change)
	}
	if change.At.After(l.Last.At) {
		l.Last = Check{At: change.At, Finding: change.Finding}
	}
}

func (l *Link) accept(at time.Time) {
	i, found := slices.BinarySearchFunc(l.Acceptances, at, time.Time.Compare)
	if !found {
		l.Acceptances = slices.Insert(l.Acceptances, i, at)
	}
	if latest := l.Acceptances[len(l.Acceptances)-1]; !latest.Equal(l.Accepted) {
		l.Accepted, l.Last.Drifted, l.Last.Compared = latest, false, ""
	}
}

// A Change is a finding, and when it was first made.
type Change struct {
	At time.Time `json:"at"`
	link.Finding
}

// A Check is the newest look at a link. Only the index has it.
type Check struct {
	At time.Time `json:"at"`
	link.Finding
	// Failures counts the attempts in a row, since FailingSince, whose reason hardens.
	Failures     int       `json:"failures,omitempty"`
	FailingSince time.Time `json:"failing_since,omitzero"`
	// Anchors are the page's, if they were looked for.
	Anchors *Anchors `json:"anchors,omitempty"`
	// Compared names the two versions that Drifted is about, so that they are compared once.
	Compared string `json:"compared,omitempty"`
	Drifted  bool   `json:"drifted,omitempty"`
	// DriftedAt is when the drift was first seen. The store sets it.
	DriftedAt time.Time `json:"drifted_at,omitzero"`
	// Settled says that the page's assets need no further try.
	Settled       bool       `json:"settled,omitempty"`
	MissingAssets []link.URL `json:"missing_assets,omitempty"`
}

// Anchors tells which fragments lead somewhere on a page.
type Anchors struct {
	// Hashes holds four bytes for each anchor, sorted. A collision can only hide a warning.
	Hashes []byte `json:"hashes,omitempty"`
	// Open says that the page cannot be known to lack any, as with a PDF or a script shell.
	Open bool `json:"open,omitempty"`
}

// NewAnchors returns the anchors of a page that has these and no others.
func NewAnchors(names []string) *Anchors {
	hashes := make([]uint32, len(names))
	for i, name := range names {
		hashes[i] = hashAnchor(name)
	}
	slices.Sort(hashes)
	packed, _ := binary.Append(nil, binary.BigEndian, slices.Compact(hashes))
	return &Anchors{Hashes: packed}
}

// Has reports whether the page has the anchor, or may have it.
func (a *Anchors) Has(name string) bool {
	want, low, high := hashAnchor(name), 0, len(a.Hashes)/4
	for low < high {
		middle := (low + high) / 2
		switch hash := binary.BigEndian.Uint32(a.Hashes[4*middle:]); {
		case hash == want:
			return true
		case hash < want:
			low = middle + 1
		default:
			high = middle
		}
	}
	return a.Open
}

func hashAnchor(name string) uint32 {
	hash := fnv.New32a()
	hash.Write([]byte(name))
	return hash.Sum32()
}

// A Capture is the standing of what one visit to a URL brought back.
type Capture struct {
	URL link.URL  `json:"url"`
	At  time.Time `json:"at"`
	// RecordID names the record with the content: the end of the redirects, or after a 304 the earlier answer.
	RecordID string `json:"record"`
	// Drawing is what a browser made of that, if the page was rendered.
	Drawing Drawing `json:"drawing,omitzero"`
	// SameAs is the digest of an earlier capture that a reader could not tell from this one, though its bytes differ.
	SameAs   string   `json:"same_as,omitempty"`
	Standing Standing `json:"standing"`
	link.Finding
}

// A Standing says what a capture is good for.
type Standing string

const (
	// Good is a whole answer that was judged alive or moved.
	Good Standing = "good"
	// Beside is a good copy of a page whose API's document is the [Good] capture.
	Beside Standing = "beside"
	// Bad is anything else. It is kept as evidence, and displaces nothing.
	Bad Standing = "bad"
)

// A Record is a response, revisit, resource or conversion in a WARC file.
type Record struct {
	ID   string    `json:"-"`
	Type warc.Type `json:"type"`
	URL  link.URL  `json:"url"`
	Date time.Time `json:"date"`

	File   string `json:"file"` // under the store's warc folder
	Offset int64  `json:"offset"`
	Length int64  `json:"length"`

	Digest    string `json:"digest,omitempty"`    // of the payload
	RefersTo  string `json:"refers_to,omitempty"` // the record with a revisit's payload
	Truncated bool   `json:"truncated,omitempty"`
	// Private marks what was fetched with credentials and is not known to be public.
	Private bool `json:"private,omitempty"`

	Status       int    `json:"status,omitempty"` // 0 for a resource
	ContentType  string `json:"content_type,omitempty"`
	ETag         string `json:"etag,omitempty"`
	LastModified string `json:"last_modified,omitempty"`
}

// A Copy is a capture with the record that holds its content as a reader sees it.
// For a rendered page that is the drawn one; see [Reader.Served].
type Copy struct {
	Capture
	Record Record
	// Fallback says that a newer capture exists but is damaged.
	Fallback bool
}

// Version is equal for successive copies between which a reader would notice no change.
func (c Copy) Version() string { return cmp.Or(c.SameAs, c.Record.Digest) }

// A Run is the tally of one finished command.
type Run struct {
	Command  string               `json:"command"`
	Started  time.Time            `json:"started"`
	Ended    time.Time            `json:"ended"`
	Verdicts map[link.Verdict]int `json:"verdicts"`
}

// key tells runs apart that began together, as shards do.
func (r *Run) key() string {
	return string(binary.BigEndian.AppendUint32([]byte(timeKey(r.Started)), crc32.ChecksumIEEE(index.Encode(r))))
}

// timeKey sorts as the times do.
func timeKey(t time.Time) string {
	// Unlike UnixNano, Sub does not overflow for a year such as 9999.
	return string(binary.BigEndian.AppendUint64(nil, uint64(max(t.Sub(time.Unix(0, 0)), 0))))
}

const timeKeySize = 8

func keyTime(key []byte) time.Time { return time.Unix(0, int64(binary.BigEndian.Uint64(key))).UTC() }

// separator ends the parts of a key. No URL or path contains it.
const separator = "\x00"

func capturePrefix(u link.URL, standing Standing) string {
	return string(u) + separator + string(standing) + separator
}
