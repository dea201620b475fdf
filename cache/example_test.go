package cache_test

import (
	"fmt"
	"log"
	"time"

	"github.com/holdfast/holdfast/cache"
)

// A Reader works whether or not a run is writing to the store.
func ExampleOpenReader() {
	store, err := cache.OpenReader("../testdata/store-v1")
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()

	for l, err := range store.Links() {
		if err != nil {
			log.Fatal(err)
		}
		_, saved, err := store.Newest(l.URL, cache.Good, time.Time{})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(l.URL, l.Last.Verdict, saved)
	}
	// Output:
	// https://a.test/cut alive false
	// https://a.test/essay alive true
	// https://a.test/lost dead true
	// https://a.test/old moved true
	// https://a.test/packed alive true
	// https://a.test/plans alive true
	// https://busy.test/ unknown false
	// https://news.ycombinator.com/item?id=100 alive true
}
