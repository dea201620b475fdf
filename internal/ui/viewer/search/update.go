package search

import (
	"context"
	"errors"
	"iter"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/blevesearch/bleve/v2/document"
	index "github.com/blevesearch/bleve_index_api"

	"github.com/holdfast/holdfast/internal/storage/scratch"
	"github.com/holdfast/holdfast/link"
)

// A Reader returns the title and the text of a page's newest version.
type Reader func(link.URL) (title, text string, err error)

// errIndex marks the errors that are the index's own.
var errIndex = errors.New("search index")

// Update makes the index hold these versions and no others, reading only those that it
// lacks. It tells progress how many are left. What it has done survives its being stopped.
func (x *Index) Update(ctx context.Context, versions iter.Seq2[Version, error], read Reader, progress func(left int)) error {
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

func (x *Index) update(ctx context.Context, versions iter.Seq2[Version, error], read Reader, progress func(left int)) error {
	if err := x.refresh(ctx); err != nil {
		return err
	}
	space := scratch.In(x.scratchDir)
	defer space.Close()
	lacking, unwanted, err := x.compare(ctx, versions, space)
	if err != nil {
		return err
	}
	if lacking.Len()+unwanted.Len() == 0 {
		progress(0)
		return nil
	}
	w := &writer{Index: x, batch: index.NewBatch(), showAt: time.Now().Add(showEvery)}
	for id, err := range unwanted.All(ctx) {
		if err == nil {
			w.batch.Delete(id)
			err = w.commitIfDue(ctx)
		}
		if err != nil {
			return err
		}
	}
	left := lacking.Len()
	for id, err := range lacking.All(ctx) {
		if err != nil {
			return err
		}
		progress(left)
		left--
		v := versionOf(id)
		title, text, err := read(v.URL)
		if err != nil || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
		w.batch.Update(newDocument(v, title, text))
		w.size += min(len(text), maxText)
		if err := w.commitIfDue(ctx); err != nil {
			return err
		}
	}
	err = w.commit(ctx, true)
	progress(0)
	return err
}

// compare returns the IDs that the index lacks, and those that it should not have.
func (x *Index) compare(ctx context.Context, versions iter.Seq2[Version, error], space *scratch.Space) (lacking, unwanted *scratch.List[string], _ error) {
	const had, wanted = "had", "wanted"
	byURL := scratch.NewSorter[string](space)
	add := func(v Version, how string) { byURL.Add(string(v.URL)+"\x00"+v.Digest, how) }
	err := eachDocument(ctx, x.view.reader, func(_ int, v Version) { add(v, had) })
	if err != nil {
		return nil, nil, err
	}
	for v, err := range versions {
		if err != nil {
			return nil, nil, err
		}
		add(v, wanted)
	}
	lacking, unwanted = scratch.NewList[string](space), scratch.NewList[string](space)
	for same, err := range byURL.Groups(ctx) {
		if err != nil {
			return nil, nil, err
		}
		cut := strings.LastIndexByte(same.Key, 0)
		v := Version{link.URL(same.Key[:cut]), same.Key[cut+1:]}
		if !slices.Contains(same.Value, had) {
			lacking.Add(v.id())
		} else if !slices.Contains(same.Value, wanted) {
			unwanted.Add(v.id())
		}
	}
	return lacking, unwanted, nil
}

// A writer makes the changes of one update, in batches.
type writer struct {
	*Index
	batch *index.Batch
	size  int
	// showAt is when searches are next to see what has been done.
	showAt time.Time
}

func (w *writer) commitIfDue(ctx context.Context) error {
	show := time.Now().After(w.showAt)
	if w.size < batchBytes && len(w.batch.IndexOps) < batchPages && !show {
		return nil
	}
	return w.commit(ctx, show)
}

func (w *writer) commit(ctx context.Context, show bool) (err error) {
	defer blameIndex(ctx, &err)
	err = w.engine.Batch(w.batch)
	w.batch, w.size = index.NewBatch(), 0
	if err != nil || !show {
		return err
	}
	began := time.Now()
	err = w.list(ctx)
	w.showAt = time.Now().Add(showEvery + showFactor*time.Since(began))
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
