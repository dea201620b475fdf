package index

import (
	"sync"
	"time"

	"go.etcd.io/bbolt"
	"golang.org/x/sys/unix"
)

const (
	shedAbove = 64 << 20
	shedEvery = 20 * time.Millisecond
)

// A mapping keeps a large index from counting as our memory. Every page that is
// read stays mapped, and so resident, until the kernel is told otherwise.
type mapping struct{ shedding sync.Once }

// shed sees to it that a large index's pages are unmapped from now until it is
// closed. They stay in the page cache.
func (m *mapping) shed(tx *bbolt.Tx) {
	if tx.Size() < shedAbove {
		return
	}
	db := tx.DB()
	m.shedding.Do(func() {
		// During a transaction bbolt does not move the mapping.
		unmap := func(tx *bbolt.Tx) error {
			unix.Syscall(unix.SYS_MADVISE, db.Info().Data, uintptr(tx.Size()), unix.MADV_DONTNEED)
			return nil
		}
		go func() {
			for time.Sleep(shedEvery); db.View(unmap) == nil; {
				time.Sleep(shedEvery)
			}
		}()
	})
}
