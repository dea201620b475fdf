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
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/blevesearch/bleve/v2/document"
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
	showEvery  = 3 * time.Second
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
	dir    string // "" in memory
	lock   *flock.Flock
	queue  *index.AnalysisQueue
	engine index.Index

	mu   sync.RWMutex
	view view
	// corrupt says that a search has met a fault.
	corrupt atomic.Bool
	faults  chan struct{}
}

// A view is the index at one moment.
type view struct {
	reader index.IndexReader
	urls   []link.URL // by the number of the document
	ids    map[link.URL]string
}

// New returns the index that is kept in dir, for its owner's eyes only. It is kept in memory
// if dir is empty, cannot be written, or is in use by another process. It finds nothing until
// the first [Index.Update]. The caller must call [Index.Close].
func New(dir string) *Index {
	x := &Index{queue: index.NewAnalysisQueue(1), faults: make(chan struct{}, 1)}
	if dir != "" && os.MkdirAll(dir, 0o700) == nil {
		lock := flock.New(filepath.Join(dir, "lock"))
		if locked, _ := lock.TryLock(); locked {
			x.dir, x.lock = filepath.Join(dir, format), lock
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
		x.engine.Close()
		x.engine = nil
	}
}

// A Reader returns the title and the text of a page's newest version.
type Reader func(link.URL) (title, text string, err error)

// errIndex marks the errors that are the index's own.
var errIndex = errors.New("search index")

// Update makes the index hold these versions and no others, reading only those that it
// lacks. It tells progress how many are left. What it has done survives its being stopped.
func (x *Index) Update(ctx context.Context, versions []Version, read Reader, progress func(left int)) error {
	err := x.update(ctx, versions, read, progress)
	// Begin again in an empty folder and, should the disk be at fault, in memory.
	for _, dir := range []string{x.dir, ""} {
		if errors.Is(err, errIndex) {
			x.shut()
			os.RemoveAll(x.dir)
			x.dir = dir
			err = x.update(ctx, versions, read, progress)
		}
	}
	return err
}

func (x *Index) update(ctx context.Context, versions []Version, read Reader, progress func(left int)) error {
	if err := x.refresh(); err != nil {
		return err
	}
	var lacking []Version
	wanted := make(map[string]bool, len(versions))
	for _, v := range versions {
		id := v.id()
		wanted[id] = true
		if x.view.ids[v.URL] != id {
			lacking = append(lacking, v)
		}
	}
	batch, size, shown := index.NewBatch(), 0, time.Now()
	for _, id := range x.view.ids {
		if !wanted[id] {
			batch.Delete(id)
		}
	}
	if len(lacking)+len(batch.IndexOps) == 0 {
		progress(0)
		return nil
	}
	for i, v := range lacking {
		progress(len(lacking) - i)
		title, text, err := read(v.URL)
		if err != nil || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
		batch.Update(newDocument(v, title, text))
		due := time.Since(shown) > showEvery
		size += min(len(text), maxText)
		if size < batchBytes && len(batch.IndexOps) < batchPages && !due {
			continue
		}
		if err := x.commit(batch, due); err != nil {
			return err
		}
		batch, size = index.NewBatch(), 0
		if due {
			shown = time.Now()
		}
	}
	err := x.commit(batch, true)
	progress(0)
	return err
}

func newDocument(v Version, title, text string) *document.Document {
	title = clip(title, maxTitle)
	words := link.Unescape(string(v.URL)) + strings.Repeat(" "+title, titleWeight) + " " + clip(text, maxText)
	return document.NewDocument(v.id()).
		AddField(document.NewTextFieldCustom(wordsField, nil, []byte(words), index.IndexField, analyzer{})).
		AddField(document.NewTextFieldWithIndexingOptions(titleField, nil, []byte(title), index.StoreField)).
		AddField(document.NewTextFieldWithIndexingOptions(openingField, nil, []byte(clip(text, maxOpening)), index.StoreField))
}

func clip(text string, size int) string { return strings.ToValidUTF8(text[:min(len(text), size)], "") }

func (x *Index) commit(batch *index.Batch, show bool) (err error) {
	defer blameIndex(&err)
	if err := x.engine.Batch(batch); err != nil || !show {
		return err
	}
	return x.list()
}

// refresh opens the index if need be, and shows all that it holds.
func (x *Index) refresh() (err error) {
	defer blameIndex(&err)
	if x.corrupt.Swap(false) {
		return errors.New("a search failed")
	}
	if x.engine == nil {
		engine, err := scorch.NewScorch(scorch.Name, map[string]any{"path": x.dir, "bolt_timeout": "1s"}, x.queue)
		if err == nil {
			err = engine.Open()
		}
		if err != nil {
			return err
		}
		x.engine = engine
	} else if _, err := os.Stat(x.dir); x.dir != "" && err != nil {
		return err
	}
	return x.list()
}

// blameIndex marks an error, or the panic with which a corrupt segment is met.
func blameIndex(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%v", cause)
	}
	if *err != nil {
		*err = fmt.Errorf("%w: %w", errIndex, *err)
	}
}

// list numbers the documents once, so that a search with many hits reads none of them.
func (x *Index) list() error {
	reader, err := x.engine.Reader()
	if err != nil {
		return err
	}
	v := view{reader: reader, ids: map[link.URL]string{}}
	documents, err := reader.DocIDReaderAll()
	for err == nil {
		var internal index.IndexInternalID
		var id string
		internal, err = documents.Next()
		if internal == nil {
			break
		}
		id, err = reader.ExternalID(internal)
		u, n := versionOf(id).URL, number(internal)
		v.urls = append(v.urls, make([]link.URL, n+1-len(v.urls))...)
		v.urls[n], v.ids[u] = u, id
	}
	if err != nil {
		reader.Close()
		return err
	}
	x.show(v)
	return documents.Close()
}

func (x *Index) show(v view) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.view.reader != nil {
		x.view.reader.Close()
	}
	x.view = v
}
