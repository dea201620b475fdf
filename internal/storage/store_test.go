package storage

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/cache/warc"
	"github.com/holdfast/holdfast/cache/warc/warctest"
	"github.com/holdfast/holdfast/internal/storage/index"
	"github.com/holdfast/holdfast/link"
)

func gzipped(text string) string {
	var b bytes.Buffer
	z := gzip.NewWriter(&b)
	z.Write([]byte(text))
	z.Close()
	return b.String()
}

func TestBodiesComeBack(t *testing.T) {
	s := newShop(t)
	s.write(func(w writer) {
		large := noise(1, largeRecord+1)
		for name, test := range map[string]struct {
			encoding   []string
			sent, want string
		}{
			"empty":       {},
			"text":        {nil, "one\r\n\r\nWARC/1.1\r\n", "one\r\n\r\nWARC/1.1\r\n"},
			"large":       {nil, large, large},
			"gzip":        {[]string{"gzip"}, gzipped("packed"), "packed"},
			"gzip twice":  {[]string{"gzip", "gzip"}, gzipped(gzipped("packed")), "packed"},
			"mislabelled": {[]string{"gzip"}, "not packed at all", "not packed at all"},
		} {
			x := exchange(pageA, night(1), test.sent)
			x.Header["Content-Encoding"] = test.encoding
			first := w.keep(x)
			x.URL = pageB
			again := w.keep(x)
			check(w.Sync())
			x.Status, x.Header, x.Unmodified = http.StatusNotModified, http.Header{}, &again
			unmodified := w.keep(x)
			for _, record := range []Record{first, again, unmodified} {
				if got := must(w.Content(record, 1<<30)); string(got) != test.want {
					t.Errorf("%s, %s %d: got %.40q", name, record.Type, record.Status, got)
				}
			}
			if again.RefersTo != first.ID || unmodified.ID != again.ID {
				t.Errorf("%s: the revisit does not name the response, or the 304 has a record", name)
			}
		}
	})
	s.wantDamage()
}

func TestWhatStandsInForWhat(t *testing.T) {
	same := func(*Exchange) {}
	private := func(x *Exchange) { x.Private = true }
	missing := func(x *Exchange) { x.Status = http.StatusNotFound }
	cut := func(x *Exchange) { x.Truncated = "disconnect" }
	for name, test := range map[string]struct {
		first, second func(*Exchange)
		url           link.URL
		want          warc.Type
	}{
		"a page for another":         {same, same, pageB, warc.Revisit},
		"a private page for itself":  {private, private, pageA, warc.Revisit},
		"a private page for another": {private, private, pageB, warc.Response},
		"private for public":         {private, same, pageA, warc.Response},
		"an error for a page":        {missing, same, pageA, warc.Response},
		"a cut body":                 {cut, same, pageA, warc.Response},
	} {
		s := newShop(t)
		first, second := exchange(pageA, night(1), "body"), exchange(test.url, night(2), "body")
		test.first(&first)
		test.second(&second)
		second.Header.Set("Etag", "new") // or it would need no record at all
		s.write(func(w writer) { w.keep(first) })
		s.write(func(w writer) {
			if got := w.keep(second).Type; got != test.want {
				t.Errorf("%s: got a %s", name, got)
			}
		})
		warctest.Validate(t, s.archive())
	}
}

func TestCopiesThatArriveTogetherAreKeptOnce(t *testing.T) {
	s, body := newShop(t), noise(2, 100<<10)
	s.write(func(w writer) {
		var work sync.WaitGroup
		for i := range 20 {
			work.Go(func() { w.capture(link.URL(fmt.Sprint(pageA, i)), night(1), body) })
		}
		work.Wait()
	})
	if size := len(s.archive()); size > 2*len(body) {
		t.Errorf("the archive has %d bytes", size)
	}
	s.want(pageA+"19", body)
}

func TestCapturesByTime(t *testing.T) {
	s := newShop(t).fill()
	s.write(func(w writer) {
		w.capture(pageA+"/below", night(5), "another page")
		w.SaveCapture(Capture{URL: pageA, At: night(4), RecordID: w.keep(exchange(pageA, night(4), "a wall")).ID, Standing: Bad})
	})
	r := s.read()
	for at, want := range map[time.Time]time.Time{
		{}: night(3), night(2): night(2), night(2).Add(-1): night(1), night(1).Add(-1): {},
		night(1).AddDate(7000, 0, 0): night(3), night(1).AddDate(-1000, 0, 0): {},
	} {
		if got, _, err := r.Newest(pageA, Good, at); !got.At.Equal(want) || err != nil {
			t.Errorf("up to %v: got %v, %v", at, got.At, err)
		}
	}
	if got, _, err := r.Oldest(pageA, Good, night(1).Add(1)); !got.At.Equal(night(2)) || err != nil {
		t.Errorf("the oldest after the first is of %v, %v", got.At, err)
	}
}

func TestAClockThatIsSetBackBuriesNothing(t *testing.T) {
	s := newShop(t)
	s.write(func(w writer) {
		w.find(pageA, night(9), alive)
		w.find(pageA, night(1), dead)
		check(w.SaveCitations(t.Context(), "post.md", []Cite{{pageA, 1}, {pageB, 2}}))
	})
	// Simulated time begins in 2000.
	synctest.Test(t, func(t *testing.T) {
		store := must(Open(s.dir, Options{Unshared: true}))
		check(errors.Join(store.SaveCitations(t.Context(), "post.md", []Cite{{pageA, 5}}), store.Close()))
	})
	check(os.Remove(s.path(index.Name)))
	must(Repair(t.Context(), s.dir))
	if f := s.facts(); f.Links[0].Last.Verdict != link.Dead || len(f.Mentions) != 1 || f.Mentions[0].Line != 5 {
		t.Errorf("got %+v", f)
	}
}

func TestFoldIsIdempotentAndFreeOfOrder(t *testing.T) {
	s := newShop(t).fill()
	check(os.Remove(s.path(index.Name)))
	must(Repair(t.Context(), s.dir))
	want, random := s.facts(), rand.New(rand.NewPCG(1, 2))
	for range 10 {
		s.refold(random)
		if diff := cmp.Diff(want, s.facts()); diff != "" {
			t.Fatal(diff)
		}
	}
}

func TestAnInterruptedBodyLeavesNothing(t *testing.T) {
	s := newShop(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	s.write(func(w writer) {
		if _, err := w.KeepExchange(ctx, exchange(pageA, night(1), strings.Repeat("x", largeRecord+1))); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		w.capture(pageB, night(1), "the store still works")
	})
	if left := must(os.ReadDir(s.path(warcFolder))); len(left) != 1 {
		t.Errorf("got the files %v", left)
	}
}

func TestOnlyOurSpoolFilesAreRemoved(t *testing.T) {
	s := newShop(t)
	check(os.MkdirAll(s.path(spoolFolder), folderMode))
	for _, name := range []string{"mail", warc.SpoolPrefix + "1"} {
		check(os.WriteFile(s.path(spoolFolder, name), nil, fileMode))
	}
	s.write(func(writer) {})
	if left := must(os.ReadDir(s.path(spoolFolder))); len(left) != 1 || left[0].Name() != "mail" {
		t.Errorf("got %v", left)
	}
}

func TestAfterCloseAWriteFailsAndCloseIsHarmless(t *testing.T) {
	store := must(Open(newShop(t).dir, Options{}))
	check(store.Close())
	if err := store.Close(); err != nil {
		t.Errorf("a second Close gives %v", err)
	}
	store.SaveRun(Run{})
	if store.Sync() == nil {
		t.Error("the write was reported as durable")
	}
}

func FuzzJournal(f *testing.F) {
	f.Add(encodeJournal([]entry{{Accept: &acceptEntry{pageA, night(1)}}, {Run: &Run{Command: "check"}}}))
	f.Add([]byte("holdfast-format: 2\r\nholdfast: {\r\n"))
	f.Fuzz(func(t *testing.T, block []byte) {
		entries, err := decodeFields(bytes.NewReader(block))
		if err != nil {
			return
		}
		again, err := decodeFields(bytes.NewReader(encodeJournal(entries)))
		if err != nil || !bytes.Equal(encodeJournal(again), encodeJournal(entries)) {
			t.Errorf("the entries do not read back: %v", err)
		}
	})
}

// A repeating is a body of any size that takes no memory.
type repeating string

func (r repeating) ReadAt(p []byte, offset int64) (n int, _ error) {
	for n < len(p) {
		n += copy(p[n:], r[(offset+int64(n))%int64(len(r)):])
	}
	return n, nil
}

// BenchmarkGigabyte writes a body of 1 GiB and reads it back. The bytes allocated bound the memory that takes.
func BenchmarkGigabyte(b *testing.B) {
	x, sum := exchange(pageA, night(1), ""), sha256.New()
	body := io.NewSectionReader(repeating(noise(3, 1<<20)), 0, 1<<30)
	must(io.Copy(sum, body))
	x.Body, x.Sum = body, [sha256.Size]byte(sum.Sum(nil))
	b.SetBytes(body.Size())
	b.ReportAllocs()
	for b.Loop() {
		store := must(Open(b.TempDir(), Options{}))
		back := must(store.Open(must(store.KeepExchange(b.Context(), x))))
		if n := must(io.Copy(io.Discard, back)); n != body.Size() {
			b.Errorf("read %d bytes", n)
		}
		check(errors.Join(back.Close(), store.Close(), os.RemoveAll(store.Dir())))
	}
}
