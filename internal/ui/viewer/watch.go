package viewer

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/holdfast/holdfast/internal/storage/scratch"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/internal/ui/viewer/catalogue"
	"github.com/holdfast/holdfast/internal/ui/viewer/reading"
	"github.com/holdfast/holdfast/internal/ui/viewer/search"
	"github.com/holdfast/holdfast/internal/web"
	"github.com/holdfast/holdfast/link"
)

const (
	pollEvery = time.Second
	// restFactor is how many times longer than a reading took the next is put off, to spare a running writer.
	restFactor = 5
	// firstWait is how long a request waits for the first catalogue.
	firstWait = 1500 * time.Millisecond
)

// A watcher keeps the catalogue and the search index up with the store.
type watcher struct {
	pages    saved.Pages
	terms    web.Terms
	index    *search.Index
	cacheDir string

	latest atomic.Pointer[snapshot]
	// loaded is closed once latest is set.
	loaded chan struct{}
	// unindexed holds the newest catalogue that the index has yet to follow.
	unindexed chan *catalogue.Catalogue
	// toIndex is how many pages the index lacks, or -1 until that is known.
	toIndex atomic.Int64

	stop    context.CancelFunc
	running sync.WaitGroup
}

// A snapshot is the store as it was last read.
type snapshot struct {
	*catalogue.Catalogue // nil if it has never been read
	// Hosts are the parked and then the slowed.
	Hosts []web.Host
	// Failure says why a later reading failed.
	Failure error
}

func watch(pages saved.Pages, opts Options) *watcher {
	w := &watcher{pages: pages, terms: opts.Terms, cacheDir: opts.CacheDir, index: search.New(indexDir(opts.CacheDir, pages.Store.Dir())),
		loaded: make(chan struct{}), unindexed: make(chan *catalogue.Catalogue, 1)}
	w.toIndex.Store(-1)
	ctx, stop := context.WithCancel(context.Background())
	w.stop = stop
	w.running.Go(func() { w.followStore(ctx) })
	w.running.Go(func() { w.followCatalogue(ctx) })
	return w
}

func indexDir(cacheDir, storeDir string) string {
	store, err := filepath.Abs(storeDir)
	if cacheDir == "" || err != nil {
		return ""
	}
	sum := sha256.Sum256([]byte(store))
	return filepath.Join(cacheDir, fmt.Sprintf("%x", sum[:8]))
}

// Close ends the work in the background.
func (w *watcher) Close() {
	w.stop()
	w.running.Wait()
	w.index.Close()
}

func (w *watcher) followStore(ctx context.Context) {
	for read := ""; ctx.Err() == nil; {
		began := time.Now()
		if state := folderState(w.pages.Store.Dir()); state != read {
			if err := w.reload(ctx); err == nil {
				read = state
			} else if ctx.Err() == nil {
				failed := snapshot{}
				if latest := w.latest.Load(); latest != nil {
					failed = *latest
				}
				failed.Failure = err
				w.publish(&failed)
			}
		}
		// Only a run in progress changes the store within a reading, and only it needs sparing.
		rest := pollEvery
		if folderState(w.pages.Store.Dir()) != read {
			rest += restFactor * time.Since(began)
		}
		select {
		case <-ctx.Done():
		case <-time.After(rest):
		}
	}
}

// folderState changes with every commit to the store, and takes no lock.
func folderState(dir string) string {
	files, err := os.ReadDir(dir)
	var state strings.Builder
	fmt.Fprintln(&state, err)
	for _, file := range files {
		if info, err := file.Info(); err == nil {
			fmt.Fprintln(&state, file.Name(), info.Size(), info.ModTime().UnixNano())
		}
	}
	return state.String()
}

func (w *watcher) reload(ctx context.Context) error {
	// A request may still be reading a catalogue that has been replaced, so the garbage collector closes its space.
	c, err := catalogue.Load(ctx, w.pages.Store, scratch.In(w.cacheDir))
	if err != nil {
		return err
	}
	var earlier *catalogue.Catalogue
	if latest := w.latest.Load(); latest != nil && latest.Catalogue != nil {
		earlier = latest.Catalogue
	} else {
		w.publish(&snapshot{Catalogue: c}) // the rest takes longer, and need not hold up the first page
	}
	hosts, err := web.Hosts(w.pages.Store, w.terms)
	if err != nil {
		return err
	}
	parked := slices.DeleteFunc(slices.Clone(hosts), func(h web.Host) bool { return h.Parked == "" })
	slowed := slices.DeleteFunc(hosts, func(h web.Host) bool { return h.Parked != "" || !h.Slowed })
	c, err = c.WithCopies(ctx, w.pages, earlier)
	if err != nil {
		return err
	}
	w.publish(&snapshot{Catalogue: c, Hosts: slices.Concat(parked, slowed)})
	select {
	case <-w.unindexed:
	default:
	}
	w.unindexed <- c
	return nil
}

func (w *watcher) publish(s *snapshot) {
	if w.latest.Swap(s) == nil {
		close(w.loaded)
	}
}

// snapshot returns one that has a catalogue. If that would take long, the browser is told to come back.
func (w *watcher) snapshot(response http.ResponseWriter) (*snapshot, error) {
	select {
	case <-w.loaded:
	case <-time.After(firstWait):
		response.Header().Set("Refresh", "1")
		return nil, &problem{http.StatusServiceUnavailable, "Reading the store…", "This page will appear in a moment.", ""}
	}
	s := w.latest.Load()
	if s.Catalogue == nil {
		return nil, s.Failure
	}
	return s, nil
}

func (w *watcher) followCatalogue(ctx context.Context) {
	var c *catalogue.Catalogue
	var retry <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case c = <-w.unindexed:
		case <-w.index.Faults():
		case <-retry:
		}
		retry = nil
		if w.index.Update(ctx, c.Versions(ctx), w.words, func(left int) { w.toIndex.Store(int64(left)) }) != nil {
			retry = time.After(10 * pollEvery)
		}
	}
}

// words gives a page that cannot be read none, so that it holds up no other.
func (w *watcher) words(u link.URL) (title, text string, err error) {
	err = whileDamaged(func() error {
		found, err := reading.Nearest(w.pages, u, time.Time{})
		if err == nil {
			title, text, err = w.pages.Words(found.Record)
		}
		return err
	})
	return title, text, storeFault(err)
}
