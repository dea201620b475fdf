package dataset

import (
	"cmp"
	"context"
	"time"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources/hackernews"
)

// collectWithArticles collects the items as the engine's input. The articles so
// wait on disk, and are then fetched from all their hosts at once.
func (c *collector) collectWithArticles(ctx context.Context, engine *crawl.Engine) error {
	ctx, abort := context.WithCancel(ctx)
	defer abort()
	var itemsErr, cause error
	unasked := 0
	err := engine.Archive(ctx, func(yield func(link.Mention) bool) {
		c.article = yield
		if itemsErr = c.collect(ctx); itemsErr != nil {
			abort()
		}
	}, func(result link.Result) error {
		if wasCutOff(result) {
			unasked, cause = unasked+1, stop{cmp.Or(ctx.Err(), context.DeadlineExceeded)}
		} else {
			c.summary.Articles.addResult(result)
		}
		return nil
	})
	if unasked > 0 {
		c.cutShort(counted(unasked, "article", "articles"), cause)
	}
	return cmp.Or(err, itemsErr)
}

// wasCutOff reports whether the run ended before a link's turn.
func wasCutOff(result link.Result) bool {
	return result.Reason == link.OutOfTime || result.Reason == link.Interrupted
}

// queueArticle hands on a story's page, unless what the store has of it stands.
func (c *collector) queueArticle(story hackernews.Item) error {
	if c.article == nil || story.URL == "" {
		return nil
	}
	if ref, err := link.Parse(story.URL); err == nil {
		known, err := c.store.Link(ref.Page())
		if err != nil {
			return err
		}
		newest, kept, err := c.store.Newest(ref.Page(), storage.Good, time.Time{})
		if err != nil {
			return err
		}
		last := known.Last
		if last.Verdict != "" && kept && !newest.Fallback && c.stands(newest.At, story.Time) ||
			last.Verdict == link.Dead && c.stands(last.At, story.Time) {
			c.summary.Articles.add(last.Verdict, kept)
			return nil
		}
	}
	if !c.article(link.Mention{URL: story.URL}) {
		return context.Canceled // the engine has the cause
	}
	return nil
}
