package index

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"hash/fnv"
	"os"

	"go.etcd.io/bbolt"
)

// bbolt does not notice a flipped bit. So each value ends in a CRC of itself and
// its key, and each bucket's sequence number is the total of those, which shows a pair that is lost.

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func (b Bucket) hasChecksums() bool { return b != Meta && b != Frontiers }

func (db *DB) hasChecksums(b Bucket) bool { return db.version > 1 && b.hasChecksums() }

func checksum(key, value []byte) uint32 {
	return crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, value)
}

func wrap(key, value []byte) []byte {
	stored := append(make([]byte, 0, len(value)+crc32.Size), value...)
	return binary.BigEndian.AppendUint32(stored, checksum(key, value))
}

func unwrap(bucket Bucket, key, stored []byte) ([]byte, error) {
	end := len(stored) - crc32.Size
	if end < 0 || uint64(checksum(key, stored[:end])) != checksumOf(stored) {
		return nil, fmt.Errorf("%w: an entry of %s fails its checksum", ErrDamaged, bucket)
	}
	return stored[:end:end], nil
}

func checksumOf(stored []byte) uint64 {
	if len(stored) < crc32.Size {
		return 0
	}
	return uint64(binary.BigEndian.Uint32(stored[len(stored)-crc32.Size:]))
}

// Check implements [Reader].
func (db *DB) Check() error {
	if err := db.checkMetaPages(); err != nil {
		return err
	}
	return db.View(func(tx *bbolt.Tx) error {
		for _, name := range buckets {
			bucket := tx.Bucket([]byte(name))
			if bucket == nil && db.version == Version {
				return fmt.Errorf("%w: it has no %s", ErrDamaged, name)
			}
			if db.hasChecksums(name) {
				if err := checkBucket(name, bucket); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func checkBucket(name Bucket, bucket *bbolt.Bucket) error {
	var total uint64
	search := bucket.Cursor()
	err := bucket.ForEach(func(key, stored []byte) error {
		if _, err := unwrap(name, key, stored); err != nil {
			return err
		}
		total += checksumOf(stored)
		// The keys in the pages above the leaves show only in a search.
		if found, _ := search.Seek(key); !bytes.Equal(found, key) {
			return fmt.Errorf("%w: an entry of %s cannot be found by its key", ErrDamaged, name)
		}
		return nil
	})
	if err == nil && total != bucket.Sequence() {
		return fmt.Errorf("%w: entries of %s are missing", ErrDamaged, name)
	}
	return err
}

// checkMetaPages reads the two pages that name the tree's root. If the newer
// one is damaged, bbolt takes the older in silence, and the last commit is gone.
func (db *DB) checkMetaPages() error {
	const pageHeader, fields = 16, 56
	// The transaction keeps the index open, and any commit from writing a page while it is read.
	tx, err := db.bolt.Begin(!db.bolt.IsReadOnly())
	if err != nil {
		return err
	}
	defer tx.Rollback()
	file, err := os.Open(db.bolt.Path())
	if err != nil {
		return err
	}
	defer file.Close()
	pageSize := int64(db.bolt.Info().PageSize)
	for page := range int64(2) {
		var meta [fields + 8]byte
		if _, err := file.ReadAt(meta[:], page*pageSize+pageHeader); err != nil {
			return err
		}
		sum := fnv.New64a()
		sum.Write(meta[:fields])
		if sum.Sum64() != binary.NativeEndian.Uint64(meta[fields:]) {
			return fmt.Errorf("%w: page %d fails its checksum", ErrDamaged, page)
		}
	}
	return nil
}
