package storage_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/internal/dev/storetest"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
)

func TestAListIsTheSameInMemoryAndOnDisk(t *testing.T) {
	store := storage.Of(storetest.Open(t, t.TempDir()))
	// order returns one lane's tasks, in a list with so many more of another.
	order := func(others int) (tasks []string) {
		list, random := store.List(), rand.New(rand.NewPCG(1, 2))
		for line := range 600 {
			n := random.IntN(400)
			list.Add(&storage.Task{Key: fmt.Sprint(n), Lane: "a", Rank: uint64(n % 3), BatchKey: fmt.Sprint(n % 7),
				Mentions: []link.Mention{{Citation: link.Citation{File: "post.md", Line: line}}}})
			for i := range others / 600 {
				list.Add(&storage.Task{Key: fmt.Sprint(line, "-", i), Lane: "b"})
			}
		}
		queue, err := list.Queue()
		if err != nil {
			t.Fatal(err)
		}
		if _, onDisk := queue.(*storage.Frontier); onDisk != (others > 0) {
			t.Errorf("with %d more tasks, the list is a %T", others, queue)
		}
		lanes, _ := queue.Lanes()
		var last *storage.Task
		for len(tasks) < lanes["a"] {
			next, _ := queue.Next("a", last, 16)
			for _, task := range next {
				tasks, last = append(tasks, fmt.Sprint(task.Key, task.Mentions)), task
			}
		}
		return tasks
	}
	short := order(0)
	if diff := cmp.Diff(short, order(60_000)); diff != "" || len(short) < 300 {
		t.Errorf("%d tasks: %s", len(short), diff)
	}
}
