// Package search is a full-text index of saved pages, on bleve. It holds nothing
// that cannot be had again, so one that fails is thrown away.
//
// Only bleve's index and searchers are imported. Its top package would add
// mappings and a query language, which nothing here needs.
package search

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/blevesearch/bleve/v2/index/scorch"
	index "github.com/blevesearch/bleve_index_api"
	"github.com/gofrs/flock"

	"github.com/holdfast/holdfast/link"
)

const (
	// format names the index's folder. It changes with the fields or the analysis.
	format = "v2"

	wordsField, titleField, openingField = "words", "title", "opening"

	// maxText is how much of a page's text is indexed, and maxOpening how much is kept for excerpts.
	maxText    = 1 << 20
	maxOpening = 32 << 10
	maxTitle   = 300
	// titleWeight is how many times a word of the title counts.
	titleWeight = 8

	batchPages = 2000
	batchBytes = 4 << 20
	// Showing takes time with the size of the index, and is put off by showFactor times as long as it took.
	showEvery  = 3 * time.Second
	showFactor = 20
	// maxSegment is how many pages are merged into one file, since a merge's memory follows that.
	maxSegment = 100_000
)

// A Version names a page's content, so that a change can be told without reading it.
type Version struct {
	URL    link.URL
	Digest string
}

// The version is the document's ID, since IDs are much cheaper to list than fields.
func (v Version) id() string { return v.Digest + " " + string(v.URL) }

func versionOf(id string) Version {
	digest, u, _ := strings.Cut(id, " ")
	return Version{link.URL(u), digest}
}

// An Index may be searched from any goroutine, while one other calls Update and Close.
type Index struct {
	dir          string // "" in memory
	scratchDir   string
	lock         *flock.Flock
	queue        *index.AnalysisQueue
	engine       index.Index
	stopShedding func()

	mu   sync.RWMutex
	view view
	// corrupt says that a search has met a fault.
	corrupt atomic.Bool
	faults  chan struct{}
}

// A Key stands for a page's URL, within one process.
type Key uint64

var keySeed = maphash.MakeSeed()

// KeyOf returns u's key.
func KeyOf(u link.URL) Key { return Key(maphash.String(keySeed, string(u))) }

// A view is the index at one moment.
type view struct {
	reader index.IndexReader
	// keys is by the number of the document, so that a search with many hits reads none of them.
	keys []Key
}

// New returns the index that is kept in dir, for its owner's eyes only. It is kept in memory
// if dir is empty, cannot be written, or is in use by another process. It finds nothing until
// the first [Index.Update]. The caller must call [Index.Close].
func New(dir string) *Index {
	x := &Index{queue: index.NewAnalysisQueue(1), faults: make(chan struct{}, 1)}
	if dir != "" && os.MkdirAll(dir, 0o700) == nil {
		lock := flock.New(filepath.Join(dir, "lock"))
		if locked, _ := lock.TryLock(); locked {
			x.dir, x.scratchDir, x.lock = filepath.Join(dir, format), dir, lock
			os.RemoveAll(filepath.Join(dir, "v1"))
		}
	}
	return x
}

// Faults signals that a search found the index corrupt. The next [Index.Update] builds it anew.
func (x *Index) Faults() <-chan struct{} { return x.faults }

// contain turns a failed search into one that finds nothing, and a fault.
func (x *Index) contain(err *error) {
	if recover() != nil || *err != nil {
		x.corrupt.Store(true)
		select {
		case x.faults <- struct{}{}:
		default:
		}
	}
}

// Close closes the index.
func (x *Index) Close() {
	x.shut()
	x.queue.Close()
	if x.lock != nil {
		x.lock.Unlock()
	}
}

func (x *Index) shut() {
	x.show(view{})
	if x.engine != nil {
		x.stopShedding()
		x.engine.Close()
		x.engine = nil
	}
}

// refresh opens the index if need be, and shows all that it holds.
func (x *Index) refresh(ctx context.Context) (err error) {
	defer blameIndex(ctx, &err)
	if x.corrupt.Swap(false) {
		return errors.New("a search failed")
	}
	if x.engine == nil {
		settings := map[string]any{"path": x.dir, "bolt_timeout": "1s", "scorchMergePlanOptions": map[string]int{"MaxSegmentSize": maxSegment}}
		engine, err := scorch.NewScorch(scorch.Name, settings, x.queue)
		if err == nil {
			err = engine.Open()
		}
		if err != nil {
			return err
		}
		x.engine, x.stopShedding = engine, x.shed(engine)
	} else if _, err := os.Stat(x.dir); x.dir != "" && err != nil {
		return err
	}
	return x.list(ctx)
}

// blameIndex marks an error, or the panic with which a corrupt segment is met.
func blameIndex(ctx context.Context, err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%v", cause)
	}
	if *err != nil && ctx.Err() == nil {
		*err = fmt.Errorf("%w: %w", errIndex, *err)
	}
}

// list shows what the index holds now.
func (x *Index) list(ctx context.Context) error {
	reader, err := x.engine.Reader()
	if err != nil {
		return err
	}
	v := view{reader: reader, keys: make([]Key, 0, len(x.view.keys))}
	err = eachDocument(ctx, reader, func(n int, found Version) {
		v.keys = append(v.keys, make([]Key, n+1-len(v.keys))...)
		v.keys[n] = KeyOf(found.URL)
	})
	if err != nil {
		reader.Close()
		return err
	}
	x.show(v)
	return nil
}

// eachDocument visits them in the order of their numbers.
func eachDocument(ctx context.Context, reader index.IndexReader, visit func(number int, v Version)) (err error) {
	defer blameIndex(ctx, &err)
	documents, err := reader.DocIDReaderAll()
	if err != nil {
		return err
	}
	defer documents.Close()
	for ctx.Err() == nil {
		internal, err := documents.Next()
		if internal == nil || err != nil {
			return err
		}
		id, err := reader.ExternalID(internal)
		if err != nil {
			return err
		}
		visit(number(internal), versionOf(id))
	}
	return ctx.Err()
}

func (x *Index) show(v view) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.view.reader != nil {
		x.view.reader.Close()
	}
	x.view = v
}
