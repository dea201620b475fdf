package merge

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
)

// An answer is an HTTP response or revisit in another tool's file, or a source's document in an export of ours.
type answer struct {
	id string
	// keptAs is its ID in the store: the same, unless an earlier merge took it as private and this one does not.
	keptAs string
	url    link.URL
	date   time.Time
	place
	// original names, for a revisit, the answer with its payload: by ID, by URL and date, and by digest.
	original []string
	// private says that the record itself shows a secret: a password, or the mark of a store.
	private  bool
	excluded bool
	// document marks a source's document, and partial one that may lack parts.
	document, partial bool
}

type place struct {
	path        string
	offset, end int64
}

// open returns the record at p, and its file to be closed.
func (p place) open() (*warc.Record, *os.File, error) {
	f, err := os.Open(p.path)
	if err != nil {
		return nil, nil, err
	}
	record, err := warc.NewReader(f, p.offset, p.end).Next()
	if err != nil {
		f.Close()
	}
	return record, f, err
}

// A request is what is known of how an answer was asked for.
type request struct {
	method   string // empty if the request cannot be read
	signedIn bool
	place
}

var credentialHeader = regexp.MustCompile(`(?i)^(authorization|cookie)$|token|secret|(api|auth|access)-?key`)

func hasCredentials(header http.Header) bool {
	for name := range header {
		if credentialHeader.MatchString(name) && header.Get(name) != "" {
			return true
		}
	}
	return false
}

var uuidURN = regexp.MustCompile(`^<urn:uuid:[0-9a-fA-F-]{36}>$`)

// recordID keeps a record's ID if it has the usual form. Either way, importing again gives the same.
func recordID(id string) string {
	if id == "" || uuidURN.MatchString(id) {
		return id
	}
	return "<" + uuid.NewSHA1(uuid.NameSpaceURL, []byte(id)).URN() + ">"
}

func urlAndDate(u string, date time.Time) string { return u + " " + date.UTC().Format(time.RFC3339) }

// survey reads the WARC file that is at a place against its digests, and notes its answers and requests.
func (in *importer) survey(ctx context.Context, name string, whole place) error {
	f, err := os.Open(whole.path)
	if err != nil {
		return err
	}
	defer f.Close()
	records, ours := warc.NewReader(f, whole.offset, whole.end), false
	for ctx.Err() == nil {
		record, err := records.Next()
		if err == io.EOF {
			return nil
		}
		if err == nil {
			ours = ours || record.Type == warc.Info && isOurs(record)
			err = in.note(whole.path, records, record, ours)
		}
		if err != nil {
			in.merger.Damage = append(in.merger.Damage, storage.Damage{File: name, Cause: err.Error()})
			if !records.Resync() {
				return nil
			}
		}
	}
	return ctx.Err()
}

func (in *importer) note(path string, records *warc.Reader, record *warc.Record, ours bool) error {
	var status int
	var header http.Header
	var sent *http.Request
	switch record.Type {
	case warc.Response, warc.Revisit:
		status, header, _ = warc.ReadResponseHead(record.Block)
	case warc.Request:
		sent = readRequest(record)
	}
	end, err := records.Finish()
	ref, notHTTP := link.Parse(record.TargetURI)
	if err != nil || notHTTP != nil {
		return err
	}
	at, id := place{path, record.Offset, end}, recordID(record.ID)
	if record.Type == warc.Resource && ours {
		in.noteResource(record, ref.URL, at)
		return nil
	}
	if record.Type == warc.Request {
		// A request that cannot be read may have had credentials too.
		asked := request{place: at, signedIn: sent == nil || hasCredentials(sent.Header)}
		if sent != nil {
			asked.method = sent.Method
		}
		in.signedIn[ref.URL] = in.signedIn[ref.URL] || asked.signedIn
		// Either record may name the other.
		in.requests[id], in.requests[recordID(record.ConcurrentTo)] = asked, asked
		delete(in.requests, "")
		return nil
	}
	// A revisit may have no block, and then the original's head stands.
	bare := record.Type == warc.Revisit && record.Length == 0
	if status < 200 && !bare || status == http.StatusNotModified || in.byName[id] != nil {
		return nil
	}
	a := &answer{id: id, keptAs: id, url: ref.URL, date: record.Date, place: at, private: ref.User != nil || storage.IsPrivate(&record.Header),
		excluded: in.merger.Excludes(ref.URL, header.Get("Location"))}
	if record.Type == warc.Revisit {
		a.original = []string{recordID(record.RefersTo), urlAndDate(record.RefersToURI, record.RefersToDate), strings.ToLower(record.PayloadDigest)}
	} else if record.Truncated == "" {
		in.byName[urlAndDate(record.TargetURI, record.Date)], in.byName[strings.ToLower(record.PayloadDigest)] = a, a
		delete(in.byName, "")
	}
	in.byName[id], in.answers = a, append(in.answers, a)
	return nil
}

// maxRequestHead bounds what is read of a request.
const maxRequestHead = 1 << 20

// readRequest returns nil for a block that is no HTTP request.
func readRequest(record *warc.Record) *http.Request {
	sent, _ := http.ReadRequest(bufio.NewReader(io.LimitReader(record.Block, maxRequestHead)))
	return sent
}
