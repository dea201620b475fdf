package cache

import (
	"sync/atomic"
	"time"

	"go.etcd.io/bbolt"
	"golang.org/x/sys/unix"
)

const (
	shedAbove = 64 << 20
	shedEvery = 100 * time.Millisecond
)

// A mapping keeps a large index from counting as our memory. Every page that is
// read stays mapped, and so resident, until the kernel is told otherwise.
type mapping struct{ lastShed atomic.Int64 }

// shed unmaps the index's pages; they stay in the page cache. It needs a
// transaction, during which bbolt does not move the mapping.
func (m *mapping) shed(tx *bbolt.Tx) {
	if tx.Size() < shedAbove {
		return
	}
	now, last := time.Now().UnixNano(), m.lastShed.Load()
	if time.Duration(now-last).Abs() >= shedEvery && m.lastShed.CompareAndSwap(last, now) {
		unix.Syscall(unix.SYS_MADVISE, tx.DB().Info().Data, uintptr(tx.Size()), unix.MADV_DONTNEED)
	}
}
