package storage

import (
	"fmt"
	"testing"
)

func TestAResumedFrontierCountsPagesAlone(t *testing.T) {
	s := newShop(t)
	tasks := func(kind string, n int) (list []*Task) {
		for i := range n {
			list = append(list, &Task{Key: fmt.Sprint("https://a.test/", kind, i), Lane: "a.test", Sitemap: kind == "sitemap"})
		}
		return list
	}
	const limit = 5
	for run, want := range []int{1, 3} {
		s.write(func(w writer) {
			f := must(w.Frontier("crawl"))
			check(f.Add(tasks("seed", 1))()) // each run adds its seeds again
			_, _, err := f.Finish(nil, tasks("sitemap", 3), limit)
			check(err)
			added, _, err := f.Finish(nil, tasks("page", 1+9*run), limit)
			if len(added) != want || err != nil {
				t.Errorf("run %d added %d pages, want %d: %v", run, len(added), want, err)
			}
		})
	}
}
