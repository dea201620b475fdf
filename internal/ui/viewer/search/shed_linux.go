package search

import (
	"time"

	"github.com/blevesearch/bleve/v2/index/scorch"
	index "github.com/blevesearch/bleve_index_api"
	"golang.org/x/sys/unix"
)

const (
	shedAbove = 64 << 20
	shedEvery = 50 * time.Millisecond
)

// shed keeps a large index from counting as our memory, until stop is called. Its files are
// mapped, and every page that a merge or a search reads would stay resident.
func (x *Index) shed(engine index.Index) (stop func()) {
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-stopping:
				return
			case <-time.After(shedEvery):
			}
			if newest, err := engine.Reader(); err == nil {
				unmap(newest)
				newest.Close()
			}
			x.mu.RLock()
			unmap(x.view.reader)
			x.mu.RUnlock()
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}

// unmap leaves the pages in the page cache. While a reader is open, its files stay where they are mapped.
func unmap(reader index.IndexReader) {
	snapshot, ok := reader.(*scorch.IndexSnapshot)
	if !ok {
		return
	}
	var files [][]byte
	size := 0
	for _, s := range snapshot.Segments() {
		// A segment that is in memory has no path.
		if file, ok := s.Segment().(interface {
			Path() string
			Data() []byte
		}); ok {
			files = append(files, file.Data())
			size += len(file.Data())
		}
	}
	if size < shedAbove {
		return
	}
	for _, file := range files {
		unix.Madvise(file, unix.MADV_DONTNEED)
	}
}
