package web

import (
	"cmp"
	"hash/crc32"

	"github.com/holdfast/holdfast/link"
)

// A Shard is one of several workers that split a job with no coordinator. Each
// API and each registrable domain belongs to exactly one. The zero value has them all.
type Shard struct{ Index, Count int } // Index counts from 0

// Owns reports whether requests for u are this shard's to make. If u is an API's, source names its owner.
func (s Shard) Owns(u link.URL, source string) bool {
	if s.Count <= 1 {
		return true
	}
	return int(crc32.ChecksumIEEE([]byte(cmp.Or(source, u.Domain())))%uint32(s.Count)) == s.Index
}
