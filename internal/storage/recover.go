package storage

import (
	"cmp"
	"context"
	"fmt"

	"github.com/holdfast/holdfast/internal/storage/index"
	"github.com/holdfast/holdfast/internal/storage/volume"
)

// catchUp indexes the records that the index lacks, after a kill or where it is
// an older copy than the files.
func catchUp(ctx context.Context, folder volume.Folder, db *index.DB, files []File) (damage []Damage, _ error) {
	for _, file := range files {
		if !file.Unsealed && file.Size == file.indexed && file.Size > 0 {
			continue
		}
		found, err := recoverFile(ctx, folder, db, file, file.indexed)
		if err != nil {
			return nil, err
		}
		damage = append(damage, found...)
	}
	return damage, nil
}

// recoverFile folds a file from offset on. If it is unsealed, its torn tail is trimmed and it is sealed.
func recoverFile(ctx context.Context, folder volume.Folder, db *index.DB, file File, offset int64) ([]Damage, error) {
	if file.Unsealed {
		// The killed run may not have synced what the index is about to point at.
		if err := folder.Sync(file.Name); err != nil {
			return nil, err
		}
	}
	found, err := fold(ctx, db, file, offset)
	if err != nil || !file.Unsealed {
		return found.damage, err
	}
	if file.mayBeTorn && found.size >= file.indexed {
		if err := folder.Trim(file.Name, found.size); err != nil {
			return nil, err
		}
	}
	return found.damage, folder.Seal(file.Name)
}

// fold applies a file's records from offset on.
func fold(ctx context.Context, db *index.DB, file File, offset int64) (scan, error) {
	b := batch{db: db}
	found, err := file.scan(offset, func(p *fileRecord) error {
		err := b.add(1+len(p.entries), func(t *txn) error { return t.apply(p) })
		return cmp.Or(err, ctx.Err())
	})
	if err == nil {
		err = b.commit()
	}
	if err != nil {
		return scan{}, fmt.Errorf("%s: %w", file.Name, err)
	}
	return found, nil
}

// factsPerBatch bounds the size of one transaction.
const factsPerBatch = 20_000

// A batch makes many changes to an index that has no committer.
type batch struct {
	db      *index.DB
	changes []change
	facts   int
}

func (b *batch) add(facts int, ch change) error {
	b.changes = append(b.changes, ch)
	b.facts += facts
	if b.facts < factsPerBatch {
		return nil
	}
	return b.commit()
}

func (b *batch) commit() error {
	changes := b.changes
	b.changes, b.facts = nil, 0
	if len(changes) == 0 {
		return nil
	}
	return update(b.db, func(t *txn) error {
		for _, ch := range changes {
			if err := ch(t); err != nil {
				return err
			}
		}
		return nil
	})
}
