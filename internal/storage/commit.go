package storage

import (
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/holdfast/holdfast/internal/storage/index"
)

// Between commits the writer rests: if anyone is waiting, for a few times as long
// as the last one took, and otherwise the longest. So they cost a small share of a
// busy run, and delay an idle one little.
const (
	restFactor  = 3
	longestRest = 150 * time.Millisecond
)

// fullGroup is where writers have to wait for the commit. Without that, a run
// that outpaces the disk would hold, and could lose, ever more.
const fullGroup = 5000

// entriesPerRecord bounds what is lost if one metadata record is damaged.
const entriesPerRecord = 1000

// A change is a write to the index alone.
type change func(*txn) error

// A group is the writes that one commit makes durable.
type group struct {
	entries []entry
	// quiet has the entries that may wait in the backlog.
	quiet   []entry
	changes []change
	done    chan struct{}
	err     error
	// awaited is told when someone waits for the group.
	awaited chan struct{}
}

func newGroup() *group { return &group{done: make(chan struct{}), awaited: make(chan struct{}, 1)} }

// A committer is the one goroutine that writes to the index.
type committer struct {
	db       *index.DB
	appender *appender
	wake     chan struct{}
	hurry    chan struct{} // ends a rest
	closing  chan struct{}
	stopped  chan struct{}
	stopping sync.Once
	// postponed counts the captures that this run has in the backlog.
	postponed int

	mu   sync.Mutex
	next *group
	err  error
}

func startCommitter(db *index.DB, appender *appender) *committer {
	c := &committer{db: db, appender: appender, next: newGroup(),
		wake: make(chan struct{}, 1), hurry: make(chan struct{}, 1), closing: make(chan struct{}), stopped: make(chan struct{})}
	go c.run()
	return c
}

// add queues entries and then a change, which may be nil, for one transaction.
func (c *committer) add(ch change, entries ...entry) *group {
	return c.join(func(g *group) {
		g.entries = append(g.entries, entries...)
		if ch != nil {
			g.changes = append(g.changes, ch)
		}
	})
}

// addQuiet queues an entry that is no news.
func (c *committer) addQuiet(e entry) {
	c.join(func(g *group) { g.quiet = append(g.quiet, e) })
}

func (c *committer) join(add func(*group)) *group {
	c.mu.Lock()
	g := c.next
	add(g)
	full := len(g.entries)+len(g.quiet) >= fullGroup || len(g.changes) >= fullGroup
	c.mu.Unlock()
	signal(c.wake)
	if full {
		signal(c.hurry)
		<-g.done
	}
	return g
}

// Queue is add for a change that needs only the index, and returns a function that waits for the commit.
func (c *committer) Queue(change func(*index.Tx) error) (wait func() error) {
	return c.add(func(t *txn) error { return change(t.Tx) }).wait
}

// Hurry starts the next commit without a rest.
func (c *committer) Hurry() { signal(c.hurry) }

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (g *group) wait() error {
	signal(g.awaited)
	<-g.done
	return g.err
}

func (c *committer) sync() error { return c.add(nil).wait() }

// syncNow is sync for a lone writer, for whom a rest gathers nothing.
func (c *committer) syncNow() error {
	g := c.add(nil)
	signal(c.hurry)
	return g.wait()
}

// fail records the first error. Nothing is committed after it, since a later
// entry could refer to a record that was not written.
func (c *committer) fail(err error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err == nil && err != nil {
		c.err = fmt.Errorf("write to the store: %w", err)
	}
	return c.err
}

func (c *committer) run() {
	defer close(c.stopped)
	for last := false; !last; {
		select {
		case <-c.wake:
		case <-c.closing:
			last = true
		}
		began := time.Now()
		c.mu.Lock()
		g := c.next
		c.next = newGroup()
		if last {
			c.next.err = fs.ErrClosed
			close(c.next.done)
		}
		next := c.next
		g.err = c.err
		c.mu.Unlock()
		if g.err == nil {
			g.err = c.fail(c.commit(g, last))
		}
		close(g.done)
		least := min(restFactor*time.Since(began), longestRest)
		if c.rest(least, nil) {
			c.rest(longestRest-least, next.awaited)
		}
	}
}

// rest reports whether it lasted its full time.
func (c *committer) rest(d time.Duration, until <-chan struct{}) bool {
	select {
	case <-time.After(d):
		return true
	case <-until:
	case <-c.hurry:
	case <-c.closing:
	}
	return false
}

// journal appends a group's entries to the WARC file, and the backlog when it is due.
func (c *committer) journal(g *group, last bool) error {
	for _, e := range g.quiet {
		if e.Capture != nil {
			c.postponed++
		}
	}
	entries := g.entries
	hasNews := c.postponed > 0 || len(g.entries) > 0 || c.appender.hasFile()
	if c.postponed >= entriesPerRecord || last && hasNews {
		waiting, forget, err := takeBacklog(c.db)
		if err != nil {
			return err
		}
		entries, c.postponed = slices.Concat(waiting, g.quiet, entries), 0
		g.changes = append(g.changes, forget)
	} else if len(g.quiet) > 0 {
		g.changes = append(g.changes, postpone(g.quiet))
	}
	for chunk := range slices.Chunk(entries, entriesPerRecord) {
		if err := c.appender.append(newJournal(chunk)); err != nil {
			return err
		}
	}
	return nil
}

func (c *committer) commit(g *group, last bool) error {
	if err := c.journal(g, last); err != nil {
		return err
	}
	return c.appender.commit(last, func(records []*fileRecord) error {
		if len(records) == 0 && len(g.changes) == 0 {
			return nil
		}
		return update(c.db, func(t *txn) error {
			for _, p := range records {
				if err := t.apply(p); err != nil {
					return err
				}
			}
			for _, ch := range g.changes {
				if err := ch(t); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

// stop makes the last commit. It may be called again.
func (c *committer) stop() error {
	c.stopping.Do(func() { close(c.closing) })
	<-c.stopped
	if c.err != nil {
		c.appender.abandon()
	}
	return c.err
}
