package export

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"maps"
	"slices"

	"go.etcd.io/bbolt"

	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources/hackernews"
)

// A place is where an item hangs, and when it was seen. Times are in milliseconds.
type place struct {
	Parent, Story hackernews.ID
	// Seen is the time of the newest word on the item, and RepliesSeen of the newest whole thread under it.
	Seen, RepliesSeen int64
	Deleted, Dead     bool
}

// A sighting is what one document or verdict says of an item.
type sighting struct {
	place
	// content is JSON, and empty for a verdict.
	content []byte
}

type content struct {
	hackernews.Item
	// ArticleVerdict is that of the item's own URL.
	ArticleVerdict link.Verdict       `json:"article_verdict,omitempty"`
	ArticleID      hackernews.Article `json:"article_id,omitempty"`
}

// with returns what two sightings of an item come to. A deletion is for good.
func (s sighting) with(other sighting) sighting {
	if other.Seen >= s.Seen {
		s, other = other, s
	}
	s.Parent, s.Story = cmp.Or(s.Parent, other.Parent), cmp.Or(s.Story, other.Story)
	s.RepliesSeen, s.Deleted = max(s.RepliesSeen, other.RepliesSeen), s.Deleted || other.Deleted
	return s
}

// An itemIndex joins the sightings of each item and sorts them by id, on disk.
// One comment may be in its story's thread, in a thread of its own and alone.
type itemIndex struct {
	path    string
	pending map[hackernews.ID]sighting
}

// indexBatch is how many items are written or read at once.
const indexBatch = 20_000

var itemsBucket = []byte("items")

// use opens the file for one batch. Kept open, its memory map would grow with the table.
func (ix *itemIndex) use(work func(itemView) error) error {
	db, err := bbolt.Open(ix.path, 0o600, &bbolt.Options{NoSync: true, NoGrowSync: true})
	if err != nil {
		return err
	}
	defer db.Close()
	return db.Update(func(tx *bbolt.Tx) error {
		bucket, err := tx.CreateBucketIfNotExists(itemsBucket)
		if err != nil {
			return err
		}
		bucket.FillPercent = 0.9
		return work(itemView{bucket})
	})
}

func (ix *itemIndex) add(id hackernews.ID, s sighting) error {
	if earlier, ok := ix.pending[id]; ok {
		s = earlier.with(s)
	}
	ix.pending[id] = s
	if len(ix.pending) < indexBatch {
		return nil
	}
	return ix.flush()
}

func (ix *itemIndex) flush() error {
	defer clear(ix.pending)
	return ix.use(func(view itemView) error {
		for _, id := range slices.Sorted(maps.Keys(ix.pending)) {
			s := ix.pending[id]
			if earlier, ok := view.get(id); ok {
				s = earlier.with(s)
			}
			value, _ := binary.Append(nil, binary.BigEndian, &s.place)
			if err := view.bucket.Put(idKey(id), append(value, s.content...)); err != nil {
				return err
			}
		}
		return nil
	})
}

func idKey(id hackernews.ID) []byte { return binary.BigEndian.AppendUint64(nil, uint64(id)) }

// each visits the items in the order of their ids.
func (ix *itemIndex) each(visit func(itemView, sighting) error) error {
	err := ix.flush()
	for next := idKey(0); next != nil && err == nil; {
		err = ix.use(func(view itemView) error {
			cursor := view.bucket.Cursor()
			key, value := cursor.Seek(next)
			for n := 0; key != nil && n < indexBatch; n++ {
				if err := visit(view, decodeSighting(value)); err != nil {
					return err
				}
				key, value = cursor.Next()
			}
			next = slices.Clone(key)
			return nil
		})
	}
	return err
}

// An itemView reads an index within a transaction.
type itemView struct{ bucket *bbolt.Bucket }

func (v itemView) get(id hackernews.ID) (sighting, bool) {
	value := v.bucket.Get(idKey(id))
	if value == nil {
		return sighting{}, false
	}
	return decodeSighting(value), true
}

func decodeSighting(value []byte) (s sighting) {
	n, _ := binary.Decode(value, binary.BigEndian, &s.place)
	s.content = value[n:]
	return s
}

func (s sighting) read() (c content, err error) {
	if len(s.content) > 0 {
		err = json.Unmarshal(s.content, &c)
	}
	return c, err
}

// trace goes up from an item. It returns its story, if that can be known, and
// whether a newer thread that should hold the item lacks it.
func (v itemView) trace(item place) (story hackernews.ID, vanished bool) {
	story = item.Story
	for at, depth := item, 0; at.Parent != 0 && depth < hackernews.MaxDepth; depth++ {
		parent, ok := v.get(at.Parent)
		if !ok {
			break
		}
		if parent.RepliesSeen > item.Seen {
			return story, true
		}
		at, story = parent.place, cmp.Or(story, parent.Story)
	}
	root, _ := v.get(story)
	return story, root.RepliesSeen > item.Seen
}
