package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"slices"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/storage/index"
	"github.com/holdfast/holdfast/internal/storage/volume"
)

// Prune ends all writing, carries out the plan that makePlan then returns, and
// closes s. The store is whole after each step:
//
//  1. New files are written beside the old ones, and read back into a new index.
//  2. If that has all that is to stay, it takes the old one's place.
//  3. The old files are removed, all or none.
func (s *Store) Prune(ctx context.Context, makePlan func(*Reader) (*PrunePlan, error)) (*PrunePlan, error) {
	defer s.Close()
	if err := s.commits.stop(); err != nil {
		return nil, err
	}
	plan, err := makePlan(s.Reader)
	if err != nil || plan.IsEmpty() {
		return plan, err
	}
	folder := volume.Of(s.dir)
	p := &pruner{PrunePlan: plan, store: s, heirs: map[string]Record{}}
	p.lasting = &packer{folder: folder, software: s.appender.software}
	p.expiring = p.lasting
	if plan.rewrittenBytes() >= smallFile {
		p.expiring = new(*p.lasting)
	}
	err = index.Replace(s.dir, s.db, func(next *index.DB) error {
		p.next = next
		return p.run(ctx)
	})
	if err != nil {
		p.lasting.discard()
		p.expiring.discard()
		return nil, fmt.Errorf("prune %s: %w; the store is as it was", s.dir, err)
	}
	if err := volume.SyncDir(s.dir); err != nil {
		return nil, err
	}
	if err := folder.Remove(names(plan.Rewritten)); err != nil {
		return nil, err
	}
	return plan, removeIfThere(filepath.Join(s.dir, damagedName))
}

// A pruner makes the new files and the next index.
type pruner struct {
	*PrunePlan
	store *Store
	next  *index.DB
	// In a large store, the journal and the records that will go are kept apart
	// from the rest, so that later prunes, and backups, can leave that alone.
	lasting, expiring *packer
	// heirs has the records that took over a payload, by the ID of the original that goes.
	heirs map[string]Record
}

func (p *pruner) run(ctx context.Context) error {
	if err := p.foldSound(ctx, p.Untouched); err != nil {
		return err
	}
	copied := batch{db: p.next}
	for _, file := range p.Rewritten {
		_, err := file.open(func(src volume.File) (scan, error) { return p.copyFile(ctx, file, src, &copied) })
		if err != nil {
			return fmt.Errorf("%s: %w", file.Name, err)
		}
	}
	if err := copied.commit(); err != nil {
		return err
	}
	// Captures are taken from the index, which has each once, and in an order that compresses well.
	if err := p.eachLacking(ctx, p.expiring.journal); err != nil {
		return err
	}
	for _, out := range slices.Compact([]*packer{p.lasting, p.expiring}) {
		if err := out.finish(); err != nil {
			return err
		}
		p.Written = append(p.Written, out.files...)
	}
	if err := p.foldSound(ctx, p.Written); err != nil {
		return err
	}
	if err := p.checkWhole(ctx); err != nil {
		return err
	}
	if len(p.Damage) == 0 {
		if err := carryOverSuperseded(p.next, p.store.Reader, p.Rewritten); err != nil {
			return err
		}
	}
	if err := carryOver(p.next, p.store.Reader, p.exclude); err != nil || p.exclude != nil {
		return err // an interrupted crawl's queue may name what is excluded
	}
	return index.CopyFrontiers(p.store.db, p.next)
}

func (p *pruner) foldSound(ctx context.Context, files []File) error {
	for _, file := range files {
		found, err := fold(ctx, p.next, file, 0)
		if err != nil {
			return err
		}
		if len(found.damage) > 0 {
			return fmt.Errorf("%s: %w", found.damage[0], ErrDamaged)
		}
	}
	return nil
}

// copyFile copies what stays of a file, but for its captures. The entries also go to the next index at once.
func (p *pruner) copyFile(ctx context.Context, file File, src volume.File, copied *batch) (scan, error) {
	lastCopied := ""
	return file.scanOpen(src, 0, func(r *fileRecord) error {
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case r.Type == warc.Info || p.gone[r.ID]:
			return nil
		case r.Type == warc.Request:
			if r.ConcurrentTo != lastCopied {
				return nil
			}
			return p.packerOf(lastCopied).add(verbatim(ctx, src, r))
		case len(r.entries) > 0:
			return p.copyEntries(r.entries, copied)
		}
		indexed, err := p.store.Record(r.ID)
		if err == nil && !indexed.isAt(r) {
			return nil // a second copy
		}
		lastCopied = r.ID
		if r.Type == warc.Revisit {
			return p.copyRevisit(ctx, src, r)
		}
		return p.packerOf(r.ID).add(verbatim(ctx, src, r))
	})
}

func (p *pruner) packerOf(id string) *packer {
	if p.retention != nil && p.retention.Expires(id) {
		return p.expiring
	}
	return p.lasting
}

func (p *pruner) copyEntries(entries []entry, copied *batch) error {
	entries = slices.DeleteFunc(entries, func(e entry) bool { return e.Capture != nil || !p.keeps(e) })
	for _, e := range entries {
		if err := p.expiring.journal(e); err != nil {
			return err
		}
	}
	return copied.add(len(entries), func(t *txn) error { return t.applyEntries(entries) })
}

// copyRevisit sees to it that a revisit names a record which stays, or has the payload itself.
func (p *pruner) copyRevisit(ctx context.Context, src volume.File, r *fileRecord) error {
	revisit := verbatim(ctx, src, r)
	original, err := p.store.Original(r.record())
	if errors.Is(err, ErrDamaged) && p.spare[r.RefersTo] {
		return p.packerOf(r.ID).add(revisit)
	} else if err != nil {
		return err
	}
	if heir, ok := p.heirs[original.ID]; ok {
		original = heir
	}
	if !p.gone[original.ID] {
		if original.ID == r.RefersTo {
			return p.packerOf(r.ID).add(revisit)
		}
		// It must not be published before an heir that it names.
		revisit.repoint(original)
		return p.lasting.add(revisit)
	}
	payload, err := p.store.Payload(original)
	if err != nil {
		return err
	}
	defer payload.Close()
	body, err := warc.NewSpool(p.store.SpoolDir(), payload)
	if err != nil {
		return err
	}
	defer body.Close()
	heir := asResponse(r.Header, r.status, r.http, interruptible{ctx, body})
	p.heirs[original.ID] = heir.record()
	return p.lasting.add(heir)
}

// eachLacking visits the facts that are to stay, which the old index has and the next one lacks.
func (p *pruner) eachLacking(ctx context.Context, visit func(entry) error) error {
	next := &Reader{index: p.next}
	for e, err := range p.store.entries() {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		known, err := next.knows(e)
		if err == nil && !known && p.keeps(e) {
			err = visit(e)
		}
		if err != nil {
			return err
		}
	}
	for c, err := range capturesLacking(p.store.Reader, next) {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if !p.keeps(entry{Capture: &c}) {
			continue
		}
		if err := visit(entry{Capture: &c}); err != nil {
			return err
		}
	}
	return nil
}

// capturesLacking yields the captures that old has and next has not, by reading both in order.
func capturesLacking(old, next *Reader) iter.Seq2[Capture, error] {
	return func(yield func(Capture, error) bool) {
		pull, stop := iter.Pull2(next.Captures(""))
		defer stop()
		have, haveErr, more := pull()
		for c, err := range old.Captures("") {
			for more && haveErr == nil && byCaptureKey(have, c) < 0 {
				have, haveErr, more = pull()
			}
			err = cmp.Or(err, haveErr)
			lacks := !more || byCaptureKey(have, c) > 0
			if (lacks || err != nil) && (!yield(c, err) || err != nil) {
				return
			}
		}
	}
}

func byCaptureKey(a, b Capture) int {
	return cmp.Or(cmp.Compare(a.URL, b.URL), cmp.Compare(a.Standing, b.Standing), byCaptureTime(a, b))
}

// checkWhole holds the next index, which is now a fold over the files that stay, against the old one.
func (p *pruner) checkWhole(ctx context.Context) error {
	err := p.eachLacking(ctx, func(e entry) error { return fmt.Errorf("the new files lack %s", index.Encode(e)) })
	if err != nil {
		return err
	}
	next := &Reader{index: p.next}
	for record, err := range p.store.Records() {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		found, err := next.hasPayload(record.ID)
		if err != nil {
			return err
		}
		if !found && !p.gone[record.ID] {
			return fmt.Errorf("the new files lack the record %s of %s", record.ID, record.URL)
		}
	}
	return nil
}
