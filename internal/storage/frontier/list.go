package frontier

import (
	"cmp"
	"hash/crc32"
	"slices"
	"strings"
)

const (
	// maxHeld is how many tasks a list keeps in memory, at about 400 bytes each.
	maxHeld = 50_000
	// batchSize is how many go to the index in one commit. Each may dirty a page of its own.
	batchSize = 5000
)

// A Queue hands out the tasks of each lane in order. Each lane may have one reader at a time.
type Queue interface {
	// Lanes counts the tasks that wait in each lane.
	Lanes() (map[string]int, error)
	// Next returns up to n tasks of a lane that Lanes named. after is the last that it returned for the lane, if any.
	Next(lane string, after *Task, n int) ([]*Task, error)
}

// A List gathers the tasks of a run that knows them all beforehand. A short
// one stays in memory, and a long one goes to a [Frontier].
type List struct {
	// Open returns the frontier for a long list.
	Open func() (*Frontier, error)

	held    []*Task
	spilled *Frontier
	// committed waits for the last batch, which is written while the next is gathered.
	committed func() error
}

// Add queues a task. One that the list already has only gains the new mentions.
func (l *List) Add(task *Task) error {
	l.held = append(l.held, task)
	if l.spilled == nil && len(l.held) <= maxHeld || len(l.held) < batchSize {
		return nil
	}
	return l.spill()
}

func (l *List) spill() (err error) {
	if l.spilled == nil {
		l.committed = func() error { return nil }
		l.spilled, err = l.Open()
	}
	for batch := range slices.Chunk(l.held, batchSize) {
		err = cmp.Or(err, l.committed())
		if err != nil {
			return err
		}
		l.committed = l.spilled.Add(batch)
	}
	l.held = nil
	return err
}

// Queue returns the list's tasks. None may be added after that.
func (l *List) Queue() (Queue, error) {
	if l.spilled != nil {
		err := l.spill()
		return l.spilled, cmp.Or(err, l.committed())
	}
	queue := memoryQueue{}
	for _, task := range merged(l.held) {
		lane := queue[task.Lane]
		if lane == nil {
			lane = new([]*Task)
			queue[task.Lane] = lane
		}
		*lane = append(*lane, task)
	}
	for _, lane := range queue {
		slices.SortFunc(*lane, func(a, b *Task) int {
			return cmp.Or(cmp.Compare(a.Rank, b.Rank), cmp.Compare(a.batchHash(), b.batchHash()), strings.Compare(a.Key, b.Key))
		})
	}
	l.held = nil
	return queue, nil
}

// Drop queues the removal of what the list has in the index.
func (l *List) Drop() {
	if l.spilled != nil {
		l.spilled.Drop()
	}
}

func (t *Task) batchHash() uint32 { return crc32.ChecksumIEEE([]byte(t.BatchKey)) }

// merged returns one task for each key, with the mentions of all, in the order of the keys and in tasks' own memory.
func merged(tasks []*Task) []*Task {
	slices.SortStableFunc(tasks, func(a, b *Task) int { return strings.Compare(a.Key, b.Key) })
	distinct := tasks[:0]
	for _, task := range tasks {
		if last := len(distinct) - 1; last >= 0 && distinct[last].Key == task.Key {
			distinct[last].Mentions = append(distinct[last].Mentions, task.Mentions...)
		} else {
			distinct = append(distinct, task)
		}
	}
	return distinct
}

// A memoryQueue has the tasks of each lane that have not been handed out.
type memoryQueue map[string]*[]*Task

func (q memoryQueue) Lanes() (map[string]int, error) {
	lanes := make(map[string]int, len(q))
	for name, tasks := range q {
		lanes[name] = len(*tasks)
	}
	return lanes, nil
}

func (q memoryQueue) Next(lane string, _ *Task, n int) ([]*Task, error) {
	tasks := q[lane]
	n = min(n, len(*tasks))
	next := (*tasks)[:n:n]
	*tasks = (*tasks)[n:]
	return next, nil
}
