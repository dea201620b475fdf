package storage

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/link"
)

// smallFile is the size below which files are packed together. A larger one is
// rewritten only to drop something, so that a backup need not take it again.
const smallFile = 32 << 20

// PruneOptions say what a prune drops. With the zero value it only packs small files.
type PruneOptions struct {
	// Exclude, if set, matches the URLs that the store is no longer to name.
	Exclude func(url string) bool
	// Retention, if set, picks what stays of the rest.
	Retention Retention
}

// A Retention picks captures and records. A capture needs its record; a revisit
// does not need its original, whose payload it then takes over.
type Retention interface {
	KeepsCapture(Capture) bool
	KeepsRecord(Record) bool
	// Expires reports whether a record that stays now is likely to go in a later prune.
	Expires(id string) bool
}

// A PrunePlan is what a prune will do.
type PrunePlan struct {
	// Damage is what cannot be read. [Store.Prune] gives it up for good.
	Damage []Damage
	// Rewritten are the files that new ones will replace, and Untouched the rest.
	Rewritten, Untouched []File
	// Written are the new files, once there are any.
	Written []File
	// Dropped counts what goes, by URL, and Kept the bytes of the records that stay, by host.
	Dropped map[link.URL]Dropped
	Kept    map[string]int64

	reader    *Reader
	exclude   exclusion
	retention Retention
	// gone has the IDs of the records that go, and spare those that have a second, sound copy.
	gone, spare map[string]bool
	// stale has the names of the files that hold something which goes.
	stale map[string]bool
}

// Dropped counts what goes of one URL.
type Dropped struct {
	Captures, Records int
	Bytes             int64
}

// PlanPrune reads all of the store's files, and changes none.
func (r *Reader) PlanPrune(ctx context.Context, opts PruneOptions) (*PrunePlan, error) {
	p := &PrunePlan{reader: r, exclude: opts.Exclude, retention: opts.Retention,
		Dropped: map[link.URL]Dropped{}, Kept: map[string]int64{},
		gone: map[string]bool{}, spare: map[string]bool{}, stale: map[string]bool{}}
	if err := r.index.Check(); err != nil {
		return nil, err
	}
	files, err := r.Files()
	if err != nil {
		return nil, err
	}
	journals := make([][]extent, len(files))
	for i := range files {
		if journals[i], err = p.surveyFile(ctx, &files[i]); err != nil {
			return nil, err
		}
	}
	if err := r.markDamaged(p.Damage); err != nil {
		return nil, err
	}
	if err := p.surveyDrawings(ctx); err != nil {
		return nil, err
	}
	if err := p.surveyRecords(ctx); err != nil {
		return nil, err
	}
	if err := p.surveyCaptures(ctx); err != nil {
		return nil, err
	}
	// A prune of a large store may itself leave two small files.
	small, enough := 0, 2
	for _, file := range files {
		if file.Size < smallFile {
			small++
		} else {
			enough = 3
		}
	}
	for i, file := range files {
		isPacked := file.Size < smallFile && (small >= enough || len(p.stale) > 0)
		if !isPacked && !p.stale[file.Name] {
			if err := p.surveyJournals(ctx, journals[i]); err != nil {
				return nil, err
			}
		}
		if isPacked || p.stale[file.Name] {
			p.Rewritten = append(p.Rewritten, file)
		} else {
			p.Untouched = append(p.Untouched, file)
		}
	}
	return p, nil
}

// surveyFile finds what the index does not show, and returns where the file's journals are.
func (p *PrunePlan) surveyFile(ctx context.Context, file *File) (journals []extent, _ error) {
	found, err := file.scan(0, func(r *fileRecord) error {
		if len(r.entries) > 0 {
			journals = append(journals, extent{file, r.offset, r.end})
		}
		if p.exclude.record(r) {
			p.gone[r.ID], p.stale[file.Name] = true, true
		}
		if p.exclude.url(r.RefersToURI) {
			p.stale[file.Name] = true
		}
		if !r.hasContent() {
			return ctx.Err()
		}
		indexed, found, err := p.reader.indexedRecord(r.ID)
		if found && !indexed.isAt(r) {
			p.spare[r.ID], p.stale[file.Name] = true, true
		}
		return cmp.Or(err, ctx.Err())
	})
	if len(found.damage) > 0 {
		p.Damage, p.stale[file.Name] = append(p.Damage, found.damage...), true
	}
	return journals, err
}

func (r Record) isAt(place *fileRecord) bool { return r.File == place.file && r.Offset == place.offset }

// surveyDrawings finds what a browser made of excluded pages alone. A route's records have the URL without the route.
func (p *PrunePlan) surveyDrawings(ctx context.Context) error {
	if p.exclude == nil {
		return nil
	}
	stays := map[string]bool{}
	for c, err := range p.reader.Captures("") {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		for _, id := range c.ownRecords() {
			if id != c.RecordID {
				stays[id] = stays[id] || !p.exclude.entry(entry{Capture: &c})
			}
		}
	}
	for id, isNeeded := range stays {
		if !isNeeded {
			p.gone[id] = true
		}
	}
	return nil
}

func (p *PrunePlan) surveyRecords(ctx context.Context) error {
	var revisits []string
	for record, err := range p.reader.Records() {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		goes := p.gone[record.ID] || p.isLost(record.ID) || p.exclude.url(string(record.URL)) ||
			p.retention != nil && !p.retention.KeepsRecord(record)
		if goes {
			p.dropRecord(record)
			continue
		}
		p.Kept[record.URL.Host()] += record.Length
		if record.Type == warc.Revisit {
			revisits = append(revisits, record.ID)
		}
	}
	for _, id := range revisits {
		if err := cmp.Or(p.surveyRevisit(id), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

func (p *PrunePlan) isLost(id string) bool { return p.reader.damaged.has(id) && !p.spare[id] }

// surveyRevisit sees to it that a revisit is rewritten if its original goes.
func (p *PrunePlan) surveyRevisit(id string) error {
	revisit, _, err := p.reader.indexedRecord(id)
	if err != nil || p.spare[revisit.RefersTo] && !p.gone[revisit.RefersTo] {
		return err
	}
	original, err := p.reader.Original(revisit)
	switch {
	case err != nil && !errors.Is(err, ErrDamaged):
		return err
	case err != nil, p.gone[original.ID] && revisit.Status == http.StatusNotModified:
		p.dropRecord(revisit)
	case p.gone[original.ID] || original.ID != revisit.RefersTo:
		p.stale[revisit.File] = true
	}
	return nil
}

func (p *PrunePlan) dropRecord(record Record) {
	p.gone[record.ID], p.stale[record.File] = true, true
	d := p.Dropped[record.URL]
	d.Records++
	d.Bytes += record.Length
	p.Dropped[record.URL] = d
}

func (p *PrunePlan) surveyCaptures(ctx context.Context) error {
	var lost losses
	checked := ""
	for c, err := range p.reader.Captures("") {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		for _, id := range [...]string{c.RecordID, c.ContentID()} {
			if id == checked {
				continue
			}
			found, err := p.reader.hasPayload(id)
			if err != nil {
				return err
			}
			if !found {
				p.gone[id] = true
				lost.add(c.URL)
				break
			}
			checked = id
		}
		if !p.keeps(entry{Capture: &c}) {
			d := p.Dropped[c.URL]
			d.Captures++
			p.Dropped[c.URL] = d
		}
	}
	p.Damage = append(p.Damage, lost.damage(warcFolder)...)
	return nil
}

func (p *PrunePlan) surveyJournals(ctx context.Context, journals []extent) error {
	return reread(ctx, journals, func(journal *fileRecord) error {
		goes := func(e entry) bool { return !p.keeps(p.reader.withTrueTime(e)) }
		if slices.ContainsFunc(journal.entries, goes) {
			p.stale[journals[0].file.Name] = true
		}
		return nil
	})
}

// reread visits some records of one file.
func reread(ctx context.Context, extents []extent, visit func(*fileRecord) error) error {
	if len(extents) == 0 {
		return nil
	}
	f, err := extents[0].open()
	if err != nil {
		return err
	}
	defer f.Close()
	for _, at := range extents {
		p, err := readRecord(warc.NewReader(f, at.offset, at.end))
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if err := visit(p); err != nil {
			return err
		}
	}
	return nil
}

func (p *PrunePlan) keeps(e entry) bool {
	if c := e.Capture; c != nil && (p.gone[c.RecordID] || p.gone[c.ContentID()] || p.retention != nil && !p.retention.KeepsCapture(*c)) {
		return false
	}
	return !p.exclude.entry(e)
}

func (p *PrunePlan) rewrittenBytes() (total int64) {
	for _, file := range p.Rewritten {
		total += file.Size
	}
	return total
}

// IsEmpty reports whether there is nothing to do.
func (p *PrunePlan) IsEmpty() bool {
	// What is excluded may be in the index alone, if only in its free pages.
	return len(p.Rewritten) == 0 && len(p.Dropped) == 0 && p.exclude == nil
}
