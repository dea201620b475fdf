package index

import (
	"bytes"

	"go.etcd.io/bbolt"
)

// pairsPerCopy bounds the memory of one transaction of a migration.
const pairsPerCopy = 20_000

// migrate copies an index of version 1, which differs only in having fewer buckets and no checksums.
func migrate(old, next *DB) error {
	for _, name := range buckets {
		if !name.hasChecksums() {
			continue
		}
		if err := copyBucket(old, next, name); err != nil {
			return err
		}
	}
	return CopyFrontiers(old, next)
}

// CopyFrontiers gives a new index the work that waits in the old one.
func CopyFrontiers(old, next *DB) error {
	return old.View(func(from *bbolt.Tx) error {
		return next.Update(func(to *Tx) error {
			return copyTree(from.Bucket([]byte(Frontiers)), to.bolt.Bucket([]byte(Frontiers)))
		})
	})
}

func copyBucket(old, next *DB, name Bucket) error {
	for q := (Query{Bucket: name, Limit: pairsPerCopy}); ; {
		pairs, err := old.Scan(q)
		if len(pairs) == 0 || err != nil {
			return err
		}
		err = next.Update(func(tx *Tx) error {
			for _, p := range pairs {
				tx.Put(name, string(p.Key), append([]byte{}, p.Value...))
			}
			return nil
		})
		if err != nil {
			return err
		}
		q.From = string(pairs[len(pairs)-1].Key) + "\x00"
	}
}

func copyTree(from, to *bbolt.Bucket) error {
	to.FillPercent = Fill
	if err := to.SetSequence(from.Sequence()); err != nil {
		return err
	}
	return from.ForEach(func(key, value []byte) error {
		inner := from.Bucket(key)
		if inner == nil {
			return to.Put(key, bytes.Clone(value))
		}
		created, err := to.CreateBucket(key)
		if err != nil {
			return err
		}
		return copyTree(inner, created)
	})
}
