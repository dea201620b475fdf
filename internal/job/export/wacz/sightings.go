package wacz

import (
	"context"
	"iter"
	"path"
	"slices"
	"time"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/internal/storage"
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
		c.sightings = append(c.sightings, dated{record.ID, at})
	}
}

// writeSightings writes those of the URLs that have more than one record, and returns their lines of the index.
func (c *choice) writeSightings(ctx context.Context, m *member) (index []string, _ error) {
	if len(c.sightings) == 0 {
		return nil, nil
	}
	records := map[string]int{}
	for id := range c.records {
		record, err := c.store.Record(id)
		if err != nil {
			return nil, err
		}
		if c.replays(record) {
			records[replayKey(record.URL)]++
		}
	}
	slices.SortFunc(c.sightings, byDate)
	for _, seen := range slices.Compact(c.sightings) {
		record, err := c.store.Record(seen.id)
		if err != nil {
			return nil, err
		}
		if records[replayKey(record.URL)] < 2 {
			continue
		}
		line, err := c.writeSighting(ctx, m, record, seen.date)
		if err != nil {
			return nil, err
		}
		index = append(index, line.String())
	}
	return index, nil
}

func (c *choice) writeSighting(ctx context.Context, m *member, record storage.Record, at time.Time) (line warc.IndexLine, err error) {
	original := record
	if !c.records[record.ID].asResponse {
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
