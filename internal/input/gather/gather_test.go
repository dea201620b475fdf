package gather

import (
	"context"
	"fmt"
	"iter"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/holdfast/holdfast/crawl"
	"github.com/holdfast/holdfast/internal/dev/storetest"
	"github.com/holdfast/holdfast/internal/input/extract"
	"github.com/holdfast/holdfast/internal/storage"
	"github.com/holdfast/holdfast/link"
)

// gathered runs a job over the working folder, and returns what reached the engine and what the store holds.
func gathered(t *testing.T, store *storage.Store) (passed, stored []link.Mention) {
	t.Helper()
	job := Job{Inputs: []string{"."}, Failed: func(err error) { t.Error(err) }}
	pass := func(_ context.Context, links iter.Seq[link.Mention], _ crawl.Report) error {
		passed = slices.Collect(links)
		return nil
	}
	if err := job.Run(t.Context(), store, pass, nil, nil); err != nil {
		t.Fatal(err)
	}
	store.Sync()
	for mention, err := range store.Mentions() {
		if err != nil {
			t.Fatal(err)
		}
		stored = append(stored, mention)
	}
	return passed, stored
}

func newStore(t *testing.T) *storage.Store {
	t.Chdir(t.TempDir())
	return storage.Of(storetest.Open(t, ".holdfast"))
}

func TestTheStoreFollowsEditsAndRenames(t *testing.T) {
	store := newStore(t)
	os.WriteFile("draft.md", []byte("https://a.test/1\n\nhttps://a.test/2#part"), 0o600)
	gathered(t, store)
	os.Remove("draft.md")
	os.WriteFile("post.md", []byte("https://a.test/2#part"), 0o600)
	want := []link.Mention{{URL: "https://a.test/2", Citation: link.Citation{File: "post.md", Line: 1}}}
	if _, stored := gathered(t, store); !slices.Equal(stored, want) {
		t.Errorf("citations: %v", stored)
	}
}

func TestALongListLosesNothingBetweenItsPieces(t *testing.T) {
	store := newStore(t)
	const n = piece + 10
	var list strings.Builder
	for line := 1; line <= n; line++ {
		fmt.Fprintf(&list, "https://a.test/%d\n", line)
	}
	os.WriteFile("list.txt", []byte(list.String()), 0o600)
	passed, stored := gathered(t, store)
	if len(passed) != n || !slices.Equal(passed, stored) {
		t.Fatalf("%d links passed on, %d stored", len(passed), len(stored))
	}
	for _, m := range passed {
		if m.URL != fmt.Sprint("https://a.test/", m.Line) {
			t.Fatalf("%+v", m)
		}
	}
}

func TestASignalEndsALongJobAndNotAShortOne(t *testing.T) {
	store := newStore(t)
	for _, c := range []struct {
		links, passed, reported int
		notes                   []string
	}{{3, 3, 3, nil}, {100, 5, 5, []string{unread, unreported}}} {
		var list strings.Builder
		for n := range c.links {
			fmt.Fprintf(&list, "https://example.com/%d\n", n)
		}
		for n := range c.links {
			fmt.Fprintf(&list, "https://a.test/%d\n", n)
		}
		os.WriteFile("list.txt", []byte(list.String()), 0o600)
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			cancel()
			var notes []string
			job := Job{Inputs: []string{"list.txt"}, Note: func(text string) { notes = append(notes, text) }}
			const each = grace * 2 / 9
			passed, reported := 0, 0
			pass := func(_ context.Context, links iter.Seq[link.Mention], _ crawl.Report) error {
				for range links {
					passed++
					time.Sleep(each)
				}
				return nil
			}
			err := job.Run(ctx, store, pass, func(extract.File) {}, func(link.Result) error {
				reported++
				time.Sleep(each)
				return nil
			})
			if err != nil || passed != c.passed || reported != c.reported || !slices.Equal(notes, c.notes) {
				t.Errorf("%d links of each kind: %d passed on, %d reported, notes %q, %v", c.links, passed, reported, notes, err)
			}
		})
	}
}
