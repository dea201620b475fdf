package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/storage/volume"
)

// A Merger adds to a store the records and journal entries that it lacks, so a
// merge can be repeated, or run again after a kill. It is for one goroutine.
type Merger struct {
	Tally
	// Damage lists what could not be read of the sources.
	Damage []Damage

	store   *Store
	sources []string
	exclude exclusion
	// left has the records that were excluded, by ID, and heirs the kept ones that took over their payloads.
	left    map[string]extent
	heirs   map[string]Record
	pending int
}

// A Tally counts what a merge added, and the records that it left out on request.
type Tally struct{ Records, Captures, Excluded int }

// An extent is where a record lies in another store's file.
type extent struct {
	file        *File
	offset, end int64
}

func (at extent) open() (volume.File, error) { return at.file.Volume.Open(at.file.Name) }

// NewMerger starts a merge into s. If exclude is set, nothing that names a URL
// which it matches is taken, and s must hold nothing of the kind. The caller ends with [Merger.Finish].
func (s *Store) NewMerger(ctx context.Context, exclude func(url string) bool) (*Merger, error) {
	m := &Merger{store: s, exclude: exclude, left: map[string]extent{}, heirs: map[string]Record{}}
	if err := m.exclude.absentFrom(ctx, s); err != nil {
		return nil, fmt.Errorf("store %s: %w", s.dir, err)
	}
	return m, nil
}

// AddFiles takes in the WARC files of other stores. Originals go first, then
// revisits, then journals, so that a kill leaves nothing that refers to a missing record.
func (m *Merger) AddFiles(ctx context.Context, files []File) error {
	later, err := newDeferral(m.store.SpoolDir())
	if err != nil {
		return err
	}
	defer later.close()
	sources := make([]mergedFile, len(files))
	for i, file := range files {
		source := &sources[i]
		source.File = file
		source.scan, err = file.open(func(f volume.File) (scan, error) { return m.addOriginals(ctx, f, source, later) })
		if err := m.endFile(file, err); err != nil {
			return err
		}
		for _, d := range source.scan.damage {
			d.File = file.Path
			m.Damage = append(m.Damage, d)
		}
	}
	for _, source := range sources {
		err := later.each(ctx, source.revisits, func(p *fileRecord) error { return m.addRevisit(ctx, later.file, p) })
		if err := m.endFile(source.File, err); err != nil {
			return err
		}
	}
	for _, source := range sources {
		var lost losses
		err := later.each(ctx, source.journals, func(p *fileRecord) error { return m.addJournal(p.entries, &lost) })
		if err := m.endFile(source.File, err); err != nil {
			return err
		}
		m.Damage = append(m.Damage, lost.damage(source.Path)...)
		if lost.count == 0 && len(source.scan.damage) == 0 {
			m.store.commits.add(supersede(source.Name, min(source.Size, source.scan.size)))
		}
	}
	return nil
}

// A mergedFile is a file whose originals have been taken, with the records that had to wait for all of those.
type mergedFile struct {
	File
	scan               scan
	revisits, journals []span
}

// endFile commits, since the next file may repeat this one.
func (m *Merger) endFile(file File, err error) error {
	if err != nil {
		return fmt.Errorf("merge %s: %w", file.Path, err)
	}
	if m.pending == 0 {
		return nil
	}
	return m.Sync()
}

// addJournal leaves out the captures that have no content, so that a merge leaves damage behind.
func (m *Merger) addJournal(entries []entry, lost *losses) error {
	for _, e := range entries {
		if c := e.Capture; c != nil && !m.exclude.entry(e) && !m.isLeft(c.RecordID) {
			found, err := m.store.hasContentOf(*c)
			if err != nil {
				return err
			}
			if !found {
				lost.add(c.URL)
				continue
			}
		}
		if err := m.addEntry(e); err != nil {
			return err
		}
	}
	return nil
}

func (m *Merger) isLeft(id string) bool {
	_, left := m.left[id]
	return left
}

// Sync waits until what was added is on disk, and shows in the store.
func (m *Merger) Sync() error {
	m.pending = 0
	return m.store.commits.syncNow()
}

// wrote bounds what waits in memory for a commit.
func (m *Merger) wrote() error {
	m.pending++
	if m.pending < fullGroup {
		return nil
	}
	return m.Sync()
}

// addOriginals copies a file's responses and resources, and defers what has to wait for them.
func (m *Merger) addOriginals(ctx context.Context, f volume.File, file *mergedFile, later *deferral) (scan, error) {
	var held []*pendingRecord // a record, until it is known whether its request follows
	flush := func() error {
		defer func() { held = nil }()
		if held == nil {
			return nil
		}
		_, err := m.keep(ctx, held...)
		return err
	}
	found, err := file.scanOpen(f, 0, func(p *fileRecord) error {
		// A run that is still writing may go on to name records in files that were not listed.
		if file.Unsealed && p.end > file.Size {
			return nil
		}
		if p.Type == warc.Request && held != nil && p.ConcurrentTo == held[0].ID && !m.exclude.record(p) {
			held = append(held, verbatim(ctx, f, p))
		}
		if err := cmp.Or(flush(), ctx.Err()); err != nil {
			return err
		}
		switch {
		case len(p.entries) > 0:
			return later.add(&file.journals, f, p)
		case !p.hasContent():
		case m.exclude.record(p):
			m.left[p.ID] = extent{&file.File, p.offset, p.end}
			m.Excluded++
		case p.Type == warc.Revisit:
			return later.add(&file.revisits, f, p)
		default:
			if _, err := m.store.Record(p.ID); !errors.Is(err, ErrDamaged) {
				return err
			}
			held = []*pendingRecord{verbatim(ctx, f, p)}
		}
		return nil
	})
	return found, cmp.Or(err, flush())
}

func verbatim(ctx context.Context, f io.ReaderAt, p *fileRecord) *pendingRecord {
	return &pendingRecord{fileRecord: *p, packed: interruptible{ctx, io.NewSectionReader(f, p.offset, p.end-p.offset)}}
}

func (m *Merger) keep(ctx context.Context, records ...*pendingRecord) (Record, error) {
	record, err := m.store.keep(ctx, records...)
	if err != nil {
		return record, err
	}
	return record, m.kept(record.ID)
}

func (m *Merger) kept(id string) error {
	m.Records++
	// A backup's copy has taken the place of a damaged one.
	if m.store.damaged.has(id) {
		if err := m.Sync(); err != nil {
			return err
		}
		return m.store.damaged.remove(id)
	}
	return m.wrote()
}

// addRevisit copies a revisit, and sees to it that it names a record which is here and has the payload.
func (m *Merger) addRevisit(ctx context.Context, f io.ReaderAt, p *fileRecord) error {
	if have, err := m.store.Record(p.ID); !errors.Is(err, ErrDamaged) {
		if err == nil && have.isOriginal() {
			m.heirs[p.RefersTo] = have
		}
		return err
	}
	original, err := m.store.Record(p.RefersTo)
	if err == nil {
		original, err = m.store.Original(original)
	}
	if errors.Is(err, ErrDamaged) {
		original, err = m.store.Original(p.record())
	}
	if heir, ok := m.heirs[p.RefersTo]; ok && errors.Is(err, ErrDamaged) {
		original, err = heir, nil
	}
	d := verbatim(ctx, f, p)
	switch at, left := m.left[p.RefersTo]; {
	case err != nil && !errors.Is(err, ErrDamaged):
		return err
	case err == nil && original.ID != p.RefersTo:
		d.repoint(original)
	case err != nil && left && p.status != http.StatusNotModified:
		return m.inherit(ctx, p, at)
	case m.exclude.url(p.RefersToURI):
		m.left[p.ID] = at // it has no payload to stand for
		return nil
	case err != nil:
		return nil // nor has this, and its captures are reported as lost
	}
	_, err = m.keep(ctx, d)
	return err
}

// inherit makes a revisit the response that holds the payload of its excluded original.
func (m *Merger) inherit(ctx context.Context, revisit *fileRecord, original extent) error {
	f, err := original.open()
	if err != nil {
		return err
	}
	defer f.Close()
	record, err := warc.NewReader(f, original.offset, original.end).Next()
	if err == nil {
		_, _, err = warc.ReadResponseHead(record.Block)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", original.file.Path, err)
	}
	body, err := warc.NewSpool(m.store.SpoolDir(), record.Block)
	if err != nil {
		return err
	}
	defer body.Close()
	m.heirs[revisit.RefersTo], err = m.keep(ctx, asResponse(revisit.Header, revisit.status, revisit.http, interruptible{ctx, body}))
	return err
}

// AddExchange keeps an exchange of another tool's file, under its ID.
func (m *Merger) AddExchange(ctx context.Context, x Exchange) error {
	if _, err := m.store.KeepExchange(ctx, x); err != nil {
		return err
	}
	return m.kept(x.ID)
}
