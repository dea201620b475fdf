package crawl

import (
	"context"
	"slices"
	"sync/atomic"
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

// An asset is what became of one, in this run.
type asset struct {
	url link.URL
	// held says that the store has a good capture, of this run or an earlier one.
	held bool
	// retry says that the failure may pass.
	retry    bool
	tooLarge bool
	children []link.URL
}

func assetsOf(page *document.Page, at link.URL) []link.URL {
	assets := page.Resolve(at, page.Assets)
	if page.Kind == document.HTML {
		assets = append(assets, link.URL(at.Origin()+faviconPath))
	}
	return assets
}

// takeAssets keeps a page's assets, and theirs in turn. It reports whether none is worth another try.
func (v *visit) takeAssets(ctx context.Context, urls []link.URL, room *atomic.Int64) (settled bool) {
	if len(urls) == 0 {
		return true
	}
	r := v.run
	seen := map[link.URL]bool{v.url: true}
	var queue []link.URL
	tooLarge := false
	add := func(urls []link.URL) {
		for _, u := range urls {
			if !seen[u] && len(seen) <= MaxAssets {
				seen[u], queue = true, append(queue, u)
			}
			tooLarge = tooLarge || !seen[u] && u.RequestURI() != faviconPath
		}
	}
	add(urls)

	settled = true
	done := make(chan asset, assetsAtOnce)
	for running := 0; running > 0 || len(queue) > 0; running-- {
		for ; running < assetsAtOnce && len(queue) > 0; running++ {
			u := queue[0]
			queue = queue[1:]
			if known, ok := r.assets.peek(u); ok {
				done <- known
				continue
			}
			stepAside(ctx)
			go func() { done <- r.assets.do(u, func() asset { return r.takeAsset(ctx, u, room) }) }()
		}
		a := <-done
		add(a.children)
		// Browsers ask for the favicon on the off chance, so no page misses it.
		if a.url.RequestURI() == faviconPath {
			continue
		}
		if !a.held {
			v.check.MissingAssets = append(v.check.MissingAssets, a.url)
		}
		if settled = settled && !a.retry; a.tooLarge {
			tooLarge = true
			// Another page may have the room for it.
			r.assets.forget(a.url)
			r.loads.forget(loadKey{url: a.url})
		}
	}
	slices.Sort(v.check.MissingAssets)
	if tooLarge && !slices.Contains(v.warnings, link.WarnTooLarge) {
		v.warnings = append(v.warnings, link.WarnTooLarge)
	}
	return settled
}

func (r *run) takeAsset(ctx context.Context, u link.URL, room *atomic.Int64) asset {
	a := asset{url: u, tooLarge: room.Load() <= 0}
	if !a.tooLarge {
		l := r.load(ctx, u, need{asset: true, maxAge: r.opts.MaxAge.Assets, room: room, read: func(c Content) {
			page := document.Read(c.Type, c.Body, document.Assets)
			a.children = page.Resolve(c.URL, page.Assets)
		}})
		a.held, a.tooLarge = l.kept != nil, l.kept == nil && l.warning == link.WarnTooLarge
		a.retry = l.Verdict == link.Unknown || l.warning == link.WarnTruncated
	}
	if !a.held {
		_, a.held, _ = r.store.Newest(u, storage.Good, time.Time{})
	}
	return a
}
