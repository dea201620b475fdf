package storage

import (
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"testing"

	"github.com/holdfast/holdfast/link"
)

func TestCiteListOnDisk(t *testing.T) {
	dir := t.TempDir()
	list := &CiteList{dir: dir, limit: 7}
	r := rand.New(rand.NewPCG(1, 2))
	want := map[link.URL][]int{}
	for line := range 100 {
		u := link.URL(fmt.Sprint("https://a.test/", r.IntN(40)))
		want[u] = append(want[u], line)
		for range 2 {
			if err := list.Add(Cite{u, line}); err != nil {
				t.Fatal(err)
			}
		}
	}
	got := map[link.URL][]int{}
	var order []link.URL
	for m := list.merge(); m.peek() != ""; {
		u := m.peek()
		order, got[u] = append(order, u), m.take()
	}
	if !reflect.DeepEqual(got, want) || !slices.IsSorted(order) || len(list.held) >= list.limit {
		t.Errorf("got %v in the order %v, want %v", got, order, want)
	}
	list.Close()
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}
