package crawl

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
)

const (
	// MaxAssets is the most assets that are kept with one page.
	MaxAssets = 500
	// assetsAtOnce bounds the goroutines of one page; the scheduler sets the pace.
	assetsAtOnce = 6

	faviconPath = "/favicon.ico"
)

// An asset is something that a browser loads to show a page.
type asset struct {
	url link.URL
	// frame says that it is shown as a document of its own, and so may be a page.
	frame bool
	// referrer is the document that loads it, unless that wants to stay unnamed.
	referrer link.URL
}

// isFavicon reports an asset that browsers ask for on the off chance, so that no page misses it.
func (a asset) isFavicon() bool { return a.url.RequestURI() == faviconPath }

// isPlaylist reports whether a record, which may be nil, is an HLS or DASH playlist.
// Its video may be endless, or come in thousands of parts at several sizes.
func isPlaylist(record *storage.Record) bool {
	if record == nil {
		return false
	}
	media, extension := strings.ToLower(record.ContentType), strings.ToLower(path.Ext(record.URL.Path()))
	return strings.Contains(media, "mpegurl") || strings.Contains(media, "dash+xml") || extension == ".m3u8" || extension == ".mpd"
}

type assetKey struct {
	url            link.URL
	frame, private bool
}

func (a asset) key(n need) assetKey { return assetKey{a.url, a.frame, n.private} }

// A keptAsset is what became of an asset in this run.
type keptAsset struct {
	asset
	// held says that the store has a good capture, of this run or an earlier one.
	held bool
	// retry says that the failure may pass.
	retry    bool
	tooLarge bool
	// playlist says that it only lists the parts of a video, which are not kept.
	playlist bool
	children []asset
}

func assetsOf(page *document.Page, at link.URL) []asset {
	frames := page.Resolve(at, slices.DeleteFunc(slices.Clone(page.Assets), func(ref document.Ref) bool { return !ref.Frame }))
	isFrame := make(map[link.URL]bool, len(frames))
	for _, u := range frames {
		isFrame[u] = true
	}
	var assets []asset
	for _, u := range page.Resolve(at, page.Assets) {
		a := asset{u, isFrame[u], at}
		if page.NoReferrer && u.Origin() != at.Origin() {
			a.referrer = ""
		}
		assets = append(assets, a)
	}
	return assets
}

// assetsOfPage is assetsOf for what a browser shows in a tab of its own.
func assetsOfPage(page *document.Page, at link.URL) []asset {
	assets := assetsOf(page, at)
	if page.Kind == document.HTML {
		assets = append(assets, asset{url: link.URL(at.Origin() + faviconPath)})
	}
	return assets
}

// An assetQueue holds the assets of one page that are still to be kept.
type assetQueue struct {
	seen    map[link.URL]bool
	waiting []asset
	// overflowed says that the page has more than MaxAssets.
	overflowed bool
}

func (q *assetQueue) add(assets []asset) {
	for _, a := range assets {
		switch {
		case q.seen[a.url]:
		case len(q.seen) <= MaxAssets:
			q.seen[a.url] = true
			q.waiting = append(q.waiting, a)
		case !a.isFavicon():
			q.overflowed = true
		}
	}
}

// keepAssets keeps a page's assets, and theirs in turn. It reports whether none is worth another try.
func (p *archivePolicy) keepAssets(v *visit) (settled bool) {
	if isPlaylist(v.outcome.kept) {
		v.check.MissingAssets = append(v.check.MissingAssets, v.url)
	}
	if len(v.assets) == 0 {
		return true
	}
	queue := assetQueue{seen: map[link.URL]bool{v.url: true}}
	queue.add(v.assets)
	n := need{asset: true, private: v.outcome.Private, maxAge: p.opts.MaxAge.Assets, budget: v.budget}

	settled, tooLarge := true, false
	done := make(chan keptAsset, assetsAtOnce)
	for running := 0; running > 0 || len(queue.waiting) > 0; running-- {
		for ; running < assetsAtOnce && len(queue.waiting) > 0; running++ {
			p.startAsset(queue.waiting[0], n, done)
			queue.waiting = queue.waiting[1:]
		}
		a := <-done
		queue.add(a.children)
		if a.isFavicon() {
			continue
		}
		if !a.held || a.playlist {
			v.check.MissingAssets = append(v.check.MissingAssets, a.url)
		}
		if a.retry {
			settled = false
		}
		if a.tooLarge {
			tooLarge = true
			// Another page may have the budget for it.
			p.assets.Forget(a.key(n))
			p.captures.Forget(n.captureKey(a.url))
		}
	}
	slices.Sort(v.check.MissingAssets)
	if tooLarge || queue.overflowed {
		v.warn(link.WarnTooLarge)
	}
	return settled
}

// startAsset sends what becomes of an asset to done, which must have room for it.
func (p *archivePolicy) startAsset(a asset, n need, done chan<- keptAsset) {
	key := a.key(n)
	if known, ok := p.assets.Peek(key); ok {
		done <- known
		return
	}
	go func() {
		kept, _ := p.assets.Get(key, func() (keptAsset, error) { return p.keepAsset(a, n), nil })
		done <- kept
	}()
}

func (p *archivePolicy) keepAsset(a asset, n need) keptAsset {
	kept := keptAsset{asset: a, tooLarge: n.budget.left() == 0}
	if !kept.tooLarge {
		n.read = func(c Content) {
			// A page that comes in place of an image or a script is not shown, and loads nothing.
			if page := document.Read(c.Type, c.Body, document.Assets); a.frame || page.Kind != document.HTML {
				kept.children = assetsOf(page, c.URL)
			}
		}
		n.referrer = a.referrer
		o := p.load(a.url, n)
		kept.held, kept.playlist = o.kept != nil, isPlaylist(o.kept)
		kept.tooLarge = !kept.held && o.warning == link.WarnTooLarge
		kept.retry = o.Verdict == link.Unknown || o.warning == link.WarnTruncated
	}
	if !kept.held {
		_, kept.held, _ = p.store.Newest(a.url, storage.Good, time.Time{})
	}
	return kept
}
