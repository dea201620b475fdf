// Package arxiv answers for papers on arXiv, a hundred to a request. It keeps a
// paper's record. A PDF that is cited is loaded beside that, as a page is: at the
// site's own pace, and where robots.txt allows.
package arxiv

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources"
)

const api = "https://export.arxiv.org/api/query"

type source struct{}

// New returns the source.
func New() sources.Source { return source{} }

func (source) Info() sources.Info {
	return sources.Info{
		Name: "arxiv", Links: "arXiv abstracts, PDFs and HTML papers", BatchSize: 100,
		APIs: []sources.API{{Prefix: api, Delay: 3 * time.Second, Throttle: func(resp *sources.Response) sources.Throttle {
			return sources.Throttle{Refused: rateExceeded.Match(resp.Body)}
		}}},
	}
}

func (source) Examples() []sources.Example {
	return sources.Pair("https://arxiv.org/abs/1605.08386", "https://arxiv.org/abs/1605.99999")
}

var rateExceeded = regexp.MustCompile(`^\s*Rate exceeded`)

// A paper is an id with a version, which is 0 for the latest.
type paper struct {
	id      string
	version int
}

func (p paper) String() string {
	if p.version == 0 {
		return p.id
	}
	return p.id + "v" + strconv.Itoa(p.version)
}

// An old id may name a subject class, as in math.GT/0309136, which is no part of it.
var paperPath = regexp.MustCompile(`^/(?:abs|pdf|html)/(?i:arxiv:)?` +
	`(?:(\d\d(?:0[1-9]|1[0-2])\.\d{4,5})|([a-z-]{2,16})(?:\.[A-Za-z-]+)?(/\d\d(?:0[1-9]|1[0-2])\d{3}))` +
	`(?:v([1-9]\d{0,2}))?(?:\.pdf)?/?$`)

func paperAt(u link.URL) (paper, bool) {
	parts := paperPath.FindStringSubmatch(link.Unescape(u.Path()))
	if parts == nil {
		return paper{}, false
	}
	version, _ := strconv.Atoi(parts[4])
	return paper{parts[1] + parts[2] + parts[3], version}, true
}

func (source) Match(ref link.Ref) (sources.Target, bool) {
	if site := sources.Site(ref.URL); site == "arxiv.org" || site == "export.arxiv.org" {
		if p, ok := paperAt(ref.URL); ok {
			isPDF := strings.HasPrefix(ref.URL.Path(), "/pdf/")
			return sources.Target{Key: link.URL("https://arxiv.org/abs/" + p.String()), KeepFile: isPDF}, true
		}
	}
	return sources.Target{}, false
}

func (source) Resolve(ctx context.Context, f sources.Fetcher, batch sources.Batch) ([]sources.Answer, error) {
	papers := make([]paper, len(batch.Keys))
	for i, key := range batch.Keys {
		papers[i], _ = paperAt(key)
	}
	return sources.Isolate(papers, func(papers []paper) ([]sources.Answer, error) {
		return resolve(ctx, f, papers, batch.Keep)
	}), nil
}

func resolve(ctx context.Context, f sources.Fetcher, papers []paper, keep bool) ([]sources.Answer, error) {
	// The latest version vouches for those before it, and a version that does not
	// exist cannot fail the request.
	var unversioned, superseded []paper
	for _, p := range papers {
		unversioned = append(unversioned, paper{id: p.id})
	}
	latest, err := query(ctx, f, unversioned)
	if err != nil {
		return nil, err
	}
	for _, p := range papers {
		if keep && p.version > 0 && p.version < latest.newest[p.id] {
			superseded = append(superseded, p)
		}
	}
	older := latest
	if len(superseded) > 0 {
		older, err = query(ctx, f, superseded)
	}

	answers := make([]sources.Answer, len(papers))
	for i, p := range papers {
		switch newest := latest.newest[p.id]; {
		case newest == 0 && !latest.exhaustive:
			answers[i] = latest.resp.Answer(link.APIUnclear, "the API's answer is incomplete")
		case newest == 0:
			answers[i] = latest.resp.Answer(link.NeverIssued, "no such paper")
		case p.version > newest:
			answers[i] = latest.resp.Answer(link.NeverIssued, "the latest version is v"+strconv.Itoa(newest))
		default:
			answers[i] = latest.resp.Answer(link.OK, "")
			if keep {
				record, ok := older.entries[p]
				if !ok {
					record = latest.entries[paper{p.id, newest}]
				}
				answers[i].Document, answers[i].Partial = sources.Document(record), err != nil && slices.Contains(superseded, p)
			}
		}
	}
	return answers, nil
}
