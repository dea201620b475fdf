package saved_test

import (
	"errors"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/dev/storetest"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/internal/ui/saved"
	"github.com/holdfast/holdfast/link"
	"github.com/holdfast/holdfast/sources/hackernews"
	"github.com/holdfast/holdfast/sources/hackernews/hntest"
)

// BenchmarkFindAbsentComment is the worst case: a store with every thread of three weeks, and a comment in none.
func BenchmarkFindAbsentComment(b *testing.B) {
	const first, threads, apart = 44_000_000, 20_000, 12
	store := storage.Of(storetest.Open(b, b.TempDir()))
	found := link.Because(link.OK, "")
	found.Via = hackernews.Name
	for i := range hackernews.ID(threads) {
		items := hntest.Thread(first+i*apart, apart-2)
		var hits []hackernews.Hit
		for _, it := range items[1:] {
			hits = append(hits, hackernews.Hit{Item: it})
		}
		record, err := store.KeepDocument(b.Context(), items[0].ID.URL(), hackernews.Assemble(items[0], hits).Document(), false)
		if err != nil {
			b.Fatal(err)
		}
		store.SaveCapture(storage.Capture{URL: record.URL, At: time.Now(), RecordID: record.ID, Standing: storage.Good, Finding: found})
	}
	if err := store.Sync(); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		_, err := saved.Pages{Store: store.Reader}.FindComment(hackernews.ID(first+threads*apart).URL(), time.Time{})
		if !errors.Is(err, storage.ErrNoCapture) {
			b.Fatal(err)
		}
	}
}
