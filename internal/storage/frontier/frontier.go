// Package frontier holds a run's tasks in the store's index, in lanes, so that memory need not.
package frontier

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"slices"

	"go.etcd.io/bbolt"

	"github.com/holdfast/holdfast/internal/storage/index"
	"github.com/holdfast/holdfast/link"
)

// A Task is a URL that a run has to deal with.
type Task struct {
	// Key identifies the task. It is the URL to fetch or, if there is none, the text as cited.
	Key string `json:"-"`
	// Lane is the queue that the task waits in.
	Lane string `json:"lane,omitempty"`
	// Rank orders a lane, lowest first; it is below 1<<63. Tasks of one rank and BatchKey stay together.
	Rank     uint64 `json:"-"`
	BatchKey string `json:"-"`

	Mentions []link.Mention `json:"mentions,omitempty"`
	// Depth counts the links from a crawl's seed, and Streak how many of the last looked alike.
	Depth  int `json:"depth,omitempty"`
	Streak int `json:"streak,omitempty"`
	// Sitemap marks a file that a crawl reads for more seeds.
	Sitemap bool `json:"sitemap,omitempty"`
	// Private marks a page that a crawl found on a private one.
	Private bool `json:"private,omitempty"`

	place []byte // its key in the queue
}

// A Committer makes changes to the index, one at a time and in groups.
type Committer interface {
	// Queue returns a function that waits for the commit.
	Queue(change func(*index.Tx) error) (wait func() error)
	// Hurry starts the next commit without a rest.
	Hurry()
}

// A Frontier is one run's tasks. It is safe for concurrent use.
type Frontier struct {
	db      *index.DB
	commits Committer
	name    []byte
	// pages and sitemaps count the tasks ever added. Only the committer touches them.
	pages, sitemaps int
}

const (
	// transient starts the name of a frontier that ends with its run.
	transient = "passing-"
	// separator ends the parts of a key. No URL contains it.
	separator = "\x00"
)

var tasksBucket, queueBucket = []byte("tasks"), []byte("queue")

// Open returns the frontier of that name, as an earlier run left it. With no
// name it is new, and will not outlast the process.
func Open(db *index.DB, commits Committer, name string) (*Frontier, error) {
	f := &Frontier{db: db, commits: commits, name: []byte(cmp.Or(name, transient+rand.Text()))}
	return f, commits.Queue(func(t *index.Tx) error {
		root, err := t.Bolt().Bucket([]byte(index.Frontiers)).CreateBucketIfNotExists(f.name)
		if err != nil {
			return err
		}
		if _, err := root.CreateBucketIfNotExists(queueBucket); err != nil {
			return err
		}
		tasks, err := root.CreateBucketIfNotExists(tasksBucket)
		if err != nil {
			return err
		}
		return tasks.ForEach(func(key, data []byte) error {
			if bytes.Contains(key, []byte(separator)) {
				return nil // more mentions of the task before
			}
			task, err := index.Decode[Task](data)
			*f.count(&task)++
			return err
		})
	})()
}

// count returns the counter that a task falls under.
func (f *Frontier) count(task *Task) *int {
	if task.Sitemap {
		return &f.sitemaps
	}
	return &f.pages
}

func (f *Frontier) buckets(tx *bbolt.Tx) (tasks, queue *bbolt.Bucket) {
	root := tx.Bucket([]byte(index.Frontiers)).Bucket(f.name)
	tasks, queue = root.Bucket(tasksBucket), root.Bucket(queueBucket)
	if tx.Writable() {
		tasks.FillPercent, queue.FillPercent = index.Fill, index.Fill
	}
	return tasks, queue
}

func (t *Task) setPlace(rank uint64) {
	t.place = binary.BigEndian.AppendUint64([]byte(t.Lane+separator), rank)
	t.place = binary.BigEndian.AppendUint32(t.place, t.batchHash())
	t.place = append(t.place, t.Key...)
}

// placeHead is the length of what stands between a place's lane and its key.
const placeHead = len(separator) + 8 + 4

// Add queues tasks. One that the frontier already has only gains the new mentions.
// Add takes over the slice, and returns a function that waits for the commit.
func (f *Frontier) Add(batch []*Task) (wait func() error) {
	batch = merged(batch)
	defer f.commits.Hurry()
	return f.commits.Queue(func(t *index.Tx) error {
		tasks, queue := f.buckets(t.Bolt())
		var places [][]byte
		for _, task := range batch {
			if tasks.Get([]byte(task.Key)) == nil {
				task.setPlace(task.Rank)
				places = append(places, task.place)
				*f.count(task)++
			} else {
				// They go beside the task, since rewriting it would be quadratic for a link that every page has.
				serial, _ := tasks.NextSequence()
				task.Key = string(binary.BigEndian.AppendUint64([]byte(task.Key+separator), serial))
			}
			if err := tasks.Put([]byte(task.Key), index.Encode(task)); err != nil {
				return err
			}
		}
		slices.SortFunc(places, bytes.Compare)
		for _, place := range places {
			if err := queue.Put(place, nil); err != nil {
				return err
			}
		}
		return nil
	})
}

// Lanes implements [Queue].
func (f *Frontier) Lanes() (map[string]int, error) {
	lanes := map[string]int{}
	return lanes, f.db.View(func(tx *bbolt.Tx) error {
		_, queue := f.buckets(tx)
		return queue.ForEach(func(place, _ []byte) error {
			lanes[string(place[:bytes.IndexByte(place, 0)])]++
			return nil
		})
	})
}

// Next implements [Queue].
func (f *Frontier) Next(lane string, after *Task, n int) (next []*Task, err error) {
	prefix := []byte(lane + separator)
	from := prefix
	if after != nil {
		from = append(slices.Clip(after.place), 0)
	}
	err = f.db.View(func(tx *bbolt.Tx) error {
		tasks, queue := f.buckets(tx)
		cursor := queue.Cursor()
		for place, _ := cursor.Seek(from); bytes.HasPrefix(place, prefix) && len(next) < n; place, _ = cursor.Next() {
			task, err := readTask(tasks, place[len(lane)+placeHead:])
			if err != nil {
				return err
			}
			task.place = slices.Clone(place)
			next = append(next, &task)
		}
		return nil
	})
	return next, err
}

func readTask(tasks *bbolt.Bucket, key []byte) (Task, error) {
	cursor := tasks.Cursor()
	_, data := cursor.Seek(key)
	task, err := index.Decode[Task](data)
	task.Key = string(key)
	task.Mentions = slices.Clone(task.Mentions) // the decoder leaves room for ten
	for more, data := cursor.Next(); err == nil && len(more) > len(key) && more[len(key)] == 0 && bytes.HasPrefix(more, key); more, data = cursor.Next() {
		var later Task
		later, err = index.Decode[Task](data)
		task.Mentions = append(task.Mentions, later.Mentions...)
	}
	return task, err
}

// Unseen returns those of urls that the frontier has no task for, in urls' own memory.
func (f *Frontier) Unseen(urls []link.URL) ([]link.URL, error) {
	err := f.db.View(func(tx *bbolt.Tx) error {
		tasks, _ := f.buckets(tx)
		urls = slices.DeleteFunc(urls, func(u link.URL) bool { return tasks.Get([]byte(u)) != nil })
		return nil
	})
	return urls, err
}

// Finish takes done, which may be nil, off its queue and puts the unseen of found
// at the end of theirs, in one transaction. The frontier grows to limit pages and as
// many sitemaps at most, unless that is 0. Finish returns what it added, once that is committed,
// and whether the limit kept anything out.
func (f *Frontier) Finish(done *Task, found []*Task, limit int) (added []*Task, full bool, err error) {
	err = f.commits.Queue(func(t *index.Tx) error {
		tasks, queue := f.buckets(t.Bolt())
		for _, task := range found {
			if tasks.Get([]byte(task.Key)) != nil {
				continue
			}
			count := f.count(task)
			if limit > 0 && *count >= limit {
				full = true
				continue
			}
			serial, err := queue.NextSequence()
			if err != nil {
				return err
			}
			task.setPlace(1<<63 + serial)
			if err := cmp.Or(tasks.Put([]byte(task.Key), index.Encode(task)), queue.Put(task.place, nil)); err != nil {
				return err
			}
			*count++
			added = append(added, task)
		}
		if done == nil {
			return nil
		}
		return queue.Delete(done.place)
	})()
	if err != nil {
		return nil, false, err
	}
	return added, full, nil
}

// Keep forgets the tasks of every lane that has none waiting, so that the next
// run starts those afresh and resumes only the others.
func (f *Frontier) Keep(waiting map[string]int) error {
	return f.commits.Queue(func(t *index.Tx) error {
		tasks, _ := f.buckets(t.Bolt())
		var finished [][]byte
		err := tasks.ForEach(func(key, data []byte) error {
			task, err := index.Decode[Task](data)
			if waiting[task.Lane] == 0 {
				finished = append(finished, key)
			}
			return err
		})
		for _, key := range finished {
			err = cmp.Or(err, tasks.Delete(key))
		}
		return err
	})()
}

// Drop queues the frontier's removal.
func (f *Frontier) Drop() {
	f.commits.Queue(func(t *index.Tx) error { return t.Bolt().Bucket([]byte(index.Frontiers)).DeleteBucket(f.name) })
}

// DropTransient removes the frontiers that killed runs left, and that no run resumes.
func DropTransient(t *index.Tx) error {
	frontiers := t.Bolt().Bucket([]byte(index.Frontiers))
	for {
		name, _ := frontiers.Cursor().Seek([]byte(transient))
		if !bytes.HasPrefix(name, []byte(transient)) {
			return nil
		}
		if err := frontiers.DeleteBucket(name); err != nil {
			return err
		}
	}
}
