package export

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/job/dataset"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources/hackernews"
)

// An itemRow is a Hacker News item as it was last seen.
type itemRow struct {
	ID             hackernews.ID      `parquet:"id"`
	Type           hackernews.Type    `parquet:"type,optional,dict"`
	Author         string             `parquet:"author,optional"`
	Time           time.Time          `parquet:"time,timestamp(millisecond)"`
	Parent         hackernews.ID      `parquet:"parent,optional"`
	Story          hackernews.ID      `parquet:"story,optional"`
	Title          string             `parquet:"title,optional"`
	URL            string             `parquet:"url,optional"`
	Text           string             `parquet:"text,optional"`
	HTML           string             `parquet:"html,optional"`
	Score          int64              `parquet:"score,optional"`
	Descendants    *int               `parquet:"descendants,optional"`
	ArticleKey     link.URL           `parquet:"article_key,optional"`
	ArticleVerdict link.Verdict       `parquet:"article_verdict,optional,dict"`
	CapturedAt     time.Time          `parquet:"captured_at,timestamp(millisecond)"`
	ArticleID      hackernews.Article `parquet:"article_id,optional"`
}

var (
	leftUnsearchable = Omission{What: "unsearchable", Why: "Algolia omits dead and deleted items, and has holes among old ones; holdfast hn --ids asks Firebase for every id"}
	leftDeleted      = Omission{What: "deleted", Why: "its author has deleted the item"}
	leftDead         = Omission{What: "dead", Why: "the item was killed or flagged"}
	leftVanished     = Omission{What: "vanished", Why: "a newer copy of its thread lacks the item, so it was deleted, killed or moved"}
	leftThreads      = Omission{What: "threads", Why: "the story is there, but its comments were not collected, or not all; holdfast hn --comments takes them"}
)

func (x *exporter) itemRows(ctx context.Context, emit func(*itemRow) error) error {
	index := &itemIndex{path: x.drafts.Path("items.db"), pending: map[hackernews.ID]sighting{}}
	// The notes are read first, so that none claims more than the table holds.
	err := each(ctx, dataset.Collections.All(x.pages.Store), func(note storage.Row[dataset.Collection]) error {
		x.manifest.Collections = append(x.manifest.Collections, note.Value)
		return nil
	})
	slices.SortFunc(x.manifest.Collections, func(a, b dataset.Collection) int { return a.Started.Compare(b.Started) })
	if err := cmp.Or(err, x.addDocuments(ctx, index, hackernews.ItemPrefix), x.addDocuments(ctx, index, hackernews.ThreadPrefix), x.addRemovals(ctx, index)); err != nil {
		return err
	}
	defer func() { x.manifest.LeftOut = append(x.manifest.LeftOut, leftUnsearchable) }()
	return index.each(func(view itemView, s sighting) error {
		row, left, err := x.itemRow(view, s)
		if left.What != "" {
			x.manifest.omit(left, 1)
		}
		if err := cmp.Or(err, ctx.Err()); err != nil || row == nil {
			return err
		}
		x.manifest.Counts[string(cmp.Or(row.Type, "untyped"))]++
		return emit(row)
	})
}

// itemRow returns no row for an item that is filtered or left out.
func (x *exporter) itemRow(view itemView, s sighting) (_ *itemRow, left Omission, _ error) {
	it, err := s.read()
	if err != nil || it.Time != 0 && !x.Filter.Time(time.Unix(it.Time, 0)) {
		return nil, left, err
	}
	story, vanished := view.trace(s.place)
	switch {
	case s.Deleted:
		return nil, leftDeleted, nil
	case s.Dead:
		return nil, leftDead, nil
	case vanished:
		return nil, leftVanished, nil
	}
	row := &itemRow{ID: it.ID, Type: it.Type, Author: it.By, Time: time.Unix(it.Time, 0), Parent: s.Parent, Story: story, Title: it.Title, URL: it.URL,
		Text: hackernews.PlainText(it.Text), HTML: it.Text, Score: int64(it.Score), Descendants: it.Descendants, CapturedAt: time.UnixMilli(s.Seen)}

	if root, _ := view.get(story); !root.Deleted && !root.Dead {
		linker, err := root.read()
		if err != nil {
			return nil, left, err
		}
		if ref, err := link.Parse(linker.URL); err == nil {
			row.ArticleKey, row.ArticleID, row.ArticleVerdict = ref.Page(), linker.ArticleID, linker.ArticleVerdict
		}
	}
	if !x.Filter.Time(row.Time) || !x.Filter.Host(cmp.Or(row.ArticleKey, it.ID.URL())) || !x.Filter.Verdict(row.ArticleVerdict) {
		return nil, left, nil
	}
	if s.RepliesSeen == 0 && it.Descendants != nil && *it.Descendants > 0 {
		left = leftThreads
	}
	return row, left, nil
}

// addDocuments adds the newest capture of each standing, for every URL that starts with prefix.
func (x *exporter) addDocuments(ctx context.Context, index *itemIndex, prefix string) error {
	var last storage.Capture
	err := each(ctx, x.whole.Captures(prefix), func(c storage.Capture) (err error) {
		if c.URL != last.URL || c.Standing != last.Standing {
			err = x.addDocument(index, last)
		}
		last = c
		return err
	})
	if err != nil {
		return err
	}
	return x.addDocument(index, last)
}

func (x *exporter) addDocument(index *itemIndex, c storage.Capture) error {
	if c.Via != hackernews.Name {
		return nil
	}
	record, err := x.pages.Store.Record(c.RecordID)
	if err == nil && record.Private && !x.Filter.IncludePrivate {
		x.manifest.omit(leftPrivate, 1)
		return nil
	}
	var hit hackernews.Hit
	var thread *hackernews.Thread
	if err == nil {
		hit, thread, err = dataset.Read(x.pages, record)
	}
	switch {
	case errors.Is(err, storage.ErrDamaged):
		// An older copy will not do, since it may hold what has been deleted.
		x.manifest.omit(leftDamaged, 1)
		return nil
	case errors.Is(err, hackernews.ErrNotThread):
		return nil
	case err != nil:
		return err
	}

	items, at := []hackernews.Item{hit.Item}, place{Story: hit.Story, Seen: c.At.UnixMilli()}
	if thread != nil {
		items = thread.Items()
		if c.Standing == storage.Good {
			at.RepliesSeen = at.Seen
		}
	}
	for _, it := range items {
		at.Parent, at.Deleted, at.Dead = max(it.Parent, it.Poll), it.Deleted, it.Dead
		it.Kids, it.Parts = nil, nil
		c := content{Item: it}
		if ref, err := link.Parse(it.URL); it.URL != "" && err == nil {
			article, err := x.pages.Store.Link(ref.Page())
			if err != nil {
				return err
			}
			c.ArticleVerdict = article.Last.Verdict
			c.ArticleID, err = x.articleID(ref, article)
			if err != nil {
				return err
			}
		}
		encoded, err := json.Marshal(c)
		if err := cmp.Or(err, index.add(it.ID, sighting{at, encoded})); err != nil {
			return err
		}
	}
	return nil
}

// addRemovals adds what checks have found deleted or dead, under whatever URL.
func (x *exporter) addRemovals(ctx context.Context, index *itemIndex) error {
	return each(ctx, x.whole.Links(), func(l storage.Link) error {
		for _, c := range append(l.History, storage.Change{At: l.Last.At, Finding: l.Last.Finding}) {
			gone := place{Seen: c.At.UnixMilli(), Deleted: c.Reason == link.Deleted, Dead: c.Reason == link.Flagged}
			if !gone.Deleted && !gone.Dead {
				continue
			}
			if id := hackernews.ItemAt(cmp.Or(c.FinalURL, l.URL)); id != 0 {
				if err := index.add(id, sighting{place: gone}); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
