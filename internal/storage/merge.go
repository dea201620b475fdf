package storage

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"

	"github.com/holdfast/holdfast/cache/warc"
)

// A Merger adds to a store the records and journal entries that it lacks, so a
// merge can be repeated, or run again after a kill. It is for one goroutine.
type Merger struct {
	Tally
	// Damage lists what could not be read of the sources.
	Damage []Damage

	store   *Store
	exclude exclusion
	// left has the records that were excluded, by ID, and heirs the kept ones that took over their payloads.
	left    map[string]extent
	heirs   map[string]Record
	pending int
}

// A Tally counts what a merge added, and the records that it left out on request.
type Tally struct{ Records, Captures, Excluded int }

// A extent is where a record lies in another store's file.
type extent struct {
	path        string
	offset, end int64
}

// NewMerger starts a merge into s. If exclude is set, nothing that names a URL
// which it matches is taken, and s must hold nothing of the kind. The caller ends with [Merger.Finish].
func (s *Store) NewMerger(ctx context.Context, exclude func(url string) bool) (*Merger, error) {
	m := &Merger{store: s, exclude: exclude, left: map[string]extent{}, heirs: map[string]Record{}}
	if err := m.exclude.absentFrom(ctx, s); err != nil {
		return nil, fmt.Errorf("store %s: %w", s.dir, err)
	}
	return m, nil
}

// StoreFiles lists the WARC files of the store in dir, whatever the state of its index.
func StoreFiles(dir string) ([]File, error) {
	files, err := listFiles(dir)
	if errors.Is(err, os.ErrNotExist) {
		err = fmt.Errorf("%s: %w", dir, ErrNoStore)
	}
	return files, err
}

// IsStoreFile reports whether a WARC file is one that a store wrote, with its journal.
func IsStoreFile(f *os.File, size int64) bool {
	first, err := warc.NewReader(f, 0, size).Next()
	if err != nil || first.Type != warc.Info {
		return false
	}
	fields, _ := first.Block.Peek(first.Block.Size())
	var start [1]byte
	f.ReadAt(start[:], 0)
	compressed := start[0] != 'W'
	return compressed && bytes.Contains(fields, []byte("\n"+versionField))
}

// AddFiles takes in the WARC files of other stores. Originals go first, then
// revisits, then journals, so that a kill leaves nothing that refers to a missing record.
func (m *Merger) AddFiles(ctx context.Context, files []File) error {
	revisits, journals := make([][]extent, len(files)), make([][]extent, len(files))
	for i, file := range files {
		err := m.inFile(file, func(f *os.File) (err error) {
			revisits[i], journals[i], err = m.addOriginals(ctx, f, file)
			return err
		})
		if err != nil {
			return err
		}
	}
	if err := m.reread(ctx, files, revisits, m.addRevisit); err != nil {
		return err
	}
	return m.reread(ctx, files, journals, func(_ context.Context, _ *os.File, p *fileRecord) error {
		for _, e := range p.entries {
			if err := m.addEntry(e); err != nil {
				return err
			}
		}
		return nil
	})
}

// inFile commits after each file, since the next may repeat it.
func (m *Merger) inFile(file File, read func(*os.File) error) error {
	f, err := os.Open(file.Path)
	if file.Unsealed && errors.Is(err, os.ErrNotExist) {
		return nil // its run has given up on it since
	} else if err != nil {
		return err
	}
	defer f.Close()
	if err := read(f); err != nil {
		return fmt.Errorf("merge %s: %w", file.Path, err)
	}
	return m.Sync()
}

func (m *Merger) reread(ctx context.Context, files []File, extents [][]extent, add func(context.Context, *os.File, *fileRecord) error) error {
	for i, file := range files {
		err := m.inFile(file, func(f *os.File) error {
			for _, at := range extents[i] {
				p, err := readRecord(warc.NewReader(f, at.offset, at.end))
				if err = cmp.Or(err, ctx.Err()); err == nil {
					err = add(ctx, f, p)
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Sync waits until what was added is on disk, and shows in the store.
func (m *Merger) Sync() error {
	m.pending = 0
	return m.store.commits.syncNow()
}

// wrote bounds what waits in memory for a commit.
func (m *Merger) wrote() error {
	if m.pending++; m.pending < factsPerFold/4 {
		return nil
	}
	return m.Sync()
}

// addOriginals copies a file's responses and resources, and returns what has to wait for them.
func (m *Merger) addOriginals(ctx context.Context, f *os.File, file File) (revisits, journals []extent, err error) {
	var held []*pendingRecord // a record, until it is known whether its request follows
	flush := func() error {
		defer func() { held = nil }()
		if held == nil {
			return nil
		}
		_, err := m.keep(ctx, held...)
		return err
	}
	damage, size, err := readFile(f, file.Name, 0, func(p *fileRecord) error {
		if p.Type == warc.Request && held != nil && p.ConcurrentTo == held[0].ID {
			held = append(held, verbatim(ctx, f, p))
		}
		if err := cmp.Or(flush(), ctx.Err()); err != nil {
			return err
		}
		switch at := (extent{file.Path, p.offset, p.end}); {
		case len(p.entries) > 0:
			journals = append(journals, at)
		case !p.hasContent():
		case m.exclude.record(p):
			m.left[p.ID] = at
			m.Excluded++
		case p.Type == warc.Revisit:
			revisits = append(revisits, at)
		default:
			if _, err := m.store.Record(p.ID); !errors.Is(err, ErrDamaged) {
				return err
			}
			held = []*pendingRecord{verbatim(ctx, f, p)}
		}
		return nil
	})
	if file.Unsealed {
		damage, _ = withoutTornTail(damage, size)
	}
	for _, d := range damage {
		d.File = file.Path
		m.Damage = append(m.Damage, d)
	}
	return revisits, journals, cmp.Or(err, flush())
}

func verbatim(ctx context.Context, f *os.File, p *fileRecord) *pendingRecord {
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
func (m *Merger) addRevisit(ctx context.Context, f *os.File, p *fileRecord) error {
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
	if heir, ok := m.heirs[p.RefersTo]; ok && errors.Is(err, ErrDamaged) {
		original, err = heir, nil
	}
	d := verbatim(ctx, f, p)
	switch at, left := m.left[p.RefersTo]; {
	case err != nil && !errors.Is(err, ErrDamaged):
		return err
	case err == nil && original.ID != p.RefersTo:
		d.revisit(p.Profile, original)
		d.packed, d.block = nil, []warc.Block{bytes.NewReader(warc.ResponseHead(p.status, p.http, -1))}
	case err != nil && left && p.status != http.StatusNotModified:
		return m.inherit(ctx, p, at)
	case m.exclude.url(p.RefersToURI):
		return nil // it has no payload to stand for
	}
	_, err = m.keep(ctx, d)
	return err
}

// inherit makes a revisit the response that holds the payload of its excluded original.
func (m *Merger) inherit(ctx context.Context, revisit *fileRecord, original extent) error {
	f, err := os.Open(original.path)
	if err != nil {
		return err
	}
	defer f.Close()
	record, err := warc.NewReader(f, original.offset, original.end).Next()
	if err == nil {
		_, _, err = warc.ReadResponseHead(record.Block)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", original.path, err)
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
