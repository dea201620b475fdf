// Package sources sends links to the APIs of the sites that they point at.
//
// A [Source] says which URLs it knows and turns a batch of them into verdicts
// and documents. It has no HTTP client, clock or store: it asks through the
// [Fetcher] that it is handed, and the engine batches, paces, retries and
// remembers. Each site has a subpackage, listed in sources/all.
package sources

import (
	"context"
	"net/http"
	"time"

	"github.com/holdfast/holdfast/link"
)

// A Source answers for one site's links. It must be safe for concurrent use.
type Source interface {
	Info() Info
	// Match reports whether the source knows ref. It is called for every link, so
	// it should turn down other hosts quickly.
	Match(ref link.Ref) (Target, bool)
	// Resolve returns one answer for each of the batch's keys, in their order. An
	// error stands for them all; pass on the Fetcher's errors as they are.
	Resolve(ctx context.Context, f Fetcher, batch Batch) ([]Answer, error)
}

// An Anchorer is a Source whose API can tell whether a fragment exists.
type Anchorer interface {
	// HasAnchor reports whether the fragment leads somewhere on key's page. After
	// an error, nothing is said about the fragment.
	HasAnchor(ctx context.Context, f Fetcher, key link.URL, fragment string) (bool, error)
}

// A Judge is a Source whose API is its site's pages. The engine loads its links as
// it does any page, to archive them and to look for fragments, but at the pace of
// the source's APIs, and gives the source the first word on the answer.
type Judge interface {
	Source
	// Judge reports false to have resp judged as any page is. The body may be only its start.
	Judge(resp *Response) (link.Finding, bool)
}

// Info describes a source to the engine and to users.
type Info struct {
	Name  string // one lowercase word, shown as a result's "via"
	Links string // the links that it takes, in a few words
	// BatchSize is the most keys that Resolve takes at once. Zero means one.
	BatchSize int
	// KeepPage says that the page itself is worth loading where robots.txt allows:
	// to archive it beside the API's document, or to look for a fragment.
	KeepPage bool
	APIs     []API
}

// An API is a family of addresses with a pace of its own, which takes the place
// of robots.txt and the run's defaults. A request that matches none of its
// source's APIs is treated like any page.
type API struct {
	// Prefix is the documented start of the API's URLs. Its host may begin with
	// "*.", as in "https://*.wikipedia.org/w/api.php".
	Prefix string
	// Shared names a pace and budget that several hosts share, or that is apart
	// from the host's pages. If it is empty, they are the host's.
	Shared   string
	Delay    time.Duration // the least time between two starts
	InFlight int           // zero means one
	Budgets  []link.Budget
	// Header is sent to this API and nowhere else, and is never recorded.
	Header http.Header
	// Query holds parameters, such as a key, that are treated like Header.
	Query map[string]string
	// Throttle recognises a limit that only this API's answers express. It may be nil.
	Throttle func(*Response) Throttle
}

// A Throttle is an API's demand to hold off. The zero value is none.
type Throttle struct {
	Refused bool          // the request was turned away, and may be sent again
	Wait    time.Duration // before the next request; zero if not stated
}

// A Target is a link as its source understands it.
type Target struct {
	// Key is the canonical URL. Every spelling of one thing has the same key, and
	// its document is archived under it.
	Key link.URL
	// Group is shared by the keys that may go in one batch.
	Group string
	// KeepFile says that this spelling names a file, such as a paper's PDF, which is
	// archived beside the API's document where robots.txt allows.
	KeepFile bool
	// Crawlable says that the page itself tells the truth and may be loaded, so
	// that a run which follows links does without the source.
	Crawlable bool
	// Skip, if set, is the reason why the link must never be requested.
	Skip link.Reason
}

// A Batch is distinct keys of one group.
type Batch struct {
	Group string
	Keys  []link.URL
	// Keep asks for the documents too.
	Keep bool
}

// An Answer is what a source learned of one key. The engine fills in Via.
type Answer struct {
	link.Finding
	// Document is the JSON to archive for a working link, when the batch asks. The
	// same content must give the same bytes, so leave out quotas and the like.
	Document []byte
	// Partial says that Document is known to lack parts. It is kept, but is not a good capture.
	Partial bool
	// Decline hands the link back, to be checked as an ordinary page.
	Decline bool
}

// A Fetcher makes requests at their host's pace. It is safe for concurrent use.
type Fetcher interface {
	// Fetch follows redirects, sits out stated waits and retries server errors.
	// Any status but a throttle is a Response; an error is a [*link.Failure].
	Fetch(ctx context.Context, req Request) (*Response, error)
}

// A Request is one call to an API.
type Request struct {
	URL    string
	Header http.Header
	Body   []byte // if set, the request is a POST
	// Once turns retries off, for a call whose server error is an answer.
	Once bool
	// API, if set, takes the place of the source's APIs, as for a call without their token.
	API *API
}

// A Response is a whole answer, with its content encoding undone.
type Response struct {
	URL    link.URL // after redirects
	Moved  bool     // the first hop was a permanent redirect
	Status int
	Header http.Header
	Body   []byte
}
