package saved

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/memo"
	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/storage/recorded"
	"github.com/holdfast/holdfast/internal/storage/scratch"
	"github.com/holdfast/holdfast/internal/web/robots"
	"github.com/holdfast/holdfast/link"
)

// An OptOut is a use of a page that its publisher has asked others not to make.
type OptOut string

const (
	NoArchive      OptOut = "noarchive"
	NoAI           OptOut = "noai"
	TDMReservation OptOut = "tdm-reservation"
	NoTraining     OptOut = "ai-train=no"
)

const agent = "holdfast"

// OptOuts returns those in a record's headers and <meta> tags, sorted.
func (p Pages) OptOuts(record storage.Record) ([]OptOut, error) {
	if record.Type == warc.Resource {
		return nil, nil
	}
	body, err := p.Store.Open(record)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	var found []OptOut
	for name, values := range body.Header {
		for _, value := range values {
			found = append(found, optOutsIn(name, value)...)
		}
	}
	if recorded.MayParse(record) {
		content, err := io.ReadAll(io.LimitReader(body, document.MaxSize))
		if errors.Is(err, storage.ErrDamaged) {
			return nil, err
		}
		if document.KindOf(record.ContentType, content) == document.HTML {
			found = append(found, optOutsInTags(document.ToUTF8(record.ContentType, content))...)
		}
	}
	slices.Sort(found)
	return slices.Compact(found), nil
}

func optOutsInTags(page []byte) (found []OptOut) {
	z := html.NewTokenizer(bytes.NewReader(page))
	for z.Next() != html.ErrorToken {
		tag, more := z.TagName()
		attributes := map[string]string{}
		for more && string(tag) == "meta" {
			var key, value []byte
			key, value, more = z.TagAttr()
			attributes[string(key)] = string(value)
		}
		if len(attributes) > 0 {
			found = append(found, optOutsIn(cmp.Or(attributes["name"], attributes["http-equiv"]), attributes["content"])...)
		}
	}
	return found
}

// optOutsIn reads a header, or a <meta> tag.
func optOutsIn(name, value string) (found []OptOut) {
	value = strings.ToLower(strings.TrimSpace(value))
	switch strings.ToLower(strings.TrimSpace(name)) {
	case "tdm-reservation":
		if value == "1" {
			return []OptOut{TDMReservation}
		}
	case "content-signal":
		if allowed, _ := robots.AllowsTraining(value); !allowed {
			return []OptOut{NoTraining}
		}
	case "robots", "x-robots-tag", agent:
		addressed := true
		for directive := range strings.SplitSeq(value, ",") {
			// "otherbot: noindex, noarchive" is for that one alone, but some directives have a colon of their own.
			who, rest, hasColon := strings.Cut(strings.TrimSpace(directive), ":")
			if hasColon && !strings.HasPrefix(who, "max-") && !strings.ContainsAny(who, "_ ") {
				addressed, directive = who == agent, rest
			}
			for word := range strings.FieldsSeq(directive) {
				if o := OptOut(word); addressed && (o == NoArchive || o == NoAI) {
					found = append(found, o)
				}
			}
		}
	}
	return found
}

// SiteSignals tells what each site's newest stored robots.txt says of training. It is safe for concurrent use.
type SiteSignals struct {
	store  *storage.Reader
	newest *scratch.Map[link.URL, answer]
	space  *scratch.Space
	parsed memo.Memo[string, robots.Training] // by origin
}

// An answer is a record with the ID that its JSON leaves out.
type answer struct {
	RecordID string
	storage.Record
}

func (s *SiteSignals) newestOf(u link.URL) (_ storage.Record, found bool, _ error) {
	a, found := s.newest.Get(u)
	a.ID = a.RecordID
	return a.Record, found, s.space.Err()
}

// SiteSignals goes through the store's records once.
func (p Pages) SiteSignals(ctx context.Context, space *scratch.Space) (*SiteSignals, error) {
	s := &SiteSignals{store: p.Store, space: space, newest: scratch.NewMap[link.URL, answer](space)}
	s.parsed.Size = 1000
	for record, err := range p.Store.Records() {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		// A server's failure says nothing new.
		isAnswer := record.Status < http.StatusInternalServerError && record.Status != http.StatusTooManyRequests
		if !strings.HasSuffix(string(record.URL), "/robots.txt") || !isAnswer {
			continue
		}
		if known, _ := s.newest.Get(record.URL); record.Date.After(known.Date) {
			s.newest.Put(record.URL, answer{record.ID, record})
		}
	}
	return s, nil
}

// RefuseTraining reports whether robots.txt says ai-train=no for a page.
func (s *SiteSignals) RefuseTraining(u link.URL) (bool, error) {
	training, err := s.parsed.Get(u.Origin(), func() (robots.Training, error) { return s.read(u.Origin()) })
	return training.Refuses(u.Path()), err
}

func (s *SiteSignals) read(origin string) (robots.Training, error) {
	start, found, err := s.newestOf(link.URL(origin + "/robots.txt"))
	if !found || err != nil {
		return nil, err
	}
	chain, err := recorded.Follow(s.store, start, func(u link.URL, _ []storage.Record) (storage.Record, bool, error) {
		return s.newestOf(u)
	})
	if err != nil || chain.End == nil || chain.End.Status >= http.StatusBadRequest {
		return nil, err
	}
	body, err := s.store.Content(chain.End.Record, robots.MaxSize)
	return robots.ParseTraining(body, agent), err
}
