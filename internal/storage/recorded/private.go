package recorded

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/storage/scratch"
	"github.com/holdfast/holdfast/link"
)

// IsPrivate is the rule for what no third party may see: a finding or a capture
// is private if it took credentials, or if its address holds a secret. A run
// marks all that it reaches from there as private too.
func IsPrivate(u link.URL, f link.Finding) bool { return f.Private || u.HasSecret() }

// Privacy applies [IsPrivate] to a whole store. Other tools' files and those of
// earlier releases lack the marks on what was reached through a secret, so it
// follows the private records' redirects and assets to find those addresses.
// One of them is public all the same if a public page hands it to anyone.
//
// It is a [storage.Filter] that shows what is public, and is safe for concurrent use.
type Privacy struct {
	store *storage.Reader
	space *scratch.Space
	// ignored matches the private pages that the survey is to do without.
	ignored func(url string) bool
	// marked has the IDs of the records that are marked as private.
	marked *scratch.Set[string]
	// markedURLs has the URLs of those records.
	markedURLs *scratch.Set[link.URL]
	// unmarked has the other records, if anything is private.
	unmarked versions
	// doubted has the addresses that count as private unless they are handed out.
	doubted *scratch.Set[link.URL]
	// handedOut takes a reading of every public page, so it waits until it is needed.
	handedOut func() (*scratch.Set[link.URL], error)
}

// Survey finds out what is private in a store. The result may be used for as long as ctx and space last.
func Survey(ctx context.Context, store *storage.Reader, space *scratch.Space) (*Privacy, error) {
	return survey(ctx, store, space, func(string) bool { return false })
}

func survey(ctx context.Context, store *storage.Reader, space *scratch.Space, ignored func(url string) bool) (*Privacy, error) {
	p := &Privacy{store: store, space: space, ignored: ignored,
		marked: scratch.NewSet[string](space), markedURLs: scratch.NewSet[link.URL](space), doubted: scratch.NewSet[link.URL](space)}
	p.handedOut = sync.OnceValues(func() (*scratch.Set[link.URL], error) { return p.findHandedOut(ctx) })
	err := p.findDoubted(ctx)
	return p, cmp.Or(err, space.Err())
}

// Address reports whether u itself is a secret. Every answer that something is
// public ends with this one, which fails if a set could not be read.
func (p *Privacy) Address(u link.URL) (private bool, _ error) {
	if !p.doubted.Has(u) {
		return u.HasSecret(), p.space.Err()
	}
	handedOut, err := p.handedOut()
	private = !handedOut.Has(u)
	return private, cmp.Or(err, p.space.Err())
}

// Record reports whether a record is private.
func (p *Privacy) Record(record storage.Record) (private bool, _ error) {
	if record.Private {
		return true, nil
	}
	return p.Address(record.URL)
}

// ShowsCapture reports whether a capture is public.
func (p *Privacy) ShowsCapture(c storage.Capture) (bool, error) {
	if c.Private || p.marked.Has(c.RecordID) {
		return false, nil
	}
	private, err := p.Address(c.URL)
	if private || c.FinalURL == "" || err != nil {
		return !private, err
	}
	private, err = p.Address(c.FinalURL)
	return !private, err
}

// ShowLink returns a link as its public checks found it.
func (p *Privacy) ShowLink(l storage.Link) (storage.Link, error) {
	hidden := storage.Link{URL: l.URL}
	if len(l.History) == 0 {
		return hidden, nil
	}
	shown := storage.Link{URL: l.URL, Accepted: l.Accepted}
	var last link.Finding
	for i, check := range checks(l) {
		private, err := p.isPrivateCheck(l.URL, check)
		if err != nil {
			return hidden, err
		}
		if private {
			continue
		}
		// The newest check is in the history only if it found something new.
		isNews := storage.Differs(last, check.Finding)
		last = check.Finding
		check.FinalURL, check.MovedTo = withoutSecret(check.FinalURL), withoutSecret(check.MovedTo)
		if isNews {
			shown.History = append(shown.History, check)
		}
		if i == len(l.History) {
			shown.Last = l.Last
		}
		shown.Last.At, shown.Last.Finding = check.At, check.Finding
	}
	if len(shown.History) == 0 {
		return hidden, nil
	}
	private, err := p.Address(l.URL)
	if private || err != nil {
		return hidden, err
	}
	return shown, nil
}

// withoutSecret drops a signed address. A check keeps no redirects, so who was handed it cannot be told.
func withoutSecret(u link.URL) link.URL {
	if u.HasSecret() {
		return ""
	}
	return u
}

func (p *Privacy) isPrivateCheck(u link.URL, check storage.Change) (bool, error) {
	if check.Private {
		return true, nil
	}
	if p.doubted.Has(check.FinalURL) {
		private, err := p.Address(check.FinalURL)
		if private || err != nil {
			return true, err
		}
	}
	if !p.markedURLs.Has(u) && !p.markedURLs.Has(check.FinalURL) {
		return false, nil
	}
	// An imported verdict may have the mark on its record alone.
	captures, err := p.store.CapturesOf(u)
	return slices.ContainsFunc(captures, func(c storage.Capture) bool { return c.At.Equal(check.At) && p.marked.Has(c.RecordID) }), err
}
