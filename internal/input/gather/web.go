package gather

import (
	"context"
	"fmt"
	"time"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/input/extract"
	"github.com/holdfast/holdfast/internal/page/document"
	"github.com/holdfast/holdfast/link"
)

// maxSitemaps is the protocol's limit for one index.
const maxSitemaps = 50_000

// linksOf returns the links of a page, which are as private as it is, and the sitemaps that it lists.
func linksOf(page crawl.Content) (extract.File, []link.URL, error) {
	file, sitemaps, err := extract.Served(page.URL, page.Type, page.Body)
	for i := range file.Links {
		file.Links[i].Private = page.Private || page.URL.HasSecret()
	}
	return file, sitemaps, err
}

// from takes the links of a page, feed or sitemap, and of the sitemaps that an index lists.
func (j *Job) from(ctx context.Context, address string, take func(extract.File, error) bool) bool {
	if err := j.engine.Allow(address); err != nil {
		return take(extract.File{}, err)
	}
	seen := map[link.URL]bool{}
	private := false // once one is, so are the sitemaps that follow
	for queue := []string{address}; len(queue) > 0; queue = queue[1:] {
		var file extract.File
		var sitemaps []link.URL
		content, err := j.engine.Get(ctx, queue[0])
		if err == nil && !content.Whole {
			err = fmt.Errorf("it broke off, or is over %d MiB", document.MaxSize>>20)
		}
		if err == nil {
			seen[content.URL] = true
			private = private || content.Private
			content.Private = private
			file, sitemaps, err = linksOf(content)
		}
		for _, u := range sitemaps {
			if !seen[u] && len(seen) <= maxSitemaps {
				seen[u], queue = true, append(queue, string(u))
			}
		}
		if err != nil {
			err = fmt.Errorf("read %s: %w", link.Redact(queue[0]), err)
		}
		if !take(file, err) || ctx.Err() != nil {
			return false
		}
	}
	return true
}

// site takes the links of every page under an address.
func (j *Job) site(ctx context.Context, address string, take func(extract.File, error) bool) bool {
	// The links still have to be checked after the walk.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if deadline, ok := ctx.Deadline(); ok {
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)*2/3)
		defer cancel()
	}
	type page struct {
		file extract.File
		err  error
	}
	pages := make(chan page, 64)
	var walkErr error
	unread := 0
	go func() {
		defer close(pages)
		scope := crawl.Scope{Seeds: []string{address}, Depth: -1}
		walkErr = j.engine.Walk(ctx, scope, func(c crawl.Content) {
			if kind := document.KindOf(c.Type, c.Body); kind == document.HTML || kind == document.XML {
				file, _, err := linksOf(c)
				pages <- page{file, err}
			}
		}, func(result link.Result) error {
			if result.Verdict == link.Unknown {
				unread++
			}
			if len(result.Cited) == 0 && !result.Verdict.Works() {
				return &link.Failure{Finding: result.Finding}
			}
			return nil
		})
	}()

	// Redirects can bring the walk to one page twice.
	seen, wanted := map[string]bool{}, true
	for p := range pages {
		if wanted && (p.err != nil || !seen[p.file.Name]) {
			seen[p.file.Name] = true
			if wanted = take(p.file, p.err); !wanted {
				cancel()
			}
		}
	}
	if walkErr != nil {
		return wanted && take(extract.File{}, fmt.Errorf("walk %s: %w", link.Redact(address), walkErr))
	}
	if seed, err := link.Parse(address); err == nil && unread == 0 && wanted && !j.failed && j.record != nil {
		j.record.Covered(seed.URL.Origin() + seed.URL.Folder())
	}
	if unread > 0 {
		j.Note(fmt.Sprintf("%d pages of %s could not be read, so their links are not checked", unread, link.Redact(address)))
	}
	return wanted
}
