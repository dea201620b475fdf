// Package recorded works out what a store's records say: how a stored answer is
// judged and where it leads, which copy of a link is the cited one, and what is
// private. It keeps nothing, so it holds for merged and older stores alike.
package recorded

import (
	"errors"
	"io"

	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/internal/page/judge"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
)

// An Answer is a stored answer, read as far as a verdict needs.
type Answer struct {
	*judge.Answer
	Record storage.Record
	// Whole is false if the body was cut, is a part, or has a broken content encoding.
	Whole bool
}

// Read reads a record as a run reads an answer.
func Read(store *storage.Reader, record storage.Record) (*Answer, error) {
	body, err := store.Open(record)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	// What a broken content encoding leaves is still the page.
	start, broken := io.ReadAll(io.LimitReader(body, judge.SniffLimit))
	if errors.Is(broken, storage.ErrDamaged) {
		return nil, broken
	}
	answer := judge.NewAnswer(record.URL, record.Status, body.Header, start)
	return &Answer{Answer: answer, Record: record, Whole: broken == nil && !record.Truncated && !answer.IsPart()}, nil
}

// Judge gives the verdict on a link that led to a, where the host cannot be asked for a made-up path.
func Judge(cited link.URL, a *judge.Answer) link.Finding {
	finding, _ := judge.Judge(cited, a)
	return finding
}

// redirect returns where a sends the reader, if anywhere. The target is empty if it is no web address.
func (a *Answer) redirect() (target link.URL, permanent, redirects bool) {
	hop, redirects := judge.Redirect(a.Answer)
	if !redirects {
		return "", false, false
	}
	if _, walled := judge.Wall(a.Answer); walled {
		return "", false, false
	}
	ref, _ := a.URL.Resolve(hop.To)
	return ref.URL, hop.Permanent, true
}

// A Chain is the stored redirects from a URL.
type Chain struct {
	Hops []storage.Record
	// End is the first answer that is no redirect. It is nil if the hops lead to
	// no record, or are more than [link.MaxRedirects].
	End *Answer
	// MovedTo is where the permanent redirects at the start end.
	MovedTo link.URL
}

// Follow follows the stored redirects from start. For each URL on the way, next
// picks the record that answered there, given the hops so far.
func Follow(store *storage.Reader, start storage.Record, next func(u link.URL, hops []storage.Record) (storage.Record, bool, error)) (Chain, error) {
	var chain Chain
	allPermanent := true
	for record := start; len(chain.Hops) <= link.MaxRedirects; {
		answer, err := Read(store, record)
		if err != nil {
			return chain, err
		}
		target, permanent, redirects := answer.redirect()
		if !redirects {
			chain.End = answer
			break
		}
		chain.Hops = append(chain.Hops, record)
		allPermanent = allPermanent && permanent
		if allPermanent {
			chain.MovedTo = target
		}
		var found bool
		record, found, err = next(target, chain.Hops)
		if err != nil || !found {
			return chain, err
		}
	}
	return chain, nil
}

// MayParse reports whether a record may be of a kind that package document reads.
func MayParse(record storage.Record) bool { return document.MayRead(record.ContentType) }

// Parse reads parts of the document in a record. A record of another kind gives an empty page.
func Parse(store *storage.Reader, record storage.Record, parts document.Part) (*document.Page, error) {
	if !MayParse(record) {
		return new(document.Page), nil
	}
	body, err := content(store, record, document.MaxSize)
	return document.Read(record.ContentType, body, parts), err
}

// content returns a record's first bytes. A broken content encoding is no error.
func content(store *storage.Reader, record storage.Record, limit int64) ([]byte, error) {
	body, err := store.Open(record)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	data, err := io.ReadAll(io.LimitReader(body, limit))
	if errors.Is(err, storage.ErrDamaged) {
		return nil, err
	}
	return data, nil
}

// Assets returns what a browser loads for the page at a URL.
func Assets(page *document.Page, at link.URL) []link.URL {
	assets := page.Resolve(at, page.Assets)
	if page.Kind == document.HTML {
		assets = append(assets, link.URL(at.Origin()+"/favicon.ico"))
	}
	return assets
}
