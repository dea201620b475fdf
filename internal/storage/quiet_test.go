package storage

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.etcd.io/bbolt"

	"github.com/holdfast/holdfast/internal/storage/index"
	"github.com/holdfast/holdfast/link"
)

// indexBytes is what the index's pages in use take.
func (w writer) indexBytes() (size int) {
	check(w.db.View(func(tx *bbolt.Tx) error {
		size = int(tx.Size())
		return nil
	}))
	return size
}

// A polite run commits each link alone, which is the dearest case.
func TestAnUnchangedLinkCostsNextToNothing(t *testing.T) {
	s, start := newShop(t), earliestTrueTime
	const links, warm, nights = 30, 5, 30
	sizes := map[int]int{}
	for n := range warm + nights + 1 {
		s.writeAt(start.AddDate(0, 0, n), func(w writer) {
			sizes[n] = len(s.archive()) + w.indexBytes()
			for i := range links {
				x := exchange(link.URL(fmt.Sprintf("https://a.test/%x", noise(byte(i), 20))), time.Now(), fmt.Sprint("page ", i))
				x.Header.Set("Date", x.Began.Format(http.TimeFormat))
				w.SaveCapture(Capture{URL: x.URL, At: x.Began, RecordID: w.keep(x).ID, Standing: Good, Finding: alive})
				w.find(x.URL, x.Began, alive)
			}
			w.SaveRun(Run{Command: "archive", Started: time.Now()})
		})
	}
	if each := (sizes[warm+nights] - sizes[warm]) / nights / links; each > 250 {
		t.Errorf("a link costs %d bytes a night", each)
	}
	check(os.Remove(s.path(index.Name)))
	must(Repair(t.Context(), s.dir))
	if f := s.facts(); len(f.Captures) != links*(warm+nights+1) || len(f.Contents) != links || len(f.Runs) != warm+nights+1 {
		t.Errorf("the files have %d captures of %d records, and %d runs", len(f.Captures), len(f.Contents), len(f.Runs))
	}
}

func TestARunThatLearnedNothingWritesNoFile(t *testing.T) {
	s := newShop(t)
	for n := 1; n <= 5; n++ {
		s.write(func(w writer) {
			w.find(pageA, night(n), []link.Finding{alive, dead}[n/5])
			w.SaveRun(Run{Command: "check", Started: night(n)})
		})
		must(Repair(t.Context(), s.dir))
		if files, runs := must(StoreFiles(s.dir)), newShop(t).merge(s).facts().Runs; len(files) != 1+n/5 || len(runs) != n {
			t.Errorf("after %d runs there are %d files, and %d runs are known", n, len(files), len(runs))
		}
	}
	check(os.Remove(s.path(index.Name)))
	must(Repair(t.Context(), s.dir))
	if runs := s.facts().Runs; len(runs) != 5 {
		t.Errorf("the next file has not taken the runs along: %v", runs)
	}
}

func TestWhatCountsAsUnchanged(t *testing.T) {
	page := func(token, text string) string {
		return `<input type=hidden name=csrf value="` + token + `"><p>` + text
	}
	header := func(name, value string) func(*Exchange) { return func(x *Exchange) { x.Header.Set(name, value) } }
	body := func(text string) func(*Exchange) {
		return func(x *Exchange) {
			other := exchange(x.URL, x.Began, text)
			x.Body, x.Sum = other.Body, other.Sum
		}
	}
	same := func(*Exchange) {}
	for name, test := range map[string]struct {
		nights  []func(*Exchange)
		records int
	}{
		"the date":               {[]func(*Exchange){header("Date", "today")}, 1},
		"a token":                {[]func(*Exchange){body(page("2", "one")), body(page("3", "one"))}, 1},
		"a token and the text":   {[]func(*Exchange){body(page("2", "two"))}, 2},
		"a change and back":      {[]func(*Exchange){body("other"), same, same}, 3},
		"the target":             {[]func(*Exchange){header("Location", "/b"), header("Location", "/b")}, 2},
		"the status":             {[]func(*Exchange){func(x *Exchange) { x.Status = 404 }}, 2},
		"credentials":            {[]func(*Exchange){func(x *Exchange) { x.Private = true }}, 2},
		"ever new validators":    {[]func(*Exchange){header("Etag", "1"), header("Etag", "2"), header("Etag", "3")}, 2},
		"another tool's records": {[]func(*Exchange){func(x *Exchange) { x.ID = "<urn:theirs>" }}, 2},
	} {
		s := newShop(t)
		s.write(func(w writer) {
			for n, change := range append([]func(*Exchange){same}, test.nights...) {
				x := exchange(pageA, night(1+n), page("1", "one"))
				x.Header.Set("Content-Type", "text/html")
				change(&x)
				w.keep(x)
				check(w.Sync())
			}
			if got := len(all(w.Records())); got != test.records {
				t.Errorf("%s: %d records, want %d", name, got, test.records)
			}
		})
	}
}

func TestRowsOfCapturesAgreeWithAList(t *testing.T) {
	s, random := newShop(t), rand.New(rand.NewPCG(20, 1))
	hour := func(n int) time.Time { return night(1).Add(time.Duration(n) * time.Hour) }
	s.write(func(w writer) {
		var want []Capture
		for order := range slices.Chunk(random.Perm(1000), 37) {
			check(update(w.db, func(t *txn) error {
				for _, n := range order {
					c := Capture{URL: pageA, At: hour(n), RecordID: fmt.Sprint(n/300, n%401 == 0), Standing: Good, Finding: alive}
					t.addCapture(&c)
					t.addCapture(&c)
					want = append(want, c)
				}
				return nil
			}))
			slices.SortFunc(want, byCaptureTime)
			from := hour(random.IntN(1000))
			i, found := slices.BinarySearchFunc(want, Capture{At: from}, byCaptureTime)
			later := all(w.allCaptures(captureQuery{capturePrefix(pageA, Good), from, false}))
			earlier := all(w.allCaptures(captureQuery{capturePrefix(pageA, Good), from, true}))
			slices.Reverse(earlier)
			if found {
				earlier = earlier[:len(earlier)-1]
			}
			if len(earlier) != i || !cmp.Equal(want, append(earlier, later...)) {
				t.Fatalf("around %v: %s", from, cmp.Diff(want, append(earlier, later...)))
			}
		}
	})
}
