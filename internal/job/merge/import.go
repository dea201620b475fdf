package merge

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

// An importer rewrites the answers in other tools' WARC files as a run would have stored them.
type importer struct {
	merger *storage.Merger
	store  *storage.Store
	// public takes an answer as public though its request had credentials.
	public  bool
	sources sources.Registry

	answers  []*answer
	byName   map[string]*answer
	requests map[string]request // by their own ID and their answer's
	// signedIn has the URLs that any request had credentials for.
	signedIn map[link.URL]bool
	// hasDocument has the URLs that a source's document stands for.
	hasDocument map[link.URL]bool
	// unpacked has the paths of scratch files.
	unpacked []string
	// private counts the new captures that are private.
	private int
	// orphans counts the revisits whose payload is nowhere.
	orphans int
}

func (in *importer) run(ctx context.Context, paths []string) error {
	in.byName, in.requests, in.signedIn = map[string]*answer{}, map[string]request{}, map[link.URL]bool{}
	in.hasDocument = map[link.URL]bool{}
	defer in.removeUnpacked()
	for _, path := range paths {
		places, err := in.extents(path)
		if err != nil {
			return err
		}
		for _, whole := range places {
			if err := in.survey(ctx, path, whole); err != nil {
				return err
			}
		}
	}
	slices.SortStableFunc(in.answers, func(a, b *answer) int { return a.date.Compare(b.date) })
	for _, a := range in.answers {
		if err := cmp.Or(ctx.Err(), in.keep(ctx, a)); err != nil {
			return fmt.Errorf("merge %s: %w", a.path, err)
		}
	}
	if err := in.merger.Sync(); err != nil {
		return err
	}
	return in.judge(ctx)
}

func (in *importer) keep(ctx context.Context, a *answer) error {
	if a.excluded {
		in.merger.Excluded++
		return nil
	}
	kept, err := in.store.Record(a.id)
	if kept.Private && in.public && !a.private {
		// A record is never rewritten, so it gets a public twin.
		a.keptAs = recordID("public " + a.id)
		_, err = in.store.Record(a.keptAs)
	}
	if !errors.Is(err, storage.ErrDamaged) {
		return err
	}
	record, f, err := a.open()
	if err != nil {
		return err
	}
	defer f.Close()
	if a.document {
		return in.keepDocument(ctx, a, record)
	}
	asked, isKnown := in.requests[a.id]
	if !isKnown {
		asked, isKnown = in.requests[recordID(record.ConcurrentTo)]
	}
	// An answer that names no request may be to any for its URL.
	signedIn := asked.signedIn || !isKnown && in.signedIn[a.url]
	x := storage.Exchange{ID: a.keptAs, URL: a.url, Began: a.date, Addr: record.IPAddress, Private: a.private || signedIn && !in.public}
	switch asked.method {
	case "":
	case http.MethodGet:
		if err := describeRequest(&x, asked.place); err != nil {
			return err
		}
	default:
		return nil // what a POST or a HEAD brings is not the page
	}

	var body *warc.Spool
	if a.original == nil {
		body, err = in.readResponse(&x, record)
	} else {
		body, err = in.readRevisit(&x, record, a)
	}
	if body == nil {
		return err
	}
	defer body.Close()
	x.Body, x.Sum = body, body.Sum
	if x.Private || signedIn || x.Header.Get("Location") != "" {
		x.Header.Del("Set-Cookie")
	}
	return in.merger.AddExchange(ctx, x)
}

// describeRequest keeps the headers that are known to hold no secret, and no other URL.
func describeRequest(x *storage.Exchange, at place) error {
	record, f, err := at.open()
	if err != nil {
		return err
	}
	defer f.Close()
	if sent := readRequest(record); sent != nil {
		x.Method, x.Sent = sent.Method, http.Header{"Host": {x.URL.Authority()}}
		for _, name := range []string{"User-Agent", "Accept", "Accept-Encoding", "Accept-Language", "Range"} {
			x.Sent[name] = sent.Header[name]
		}
	}
	return nil
}

// readResponse fills in x's head and returns its body, de-chunked.
func (in *importer) readResponse(x *storage.Exchange, record *warc.Record) (_ *warc.Spool, err error) {
	x.Status, x.Header, err = warc.ReadResponseHead(record.Block)
	if err != nil {
		return nil, err
	}
	framed := &framing{Reader: record.Block}
	chunked := isChunked(x.Header, record.Block)
	if chunked {
		framed.Reader = httputil.NewChunkedReader(record.Block)
	}
	body, err := warc.NewSpool(in.store.SpoolDir(), framed)
	if err != nil {
		return nil, err
	}
	x.Truncated = record.Truncated
	if x.Truncated == "" && (framed.broke || !chunked && body.Size() < promisedLength(x.Header)) {
		x.Truncated = cutShort
	}
	return body, nil
}

// cutShort is WARC's word for a body that is not whole, for no known reason.
const cutShort = "unspecified"

// promisedLength returns -1 if the header states none.
func promisedLength(header http.Header) int64 {
	if length, err := strconv.ParseInt(header.Get("Content-Length"), 10, 64); err == nil {
		return length
	}
	return -1
}

var chunkStart = regexp.MustCompile(`^[0-9a-fA-F]{1,16}[ \t]*(;|\r\n|$)`)

// isChunked looks at the body too, since some tools undo the chunks and keep the header.
func isChunked(header http.Header, body *bufio.Reader) bool {
	start, _ := body.Peek(32)
	return strings.Contains(strings.ToLower(header.Get("Transfer-Encoding")), "chunked") && chunkStart.Match(start)
}

// A framing ends a body where its chunks break off.
type framing struct {
	io.Reader
	broke bool
}

func (f *framing) Read(p []byte) (int, error) {
	n, err := f.Reader.Read(p)
	if damage := (*warc.DamageError)(nil); err != nil && err != io.EOF && !errors.As(err, &damage) {
		f.broke, err = true, io.EOF
	}
	return n, err
}

// readRevisit is readResponse for a revisit. The body is nil if neither the files nor the store have it.
func (in *importer) readRevisit(x *storage.Exchange, revisit *warc.Record, a *answer) (*warc.Spool, error) {
	body, err := in.readOriginal(x, a)
	if errors.Is(err, storage.ErrDamaged) {
		in.orphans++
		return nil, nil
	}
	if status, header, noHead := warc.ReadResponseHead(revisit.Block); err == nil && noHead == nil {
		x.Status, x.Header = status, header
		// The same bytes may be all of one page and the start of another.
		if promised := promisedLength(header); promised == body.Size() {
			x.Truncated = ""
		} else if promised > body.Size() {
			x.Truncated = cutShort
		}
	}
	return body, err
}

func (in *importer) readOriginal(x *storage.Exchange, a *answer) (*warc.Spool, error) {
	for _, name := range a.original {
		if original := in.byName[name]; original != nil && original.original == nil {
			record, f, err := original.open()
			if err != nil {
				return nil, err
			}
			defer f.Close()
			return in.readResponse(x, record)
		}
	}
	original, err := in.store.Record(a.original[0])
	if err != nil {
		return nil, err
	}
	stored, err := in.store.Open(original)
	if err != nil {
		return nil, err
	}
	stored.Close()
	x.Status, x.Header = original.Status, stored.Header
	if original.Truncated {
		x.Truncated = cutShort
	}
	payload, err := in.store.Payload(original)
	if err != nil {
		return nil, err
	}
	defer payload.Close()
	return warc.NewSpool(in.store.SpoolDir(), payload)
}
