package recorded

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
)

// A version is the first record of something that a URL answered.
type version struct {
	id, file, digest string
	date             time.Time
	// led says that the answer may have led somewhere.
	led bool
}

// versions holds the distinct answers of each URL.
type versions map[link.URL][]version

func (v versions) add(record storage.Record) {
	next := version{id: record.ID, file: record.File, date: record.Date}
	next.led = record.Type != warc.Resource && record.Status != http.StatusNotModified && (record.Status/100 == 3 || MayParse(record))
	// Redirects with one body differ in their targets.
	if record.Status/100 != 3 || !next.led {
		next.digest = record.Digest
	}
	known := v[record.URL]
	i := slices.IndexFunc(known, func(other version) bool {
		return next.digest != "" && other.digest == next.digest && other.led == next.led
	})
	switch {
	case i < 0:
		v[record.URL] = append(known, next)
	case next.date.Before(known[i].date):
		known[i] = next
	}
}

// loadVersions returns those of the records that pick takes.
func loadVersions(ctx context.Context, store *storage.Reader, pick func(storage.Record) bool) (versions, error) {
	v := versions{}
	for record, err := range store.Records() {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if pick(record) {
			v.add(record)
		}
	}
	return v, nil
}

func isUnmarked(record storage.Record) bool { return !record.Private }

// A lead is an address that was learned at a time.
type lead struct {
	to link.URL
	at time.Time
}

// findDoubted finds the addresses that were first asked for after something private had named them.
func (p *Privacy) findDoubted(ctx context.Context) error {
	roots, err := loadVersions(ctx, p.store, func(record storage.Record) bool {
		if record.Private {
			p.marked[record.ID], p.markedURLs[record.URL] = true, true
		}
		return record.Private || record.URL.HasSecret()
	})
	if err != nil {
		return err
	}
	leads, err := p.citedInPrivate()
	if len(roots)+len(leads) == 0 || err != nil {
		return err
	}
	unmarked, err := loadVersions(ctx, p.store, isUnmarked)
	if err != nil {
		return err
	}
	var sources []version
	for u, answers := range roots {
		sources = append(sources, answers...)
		if u.HasSecret() {
			leads = append(leads, lead{to: u})
		}
	}
	for len(sources)+len(leads) > 0 {
		err := p.eachLead(ctx, sources, func(from version, targets []link.URL, damaged bool) {
			if damaged {
				targets = unmarked.inFile(from.file) // it may have named any that its run went on to
			}
			for _, u := range targets {
				leads = append(leads, lead{u, from.date})
			}
		})
		if err != nil {
			return err
		}
		sources = nil
		for _, l := range leads {
			followed, err := p.wasFollowed(l, unmarked[l.to])
			if err != nil {
				return err
			}
			if followed {
				p.doubted[l.to] = true
				sources = append(sources, unmarked[l.to]...)
			}
		}
		leads = nil
	}
	return nil
}

func (v versions) inFile(file string) (urls []link.URL) {
	for u, answers := range v {
		if slices.ContainsFunc(answers, func(a version) bool { return a.file == file }) {
			urls = append(urls, u)
		}
	}
	return urls
}

// wasFollowed reports whether a new lead may be how holdfast came to an address that has these answers.
func (p *Privacy) wasFollowed(l lead, answers []version) (bool, error) {
	if p.doubted[l.to] || slices.ContainsFunc(answers, func(a version) bool { return a.date.Before(l.at) }) {
		return false, nil
	}
	known, err := p.store.Link(l.to)
	if err != nil {
		return false, err
	}
	if len(known.History) == 0 {
		return len(answers) > 0, nil
	}
	if known.History[0].At.Before(l.at) {
		return false, nil
	}
	named, err := isNamed(p.store, known, func(page link.URL) bool { return !p.isPrivatePage(page) })
	return !named, err
}

// isPrivatePage reports whether a page that links were taken from is private, or may be.
func (p *Privacy) isPrivatePage(u link.URL) bool {
	known, err := p.store.Link(u)
	return err != nil || IsPrivate(u, known.Last.Finding)
}

// citedInPrivate returns the links that were taken from private pages on the web.
func (p *Privacy) citedInPrivate() ([]lead, error) {
	pages, err := p.store.CitingFiles("http")
	private := map[string]bool{}
	for _, page := range pages {
		if ref, err := link.Parse(page); err == nil && p.isPrivatePage(ref.URL) {
			private[page] = true
		}
	}
	if len(private) == 0 || err != nil {
		return nil, err
	}
	var leads []lead
	for mention, err := range p.store.Mentions() {
		if err != nil {
			return nil, err
		}
		if private[mention.File] {
			leads = append(leads, lead{to: link.URL(mention.URL)})
		}
	}
	return leads, nil
}

// findHandedOut returns the doubted addresses that public answers lead to.
func (p *Privacy) findHandedOut(ctx context.Context) (map[link.URL]bool, error) {
	unmarked, err := loadVersions(ctx, p.store, isUnmarked)
	if err != nil {
		return nil, err
	}
	var sources []version
	for u, answers := range unmarked {
		if !p.doubted[u] && !u.HasSecret() {
			sources = append(sources, answers...)
		}
	}
	handedOut := map[link.URL]bool{}
	for len(sources) > 0 && err == nil {
		var next []version
		err = p.eachLead(ctx, sources, func(_ version, targets []link.URL, _ bool) {
			for _, u := range targets {
				if p.doubted[u] && !handedOut[u] {
					handedOut[u] = true
					next = append(next, unmarked[u]...)
				}
			}
		})
		sources = next
	}
	return handedOut, err
}

// eachLead reads versions on all cores, and tells visit where each leads, one at a time.
func (p *Privacy) eachLead(ctx context.Context, sources []version, visit func(from version, targets []link.URL, damaged bool)) error {
	var mu sync.Mutex
	group, working := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, source := range sources {
		if !source.led || working.Err() != nil {
			continue
		}
		group.Go(func() error {
			targets, err := p.targets(source.id)
			damaged := errors.Is(err, storage.ErrDamaged)
			if err != nil && !damaged {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			visit(source, targets, damaged)
			return nil
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

// targets returns the addresses that a record leads to: by a redirect, as assets and as links.
func (p *Privacy) targets(id string) ([]link.URL, error) {
	record, err := p.store.Record(id)
	if err != nil {
		return nil, err
	}
	answer, err := Read(p.store, record)
	if err != nil {
		return nil, err
	}
	if target, _, redirects := answer.redirect(); redirects {
		return []link.URL{target}, nil
	}
	page, err := Parse(p.store, record, document.Assets|document.Links)
	return append(Assets(page, record.URL), page.Resolve(record.URL, page.Links)...), err
}
