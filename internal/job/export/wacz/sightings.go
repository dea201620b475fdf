package wacz

import (
	"context"
	"iter"
	"path"
	"time"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/storage/scratch"
	"github.com/holdfast/holdfast/internal/ui/saved"
)

// A page that is seen unchanged leaves no record in the store. Replay tools show
// the record that is nearest in time, so the night before a change they would show
// the new version. A revisit at each end of every unchanged stretch puts that right.

// firstAndLast yields the captures at the filter's times, less those within a stretch of repeats.
func firstAndLast(captures iter.Seq2[storage.Capture, error], filter saved.Filter) iter.Seq2[storage.Capture, error] {
	return func(yield func(storage.Capture, error) bool) {
		var last storage.Capture
		held := false
		for capture, err := range captures {
			switch {
			case err != nil:
				yield(capture, err)
				return
			case !filter.Time(capture.At):
			case capture.Repeats(last):
				last, held = capture, true
			case held && !yield(last, nil), !yield(capture, nil):
				return
			default:
				last, held = capture, false
			}
		}
		if held {
			yield(last, nil)
		}
	}
}

func (c *choice) noteSighting(record storage.Record, at time.Time) {
	if at.Unix() > record.Date.Unix() && c.replays(record) {
		seen := dated{record.ID, at}
		c.sightings.Add(seen.key(), seen)
	}
}

// writeSightings writes those of the URLs that have more than one record, and adds their lines to the index.
func (c *choice) writeSightings(ctx context.Context, m *member, index index) error {
	if c.sightings.Len() == 0 {
		return nil
	}
	hasOne, hasMore := scratch.NewSet[string](c.space), scratch.NewSet[string](c.space)
	err := c.eachRecord(ctx, func(record storage.Record) error {
		if !c.replays(record) {
			return nil
		}
		isFirst := hasOne.Add(replayKey(record.URL))
		if !isFirst {
			hasMore.Add(replayKey(record.URL))
		}
		return nil
	})
	if err != nil {
		return err
	}
	for same, err := range c.sightings.Groups(ctx) {
		if err != nil {
			return err
		}
		seen := same.Value[0]
		record, err := c.store.Record(seen.ID)
		if err != nil {
			return err
		}
		if !hasMore.Has(replayKey(record.URL)) {
			continue
		}
		line, err := c.writeSighting(ctx, m, record, seen.Date)
		if err != nil {
			return err
		}
		index.add(line)
	}
	return nil
}

func (c *choice) writeSighting(ctx context.Context, m *member, record storage.Record, at time.Time) (line warc.IndexLine, err error) {
	original := record
	if !c.asResponse.Has(record.ID) {
		if original, err = c.store.Original(record); err != nil {
			return line, err
		}
	}
	line = indexLine(record)
	line.Date, line.Filename, line.Offset = at, path.Base(archivePath), m.size
	if record.Type != warc.Resource {
		line.MIME = "warc/revisit"
	}
	line.Length, err = c.store.CopyAsSeen(ctx, m, record, original, at)
	return line, err
}
