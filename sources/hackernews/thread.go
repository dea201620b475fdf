package hackernews

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/holdfast/holdfast/sources"
)

// MaxDepth is how deep a [Thread] nests. Replies below that are listed side by
// side at that depth, each with its true Parent.
const MaxDepth = 500

// A Thread is an item with all its live replies: the document that is archived.
//
// So that it does not depend on which API gave it, or when, replies are in the
// order of their ids, Kids is left out, and a removed comment is there only to
// hold live replies.
type Thread struct {
	Item
	// Missing marks the stand-in for a comment that is known only as a parent.
	// Its own parent is unknown, so it hangs under the story.
	Missing  bool      `json:"missing,omitempty"`
	Context  *Context  `json:"context,omitempty"` // of a comment that heads the thread
	Options  []Item    `json:"options,omitempty"` // a poll's
	Comments []*Thread `json:"comments,omitempty"`
}

// ErrNotThread is returned by [ParseThread] for other JSON, such as a user's document.
var ErrNotThread = errors.New("not a Hacker News thread")

// ParseThread reads what [Thread.Document] wrote.
func ParseThread(document []byte) (*Thread, error) {
	var t Thread
	if err := json.Unmarshal(document, &t); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotThread, err)
	}
	if !t.sound(0) {
		return nil, ErrNotThread
	}
	return &t, nil
}

func (t *Thread) sound(depth int) bool {
	return t != nil && t.ID > 0 && depth <= MaxDepth &&
		!slices.ContainsFunc(t.Comments, func(reply *Thread) bool { return !reply.sound(depth + 1) })
}

// Document returns the thread as JSON. Equal threads give equal bytes.
func (t *Thread) Document() []byte { return sources.Document(t) }

// Walk calls visit for t and all under it, in reading order. The depth of t is 0.
func (t *Thread) Walk(visit func(t *Thread, depth int)) { t.walk(visit, 0) }

func (t *Thread) walk(visit func(*Thread, int), depth int) {
	visit(t, depth)
	for _, reply := range t.Comments {
		reply.walk(visit, depth+1)
	}
}

// Items returns t, a poll's options and the comments in reading order, without the stand-ins.
func (t *Thread) Items() []Item {
	var items []Item
	t.Walk(func(reply *Thread, _ int) {
		if !reply.Missing {
			items = append(append(items, reply.Item), reply.Options...)
		}
	})
	return items
}

// Readable reports whether the item has its author and text.
func (t *Thread) Readable() bool { return t.Live() && !t.Missing }

// Count returns the number of live comments under t.
func (t *Thread) Count() (count int) {
	t.Walk(func(reply *Thread, depth int) {
		if depth > 0 && reply.Readable() {
			count++
		}
	})
	return count
}

// Assemble nests the comments among hits under root, with no request. The hits
// must be from root's story. The thread is complete if its Count reaches root's
// Descendants; [Client.Thread] fills one that is short.
func Assemble(root Item, hits []Hit) *Thread {
	comments := commentSet{}
	comments.addHits(hits)
	return comments.under(root)
}

// A commentSet is what is known so far of a thread's comments.
type commentSet map[ID]Item

func (s commentSet) addHits(hits []Hit) {
	for _, hit := range hits {
		if hit.Type == Comment {
			s[hit.ID] = hit.Item
		}
	}
}

// absentParents returns the ids that comments name as their parent, and s lacks.
func (s commentSet) absentParents(root ID) []ID {
	var absent []ID
	for _, it := range s {
		if _, known := s[it.Parent]; !known && it.Parent != root && it.Parent > 0 {
			absent = append(absent, it.Parent)
		}
	}
	slices.Sort(absent)
	return slices.Compact(absent)
}

// under builds root's thread. Each comment has one parent and root has none, so
// a circle of parents is never reached.
func (s commentSet) under(root Item) *Thread {
	newThread := func(it Item) *Thread {
		it.Kids = nil
		return &Thread{Item: it}
	}
	replies := map[ID][]*Thread{}
	for _, id := range slices.Sorted(maps.Keys(s)) {
		if id != root.ID {
			replies[s[id].Parent] = append(replies[s[id].Parent], newThread(s[id]))
		}
	}
	if root.Type != Comment {
		for _, id := range s.absentParents(root.ID) {
			replies[root.ID] = append(replies[root.ID], &Thread{Item: Item{ID: id, Type: Comment}, Missing: true})
		}
	}

	var nest func(t *Thread, depth int)
	nest = func(t *Thread, depth int) {
		t.Comments = replies[t.ID]
		for i := 0; i < len(t.Comments); i++ {
			if reply := t.Comments[i]; depth+1 < MaxDepth {
				nest(reply, depth+1)
			} else {
				t.Comments = append(t.Comments, replies[reply.ID]...)
			}
		}
		t.Comments = slices.DeleteFunc(t.Comments, func(reply *Thread) bool {
			return !reply.Readable() && len(reply.Comments) == 0
		})
	}
	thread := newThread(root)
	nest(thread, 0)
	return thread
}
