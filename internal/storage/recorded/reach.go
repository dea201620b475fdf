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
	"github.com/holdfast/holdfast/internal/storage/scratch"
	"github.com/holdfast/holdfast/link"
)

// A version is the first record of something that a URL answered.
type version struct {
	ID, File, Digest string
	Date             time.Time
	// Led says that the answer may have led somewhere.
	Led bool
}

func versionOf(record storage.Record) version {
	v := version{ID: record.ID, File: record.File, Date: record.Date}
	v.Led = record.Type != warc.Resource && record.Status != http.StatusNotModified && (record.Status/100 == 3 || MayParse(record))
	// Redirects with one body differ in their targets.
	if record.Status/100 != 3 || !v.Led {
		v.Digest = record.Digest
	}
	return v
}

// distinct returns the first of each of a URL's answers.
func distinct(answers []version) []version {
	type content struct {
		digest string
		led    bool
	}
	seen := map[content]bool{}
	slices.SortStableFunc(answers, func(a, b version) int { return a.Date.Compare(b.Date) })
	return slices.DeleteFunc(answers, func(v version) bool {
		repeats := seen[content{v.Digest, v.Led}]
		seen[content{v.Digest, v.Led}] = v.Digest != ""
		return repeats
	})
}

// versions holds the distinct answers of each URL.
type versions struct {
	urls  *scratch.List[link.URL]
	byURL *scratch.Map[link.URL, []version]
}

func (v versions) of(u link.URL) []version {
	answers, _ := v.byURL.Get(u)
	return answers
}

// loadVersions returns those of the records that pick takes.
func (p *Privacy) loadVersions(ctx context.Context, pick func(storage.Record) bool) (versions, error) {
	v := versions{scratch.NewList[link.URL](p.space), scratch.NewMap[link.URL, []version](p.space)}
	picked := scratch.NewSorter[version](p.space)
	for record, err := range p.store.Records() {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return v, err
		}
		if pick(record) {
			picked.Add(string(record.URL), versionOf(record))
		}
	}
	for answers, err := range picked.Groups(ctx) {
		if err != nil {
			return v, err
		}
		v.urls.Add(link.URL(answers.Key))
		v.byURL.Put(link.URL(answers.Key), distinct(answers.Value))
	}
	return v, nil
}

func isUnmarked(record storage.Record) bool { return !record.Private }

// A lead is an address that was learned at a time.
type lead struct {
	To link.URL
	At time.Time
}

// sources are answers that have yet to be read for where they lead.
type sources struct{ *scratch.List[version] }

func (p *Privacy) newSources() sources { return sources{scratch.NewList[version](p.space)} }

func (s sources) add(answers []version) {
	for _, answer := range answers {
		if answer.Led {
			s.Add(answer)
		}
	}
}

// findDoubted finds the addresses that were first asked for after something private had named them.
func (p *Privacy) findDoubted(ctx context.Context) error {
	roots, err := p.loadVersions(ctx, func(record storage.Record) bool {
		if record.Private {
			p.marked.Add(record.ID)
			p.markedURLs.Add(record.URL)
		}
		return (record.Private || record.URL.HasSecret()) && !p.ignored(string(record.URL))
	})
	if err != nil {
		return err
	}
	leads, err := p.citedInPrivate(ctx)
	if err != nil || roots.urls.Len()+leads.Len() == 0 {
		return err
	}
	p.unmarked, err = p.loadVersions(ctx, isUnmarked)
	if err != nil {
		return err
	}
	unread := p.newSources()
	for u, err := range roots.urls.All(ctx) {
		if err != nil {
			return err
		}
		unread.add(roots.of(u))
		if u.HasSecret() {
			leads.Add(lead{To: u})
		}
	}
	for unread.Len()+leads.Len() > 0 {
		err := p.eachLead(ctx, unread, func(from version, targets []link.URL, damaged bool) error {
			if damaged {
				return p.addLeadsOfRun(ctx, leads, from)
			}
			for _, u := range targets {
				leads.Add(lead{u, from.Date})
			}
			return nil
		})
		if err != nil {
			return err
		}
		unread, err = p.doubtFollowed(ctx, leads)
		if err != nil {
			return err
		}
		leads = scratch.NewList[lead](p.space)
	}
	return nil
}

// addLeadsOfRun takes it that a damaged answer named every address that its run went on to.
func (p *Privacy) addLeadsOfRun(ctx context.Context, leads *scratch.List[lead], damaged version) error {
	for u, err := range p.unmarked.urls.All(ctx) {
		if err != nil {
			return err
		}
		if slices.ContainsFunc(p.unmarked.of(u), func(a version) bool { return a.File == damaged.File }) {
			leads.Add(lead{u, damaged.Date})
		}
	}
	return nil
}

// doubtFollowed doubts the addresses of the leads that were followed, and returns their answers.
func (p *Privacy) doubtFollowed(ctx context.Context, leads *scratch.List[lead]) (sources, error) {
	reached := p.newSources()
	for l, err := range leads.All(ctx) {
		if err != nil {
			return reached, err
		}
		answers := p.unmarked.of(l.To)
		followed, err := p.wasFollowed(l, answers)
		if err != nil {
			return reached, err
		}
		if followed && !p.ignored(string(l.To)) {
			p.doubted.Add(l.To)
			reached.add(answers)
		}
	}
	return reached, nil
}

// wasFollowed reports whether a new lead may be how holdfast came to an address that has these answers.
func (p *Privacy) wasFollowed(l lead, answers []version) (bool, error) {
	if p.doubted.Has(l.To) || slices.ContainsFunc(answers, func(a version) bool { return a.Date.Before(l.At) }) {
		return false, nil
	}
	known, err := p.store.Link(l.To)
	if err != nil {
		return false, err
	}
	if len(known.History) == 0 {
		return len(answers) > 0, nil
	}
	if known.History[0].At.Before(l.At) {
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
func (p *Privacy) citedInPrivate(ctx context.Context) (*scratch.List[lead], error) {
	leads, private := scratch.NewList[lead](p.space), scratch.NewSet[string](p.space)
	pages, err := p.store.CitingFiles("http")
	for _, page := range pages {
		if ref, err := link.Parse(page); err == nil && !p.ignored(page) && p.isPrivatePage(ref.URL) {
			private.Add(page)
		}
	}
	if private.Len() == 0 || err != nil {
		return leads, err
	}
	for mention, err := range p.store.Mentions() {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if private.Has(mention.File) {
			leads.Add(lead{To: link.URL(mention.URL)})
		}
	}
	return leads, nil
}

// findHandedOut returns the doubted addresses that public answers lead to.
func (p *Privacy) findHandedOut(ctx context.Context) (*scratch.Set[link.URL], error) {
	handedOut, unread := scratch.NewSet[link.URL](p.space), p.newSources()
	for u, err := range p.unmarked.urls.All(ctx) {
		if err != nil {
			return handedOut, err
		}
		if !p.doubted.Has(u) && !u.HasSecret() {
			unread.add(p.unmarked.of(u))
		}
	}
	for unread.Len() > 0 {
		next := p.newSources()
		err := p.eachLead(ctx, unread, func(_ version, targets []link.URL, _ bool) error {
			for _, u := range targets {
				if p.doubted.Has(u) && !handedOut.Has(u) {
					handedOut.Add(u)
					next.add(p.unmarked.of(u))
				}
			}
			return nil
		})
		if err != nil {
			return handedOut, err
		}
		unread = next
	}
	return handedOut, nil
}

// eachLead reads versions on all cores, and tells visit where each leads, one at a time.
func (p *Privacy) eachLead(ctx context.Context, unread sources, visit func(from version, targets []link.URL, damaged bool) error) error {
	var mu sync.Mutex
	group, working := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for source, err := range unread.All(working) {
		if err != nil {
			return cmp.Or(group.Wait(), err)
		}
		group.Go(func() error {
			targets, err := p.targets(source.ID)
			damaged := errors.Is(err, storage.ErrDamaged)
			if err != nil && !damaged {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			return visit(source, targets, damaged)
		})
	}
	return group.Wait()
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
